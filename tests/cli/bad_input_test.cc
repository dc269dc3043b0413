// Bad input gets exit status 1 and one clear message, and leaves no output.

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

using absl::StrCat;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

TEST_F(CommandTest, ASyntaxErrorShowsItsPlaceAndACaret) {
  Write("bad.weft", "func @f(x: i32) -> i32 {\n  return x + * 2\n}\n");
  for (const char* command : {"run", "opt", "bench", "compile --emit asm"}) {
    EXPECT_THAT(Fails(StrCat("weft ", command, " bad.weft")),
                AllOf(StartsWith("error: bad.weft:2:14: "),
                      EndsWith("\n  return x + * 2\n             ^\n")));
  }
  EXPECT_THAT(Fails("weft opt - <bad.weft"),
              StartsWith("error: <stdin>:2:14: "));
}

TEST_F(CommandTest, ATypeErrorShowsItsPlaceAndACaret) {
  Write("bad.weft",
        "func @f(x: f32[2, 3]) -> f32[2, 3] {\n\treturn matmul(x, x)\n}\n");
  EXPECT_THAT(
      Fails("weft opt bad.weft"),
      AllOf(StartsWith("error: bad.weft:2:9: "), HasSubstr("[2, 3] by [2, 3]"),
            EndsWith("\n\treturn matmul(x, x)\n\t       ^\n")));
}

TEST_F(CommandTest, ARunTimeErrorShowsItsPlaceAndWritesNothing) {
  Write("at.weft", "kernel @at(a: i32[n], i: index) -> i32 {\nreturn a[i]\n}");
  for (const char* target : {"interp", "cpu"}) {
    EXPECT_THAT(
        Fails(StrCat("weft run at.weft --input 'a=[1]' --input i=1 "
                     "--output-dir out --target ",
                     target)),
        AllOf(StartsWith("error: at.weft:2:"), HasSubstr("out of range")));
  }
  EXPECT_THAT(List("out"), IsEmpty());
}

TEST_F(CommandTest, AWrongOrMissingInputNamesWhatTheModelExpects) {
  for (const auto& [flags, complaint] :
       {std::pair{"", "`image` is missing"},
        {"--input picture=seven.npy", "no input `picture`"},
        {"--input image=seven.npy --input image=seven.npy", "twice"},
        {"--input 'image=[1, 2]'", "but is f32[2]"},
        {"--input 'image=[[1], [2, 3]]'", "ragged"},
        {"--input image=digits.onnx", "numpy.save"},
        {"--input image=seven.png", "not a .npy file"}}) {
    EXPECT_THAT(
        Fails(StrCat("weft run digits.onnx ", flags)),
        AllOf(HasSubstr(complaint), HasSubstr("image: f32[1, 1, 8, 8]")));
  }
}

TEST_F(CommandTest, AnInputOfAnotherDTypeNamesBoth) {
  Write("wide.npy",
        Npy("'descr': '<f8', 'fortran_order': False, 'shape': (1, 1, 8, 8)",
            std::string(512, '\0')));
  EXPECT_THAT(Fails("weft run digits.onnx --input image=wide.npy"),
              HasSubstr("must be f32[1, 1, 8, 8], but is f64[1, 1, 8, 8]"));
}

TEST_F(CommandTest, AnAbsentFileIsNamed) {
  for (const char* arguments :
       {"absent.onnx", "absent.weft", "digits.onnx --input image=absent.npy"}) {
    EXPECT_THAT(Fails(StrCat("weft run ", arguments)),
                AllOf(HasSubstr("absent."), HasSubstr("no such file")));
  }
}

TEST_F(CommandTest, ATruncatedFileIsCalledThat) {
  const std::string model = Read("digits.onnx");
  for (const size_t size : {size_t{2}, size_t{1000}, model.size() - 1}) {
    Write("cut.onnx", model.substr(0, size));
    EXPECT_THAT(Fails("weft run cut.onnx"),
                AllOf(HasSubstr("cut.onnx"), HasSubstr("truncated")));
  }
  for (const size_t size : {8, 50, 200}) {
    Write("cut.npy", Read("seven.npy").substr(0, size));
    EXPECT_THAT(Fails("weft run digits.onnx --input image=cut.npy"),
                AllOf(HasSubstr("cut.npy"), HasSubstr("truncated")));
  }
}

TEST_F(CommandTest, AFileOfAnotherKindIsCalledThat) {
  Write("empty.onnx", "");
  EXPECT_THAT(Fails("weft run empty.onnx"), HasSubstr("is empty"));
  Write("page.onnx", "<!DOCTYPE html><title>Sign in</title>");
  EXPECT_THAT(Fails("weft run page.onnx"), HasSubstr("not an ONNX model"));
  EXPECT_THAT(Fails("weft run seven.npy"), HasSubstr("not an ONNX model"));
  EXPECT_THAT(Fails("weft run ."), HasSubstr("is a folder"));
}

TEST_F(CommandTest, AGitLfsPointerIsCalledThat) {
  for (const char* name : {"lfs.onnx", "lfs.weft", "lfs.npy", "lfs.pb"}) {
    Write(name,
          StrCat("version https://git-lfs.github.com/spec/v1\noid sha256:",
                 std::string(64, 'a'), "\nsize 43093\n"));
  }
  for (const char* arguments :
       {"lfs.onnx", "lfs.weft", "digits.onnx --input image=lfs.npy",
        "digits.onnx --input image=lfs.pb"}) {
    EXPECT_THAT(Fails(StrCat("weft run ", arguments)),
                AllOf(HasSubstr("Git LFS pointer"), HasSubstr("git lfs pull")));
  }
}

TEST_F(CommandTest, UnsupportedOpsAreAllListedAtOnce) {
  Write("odd.onnx", OnnxModel(OnnxInput("x") + R"(
      node { op_type: 'Frobnicate' name: 'first' input: 'x' output: 'a' }
      node { op_type: 'Relu' name: 'harmless' input: 'a' output: 'b' }
      node { op_type: 'Twiddle' name: 'second' input: 'b' output: 'c' }
      node { op_type: 'Frobnicate' name: 'third' input: 'c' output: 'y' }
      output { name: 'y' })"));
  EXPECT_THAT(
      Fails("weft run odd.onnx"),
      AllOf(HasSubstr("opset 17"), HasSubstr("Frobnicate"),
            HasSubstr("Twiddle"), HasSubstr("first"), HasSubstr("second"),
            HasSubstr("third"), testing::Not(HasSubstr("harmless"))));
}

TEST_F(CommandTest, AnUnknownDimensionOrProcessorIsNamed) {
  EXPECT_THAT(Fails("weft opt double.weft --dim batch=1"), HasSubstr("batch"));
  EXPECT_THAT(Fails("weft compile double.weft --emit asm --cpu abacus"),
              HasSubstr("abacus"));
}

TEST_F(CommandTest, AFailedWriteChangesNoOutput) {
  Write("two.weft",
        "func @f() -> (i32, f32[100000]) {\n"
        "  return (1, full([100000], const f32[] 1))\n}");
  Write("out/output_0.npy", "old");
  // The limit on file sizes lets the first result through, but not the second.
  EXPECT_THAT(Fails("ulimit -f 16; weft run two.weft --output-dir out"),
              HasSubstr("output_1.npy"));
  EXPECT_THAT(List("out"), ElementsAre("output_0.npy"));
  EXPECT_EQ(Read("out/output_0.npy"), "old");
}

TEST_F(CommandTest, AResultThatNpyCannotHoldWritesNothing) {
  Write("two.weft", "func @f() -> (i32, bf16) { return (1, 2) }");
  EXPECT_THAT(Fails("weft run two.weft --output-dir out"), HasSubstr("bf16"));
  EXPECT_THAT(List("out"), IsEmpty());
}

TEST_F(CommandTest, AFullStandardOutputIsAFailure) {
  EXPECT_THAT(Fails("weft opt double.weft >/dev/full"),
              HasSubstr("standard output"));
}

}  // namespace
}  // namespace weft
