// Compiles and runs the C++ examples of the manual, and checks that every one
// of them is here word for word.

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "driver/compile.h"
#include "driver/inputs/inputs.h"
#include "driver/load.h"
#include "frontends/onnx/bind.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/arithmetic.h"
#include "ir/graph_mutator.h"
#include "ir/match.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/visitor.h"
#include "ops/define.h"
#include "ops/formula.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "transforms/hand/schedule.h"
#include "transforms/pass_manager.h"

namespace weft {
namespace {

using testing::HasSubstr;

// Binding the variable, where substituting would copy the body, keeps it
// linear.
Stmt PromoteSingleIteration(Stmt root) {
  return Rewrite(std::move(root), [](For loop) -> Stmt {
    if (AsInt(loop.end() - loop.begin()) != 1 || AsInt(loop.step()) <= 0) {
      return loop;
    }
    return Scope(Sequence({Let(loop.var(), loop.begin()), loop.take_body()}));
  });
}

absl::Status Promote(Module& module) {
  const Pass pass = {
      "promote", "Replace loops that run once by their bodies",
      OnFunctions(Level::kKernel, [](Function kernel) {
        kernel.set_body(PromoteSingleIteration(kernel.take_body()));
        return kernel;
      })};
  WEFT_ASSIGN_OR_RETURN(const Pipeline pipeline,
                        ParsePipeline("promote", {pass}));
  PipelineOptions options;
  options.verify_each = true;
  return RunPipeline(pipeline, module, PassContext(), options);
}

TEST(ManualTest, Promote) {
  Module module =
      ParseOrDie("kernel @f(a: mut i32[4]) { for i in 2..3 { a[i] = 1 } }");
  ASSERT_EQ(Promote(module), absl::OkStatus());
  EXPECT_TRUE(StructuralEqual(
      module,
      ParseOrDie("kernel @f(a: mut i32[4]) { { let i = 2; a[i] = 1 } }")));
}

std::vector<Var> BuffersWritten(const Stmt& root) {
  std::vector<Var> buffers;
  Walk(root, [&](const Store& store) { buffers.push_back(store.buffer()); });
  return buffers;
}

struct LoopDepth : Visitor<LoopDepth> {
  void Visit(const For& loop) {
    deepest = std::max(deepest, ++depth);
    TraverseChildren(loop);
    --depth;
  }
  void Visit(const Expr& /*expr*/) {}  // No loop is inside an expression.

  int depth = 0;
  int deepest = 0;
};

struct InlineConstants : Mutator<InlineConstants> {
  Stmt VisitBinding(const Let& let, const IntConst& value) {
    Remap(let.var(), value);
    return Nop();
  }
};

TEST(ManualTest, WalksVisitorsAndMutators) {
  const Function kernel = ParseFunction(
      "kernel @f(a: mut i32[4]) { let k = 3; for i in 0..k { for j in 0..i { "
      "a[j] = 1 } } }");
  EXPECT_EQ(BuffersWritten(kernel.body()), std::vector{kernel.params()[0]});
  LoopDepth depth;
  depth.Traverse(kernel.body());
  EXPECT_EQ(depth.deepest, 2);
  EXPECT_THAT(Print(InlineConstants().Mutate(kernel.body())),
              HasSubstr("for i in 0..3"));
}

// relu(transpose(x)) becomes transpose(relu(x)).
struct SinkTranspose : GraphMutator<SinkTranspose> {
  Expr Leave(Call call) {
    if (AsCallOf(call, "relu") == nullptr) return call;
    const Expr operand = Lookup(call.args()[0]);
    const Call* transpose = AsCallOf(operand, "transpose");
    if (transpose == nullptr) return call;
    return CallOp("transpose", {CallOp("relu", transpose->args())},
                  transpose->attributes().all());
  }
};

TEST(ManualTest, GraphMutator) {
  Module module = ParseOrDie(
      "func @f(x: f32[2, 3]) -> f32[3, 2] { return relu(transpose(x, order = "
      "[1, 0])) }");
  ASSERT_EQ(SinkTranspose().Run(module), absl::OkStatus());
  EXPECT_THAT(Print(module), HasSubstr("f32[2, 3] = relu(x)"));
}

Function SumOfSquares() {
  const Var n = IndexVar("n");
  const Var i = IndexVar("i");
  const Var a("a", TensorType(DType::kF32, {n}));
  const Type f32 = ScalarType(DType::kF32);
  const Reduce sum(Number(f32, 0), Combiner::Of(BinaryOp::kAdd, f32),
                   {Axis(i, Index(0), n)}, Load(a, {i}) * Load(a, {i}));
  return {Signature(Level::kKernel, {a}, f32), Return(sum)};
}

std::string Describe(const Expr& expr) {
  return Match(
      expr, [](const Var& var) { return var.name(); },
      [](const Expr& other) { return std::string(other.info().name); });
}

class Clamp : public Expr {
 public:
  WEFT_CUSTOM_NODE(Clamp, (Expr, value, kUse), (Expr, low, kUse))
  Clamp(Expr value, Expr low) {
    InitDerived<Clamp>(0, std::move(value), std::move(low));
  }
  Type DeriveType() const { return value().type(); }
};

Expr LowerClamps(Expr root) {
  return Rewrite(std::move(root), [](const Clamp& clamp) {
    return Max(clamp.value(), clamp.low());
  });
}

TEST(ManualTest, BuildingMatchingAndExtending) {
  EXPECT_TRUE(StructuralEqual(SumOfSquares(), ParseFunction(R"(
    kernel @f(a: f32[n]) -> f32 { return reduce(i in 0..n, init = 0.0) { a[i] * a[i] } })")));
  const Expr clamp = Clamp(IndexVar("x"), Index(0));
  EXPECT_EQ(Describe(clamp), "Clamp");
  EXPECT_EQ(Describe(IndexVar("x")), "x");
  EXPECT_EQ(Print(LowerClamps(clamp)), "max(x, 0)");
}

absl::StatusOr<Value> Classify(const Tensor& image) {
  WEFT_ASSIGN_OR_RETURN(Module module,
                        LoadModule("examples/digits/digits.onnx"));
  WEFT_ASSIGN_OR_RETURN(auto model, Compile(std::move(module), "main", {}));
  return model->Run({image});
}

TEST(ManualTest, Classify) {
  const absl::StatusOr<Value> result =
      Classify(*ReadTensorFile("examples/digits/seven.npy"));
  ASSERT_EQ(result.status(), absl::OkStatus());
  EXPECT_GT(std::get<Tensor>(*result).Get(7).f, 0.5);
}

absl::Status InStrips(Module& module, const PassContext& context) {
  WEFT_ASSIGN_OR_RETURN(Schedule s, Schedule::Of(module, "rows", context));
  WEFT_ASSIGN_OR_RETURN(const Schedule::Parts y, s.Split("y", 32));
  WEFT_RETURN_IF_ERROR(s.Parallel(y.outer));
  WEFT_RETURN_IF_ERROR(s.Vectorize("x", 8));
  WEFT_ASSIGN_OR_RETURN(module, s.Finish());
  return absl::OkStatus();
}

TEST(ManualTest, InStrips) {
  Module module = ParseOrDie(R"(kernel @rows(a: mut f32[n, m]) {
    for y in 0..n { for x in 0..m { a[y, x] = 1 } } })");
  ASSERT_EQ(InStrips(module, {}), absl::OkStatus());
  EXPECT_THAT(Print(module), HasSubstr("for xi in 0..8 vectorized"));
}

TEST(ManualTest, HasNoExampleThatIsNotHere) {
  const std::string source = *ReadFile("tests/docs/examples_test.cc");
  int examples = 0;
  for (const auto& page : std::filesystem::directory_iterator("docs")) {
    const std::string text = *ReadFile(page.path());
    for (size_t at = 0; (at = text.find("```cpp\n", at)) != std::string::npos;
         ++examples) {
      at += 7;
      const std::string example = text.substr(at, text.find("```", at) - at);
      EXPECT_NE(source.find(example), std::string::npos) << page.path() << "\n"
                                                         << example;
    }
  }
  EXPECT_GE(examples, 10);
}

}  // namespace
}  // namespace weft

namespace weft::formula {
namespace {

Array L2Normalize(const Arguments& call) {
  const Array x = call[0].OfFloats().Widened();
  const Array length = (x * x).Reduce("sum", {call.Int("axis")}).Map("sqrt");
  return (x / Maximum(length, 1e-12)).Cast(call.dtype(0));
}

const bool kRegistered = RegisterOps({
    Composite({.name = "l2_normalize",
               .summary = "x over its length along an axis.",
               .operands = {{"x"}},
               .attributes = {{"axis", AttributeKind::kInt, Index(-1)}}},
              L2Normalize),
});

TEST(ManualTest, AnOpInOneFile) {
  const auto model = Compile(
      ParseOrDie(
          "func @f() -> f32[2] { return l2_normalize(const f32[2] [3, 4]) }"),
      "f", {});
  ASSERT_EQ(model.status(), absl::OkStatus());
  EXPECT_NEAR(std::get<Tensor>(*(*model)->Run({})).Get(1).f, 0.8, 1e-6);
}

Array Swish(const Arguments& call) {
  return call[0] * (call[0] * call.Float("beta")).Map("sigmoid");
}

Elements Differences(const Arguments& call) {
  const Array x = call[0].OfRank(1, "x");
  return Compute({x.dim(0) - 1}, [&](List<Expr> at) {
    return Load(x.expr(), {at[0] + 1}) - Load(x.expr(), {at[0]});
  });
}

absl::Status DefineMyOps() {
  WEFT_RETURN_IF_ERROR(DefineOp(
      Composite({.name = "my_swish",
                 .summary = "x times the sigmoid of beta x.",
                 .operands = {{"x"}},
                 .attributes = {{"beta", AttributeKind::kFloat, Real(1)}}},
                Swish)));
  WEFT_RETURN_IF_ERROR(DefineOp(ByElement(
      {.name = "differences", .summary = "Of neighbours.", .operands = {{"x"}}},
      Differences)));
  return BindOnnx("com.example", "Swish", {"my_swish"});
}

TEST(ManualTest, AFormulaCannotUseAnOperandThatIsLeftOut) {
  const OpDefinition op = {
      .name = "careless",
      .summary = "",
      .operands = {{"x"}, {"y", OperandKind::kTensor, Arity::kMaybe}}};
  ASSERT_EQ(DefineOp(Composite(
                op, [](const Arguments& call) { return call[0] + call[1]; })),
            absl::OkStatus());
  const Var x("x", TensorType::Static(DType::kF32, {2}));
  EXPECT_THAT(
      MakeOpCall("careless", {x}).status().message(),
      testing::HasSubstr("in the op `careless`: an operand is left out"));
}

TEST(ManualTest, OpsOfOnesOwn) {
  ASSERT_EQ(DefineMyOps(), absl::OkStatus());
  const auto model = Compile(ParseOrDie(R"(func @f() -> f32[2] {
    return differences(my_swish(const f32[3] [2, 4, 10], beta = 0)) })"),
                             "f", {});
  ASSERT_EQ(model.status(), absl::OkStatus());
  EXPECT_EQ(std::get<Tensor>(*(*model)->Run({})).Get(1).f, 3);
  EXPECT_THAT(DefineOp({.name = "meaningless", .summary = ""}).message(),
              testing::HasSubstr("it has no meaning"));
}

}  // namespace
}  // namespace weft::formula
