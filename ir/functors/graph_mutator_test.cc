// The block builder, and the mutator that stands on it.

#include "ir/graph_mutator.h"

#include <string>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/op.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/subtype.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"

namespace weft {
namespace {

void ExpectModule(const Module& actual, std::string_view expected) {
  EXPECT_TRUE(StructuralEqual(actual, ParseOrDie(expected))) << Print(actual);
}

template <class Pass>
Module After(std::string_view text) {
  Module module = ParseOrDie(text);
  EXPECT_EQ(Pass().Run(module), absl::OkStatus());
  return module;
}

TEST(BlockBuilderTest, FlattensNestedCallsAndBindsASharedOneOnce) {
  const Var x("x", TensorType::Static(DType::kF32, {2}));
  const Expr shared = CallOp("relu", {x});
  BlockBuilder builder;
  builder.OpenDataflow();
  const Var y = *builder.EmitOutput(CallOp("add", {shared, shared}));
  EXPECT_NE(AsCallOf(builder.Lookup(y), "add"), nullptr);
  builder.Append(builder.Close());
  Module module;
  module.Set("f", Function(Signature(Level::kGraph, {x}, y.type()),
                           *builder.Finish(y)));
  ExpectModule(module, R"(func @f(x: f32[2]) -> f32[2] {
    dataflow { let t = relu(x); output y = add(t, t) }
    return y
  })");
}

TEST(BlockBuilderTest, ReportsAnIllTypedCallAtTheCurrentSpan) {
  BlockBuilder builder;
  builder.set_span(Span::Named("node_7"));
  const absl::Status status =
      builder
          .EmitOp("add", {Var("a", TensorType::Static(DType::kF32, {2})),
                          Var("b", TensorType::Static(DType::kF32, {3}))})
          .status();
  EXPECT_THAT(std::string(status.message()), testing::HasSubstr("node_7"));
}

TEST(BlockBuilderTest, ASharedImpureCallIsMadeAtEachUse) {
  const Function function = ParseFunction(R"(
    extern impure func @next() -> i32
    impure func @f() -> i32 { return (#1 = @next() + 1) * #1 })");
  EXPECT_EQ(Count<Call>(*Normalized(function)), 2);
}

TEST(BlockBuilderTest, NothingLeavesALazyArm) {
  Module module = ParseOrDie(
      "func @f(c: bool, x: f32[2]) -> f32[2] { return if c { relu(relu(x)) } "
      "else { x } }");
  module.function(0) = *Normalized(module.function(0));
  ExpectModule(module, R"(func @f(c: bool, x: f32[2]) -> f32[2] {
    let r = if c { let t = relu(x); let u = relu(t); u } else { x }
    return r
  })");
}

// Changes types, which only a test may do.
struct ReluToTranspose : GraphMutator<ReluToTranspose> {
  static Expr Leave(Call call) {
    return AsCallOf(call, "relu") != nullptr
               ? CallOp("transpose", call.args(),
                        {{"order", Shape::Of({1, 0})}})
               : std::move(call);
  }
};

TEST(GraphMutatorTest, VariablesResultsAndCallersFollowAChangedType) {
  ExpectModule(After<ReluToTranspose>(R"(
    func @f(x: f32[2, 3]) -> f32[2, 3] { let t = relu(x); let u = exp(t); return u }
    func @g(x: f32[2, 3]) -> f32[?, ?] { let t = @f(x); return t })"),
               R"(
    func @f(x: f32[2, 3]) -> f32[3, 2] { let t = transpose(x, order = [1, 0]); let u = exp(t); return u }
    func @g(x: f32[2, 3]) -> f32[?, ?] { let t = @f(x); return t })");
}

TEST(GraphMutatorTest, KeepsDeclaredTypesThatStillFit) {
  ExpectModule(After<ReluToTranspose>("func @f(x: f32[2, 3]) -> f32[..] { let "
                                      "t: f32[?, ?] = relu(x); return t }"),
               "func @f(x: f32[2, 3]) -> f32[..] { let t: f32[?, ?] = "
               "transpose(x, order = [1, 0]); return t }");
}

// Leaves the types of calls as they were.
struct FirstToSecond : GraphMutator<FirstToSecond> {
  Stmt Leave(Seq body) {
    const List<Var> params = module().function(0).params();
    return Substitute(Stmt(std::move(body)), params[0], params[1]);
  }
};

TEST(GraphMutatorTest, InfersAgainWhatAHookForStatementsChanged) {
  Module module = After<FirstToSecond>(
      "func @f(x: f32[2], y: f32[3]) -> f32[?] { let t: f32[?] = relu(x); "
      "return t }");
  const Stmt& first = StatementsOf(module.function(0).body())[0];
  EXPECT_EQ(Print(first.As<Let>().value().type()), "f32[3]");
}

TEST(GraphMutatorTest, InfersAgainWhatChangedBeforeItRan) {
  struct Idle : GraphMutator<Idle> {};
  Function function =
      After<Idle>(
          "func @f(x: f32[2], y: f32[3]) -> f32[?] { let t: f32[?] = relu(x); "
          "return t }")
          .function(0);
  function.set_body(
      Substitute(function.body(), function.params()[0], function.params()[1]));
  function = *Idle().Run(std::move(function));
  const Stmt& first = StatementsOf(function.body())[0];
  EXPECT_EQ(Print(first.As<Let>().value().type()), "f32[3]");
}

TEST(GraphMutatorTest, NestedArmsTakeLinearTime) {
  constexpr int kDepth = 30'000;
  std::string text = "func @f(c: bool, x: f32[2, 2]) -> f32[2, 2] { return ";
  for (int i = 0; i < kDepth; ++i) text += "if c { x } else { ";
  text += "relu(x)" + std::string(kDepth + 1, '}');
  EXPECT_EQ(Count<Conditional>(After<ReluToTranspose>(text).function(0)),
            kDepth);
}

TEST(GraphMutatorTest, ReportsAUseThatCannotTakeTheNewType) {
  Module module = ParseOrDie(
      "func @f(x: f32[2, 3]) -> f32[2, 3] { let t = relu(x); return add(t, x) "
      "}");
  EXPECT_FALSE(ReluToTranspose().Run(module).ok());
}

TEST(GraphMutatorTest, NoChangeGivesTheSameFunction) {
  const Function function =
      ParseFunction(R"(func @f(c: bool, x: f32[n]) -> f32[n] {
    dataflow { let t = exp(x); output u = add(t, t) }
    match_cast v: f32[m] = u
    let w = if c { let z = exp(u); z } else { u }
    return w
  })");
  EXPECT_EQ(*ReluToTranspose().Run(function), function);
}

struct DropDoubleNegation : GraphMutator<DropDoubleNegation> {
  Stmt VisitBinding(Let let, const Call& value) {
    const Expr operand = Lookup(value.args()[0]);
    if (AsCallOf(value, "neg") == nullptr ||
        AsCallOf(operand, "neg") == nullptr) {
      return MutateChildren(std::move(let));
    }
    Remap(let.var(), operand.As<Call>().args()[0]);
    return Nop();
  }
};

TEST(GraphMutatorTest, LooksUpValuesAndDropsAnEmptiedBlock) {
  ExpectModule(After<DropDoubleNegation>(R"(func @f(x: f32[2]) -> f32[2] {
    let t = neg(x)
    dataflow { output u = neg(t) }
    return u
  })"),
               "func @f(x: f32[2]) -> f32[2] { let t = neg(x); return x }");
}

TEST(GraphMutatorTest, ALookupLetsNoDataflowVariableEscape) {
  constexpr std::string_view kText = R"(func @f(x: f32[2]) -> f32[2] {
    dataflow { let t = exp(x); output u = neg(t) }
    dataflow { output v = neg(u) }
    let w = neg(u)
    return w
  })";
  ExpectModule(After<DropDoubleNegation>(kText), kText);
}

// Replaces max(d, 0) by d wherever d cannot be negative.
struct DropClamps : GraphMutator<DropClamps> {
  Expr Leave(Binary binary) {
    const bool drops =
        binary.op() == BinaryOp::kMax && builder().IsNonNegative(binary.lhs());
    return drops ? binary.lhs() : Expr(std::move(binary));
  }
};

TEST(GraphMutatorTest, ShapeSymbolsAreNonNegativeInInnerScopes) {
  ExpectModule(After<DropClamps>(
                   R"(func @f(x: f32[n], y: f32[?], s: shape[k]) -> object {
    match_cast z: f32[m] = y
    let g = func(w: f32[p]) -> index { return max(p * n + m, 0) }
    return (max(n - 1, 0), max(k, 0), max(m, 0))
  })"),
               R"(func @f(x: f32[n], y: f32[?], s: shape[k]) -> object {
    match_cast z: f32[m] = y
    let g = func(w: f32[p]) -> index { return p * n + m }
    return (max(n - 1, 0), max(k, 0), m)
  })");
}

TEST(GraphMutatorTest, WhatACastProvesEndsWithItsRegion) {
  for (const std::string_view text : {
           R"(func @f(k: index, x: f32[?]) -> index {
             if k >= 0 { match_cast y: f32[k] = x } else { return max(k, 0) }
             return max(k, 0)
           })",
           R"(func @f(k: index, x: f32[?]) -> index {
             if k >= 0 { { match_cast y: f32[k] = x }; return 0 } else { return max(k, 0) }
           })"}) {
    ExpectModule(After<DropClamps>(text), text);
  }
}

struct OutlineRelu : GraphMutator<OutlineRelu> {
  Expr Leave(Call call) {
    if (AsCallOf(call, "relu") == nullptr) return call;
    const Var x("x", call.type());
    const Global callee =
        module().Add("relu", Function(Signature(Level::kGraph, {x}, x.type()),
                                      Return(CallOp("relu", {x}))));
    return *MakeCall(Level::kGraph, callee,
                     {Emit(CallOp("neg", {CallOp("neg", call.args())}))});
  }
};

TEST(GraphMutatorTest, EmitsIntoTheCurrentBlockAndAddsFunctions) {
  ExpectModule(After<OutlineRelu>("func @f(x: f32[2]) -> f32[2] { dataflow { "
                                  "output y = relu(x) }; return y }"),
               R"(
    func @f(x: f32[2]) -> f32[2] {
      dataflow { let a = neg(x); let b = neg(a); output y = @relu(b) }
      return y
    }
    func @relu(x: f32[2]) -> f32[2] { return relu(x) })");
}

struct BindLoads : GraphMutator<BindLoads> {
  Expr Leave(const Load& load) { return Emit(load); }
};
struct BindLoadsInAnyExpr : GraphMutator<BindLoadsInAnyExpr> {
  Expr Visit(Expr expr) {
    if (expr.Is<Load>()) return Emit(std::move(expr));
    return MutateChildren(std::move(expr));
  }
};
struct BindLoadsSlotBySlot : GraphMutator<BindLoadsSlotBySlot> {
  Expr Visit(Conditional conditional) {
    for (size_t slot = 0; slot < 3; ++slot) MutateSlot(conditional, slot);
    return conditional;
  }
  Expr Leave(const Load& load) { return Emit(load); }
};

TEST(GraphMutatorTest, WhatAHookEmitsStaysInItsLazyArm) {
  constexpr std::string_view kText = R"(func @f(x: f32[n]) -> f32 {
    let a = n > 0 && x[0] > 0.0
    let b = if a { let y = relu(x); y[0] } else { 0.0 }
    return b
  })";
  constexpr std::string_view kExpected = R"(func @f(x: f32[n]) -> f32 {
    let a = n > 0 && { let t = x[0]; t > 0.0 }
    let b = if a { let y = relu(x); let t = y[0]; t } else { 0.0 }
    return b
  })";
  ExpectModule(After<BindLoads>(kText), kExpected);
  ExpectModule(After<BindLoadsInAnyExpr>(kText), kExpected);
  ExpectModule(After<BindLoadsSlotBySlot>(kText), kExpected);
}

TEST(GraphMutatorTest, ARecursiveClosureFollowsItsOwnResult) {
  ExpectModule(After<ReluToTranspose>(R"(func @f(x: f32[2, 3]) -> object {
    let g = func self(k: index) -> f32[2, 3] {
      if k > 0 { let u = self(k - 1) }
      let t = relu(x)
      return t
    }
    return g
  })"),
               R"(func @f(x: f32[2, 3]) -> object {
    let g = func self(k: index) -> f32[3, 2] {
      if k > 0 { let u = self(k - 1) }
      let t = transpose(x, order = [1, 0])
      return t
    }
    return g
  })");
}

TEST(GraphMutatorTest, AResultThatHoldsItselfSettles) {
  const Module module = After<ReluToTranspose>(R"(
    func @f(x: f32[2, 3]) -> (object, f32[2, 3]) { return (@f(x), relu(x)) }
    func @g(x: f32[2, 3]) -> object {
      return func self() -> (object, f32[2, 3]) { return (self(), relu(x)) }
    })");
  for (const Module::Entry& entry : module.entries()) {
    Walk(entry.function, [](const Function& function) {
      const Stmt& last = StatementsOf(function.body()).back();
      EXPECT_TRUE(
          IsSubtype(last.As<Return>().value().type(), function.result()))
          << Print(function);
    });
  }
}

TEST(BlockBuilderTest, ARebuiltBlockKeepsItsSpan) {
  const Var x("x", TensorType::Static(DType::kF32, {2}));
  const Var t = x.Fresh();
  const Span span = Span::Named("arm");
  const Expr arm = WithSpan(Block(Let(t, x), CallOp("relu", {t})), span);
  const Expr normal =
      *BlockBuilder().Normalize(Conditional(Bool(true), arm, x));
  EXPECT_NE(normal.As<Conditional>().if_true(), arm);
  EXPECT_EQ(normal.As<Conditional>().if_true().span(), span);
}

}  // namespace
}  // namespace weft
