// The form of the result, and its meaning on random programs. tests/files/cfg
// holds the cases that were written by hand.

#include "transforms/lower/convert_to_cfg.h"

#include <cstdint>
#include <random>
#include <vector>

#include "analysis/verifier.h"
#include "gtest/gtest.h"
#include "interp/interpreter.h"
#include "ir/arithmetic.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/walk.h"

namespace weft {
namespace {

const ScalarType& I32() {
  static const ScalarType type(DType::kI32);
  return type;
}

Module ModuleOf(const Function& kernel) {
  Module module;
  module.Set("f", kernel);
  return module;
}

// Kernels over one buffer, which calls also change, so that any evaluation that
// is moved, lost or repeated shows in the result.
class RandomProgram {
 public:
  explicit RandomProgram(int seed) : random_(seed) {
    const Var cell = memory_.Fresh();
    const Expr old = Load(cell, {Index(0)});
    bump_ = module_.Set("bump",
                        Function(Signature(Level::kKernel, {cell}, I32()),
                                 Sequence({Store(cell, {Index(0)}, old * 3 + 1),
                                           Return(old)})));
  }

  Module Build() {
    module_.Set("f", Function(Signature(Level::kKernel, {memory_}, I32()),
                              Sequence({Statements(3), Return(Integer(3))})));
    return module_;
  }

 private:
  int Pick(int count) { return static_cast<int>(random_() % count); }

  // Sibling scopes define the same variables.
  template <class F>
  auto WithVariable(F build) {
    if (variables_.size() == in_scope_) variables_.push_back(IndexVar("v"));
    const auto result = build(Var(variables_[in_scope_++]));
    --in_scope_;
    return result;
  }

  Expr Small(int depth) {
    return FloorMod(Cast(DType::kIndex, Integer(depth)), 4);
  }

  Expr Condition(int depth) {
    if (depth <= 0 || Pick(2) == 0) return Lt(Small(depth - 1), 2);
    return Logical(static_cast<LogicalOp>(Pick(2)), Condition(depth - 1),
                   Condition(depth - 1));
  }

  Expr Integer(int depth) {
    const int below = depth - 1;
    switch (depth <= 0 ? Pick(3) : Pick(9)) {
      case 0:
        return Load(memory_, {Index(Pick(2))});
      case 1:
        return Call(I32(), bump_, {memory_});
      case 2:
        if (in_scope_ == 0) return IntConst(DType::kI32, Pick(9));
        return Cast(DType::kI32, variables_[Pick(static_cast<int>(in_scope_))]);
      case 3:
        return Sub(Integer(below), Integer(below));
      case 4:
        return Conditional(Condition(below), Integer(below), Integer(below));
      case 5:
        return Select(Condition(below), Integer(below),
                      Load(memory_, {Small(below)}));
      case 6: {
        const Expr shared = Integer(below);
        return Mul(shared, shared);
      }
      case 7: {
        const Expr value = Small(below);
        return WithVariable(
            [&](const Var& v) { return Block(Let(v, value), Integer(below)); });
      }
      default:
        return Reduction(below);
    }
  }

  Expr Reduction(int depth) {
    const Expr init = Integer(depth);
    const Expr end = Small(depth);
    const Var a("a", I32());
    const Var b("b", I32());
    const Combiner combiner =
        Pick(2) == 0 ? Combiner::Of(BinaryOp::kSub, I32())
                     : Combiner({a, b}, Integer(depth) + a * 5 - b);
    // The combiner runs while the axis is bound, so they share no variable.
    variables_.resize(in_scope_);
    return WithVariable([&](const Var& v) {
      return Reduce(init, combiner, {Axis(v, Index(0), end)}, Integer(depth),
                    Pick(2) == 0 ? Condition(depth) : Expr());
    });
  }

  Stmt Statements(int depth) {
    return Sequence({Statement(depth), Statement(depth)});
  }

  Stmt Statement(int depth) {
    const int below = depth - 1;
    switch (depth <= 0 ? 0 : Pick(6)) {
      case 0:
        return Store(memory_, {Small(1)}, Integer(2));
      case 1:
        return If(Condition(2), Statements(below),
                  Pick(2) == 0 ? Statements(below) : Nop());
      case 2:
        return If(Eq(Small(0), 0), Return(Integer(2)));
      case 3: {
        const Stmt shared = Scope(Statements(below));
        return Sequence({shared, shared});
      }
      case 4: {
        const std::vector<Expr> range = {Small(1) - 2, Small(1), Small(1) + 1};
        return WithVariable([&](const Var& v) {
          return For(v, range[0], range[1], range[2], Statements(below));
        });
      }
      default: {
        const Expr init = Small(1);
        return WithVariable([&](const Var& v) {
          return While(v, init,
                       Logical(LogicalOp::kAnd, Lt(v, 4), Condition(1)),
                       v + Small(1) + 1, Statements(below));
        });
      }
    }
  }

  std::mt19937 random_;
  Module module_;
  Var memory_ =
      Var("memory", TensorType::Static(DType::kI32, {4}), VarKind::kMutable);
  Global bump_;
  std::vector<Var> variables_;
  size_t in_scope_ = 0;
};

// The return value, then the buffer.
std::vector<int64_t> Outcome(const Module& module) {
  Tensor memory = *Tensor::Allocate(DType::kI32, {4});
  for (int i = 0; i < 4; ++i) memory.Set(i, {.i = i});
  const absl::StatusOr<Value> result = Interpret(module, "f", {memory});
  WEFT_CHECK(result.ok(), result.status().ToString());
  const std::vector<Value>& items = std::get<TupleValue>(*result).items;
  std::vector<int64_t> outcome = {std::get<ScalarValue>(items[0]).scalar.i};
  for (int i = 0; i < 4; ++i) {
    outcome.push_back(std::get<Tensor>(items[1]).Get(i).i);
  }
  return outcome;
}

bool IsStructured(const Node& node) {
  return node.Is<For>() || node.Is<While>() || node.Is<If>() ||
         node.Is<Scope>() || node.Is<Reduce>() || node.Is<Conditional>() ||
         node.Is<Block>() || node.Is<Logical>();
}

TEST(ConvertToCfg, KeepsTheMeaningOfRandomPrograms) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Module before = RandomProgram(seed).Build();
    ASSERT_EQ(Verify(before), absl::OkStatus());
    const Function flat = ConvertToCfg(*before.Find("f"));
    Module after = before;
    after.Set("f", flat);
    ASSERT_EQ(Verify(after), absl::OkStatus()) << Print(after);
    ASSERT_EQ(Outcome(after), Outcome(before)) << Print(before);
    EXPECT_FALSE(
        Any(flat, [](const Node& node) { return IsStructured(node); }));
    EXPECT_EQ(ConvertToCfg(flat).address(), flat.address());
  }
}

TEST(ConvertToCfg, KeepsOnlyTheOutermostParallelLoop) {
  Stmt body = Nop();
  for (const ForKind kind : {ForKind::kParallel, ForKind::kVectorized,
                             ForKind::kParallel, ForKind::kGroupX}) {
    body = For(IndexVar("i"), Index(4), body, kind);
  }
  const Function flat =
      ConvertToCfg(Function(Signature(Level::kKernel, {}, VoidType()), body));
  std::vector<For> loops;
  Walk(flat, [&](const For& loop) { loops.push_back(loop); });
  ASSERT_EQ(loops.size(), 1);
  EXPECT_TRUE(loops[0].body().Is<Cfg>());
  EXPECT_EQ(Verify(ModuleOf(flat)), absl::OkStatus());
  EXPECT_EQ(ConvertToCfg(flat).address(), flat.address());
}

TEST(ConvertToCfg, HandlesDeepNests) {
  constexpr int kDepth = 100'000;
  Stmt body = Nop();
  for (int i = 0; i < kDepth; ++i) body = For(IndexVar("i"), Index(2), body);
  const Function flat =
      ConvertToCfg(Function(Signature(Level::kKernel, {}, VoidType()), body));
  EXPECT_EQ(flat.body().As<Cfg>().blocks().size(), 2 * kDepth + 1);
}

TEST(ConvertToCfg, DoesNotExpandADag) {
  const Var x("x", BoolType());
  const FunctionType signature = Signature(Level::kKernel, {x}, BoolType());
  Expr pure = x;
  Expr lazy = x;
  for (int i = 0; i < 80; ++i) {
    pure = Min(pure, pure);
    lazy = Conditional(x, lazy, lazy);
  }
  const Function flat = ConvertToCfg(Function(signature, Return(pure)));
  EXPECT_EQ(
      flat.body().As<Cfg>().blocks()[0].body().As<Return>().value().address(),
      pure.address());
  const Function too_large(signature, Return(lazy));
  EXPECT_EQ(ConvertToCfg(too_large).address(), too_large.address());
}

}  // namespace
}  // namespace weft
