// What the file tests in tests/files/semantics cannot show: status codes,
// places, host functions, and programs that no text would hold.

#include "interp/interpreter.h"

#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/text/parser.h"
#include "ir/type_inference.h"
#include "runtime/externs.h"

namespace weft {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

Module Parsed(std::string_view text) {
  absl::StatusOr<Module> module = ParseModule(text, "t.weft");
  WEFT_CHECK(module.ok(), module.status().message());
  return *std::move(module);
}

Value Integer(int64_t value, DType dtype = DType::kIndex) {
  return ScalarValue{dtype, {.i = value}};
}

Tensor Zeros(DType dtype, Extents shape) {
  Tensor tensor = *Tensor::Allocate(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.Set(i, {.i = 0});
  return tensor;
}

int64_t IntegerOf(const absl::StatusOr<Value>& result) {
  WEFT_CHECK(result.ok(), result.status().message());
  return std::get<ScalarValue>(*result).scalar.i;
}

std::string ErrorOf(const absl::StatusOr<Value>& result) {
  return std::string(result.status().message());
}

Module WithKernel(List<Var> params, Type result, Stmt body) {
  Module module;
  module.Set("f", Function(Signature(Level::kKernel, params, std::move(result)),
                           std::move(body)));
  return module;
}

TEST(Interpreter, OnlyIndexOverflowHasTheCodeOutOfRange) {
  const Module module = Parsed(
      "kernel @f(a: i32[n], i: index) -> i32 {\n"
      "  return a[i + 1]\n"
      "}");
  const Tensor a = Zeros(DType::kI32, {2});
  const auto overflow =
      Interpret(module, "f", {a, Integer(std::numeric_limits<int64_t>::max())});
  EXPECT_EQ(overflow.status().code(), absl::StatusCode::kOutOfRange);
  const auto access = Interpret(module, "f", {a, Integer(1)});
  EXPECT_EQ(access.status().code(), absl::StatusCode::kInvalidArgument);
  EXPECT_THAT(ErrorOf(access), StartsWith("t.weft:2:"));
  EXPECT_THAT(ErrorOf(access), HasSubstr("a[2] is out of range for i32[2]"));
}

TEST(Interpreter, AnErrorInsideAnOpIsPlacedAtItsCall) {
  const Module module = Parsed(
      "func @f() -> f32[2] {\n"
      "  let x = empty(f32[2])\n"
      "  return softmax(x, axis = 0)\n"
      "}");
  EXPECT_THAT(ErrorOf(Interpret(module, "f", {})), StartsWith("t.weft:3:"));
}

TEST(Interpreter, NamesWhatIsWrongWithTheArguments) {
  const Module module = Parsed("func @f(x: f32[n], y: f32[n, 2]) {}");
  const Tensor x = Zeros(DType::kF32, {3});
  EXPECT_THAT(ErrorOf(Interpret(module, "f", {x, Zeros(DType::kI64, {3, 2})})),
              HasSubstr("parameter `y` of @f expects f32[n, 2] with n = 3, but "
                        "got i64[3, 2]"));
  EXPECT_THAT(ErrorOf(Interpret(module, "f", {Integer(1), x})),
              HasSubstr("parameter `x` of @f expects f32[n], but got index"));
  EXPECT_THAT(
      ErrorOf(Interpret(module, "f", {x})),
      HasSubstr("@f takes 2 arguments (x: f32[n], y: f32[n, 2]), but got 1"));
  EXPECT_THAT(ErrorOf(Interpret(module, "f", {x, Tensor()})),
              HasSubstr("undefined"));
  EXPECT_THAT(ErrorOf(Interpret(module, "g", {})), HasSubstr("no function @g"));
}

TEST(Interpreter, LeavesItsArgumentsAlone) {
  const auto program = MakeInterpreter(
      Parsed("kernel @f(a: i32[1], b: mut i32[1]) { b[0] = a[0] + 1 }"), "f");
  const Tensor a = Zeros(DType::kI32, {1});
  const absl::StatusOr<Value> result = program->Run({a, a});
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_EQ(std::get<Tensor>(*result).Get(0).i, 1);
  EXPECT_EQ(a.Get(0).i, 0);
}

TEST(Interpreter, TakesBackOnlyItsOwnClosures) {
  const Module module = Parsed(R"(
    func @make(k: index) -> func() -> index { return func() -> index { return k } }
    func @call(f: func() -> index) -> index { return f() })");
  const Value closure = *Interpret(module, "make", {Integer(4)});
  EXPECT_EQ(IntegerOf(Interpret(module, "call", {closure})), 4);
  EXPECT_THAT(
      ErrorOf(Interpret(module, "call", {Closure{std::make_shared<int>()}})),
      HasSubstr("another program"));
}

TEST(Interpreter, ATypeValueHoldsItsSymbolsValues) {
  const Module module =
      Parsed("func @f(n: index) -> type { return f32[n + 1, 2] }");
  EXPECT_EQ(std::get<TypeName>(*Interpret(module, "f", {Integer(4)})).text,
            "f32[5, 2]");
}

TEST(Interpreter, RefusesAResultThatIsTooDeepForAValue) {
  const Module module = Parsed(R"(
    func @f(n: index) -> object {
      if n == 0 { return 0 }
      let inner = @f(n - 1)
      return (inner, inner)
    })");
  EXPECT_TRUE(Interpret(module, "f", {Integer(3)}).ok());
  EXPECT_THAT(ErrorOf(Interpret(module, "f", {Integer(5000)})),
              HasSubstr("too large"));
}

TEST(Interpreter, CallsHostFunctions) {
  RegisterExtern("open", [](ExternCall* call) {
    static int64_t length = 0;
    length = call->args[0].length;
    call->result = ExternValue::OfHandle(&length);
    return 0;
  });
  RegisterExtern("fill", [](ExternCall* call) {
    *static_cast<int64_t*>(call->args[1].pointer) =
        *static_cast<int64_t*>(call->args[0].pointer);
    return 0;
  });
  const Module module = Parsed(R"(
    extern impure kernel @open(name: string) -> handle
    extern impure kernel @fill(h: handle, a: mut index[1])
    extern kernel @missing()
    impure kernel @in_kernel() -> index {
      alloc a: index[1]
      @fill(@open("four"), a)
      return a[0]
    }
    impure func @in_func() -> index { return @fill(@open("two"), empty(index[1]))[0] }
    kernel @unregistered() { @missing() })");
  EXPECT_EQ(IntegerOf(Interpret(module, "in_kernel", {})), 4);
  EXPECT_EQ(IntegerOf(Interpret(module, "in_func", {})), 3);
  EXPECT_THAT(ErrorOf(Interpret(module, "unregistered", {})),
              StartsWith("t.weft:11:"));
}

TEST(Interpreter, ChecksTheShapeThatAHostFunctionReturns) {
  RegisterExtern("same", [](ExternCall* call) {
    call->result = call->args[0];
    return 0;
  });
  const Module module = Parsed(R"(
    extern func @same(x: f32[n]) -> f32[2]
    func @f(x: f32[n]) -> f32[2] { return @same(x) })");
  EXPECT_TRUE(Interpret(module, "f", {Zeros(DType::kF32, {2})}).ok());
  EXPECT_THAT(ErrorOf(Interpret(module, "f", {Zeros(DType::kF32, {3})})),
              HasSubstr("must return f32[2], but returned f32[3]"));
}

TEST(Interpreter, GivesMemoryBackToANamedAllocator) {
  static std::string events;
  RegisterAllocator("logged", {.allocate =
                                   [](void*, size_t bytes, size_t) {
                                     events += '+';
                                     return std::malloc(bytes);
                                   },
                               .free =
                                   [](void*, void* memory) {
                                     events += '-';
                                     std::free(memory);
                                   }});
  const Module module = Parsed(R"(
    kernel @f() {
      for i in 0..2 { alloc a: f32[4] using "logged" }
      alloc b: f32[4] using "logged"
      view v: f32[2] = b
      free b
      alloc c: f32[4] if false using "logged"
      cfg {
        ^entry: goto ^again(0)
        ^again(i: index):
          alloc d: f32[4] using "logged"
          assert i < 1, "stop"
          goto ^again(i + 1)
      }
    })");
  EXPECT_THAT(ErrorOf(Interpret(module, "f", {})), HasSubstr("stop"));
  EXPECT_EQ(events, "+-+-+-+-+-");
}

class Mystery : public Expr {
 public:
  WEFT_CUSTOM_NODE(Mystery, (Expr, value, kUse))
  explicit Mystery(Expr value) { InitDerived<Mystery>(0, std::move(value)); }
  Type DeriveType() const { return value().type(); }
};

TEST(Interpreter, ARegisteredKindIsUnsupported) {
  const Module module = WithKernel({}, IndexType(), Return(Mystery(Index(1))));
  EXPECT_EQ(Interpret(module, "f", {}).status().code(),
            absl::StatusCode::kUnimplemented);
}

TEST(Interpreter, RunsDeepNests) {
  constexpr int kDepth = 100'000;
  Expr sum = Index(0);
  for (int i = 0; i < kDepth; ++i) sum = Add(std::move(sum), Index(1));
  Stmt body = Return(sum);
  for (int i = 0; i < kDepth; ++i) body = Scope(std::move(body));
  EXPECT_EQ(IntegerOf(Interpret(WithKernel({}, IndexType(), body), "f", {})),
            kDepth);
}

}  // namespace
}  // namespace weft
