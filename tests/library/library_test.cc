// `weft compile -o`, and what users then do with the result.

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "target/instructions.h"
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
  static std::string Path(const std::string& name) {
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
        " -Wl,-rpath,$PWD/examples -o classify ", c_flags);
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

TEST_F(LibraryTest, EachDotInstructionOfAArch64IsExact) {
  for (const DotInstruction& dot : AllDotInstructions()) {
    if (!dot.llvm_intrinsic.starts_with("llvm.aarch64")) continue;
    SCOPED_TRACE(dot.name);
    Write("product.weft",
          absl::Substitute(R"(
      kernel @k(a: u8[9, 23], b: u8[23, 37], c: mut i32[9, 37]) {
        for i in 0..9 { for j in 0..37 {
          c[i, j] = 0
          for k in 0..23 { c[i, j] = c[i, j] + i32($0(a[i, k])) * i32($1(b[k, j])) }
        } }
      }
      func @main(a: u8[9, 23], b: u8[23, 37]) -> i32[9, 37] { return @k(a, b, empty(i32[9, 37])) })",
                           DTypeName(dot.first), DTypeName(dot.second)));
    const std::string compile = "weft compile product.weft --cpu neoverse-v1 ";
    EXPECT_THAT(Succeeds(compile + "--emit asm"),
                HasSubstr(absl::StrCat("\t", dot.name, "\t")));
    const auto in_c = [](DType dtype) {
      return IsSigned(dtype) ? "int8_t" : "uint8_t";
    };
    EXPECT_EQ(Succeeds(absl::StrCat(
                  compile,
                  "-o product.a && clang-22 -fuse-ld=lld "
                  "--target=aarch64-linux-gnu -I. -DA_TYPE=",
                  in_c(dot.first), " -DB_TYPE=", in_c(dot.second), " ",
                  Path("tests/library/product.c"),
                  " product.a -lstdc++ -lm -o product && qemu-aarch64 -L "
                  "/usr/aarch64-linux-gnu ./product")),
              "333\n");
  }
}

TEST_F(LibraryTest, NarrowWeightsStayNarrow) {
  Succeeds("weft compile digits.onnx -o f32.so");
  size_t wider = Read("f32.so").size();
  for (const std::string format : {"f16", "int8"}) {
    Succeeds("weft compile digits.onnx -o narrow.so --weights " + format);
    EXPECT_LT(Read("narrow.so").size(), wider) << format;
    wider = Read("narrow.so").size();
  }
  EXPECT_THAT(Fails("weft run f32.so --weights f16 --input image=seven.npy"),
              HasSubstr("its weights are settled"));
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
  EXPECT_THAT(
      Fails("weft compile double.weft -o d.so --cpu cortex-a76 --validate"),
      HasSubstr("validating runs the code"));
}

TEST_F(LibraryTest, AHostThatLacksTheInstructionsRefusesToLoad) {
  Succeeds(Classify("digits_model.a", "--cpu x86-64-v3", "-lstdc++ -lm"));
  EXPECT_THAT(Fails("qemu-x86_64 -cpu Nehalem ./classify"), HasSubstr("avx2"));
}

TEST_F(LibraryTest, AHostIsJudgedByItsFeaturesAndNotByItsVendor) {
  Succeeds(Classify("digits_model.a", "--cpu x86-64-v3", "-lstdc++ -lm"));
  // Dhyana is Hygon's. Without XSAVE, the system cannot save wide registers.
  EXPECT_EQ(Succeeds("qemu-x86_64 -cpu Dhyana ./classify 2>/dev/null"), "7\n");
  EXPECT_THAT(Fails("qemu-x86_64 -cpu max,-xsave ./classify"),
              HasSubstr("avx2"));
}

TEST_F(LibraryTest, RunsOnOpenCl) {
  Succeeds("weft compile double.weft -o double.so --target opencl");
  EXPECT_THAT(Succeeds("weft run double.so --input 'x=[[1], [2]]'"),
              HasSubstr("[[2], [4]]"));
  EXPECT_THAT(Succeeds("ldd double.so"),
              AllOf(Not(HasSubstr("libOpenCL")), Not(HasSubstr("LLVM"))));
  EXPECT_THAT(Fails("weft run double.so --device abacus"), HasSubstr("abacus"));
}

TEST_F(LibraryTest, IsLinkedWithNoToolsAndLeavesNoFiles) {
  Succeeds(
      "mkdir tmp; TMPDIR=tmp PATH= $(command -v weft) compile double.weft -o "
      "double.so");
  EXPECT_THAT(List("tmp"), IsEmpty());
  EXPECT_THAT(Succeeds("weft run double.so --input 'x=[[1], [2]]'"),
              HasSubstr("[[2], [4]]"));
  EXPECT_THAT(Fails("TMPDIR=absent weft compile double.weft -o other.so"),
              HasSubstr("set TMPDIR"));
}

TEST_F(LibraryTest, NeedsNoMoreThanRhel9Has) {
  for (const char* flags : {"", "--cpu aarch64", "--target opencl"}) {
    EXPECT_EQ(
        Succeeds(absl::StrCat("weft compile digits.onnx -o m.so ", flags, R"(
      for family in GLIBC GLIBCXX; do
        llvm-readelf-22 --version-info m.so | grep -oE "${family}_[0-9.]+" | sort -V | tail -1
      done)")),
        "GLIBC_2.34\nGLIBCXX_3.4.29\n");
  }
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
  Succeeds("weft compile t.weft -o '2-é.a'");
  EXPECT_THAT(
      Succeeds("clang-22 -E -xc 2-é.h"),
      AllOf(HasSubstr("model_2____library(void)"), Not(HasSubstr("int x;"))));
  EXPECT_THAT(Fails("weft compile t.weft -o t.a --name 'a b'"),
              HasSubstr("no C identifier"));
}

TEST_F(LibraryTest, IsNamedAfterItsFile) {
  Succeeds("mkdir out; weft compile double.weft -o out/library.so");
  EXPECT_THAT(Read("out/library.h"), HasSubstr(" library_library(void)"));
  EXPECT_THAT(Succeeds("llvm-readelf-22 -d out/library.so"),
              HasSubstr("soname: [library.so]"));
}

TEST_F(LibraryTest, ReplacesOnlyItsOwnHeader) {
  Write("mine.h", "int mine;\n");
  EXPECT_THAT(Fails("weft compile double.weft -o mine.a"), HasSubstr("mine.h"));
  EXPECT_EQ(Read("mine.h"), "int mine;\n");
  Succeeds(
      "weft compile double.weft -o m.a && weft compile digits.onnx -o m.a");
  EXPECT_THAT(Read("m.h"), HasSubstr("image"));
}

TEST_F(LibraryTest, PluginsWithModelsOfOneNameEachKeepTheirOwn) {
  Write("plugin.c", R"(#include <stdio.h>
    #include "m.h"
    void SHOW(void) { puts(m_library()->input(m_library()->load(0), 0)->name); })");
  Write(
      "main.c",
      "void digits(void), twice(void); int main(void) { digits(); twice(); }");
  EXPECT_EQ(Succeeds(R"(set -e
    plugin() { weft compile $2 -o m.a; clang-22 -fuse-ld=lld -shared -fPIC -DSHOW=$1 plugin.c m.a -lstdc++ -lm -o $1.so; }
    plugin digits digits.onnx; plugin twice double.weft
    clang-22 main.c ./digits.so ./twice.so; ./a.out)"),
            "image\nx\n");
}

TEST_F(LibraryTest, RunsOnAThreadWithASmallStack) {
  Write("k.weft", R"(kernel @k(at: index) -> i32 {
      alloc t: i32[4000]
      alloc u: i32[4000]
      for i in 0..4000 { t[i] = i32(i + at) }
      for i in 0..4000 { u[i] = t[floormod(i * at, 4000)] }
      return u[at]
    })");
  Write("main.c", R"(#include <pthread.h>
    #include <stdio.h>
    #include "k.h"
    void* call(void* context) {
      int64_t at = 3;
      DLTensor input = {&at, {kDLCPU, 0}, 0, {kDLInt, 64, 1}};
      DLManagedTensor* output = 0;
      if (!k_library()->run(context, &input, 1, &output, 1)) printf("%d", *(int*)output->dl_tensor.data);
      return 0;
    }
    int main(void) {
      pthread_attr_t small;
      pthread_t thread;
      pthread_attr_init(&small);
      pthread_attr_setstacksize(&small, 24 << 10);
      pthread_create(&thread, &small, call, k_library()->new_context(k_library()->load(0), 1));
      return pthread_join(thread, 0);
    })");
  EXPECT_EQ(
      Succeeds("weft compile k.weft -o k.a && "
               "clang-22 -fuse-ld=lld main.c k.a -lstdc++ -lm && ./a.out"),
      "12");
}

TEST_F(LibraryTest, AProgramUnloadsItAndLoadsTheOneCopiedOverIt) {
  Write("main.c", R"(#include <dlfcn.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include "a.h"
    void show(void) {
      void* library = dlopen("./m.so", RTLD_NOW);
      const WeftApi* weft = ((const WeftApi* (*)(void))dlsym(library, "weft_library"))();
      WeftModel* model = weft->load(0);
      weft->delete_context(weft->new_context(model, 2));
      puts(weft->input(model, 0)->name);
      weft->unload(model);
      dlclose(library);
    }
    int main(void) { show(); if (system("cp b.so m.so")) return 1; show(); })");
  EXPECT_EQ(Succeeds(R"(set -e
    weft compile digits.onnx -o a.so; weft compile double.weft -o b.so; cp a.so m.so
    clang-22 -fuse-ld=lld main.c; ./a.out)"),
            "image\nx\n");
}

TEST_F(LibraryTest, LoadsOnAThreadWithASmallStack) {
  Write("main.c", R"(#include <pthread.h>
    #include <stdio.h>
    #include "m.h"
    void* use(void* unused) {
      const WeftApi* weft = m_library();
      WeftModel* model = weft->load(0);
      WeftContext* context = weft->new_context(model, 0);
      int x[] = {1, 2};
      int64_t shape[] = {2, 1};
      DLTensor input = {x, {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape};
      DLManagedTensor* output = 0;
      if (!weft->run(context, &input, 1, &output, 1)) printf("%d", ((int*)output->dl_tensor.data)[1]);
      output->deleter(output);
      weft->delete_context(context);
      weft->unload(model);
      return 0;
    }
    int main(void) {
      pthread_attr_t small;
      pthread_t thread;
      pthread_attr_init(&small);
      pthread_attr_setstacksize(&small, 24 << 10);
      pthread_create(&thread, &small, use, 0);
      return pthread_join(thread, 0);
    })");
  EXPECT_EQ(Succeeds(R"(set -e; for target in cpu opencl; do
    weft compile double.weft -o m.a --target $target
    clang-22 -fuse-ld=lld main.c m.a -lstdc++ -lm; ./a.out
  done)"),
            "44");
}

TEST_F(LibraryTest, OpenClInAForkedChildIsAnError) {
  Write("main.c", R"(#include <stdio.h>
    #include <sys/wait.h>
    #include <unistd.h>
    #include "m.h"
    int main(void) {
      const WeftApi* weft = m_library();
      WeftModel* model = weft->load(0);
      WeftContext* context = weft->new_context(model, 1);
      int x[] = {1, 2};
      int64_t shape[] = {2, 1};
      DLTensor input = {x, {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape};
      DLManagedTensor* outputs[2] = {0};
      if (weft->run(context, &input, 1, outputs, 1)) return 1;
      if (fork()) return wait(0) < 0;
      if (weft->run(context, &input, 1, outputs + 1, 1)) puts(weft->error());
      weft->delete_context(context);
      weft->unload(model);
      fflush(stdout);
      _exit(0);
    })");
  EXPECT_THAT(
      Succeeds("weft compile double.weft -o m.a --target opencl && "
               "clang-22 -fuse-ld=lld main.c m.a -lstdc++ -lm && ./a.out"),
      HasSubstr("forked"));
}

TEST_F(LibraryTest, RefusesWhatIsNoLibrary) {
  EXPECT_THAT(Fails("weft compile double.weft -o .so"), HasSubstr(".so or .a"));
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

TEST_F(LibraryTest, ManyThreadsAreCleanUnderThreadSanitizer) {
  // The linker takes the instrumented runtime in place of the archive's.
  const auto run = [&](const std::string& name, const char* flags,
                       const char* program) {
    return Succeeds(absl::StrCat(
        "set -e; name=", name, "; weft compile ",
        Path("tests/library/" + name + ".weft"), flags, " -o $name.a\n", "cp ",
        Path("runtime/library/under_tsan.o"),
        " runtime.o; chmod u+w runtime.o\n",
        R"(llvm-nm-22 -j runtime.o | sed -n "s/^weft_library$/& ${name}_library/p; s/^weft_[a-z_]*$/& &.$name/p" >names
           llvm-nm-22 runtime.o | grep -q __tsan_write8
           llvm-objcopy-22 --redefine-syms=names runtime.o
           clang-22 -fsanitize=thread -fuse-ld=lld -I. )",
        Path(program),
        " runtime.o $name.a -lstdc++ -lm "
        "-fsanitize-link-c++-runtime\n./a.out"));
  };
  EXPECT_EQ(run("step", "", "tests/library/many_threads.c"),
            "0 threads failed\n");
  EXPECT_EQ(
      run("decoder", " --state past=present", "tests/library/many_sessions.c"),
      "0 threads failed\n");
}

}  // namespace

}  // namespace weft
