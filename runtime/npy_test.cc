#include "runtime/npy.h"

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace weft {
namespace {

using std::string_view_literals::operator""sv;

std::string Npy(std::string_view header, std::string_view data,
                char version = 1) {
  std::string bytes = "\x93NUMPY";
  bytes += {version, 0, static_cast<char>(header.size()), 0};
  if (version > 1) bytes.append(2, 0);
  return absl::StrCat(bytes, header, data);
}

std::string Dict(std::string_view descr, std::string_view shape,
                 std::string_view fortran_order = "False") {
  return absl::StrCat("{'descr': '", descr,
                      "', 'fortran_order': ", fortran_order,
                      ", 'shape': ", shape, ", }\n");
}

// The tensor as text, or the error.
std::string Read(std::string_view bytes) {
  const absl::StatusOr<Tensor> tensor = ParseNpy(bytes);
  if (!tensor.ok()) return std::string(tensor.status().message());
  return absl::StrCat(FormatTensorType(tensor->dtype(), tensor->shape()), " ",
                      FormatTensorElements(*tensor, 100));
}

testing::AssertionResult FailsWith(std::string_view bytes,
                                   std::string_view cause) {
  const std::string result = Read(bytes);
  return testing::AssertionResult(result.find(cause) != std::string::npos)
         << result;
}

TEST(NpyTest, ReadsEveryVersion) {
  for (const char version : {1, 2, 3}) {
    EXPECT_EQ(Read(Npy(Dict("<i2", "(2,)"), "\1\0\xff\xff"sv, version)),
              "i16[2] [1, -1]");
  }
}

TEST(NpyTest, ReadsScalarsAndEmptyArrays) {
  EXPECT_EQ(Read(Npy(Dict("<f2", "()"), "\0\x3c"sv)), "f16[] 1.0");
  EXPECT_EQ(Read(Npy(Dict(">f8", "(2, 0)", "True"), "")), "f64[2, 0] [[], []]");
}

TEST(NpyTest, ReadsBigEndian) {
  EXPECT_EQ(Read(Npy(Dict(">f4", "(1,)"), "\x3f\xc0\0\0"sv)), "f32[1] [1.5]");
}

TEST(NpyTest, ReadsFortranOrder) {
  EXPECT_EQ(
      Read(Npy(Dict("|u1", "(2, 3, 2)", "True"),
               "\0\6\2\10\4\12\1\7\3\11\5\13"sv)),
      "u8[2, 3, 2] [[[0, 1], [2, 3], [4, 5]], [[6, 7], [8, 9], [10, 11]]]");
  EXPECT_EQ(Read(Npy(Dict(">u2", "(2, 2)", "True"), "\0\1\0\3\0\2\0\4"sv)),
            "u16[2, 2] [[1, 2], [3, 4]]");
}

TEST(NpyTest, ReadsOtherWritersHeaders) {
  EXPECT_EQ(Read(Npy(R"({"shape":(1L,1L),"fortran_order":False,"descr":"i1"})",
                     "\5")),
            "i8[1, 1] [[5]]");
}

TEST(NpyTest, NormalisesBools) {
  const Tensor tensor = *ParseNpy(Npy(Dict("|b1", "(3,)"), "\0\1\xfe"sv));
  EXPECT_EQ(std::string_view(tensor.data_as<char>(), 3), "\0\1\1"sv);
}

TEST(NpyTest, EveryPrefixIsTruncated) {
  const std::string bytes = Npy(Dict("<i2", "(2,)"), "abcd", /*version=*/2);
  for (size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_TRUE(FailsWith(bytes.substr(0, size), "truncated")) << size;
  }
}

TEST(NpyTest, ChecksSizesBeforeAllocating) {
  EXPECT_EQ(Read(Npy(Dict("<f4", "(50000000000,)"), "abcd")),
            "the .npy file is truncated: f32[50000000000] takes 200000000000 "
            "bytes, but 4 follow the header");
  EXPECT_TRUE(FailsWith(Npy(Dict("|u1", "(1,)"), "ab"), "trailing bytes"));
  EXPECT_TRUE(FailsWith(Npy(Dict("|u1", "(-1,)"), ""), "negative"));
  EXPECT_TRUE(
      FailsWith(Npy(Dict("|u1", "(4294967296, 4294967296)"), ""), "too large"));
}

TEST(NpyTest, NamesOtherKindsOfFile) {
  EXPECT_TRUE(FailsWith("", "empty"));
  EXPECT_TRUE(FailsWith("PK\3\4", ".npz"));
  EXPECT_TRUE(FailsWith("\x80\4", "pickle"));
  EXPECT_TRUE(FailsWith("version https://git-lfs.github.com/spec/v1", "LFS"));
  EXPECT_TRUE(FailsWith("1,2,3\n", "not a .npy file"));
  EXPECT_TRUE(FailsWith(Npy("", "", /*version=*/4), "version 4.0"));
}

TEST(NpyTest, NamesUnsupportedElements) {
  EXPECT_TRUE(FailsWith(Npy(Dict("|O", "()"), ""), "pickled"));
  EXPECT_TRUE(FailsWith(Npy(Dict("<c8", "()"), ""), "complex"));
  EXPECT_TRUE(FailsWith(Npy(Dict("<U3", "()"), ""), "strings"));
  EXPECT_TRUE(FailsWith(Npy(Dict("<f16", "()"), ""), "'<f16'"));
  EXPECT_TRUE(FailsWith(Npy(Dict("", "()"), ""), "unknown type"));
  EXPECT_TRUE(FailsWith(Npy("{'descr': [('x', '<f4')]}", ""), "structured"));
}

TEST(NpyTest, LocatesFaultsInTheHeader) {
  EXPECT_TRUE(FailsWith(Npy("{'shape' ()}", ""), "':' at character 10"));
  EXPECT_TRUE(FailsWith(Npy("{'shape': ()}", ""), "no 'descr'"));
  const std::string header = Dict("|u1", "(1, 1)");
  for (size_t size = 0; size < header.size() - 1; ++size) {
    EXPECT_TRUE(FailsWith(Npy(header.substr(0, size), "a"), "malformed"));
  }
}

TEST(NpyTest, WritesWhatNumPyWrites) {
  std::string dict =
      "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }";
  dict.resize(117, ' ');
  EXPECT_EQ(*NpyHeader(*Tensor::Allocate(DType::kF32, {3})),
            Npy(dict + "\n", ""));
}

TEST(NpyTest, ReadsBackEveryTypeThatItWrites) {
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    const Tensor tensor = *Tensor::Allocate(dtype, {2, 1});
    const absl::StatusOr<std::string> header = NpyHeader(tensor);
    ASSERT_EQ(header.ok(), dtype != DType::kBF16) << header.status();
    if (!header.ok()) continue;
    const Tensor read = *ParseNpy(*header + std::string(tensor.byte_size(), 0));
    EXPECT_EQ(read.dtype(), dtype == DType::kIndex ? DType::kI64 : dtype);
    EXPECT_EQ(read.shape(), tensor.shape());
  }
}

}  // namespace
}  // namespace weft
