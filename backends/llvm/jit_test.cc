// What file tests cannot see: the code itself, memory, threads and limits.

#include "backends/llvm/jit.h"

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "analysis/verifier.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/text/parser.h"
#include "ir/type_inference.h"
#include "runtime/externs.h"
#include "transforms/lower/convert_to_cfg.h"

namespace weft {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Module Lowered(std::string_view text) {
  absl::StatusOr<Module> module = ParseModule(text, "test.weft");
  WEFT_CHECK(module.ok(), module.status().ToString());
  WEFT_CHECK(Verify(*module).ok(), Verify(*module).ToString());
  for (size_t i = 0; i < module->size(); ++i) {
    module->function(i) = ConvertToCfg(module->function(i));
  }
  return *module;
}

// The kernel `@f` of a module, on two threads.
class Compiled {
 public:
  explicit Compiled(const Module& module) {
    auto kernels = CompileKernels(module, {});
    WEFT_CHECK(kernels.ok(), kernels.status().ToString());
    kernels_ = *kernels;
  }
  explicit Compiled(std::string_view text) : Compiled(Lowered(text)) {}

  // The error, or else the slot after `slots` as an integer.
  std::string operator()(std::vector<KernelSlot> slots) {
    slots.push_back({.i = 0});
    if (kernels_->Find("f")(slots.data(), &context_) == 0) {
      return absl::StrCat(slots.back().i);
    }
    return std::string(context_.TakeError().message());
  }
  int64_t scratch_bytes() { return context_.scratch().reserved_bytes(); }

 private:
  ThreadPool pool_ = ThreadPool(2);
  KernelContext context_ = KernelContext(&pool_);
  std::shared_ptr<JitKernels> kernels_;
};

TEST(Jit, ReportsThePlaceAndTheValuesOfABadIndex) {
  Compiled f(R"(kernel @f(i: index, n: index) -> index {
  let lanes = checked(ramp(i, 1, 4), n)
  return checked(i, 3)
})");
  EXPECT_EQ(f({{.i = 2}, {.i = 6}}), "2");
  EXPECT_EQ(f({{.i = 2}, {.i = 4}}),
            "test.weft:2:15: out of range: index 4, size 4");
  EXPECT_EQ(f({{.i = -1}, {.i = 9}}),
            "test.weft:2:15: out of range: index -1, size 9");
  EXPECT_EQ(f({{.i = 0}, {.i = -9}}),
            "test.weft:2:15: out of range: index 0, size -9");
  EXPECT_EQ(f({{.i = 7}, {.i = 99}}),
            "test.weft:3:10: out of range: index 7, size 3");
}

TEST(Jit, KeepsUsersTextAsText) {
  Compiled f(R"(
    kernel @f() { @`memset\n"$0`(false) }
    kernel @`memset\n"$0`(ok: bool) { assert ok, "$0 %s \x00 $" })");
  EXPECT_THAT(f({}), HasSubstr(std::string("$0 %s \0 $", 9)));
}

TEST(Jit, AParallelLoopReportsItsFirstError) {
  Compiled f(
      "kernel @f(n: index) { for i in 0..100000 parallel { checked(i, n) } }");
  for (int attempt = 0; attempt < 20; ++attempt) {
    EXPECT_THAT(f({{.i = 49999}}), HasSubstr("index 49999,"));
  }
  EXPECT_EQ(f({{.i = 100000}}), "0");
}

TEST(Jit, ChecksSubscriptsFromUnwrittenMemory) {
  const auto ir = EmitLlvmIr(Lowered(R"(
    kernel @f(a: mut i32[n]) {
      alloc t: index[1]
      a[checked(t[0], n)] = 1
    })"),
                             {});
  EXPECT_THAT(*ir, HasSubstr("weft_fail"));
}

TEST(Jit, ReusesScratchAcrossIterationsCallsAndErrors) {
  Compiled f(R"(
    kernel @f(n: index, ok: bool) {
      for i in 0..n { alloc t: u8[1000 * i] }
      assert ok, "no"
    })");
  // The last of them takes 64,000 bytes, and a block that has grown has
  // headroom.
  EXPECT_EQ(f({{.i = 65}, {.i = 1}}), "0");
  EXPECT_EQ(f.scratch_bytes(), 65536);
  EXPECT_THAT(f({{.i = 65}, {.i = 0}}), HasSubstr("no"));
  EXPECT_EQ(f({{.i = 65}, {.i = 1}}), "0");
  EXPECT_EQ(f.scratch_bytes(), 65536);
}

TEST(Jit, SuccessiveScopesShareScratch) {
  Compiled f(R"(
    kernel @f(n: index) {
      { alloc a: u8[n]; for i in 0..n { a[i] = 0 } }
      if n > 0 { alloc b: u8[n]; for i in 0..n { b[i] = 0 } }
      alloc c: u8[n]
      for i in 0..n { c[i] = 0 }
      free c
      alloc d: u8[n]
    })");
  EXPECT_EQ(f({{.i = 6400}}), "0");
  EXPECT_EQ(f.scratch_bytes(), 6400);
}

TEST(Jit, ReturnsMemoryToItsNamedAllocator) {
  static int live = 0;
  RegisterAllocator("counted", {.allocate =
                                    [](void*, size_t bytes, size_t alignment) {
                                      ++live;
                                      return std::aligned_alloc(alignment,
                                                                bytes);
                                    },
                                .free =
                                    [](void*, void* memory) {
                                      --live;
                                      std::free(memory);
                                    }});
  RegisterExtern("live", [](ExternCall* call) {
    call->result = ExternValue::OfScalar(DType::kI32, {.i = live});
    return 0;
  });
  Compiled f(R"(
    extern impure kernel @live() -> i32
    impure kernel @f(ok: bool) -> i32 {
      for i in 0..3 { alloc t: u8[64] using "counted" }
      alloc u: u8[64] using "counted"
      alloc v: u8[64] if false using "counted"
      assert ok, "no"
      let count = @live()
      u[0] = 0
      return count
    })");
  EXPECT_EQ(f({{.i = 1}}), "1");
  EXPECT_THAT(f({{.i = 0}}), HasSubstr("no"));
  EXPECT_EQ(live, 0);
  EXPECT_THAT(Compiled(R"(kernel @f() { alloc t: u8[1] using "absent" })")({}),
              HasSubstr("absent"));
}

TEST(Jit, PassesStringsBuffersAndHandlesToExterns) {
  static std::string seen;
  RegisterExtern("open", [](ExternCall* call) {
    const ExternValue* args = call->args;
    seen = absl::StrCat(static_cast<const char*>(args[0].pointer),
                        args[0].length, " ", args[1].shape[0], "x",
                        args[1].shape[1], " ", args[2].f);
    static_cast<int32_t*>(args[1].pointer)[0] = 40;
    call->result = ExternValue::OfHandle(&seen);
    return 0;
  });
  RegisterExtern("is_open", [](ExternCall* call) {
    call->result = ExternValue::OfScalar(DType::kBool,
                                         {.i = call->args[0].pointer == &seen});
    return 0;
  });
  Compiled f(R"(
    extern impure kernel @open(name: string, t: mut i32[n, m], x: f16) -> handle
    extern kernel @is_open(h: handle) -> bool
    impure kernel @f() -> i32 {
      alloc t: i32[2, 3]
      t[0, 0] = 0
      return i32(@is_open(@open("file", t, 1.5))) + t[0, 0]
    })");
  EXPECT_EQ(f({}), "41");
  EXPECT_EQ(seen, "file4 2x3 1.5");
}

Module KernelReturning(const Var& x, const Expr& value) {
  Module module;
  module.Set("f",
             ConvertToCfg(Function(Signature(Level::kKernel, {x}, x.type()),
                                   Return(value))));
  return module;
}

Module Chain(int length) {
  const Var x = IndexVar("x");
  Expr value = x;
  for (int i = 0; i < length; ++i) value = Add(value, x);
  return KernelReturning(x, value);
}

TEST(Jit, CompilesDeepKernelsAndRefusesHugeOnes) {
  EXPECT_EQ(Compiled(Chain(100'000))({{.i = 2}}), "200002");
  EXPECT_TRUE(
      absl::IsUnimplemented(CompileKernels(Chain(1'000'000), {}).status()));
}

TEST(Jit, CompilesDeepLoopNests) {
  for (const int depth : {30, 300, 4000}) {
    std::string text =
        "kernel @f(n: index) -> index { alloc t: index[1]; t[0] = 0\n";
    for (int i = 0; i < depth; ++i) {
      text += "for i in 0..n { t[0] = t[0] + i + 1\n";
    }
    absl::StrAppend(&text, std::string(depth, '}'), "\nreturn t[0] }");
    EXPECT_EQ(Compiled(text)({{.i = 1}}), absl::StrCat(depth));
  }
}

TEST(Jit, CompilesASharedExpressionOnce) {
  const Var x = IndexVar("x");
  Expr value = x;
  for (int i = 0; i < 60; ++i) value = Add(value, value);
  EXPECT_EQ(Compiled(KernelReturning(x, value))({{.i = 1}}),
            absl::StrCat(int64_t{1} << 60));
}

class Mystery : public Expr {
 public:
  WEFT_CUSTOM_NODE(Mystery, (Expr, value, kUse))
  explicit Mystery(Expr value) { InitDerived<Mystery>(0, std::move(value)); }
  Type DeriveType() const { return value().type(); }
};

TEST(Jit, RefusesARegisteredKind) {
  const Var x = IndexVar("x");
  const absl::Status status =
      CompileKernels(KernelReturning(x, Mystery(x)), {}).status();
  EXPECT_TRUE(absl::IsUnimplemented(status));
  EXPECT_THAT(status.ToString(), HasSubstr("Mystery"));
}

TEST(Cpu, AnUnknownNameIsAnError) {
  EXPECT_THAT(DescribeCpu("z80").status().ToString(),
              HasSubstr("unknown cpu 'z80'"));
  EXPECT_FALSE(DescribeCpu("i386").ok());
}

#ifdef __x86_64__

TEST(Cpu, DescribesVectors) {
  EXPECT_EQ(DescribeCpu("x86-64")->vector_bytes, 16);
  EXPECT_EQ(DescribeCpu("haswell")->vector_bytes, 32);
  EXPECT_EQ(DescribeCpu("skylake-avx512")->vector_bytes, 64);
  EXPECT_EQ(DescribeCpu("skylake-avx512")->vector_registers, 32);
}

TEST(Cpu, CodeThatTheHostCannotRunIsOnlyPrinted) {
  // No processor has both FMA4 and AVX-512.
  const char* cpu =
      __builtin_cpu_supports("avx512f") ? "bdver2" : "skylake-avx512";
  const Module module = Lowered("kernel @f() {}");
  EXPECT_THAT(CompileKernels(module, {.cpu = cpu}).status().ToString(),
              HasSubstr("lacks"));
  EXPECT_TRUE(EmitAssembly(module, {.cpu = cpu}).ok());
}

// A product with a ReLU, in tiles of 6 rows by `vectors` vectors.
Module TiledProduct(int vectors, int lanes) {
  const auto each = [&](std::string_view statement) {
    std::string text;
    for (int i = 0; i < 6; ++i) {
      for (int j = 0; j < vectors; ++j) {
        const std::string acc =
            absl::Substitute("acc[$0, $1, ramp(0, 1, $2)]", i, j, lanes);
        const std::string columns =
            absl::Substitute("ramp($0, 1, $1)", j * lanes, lanes);
        absl::StrAppend(
            &text, absl::Substitute(statement, acc, i, columns, lanes), "\n");
      }
    }
    return text;
  };
  return Lowered(absl::Substitute(
      R"(kernel @f(a: f32[500, 256], b: f32[7, 256, $0], c: mut f32[504, 7, $0]) {
        for t in 0..588 parallel {
          alloc acc: f32[6, $1, $2]
          let p = floordiv(t, 84)
          let row = floormod(t, 84) * 6
          $3
          for k in 0..256 { $4 }
          $5
        }
      })",
      vectors * lanes, vectors, lanes, each("$0 = broadcast(0.0, $3)"),
      each("$0 = $0 + broadcast(a[min(row + $1, 499), k], $3) * b[p, k, $2]"),
      each("c[row + $1, p, $2] = max($0, broadcast(0.0, $3))")));
}

int CountLines(std::string_view text, std::string_view part) {
  int count = 0;
  for (const std::string& line :
       std::vector<std::string>(absl::StrSplit(text, '\n'))) {
    count += absl::StrContains(line, part) ? 1 : 0;
  }
  return count;
}

void ExpectTightLoop(const char* cpu, int vectors, int lanes) {
  const std::string assembly =
      *EmitAssembly(TiledProduct(vectors, lanes), {.cpu = cpu});
  const size_t begin = assembly.rfind("\n.LBB", assembly.find("vfmadd"));
  const size_t end = assembly.find("\tj", assembly.rfind("vfmadd"));
  const std::string loop = assembly.substr(begin, end - begin);
  SCOPED_TRACE(loop);
  EXPECT_EQ(CountLines(loop, "vfmadd"), 6 * vectors);
  EXPECT_EQ(CountLines(loop, "vbroadcastss"), 6);
  EXPECT_LE(CountLines(loop, "\t"), 7 * vectors + 6 + 3);
  EXPECT_THAT(loop, Not(HasSubstr("%rsp")));
  EXPECT_EQ(CountLines(assembly, "vmaxps"), 6 * vectors);
  EXPECT_THAT(assembly, Not(HasSubstr("vcmp")));
}

TEST(Assembly, ATileStaysInAvx2Registers) { ExpectTightLoop("znver3", 2, 8); }

TEST(Assembly, ATileStaysInAvx512Registers) {
  ExpectTightLoop("skylake-avx512", 4, 16);
}

TEST(Assembly, StrictFloatsAreNotFused) {
  EXPECT_THAT(
      *EmitAssembly(TiledProduct(2, 8), {.cpu = "haswell", .strict_fp = true}),
      Not(HasSubstr("vfmadd")));
}

#endif  // __x86_64__

}  // namespace
}  // namespace weft
