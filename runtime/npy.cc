#include "runtime/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/check.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kVersionBytes = 2;
constexpr size_t kMaxRank = 64;  // NumPy's own limit.

// NumPy's type codes, less the byte order. Reading takes the first match.
constexpr std::pair<std::string_view, DType> kTypeCodes[] = {
    {"b1", DType::kBool},  {"i1", DType::kI8},  {"i2", DType::kI16},
    {"i4", DType::kI32},   {"i8", DType::kI64}, {"u1", DType::kU8},
    {"u2", DType::kU16},   {"u4", DType::kU32}, {"u8", DType::kU64},
    {"f2", DType::kF16},   {"f4", DType::kF32}, {"f8", DType::kF64},
    {"i8", DType::kIndex},
};

struct ElementFormat {
  DType dtype;
  bool big_endian;
};

struct Header {
  ElementFormat element;
  bool fortran_order;
  std::vector<int64_t> shape;
};

template <class... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

std::string_view DescribeUnsupportedKind(std::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
    case 'O':
      return "pickled Python objects";
    case 'c':
      return "complex numbers";
    case 'S':
    case 'U':
      return "strings";
    case 'M':
    case 'm':
      return "dates or durations";
    case 'V':
      return "raw records";
    default:
      return "elements of an unknown type";
  }
}

absl::StatusOr<ElementFormat> ParseElementFormat(std::string_view descr) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  for (const auto& [known_code, dtype] : kTypeCodes) {
    if (code == known_code) return ElementFormat{dtype, descr.front() == '>'};
  }
  return Invalid("the .npy file holds ", DescribeUnsupportedKind(code),
                 " (dtype '", absl::CHexEscape(descr.substr(0, 32)),
                 "'); Weft reads bools, integers, and floats of up to 64 bits");
}

// Parses the Python dictionary that describes the array, such as
// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : text_(text), rest_(text) {}

  absl::StatusOr<Header> Parse() {
    std::optional<ElementFormat> element;
    std::optional<bool> fortran_order;
    std::optional<std::vector<int64_t>> shape;
    if (!Consume("{")) return Expected("'{'");
    while (!Consume("}")) {
      WEFT_ASSIGN_OR_RETURN(const std::string_view key, ParseString());
      if (!Consume(":")) return Expected("':'");
      if (key == "descr") {
        WEFT_ASSIGN_OR_RETURN(element, ParseDescr());
      } else if (key == "fortran_order") {
        WEFT_ASSIGN_OR_RETURN(fortran_order, ParseBool());
      } else if (key == "shape") {
        WEFT_ASSIGN_OR_RETURN(shape, ParseShape());
      } else {
        return Invalid("malformed .npy header: unknown key '",
                       absl::CHexEscape(key.substr(0, 32)), "'");
      }
      if (!Consume(",") && !NextIs("}")) return Expected("',' or '}'");
    }
    SkipSpaces();
    if (!rest_.empty()) return Expected("its end");
    if (!element) return Missing("descr");
    if (!fortran_order) return Missing("fortran_order");
    if (!shape) return Missing("shape");
    return Header{*element, *fortran_order, *std::move(shape)};
  }

 private:
  absl::StatusOr<ElementFormat> ParseDescr() {
    if (NextIs("[")) {
      return Invalid(
          "the .npy file holds a structured array; save each field to a file "
          "of its own");
    }
    WEFT_ASSIGN_OR_RETURN(const std::string_view descr, ParseString());
    return ParseElementFormat(descr);
  }

  absl::StatusOr<std::string_view> ParseString() {
    if (!NextIs("'") && !NextIs("\"")) return Expected("a quoted string");
    const size_t close = rest_.find(rest_.front(), 1);
    if (close == std::string_view::npos) return Expected("a quoted string");
    const std::string_view value = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return value;
  }

  absl::StatusOr<bool> ParseBool() {
    if (Consume("True")) return true;
    if (Consume("False")) return false;
    return Expected("True or False");
  }

  absl::StatusOr<std::vector<int64_t>> ParseShape() {
    std::vector<int64_t> shape;
    if (!Consume("(")) return Expected("'('");
    while (!Consume(")")) {
      if (shape.size() == kMaxRank) {
        return Invalid("malformed .npy header: over ", kMaxRank, " dimensions");
      }
      int64_t extent = 0;
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc()) return Expected("a 64-bit dimension");
      rest_.remove_prefix(end - rest_.data());
      Consume("L");  // Python 2 marked long integers so.
      shape.push_back(extent);
      if (!Consume(",") && !NextIs(")")) return Expected("',' or ')'");
    }
    return shape;
  }

  void SkipSpaces() { rest_ = absl::StripLeadingAsciiWhitespace(rest_); }

  bool NextIs(std::string_view token) {
    SkipSpaces();
    return rest_.starts_with(token);
  }

  bool Consume(std::string_view token) {
    if (!NextIs(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  absl::Status Expected(std::string_view what) const {
    return Invalid("malformed .npy header: expected ", what, " at character ",
                   text_.size() - rest_.size() + 1);
  }

  static absl::Status Missing(std::string_view key) {
    return Invalid("malformed .npy header: it has no '", key, "'");
  }

  std::string_view text_;
  std::string_view rest_;
};

absl::Status CheckMagic(std::string_view bytes) {
  if (bytes.empty()) return Invalid("not a .npy file: it is empty");
  // A file that ends within the magic is reported as truncated, later.
  if (kMagic.starts_with(bytes.substr(0, kMagic.size()))) {
    return absl::OkStatus();
  }
  if (IsGitLfsPointer(bytes)) {
    return Invalid(
        "not a .npy file but a Git LFS pointer; fetch the real file with `git "
        "lfs pull`");
  }
  if (bytes.starts_with("PK")) {
    return Invalid(
        "not a .npy file but a zip archive, such as an .npz; unzip it, or save "
        "each array with numpy.save");
  }
  if (bytes.starts_with('\x80')) {
    return Invalid(
        "not a .npy file: it looks like a Python pickle; save the array with "
        "numpy.save");
  }
  return Invalid("not a .npy file: it does not start with NumPy's signature");
}

// Leaves `bytes` at the first element.
absl::StatusOr<Header> ConsumeHeader(std::string_view& bytes) {
  const auto take = [&bytes](size_t count) -> absl::StatusOr<std::string_view> {
    if (bytes.size() < count) {
      return Invalid("the .npy file is truncated: it ends within its header");
    }
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
  };
  WEFT_RETURN_IF_ERROR(CheckMagic(bytes));
  WEFT_ASSIGN_OR_RETURN(const std::string_view start,
                        take(kMagic.size() + kVersionBytes));
  const int major = static_cast<uint8_t>(start[kMagic.size()]);
  const int minor = static_cast<uint8_t>(start[kMagic.size() + 1]);
  if (major < 1 || major > 3 || minor != 0) {
    return Invalid("the .npy file has format version ", major, ".", minor,
                   "; Weft reads 1.0, 2.0 and 3.0");
  }
  const DType length_type = major == 1 ? DType::kU16 : DType::kU32;
  WEFT_ASSIGN_OR_RETURN(const std::string_view length,
                        take(ByteWidth(length_type)));
  WEFT_ASSIGN_OR_RETURN(const std::string_view text,
                        take(LoadScalar(length_type, length.data()).i));
  return HeaderParser(text).Parse();
}

// Fills `tensor` from elements whose first subscript varies fastest.
void CopyFromFortranOrder(const char* source, Tensor& tensor) {
  const Extents shape = tensor.shape();
  const int64_t width = ByteWidth(tensor.dtype());
  std::vector<int64_t> strides(shape.size(), width);
  for (int axis = 1; axis < tensor.rank(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  std::vector<int64_t> subscripts(shape.size(), 0);
  int64_t offset = 0;
  for (int64_t flat = 0; flat < tensor.size(); ++flat) {
    std::memcpy(tensor.data_as<char>() + flat * width, source + offset, width);
    for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
      offset += strides[axis];
      if (++subscripts[axis] < shape[axis]) break;
      offset -= strides[axis] * shape[axis];
      subscripts[axis] = 0;
    }
  }
}

void SwapByteOrder(Tensor& tensor) {
  const int width = ByteWidth(tensor.dtype());
  char* element = tensor.data_as<char>();
  for (int64_t flat = 0; flat < tensor.size(); ++flat, element += width) {
    std::reverse(element, element + width);
  }
}

// NumPy takes any other byte as true, but compiled code assumes 0 or 1.
void NormalizeBools(Tensor& tensor) {
  for (uint8_t& byte :
       absl::MakeSpan(tensor.data_as<uint8_t>(), tensor.size())) {
    byte = byte != 0;
  }
}

}  // namespace

absl::StatusOr<Tensor> ParseNpy(std::string_view bytes) {
  WEFT_ASSIGN_OR_RETURN(const Header header, ConsumeHeader(bytes));
  const DType dtype = header.element.dtype;
  WEFT_ASSIGN_OR_RETURN(const int64_t needed,
                        CheckedByteSize(dtype, header.shape));
  if (std::ssize(bytes) != needed) {
    return Invalid(
        "the .npy file ",
        std::ssize(bytes) < needed ? "is truncated" : "has trailing bytes",
        ": ", FormatTensorType(dtype, header.shape), " takes ", needed,
        " bytes, but ", bytes.size(), " follow the header");
  }

  WEFT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, header.shape));
  if (header.fortran_order) {
    CopyFromFortranOrder(bytes.data(), tensor);
  } else {
    std::memcpy(tensor.data(), bytes.data(), bytes.size());
  }
  if (header.element.big_endian) SwapByteOrder(tensor);
  if (dtype == DType::kBool) NormalizeBools(tensor);
  return tensor;
}

absl::StatusOr<std::string> NpyHeader(const Tensor& tensor,
                                      bool holds_strings) {
  WEFT_CHECK(tensor.defined());
  const auto* type_code = std::ranges::find(
      kTypeCodes, tensor.dtype(), &std::pair<std::string_view, DType>::second);
  if (type_code == std::end(kTypeCodes)) {
    return Invalid("a .npy file cannot hold ", DTypeName(tensor.dtype()),
                   ", as NumPy has no such type; cast the result to f32");
  }
  if (tensor.shape().size() > kMaxRank) {
    return Invalid("a .npy file cannot hold a tensor of rank ", tensor.rank(),
                   ", as NumPy's limit is ", kMaxRank);
  }
  const Extents shape =
      tensor.shape().first(tensor.rank() - (holds_strings ? 1 : 0));
  const std::string code = holds_strings
                               ? absl::StrCat("S", tensor.shape().back())
                               : std::string(type_code->first);
  std::string text = absl::StrCat(
      "{'descr': '", ByteWidth(tensor.dtype()) == 1 ? "|" : "<", code,
      "', 'fortran_order': False, 'shape': (", absl::StrJoin(shape, ", "),
      shape.size() == 1 ? "," : "", "), }");

  // The format pads the header so that the elements start on a 64-byte line.
  char version_and_length[] = {1, 0, 0, 0};
  const size_t unpadded =
      kMagic.size() + sizeof(version_and_length) + text.size() + 1;
  text.append((64 - unpadded % 64) % 64, ' ').push_back('\n');
  StoreScalar(DType::kU16, {.i = std::ssize(text)},
              version_and_length + kVersionBytes);
  return absl::StrCat(
      kMagic, std::string_view(version_and_length, sizeof(version_and_length)),
      text);
}

}  // namespace weft
