// `weft compile -o`, and what users then do with the result.

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class LibraryTest : public CommandTest {
 protected:
  static std::string Path(const char* name) {
    return std::filesystem::absolute(name);
  }

  // Builds the C example against `library`.
  std::string Classify(const std::string& library,
                       const std::string& weft_flags,
                       const std::string& c_flags) {
    return absl::StrCat(
        "mkdir examples && weft compile digits.onnx -o examples/", library, " ",
        weft_flags,
        " && clang-22 -fuse-ld=lld -std=c99 -Wall -Wextra -pedantic -Werror "
        "-I. ",
        Path("examples/digits/classify.c"), " examples/", library,
        " -o classify ", c_flags);
  }
};

TEST_F(LibraryTest, GivesWhatTheModelGives) {
  const std::string flags = " --input image=seven.npy";
  Succeeds("weft compile digits.onnx -o digits.so");
  EXPECT_EQ(Succeeds("weft run digits.so" + flags),
            Succeeds("weft run digits.onnx" + flags));
  EXPECT_THAT(Succeeds("weft bench digits.so --seconds 0 --json"),
              HasSubstr("median_ms"));
  EXPECT_LT(Read("digits.so").size(), Read("digits.onnx").size() + 1'000'000);
  EXPECT_THAT(IsMisused("weft opt digits.so"),
              HasSubstr("can only be run or timed"));
}

TEST_F(LibraryTest, KeepsSymbolicShapesAndKernels) {
  Succeeds("weft compile double.weft -o double.so");
  EXPECT_THAT(Succeeds("weft run double.so --input 'x=[[1], [2]]'"),
              HasSubstr("[[2], [4]]"));
  Write("k.weft",
        "kernel @k(a: mut i32[n], by: index) -> index { a[0] = i32(by); return "
        "n }");
  Succeeds("weft compile k.weft -o k.so --validate");
  const std::string inputs = " --input 'a=[1, 2]' --input by=7";
  EXPECT_EQ(Succeeds("weft run k.so --output-dir a" + inputs +
                     " >/dev/null; cat a/*"),
            Succeeds("weft run k.weft --output-dir b" + inputs +
                     " >/dev/null; cat b/*"));
}

TEST_F(LibraryTest, NeedsOnlyTheSystemsLibraries) {
  EXPECT_EQ(Succeeds(Classify("digits_model.so", "", "") + " && ./classify"),
            "7\n");
  EXPECT_EQ(Succeeds(Path("examples/classify")), "7\n");
  for (const std::string& program :
       {std::string("classify"), Path("examples/classify")}) {
    EXPECT_EQ(
        Succeeds(
            "ldd " + program +
            " | grep -cvE "
            "'digits_model|vdso|ld-linux|lib(c|m|gcc_s|stdc..)[.]so' || true"),
        "0\n");
  }
}

TEST_F(LibraryTest, RunsOnAArch64) {
  for (const char* library : {"digits_model.so", "digits_model.a"}) {
    EXPECT_EQ(Succeeds("rm -rf examples; " +
                       Classify(library, "--cpu cortex-a76",
                                "--target=aarch64-linux-gnu -lstdc++ -lm") +
                       " && qemu-aarch64 -L /usr/aarch64-linux-gnu ./classify"),
              "7\n");
  }
  EXPECT_THAT(
      Fails(
          "qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu ./classify"),
      HasSubstr("fullfp16"));
  EXPECT_THAT(
      Fails(
          "weft compile double.weft -o d.so --cpu cortex-a76 && weft run d.so"),
      HasSubstr("aarch64"));
}

TEST_F(LibraryTest, AHostThatLacksTheInstructionsRefusesToLoad) {
  Succeeds(Classify("digits_model.a", "--cpu x86-64-v3", "-lstdc++ -lm"));
  EXPECT_THAT(Fails("qemu-x86_64 -cpu Nehalem ./classify"), HasSubstr("avx2"));
}

TEST_F(LibraryTest, RunsOnOpenCl) {
  Succeeds("weft compile double.weft -o double.so --target opencl");
  EXPECT_THAT(Succeeds("weft run double.so --input 'x=[[1], [2]]'"),
              HasSubstr("[[2], [4]]"));
  EXPECT_THAT(Succeeds("ldd double.so"),
              AllOf(HasSubstr("libOpenCL"), Not(HasSubstr("LLVM"))));
  EXPECT_THAT(Fails("weft run double.so --device abacus"), HasSubstr("abacus"));
}

TEST_F(LibraryTest, IsReproducible) {
  Succeeds(R"(for n in 1 2; do
    mkdir $n && cp digits.onnx $n && cd $n
    for out in m.so m.a; do weft compile digits.onnx -o $out --threads $n || exit; done
    cd ..
  done; diff -r 1 2)");
}

TEST_F(LibraryTest, KeepsAModelsNamesOutOfTheHeadersCode) {
  Write("t.weft",
        "func @f(`*/ int x; \\\\`: f32[2]) -> f32[2] { return `*/ int x; \\\\` "
        "}");
  Succeeds("weft compile t.weft -o 'lib2-é.a'");
  EXPECT_THAT(
      Succeeds("clang-22 -E -xc lib2-é.h"),
      AllOf(HasSubstr("model_2____library(void)"), Not(HasSubstr("int x;"))));
  EXPECT_THAT(Fails("weft compile t.weft -o t.a --name 'a b'"),
              HasSubstr("no C identifier"));
}

TEST_F(LibraryTest, RefusesWhatIsNoLibrary) {
  EXPECT_THAT(Fails("weft compile double.weft -o d.dll"),
              HasSubstr(".so or .a"));
  EXPECT_THAT(IsMisused("weft compile double.weft"), HasSubstr("-o or --emit"));
  Succeeds(
      "weft compile double.weft -o d.so; head -c 9000 d.so >cut.so; echo text "
      ">text.so");
  EXPECT_THAT(Fails("weft run cut.so"), HasSubstr("truncated"));
  EXPECT_THAT(Fails("weft run text.so"), HasSubstr("not a shared library"));
}

// A limit on file sizes stands for a full disk. The header would fit.
TEST_F(LibraryTest, AFailedWriteLeavesTheOldFiles) {
  Succeeds("mkdir out; echo old >out/m.a");
  EXPECT_THAT(Fails("ulimit -f 40; weft compile digits.onnx -o out/m.a"),
              HasSubstr("out/m.a"));
  EXPECT_THAT(List("out"), ElementsAre("m.a"));
  EXPECT_EQ(Read("out/m.a"), "old\n");
}

TEST_F(LibraryTest, AKilledCompileLeavesWholeFilesOrNone) {
  Succeeds("mkdir whole; weft compile digits.onnx -o whole/m.so");
  EXPECT_THAT(Succeeds(R"(for delay in 02 04 06 08 10 12 15 18 22 30; do
    rm -rf out; mkdir out
    timeout -s KILL 0.$delay weft compile digits.onnx -o out/m.so
    for file in $(ls -A out); do cmp out/$file whole/$file 2>&1; done
  done; true)"),
              IsEmpty());
}

TEST_F(LibraryTest, EightThreadsAreCleanUnderThreadSanitizer) {
  // The linker takes the instrumented runtime in place of the archive's.
  EXPECT_EQ(
      Succeeds(absl::StrCat(
          "set -e; weft compile ", Path("tests/library/step.weft"),
          " -o step.a\n", "cp ", Path("runtime/library/under_tsan.o"),
          " runtime.o; chmod u+w runtime.o\n",
          R"(llvm-nm-22 -j runtime.o | sed -n 's/^weft_library$/& step_library/p; s/^weft_[a-z_]*$/& &.step/p' >names
                   llvm-nm-22 runtime.o | grep -q __tsan_write8
                   llvm-objcopy-22 --redefine-syms=names runtime.o
                   clang-22 -fsanitize=thread -fuse-ld=lld -I. )",
          Path("tests/library/many_threads.c"),
          " runtime.o step.a -lstdc++ -lm "
          "-fsanitize-link-c++-runtime\n./a.out")),
      "0 threads failed\n");
}

}  // namespace

}  // namespace weft
