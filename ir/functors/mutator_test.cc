#include "ir/mutator.h"

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/nodes/node_pool.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"

namespace weft {
namespace {

// (x + 1) * (y + 2)
Expr Sample(const Var& x, const Var& y) {
  return Mul(Add(x, Index(1)), Add(y, Index(2)));
}

Expr OneToSeven(IntConst constant) {
  return constant.value() == 1 ? Index(7) : std::move(constant);
}

class MutatorTest : public testing::Test {
 protected:
  const Var x = IndexVar("x");
  const Var y = IndexVar("y");
};

TEST_F(MutatorTest, EditsAUniqueTreeInPlaceAndAllocatesOnlyTheReplacement) {
  Expr root = Sample(x, y);
  const void* const address = root.address();
  const uint64_t before = NodeAllocationCount();
  EXPECT_TRUE(RewriteInPlace(
      root, [](IntConst c) { return OneToSeven(std::move(c)); }));
  EXPECT_EQ(NodeAllocationCount() - before, 1);
  EXPECT_EQ(root.address(), address);
  EXPECT_EQ(Print(root), "(x + 7) * (y + 2)");
}

TEST_F(MutatorTest, CopiesASharedTreeAlongTheChangedPathOnly) {
  const Expr original = Sample(x, y);
  const uint64_t before = NodeAllocationCount();
  const Expr result =
      Rewrite(original, [](IntConst c) { return OneToSeven(std::move(c)); });
  EXPECT_EQ(NodeAllocationCount() - before, 3);
  EXPECT_EQ(Print(original), "(x + 1) * (y + 2)");
  EXPECT_EQ(Print(result), "(x + 7) * (y + 2)");
  EXPECT_EQ(result.As<Binary>().rhs(), original.As<Binary>().rhs());
}

TEST_F(MutatorTest, ANestedMutationLeavesTheOtherOwnerAlone) {
  const Expr original = Sample(x, y);
  const Expr result = Rewrite(original, [](Add add) {
    add.set_lhs(Index(5));
    return Rewrite(std::move(add),
                   [](IntConst c) { return OneToSeven(std::move(c)); });
  });
  EXPECT_EQ(Print(original), "(x + 1) * (y + 2)");
  EXPECT_EQ(Print(result), "(5 + 7) * (5 + 2)");
}

TEST_F(MutatorTest, NoChangeGivesTheSameFunctionAndAllocatesNothing) {
  for (const bool shared : {false, true}) {
    Function function = ParseFunction(
        "kernel @f(a: mut i32[n]) { for i in 0..n { let t = a[i]; a[i] = t + 1 "
        "} }");
    const Function other_owner = shared ? function : Function();
    const void* const address = function.address();
    const uint64_t before = NodeAllocationCount();
    EXPECT_FALSE(RewriteInPlace(
        function, [](Node node) { return node; },
        [](const Definition& d) { return d.var(); }));
    EXPECT_EQ(function.address(), address);
    EXPECT_EQ(NodeAllocationCount(), before);
  }
}

TEST_F(MutatorTest, AnEditInPlaceCountsAsAChange) {
  Expr root = Add(x, y);
  const void* const address = root.address();
  EXPECT_TRUE(RewriteInPlace(root, [](Add add) {
    add.set_tag(static_cast<uint16_t>(BinaryOp::kSub));
    // An inner pass that changes nothing must not hide the edit.
    return Rewrite(std::move(add), [](Binary binary) { return binary; });
  }));
  EXPECT_EQ(root.address(), address);
}

TEST_F(MutatorTest, ANewNodeAtAFreedAddressCountsAsAChange) {
  Expr root = Add(x, y);
  EXPECT_TRUE(RewriteInPlace(root, [&](Add add) {
    add = Add();
    return Mul(x, y);
  }));
  EXPECT_EQ(Print(root), "x * y");
}

// Each temporary is freed, and the next one gets its address.
struct RevisitsWhatItMakes : Mutator<RevisitsWhatItMakes> {
  static constexpr Sharing kSharing = Sharing::kDag;
  Expr Visit(const Sub& sub) {
    const Expr made = Add(sub.lhs(), sub.rhs());
    const Expr second_owner = made;
    return Mutate(second_owner);
  }
  static Expr Leave(const Add& add) {
    return Index(*AsInt(add.lhs()) + *AsInt(add.rhs()));
  }
};

TEST_F(MutatorTest, TheMemoIsNotFooledByReusedAddresses) {
  std::vector<Expr> items;
  for (int i = 0; i < 100; ++i) items.push_back(Sub(Index(i), Index(i)));
  const Expr result = RevisitsWhatItMakes().Mutate(Tuple(items));
  for (int i = 0; i < 100; ++i) {
    EXPECT_EQ(AsInt(result.As<Tuple>().items()[i]), 2 * i);
  }
}

TEST_F(MutatorTest, AHookThatFailsHalfWayHarmsNoOtherOwner) {
  const auto fail_at_two = [](IntConst c) {
    if (c.value() == 2) throw std::runtime_error("two");
    return OneToSeven(std::move(c));
  };
  const Expr kept = Sample(x, y);
  EXPECT_THROW(Rewrite(kept, fail_at_two), std::runtime_error);
  // Unique at the top, and shared below.
  EXPECT_THROW(Rewrite(Expr(Add(Index(1), kept)), fail_at_two),
               std::runtime_error);
  EXPECT_EQ(Print(kept), "(x + 1) * (y + 2)");
}

TEST_F(MutatorTest, ASharedNodeUnderTwoScopesFollowsEachDefinition) {
  const Stmt body = Evaluate(Add(x, Index(1)));
  const Stmt loops = Sequence({For(x, Index(2), body), For(x, Index(3), body)});
  const Stmt fresh = Instantiate(loops);
  EXPECT_TRUE(StructuralEqual(loops, fresh));
  EXPECT_TRUE(FreeVariables(fresh).empty());
  EXPECT_NE(StatementsOf(fresh)[0].As<For>().var(),
            StatementsOf(fresh)[1].As<For>().var());
}

// Replaces each variable by how many loops are around it.
struct Depths : Mutator<Depths> {
  static constexpr Sharing kSharing = Sharing::kDag;
  Stmt Visit(For loop) {
    const MemoScope scope(*this);
    ++depth;
    loop = MutateChildren(std::move(loop));
    --depth;
    return loop;
  }
  Expr Visit(const Var& /*var*/) const { return Index(depth); }
  int depth = 0;
};

TEST_F(MutatorTest, AMemoScopeKeepsResultsThatDependOnScopeApart) {
  const Stmt shared = Evaluate(y);
  const Stmt result =
      Depths().Mutate(Sequence({shared, For(x, Index(2), shared), shared}));
  std::vector<int64_t> seen;
  Walk(result, [&](const Evaluate& e) {
    seen.push_back(e.value().As<IntConst>().value());
  });
  EXPECT_EQ(seen, (std::vector<int64_t>{0, 1, 0}));
}

TEST_F(MutatorTest, SubstitutionAvoidsCapture) {
  const Stmt loop = For(x, Index(4), Evaluate(Add(x, y)));
  const For result = Substitute(loop, y, x).As<For>();
  const auto& sum = result.body().As<Evaluate>().value().As<Binary>();
  EXPECT_NE(result.var(), x);
  EXPECT_EQ(sum.lhs(), result.var());
  EXPECT_EQ(sum.rhs(), x);
}

TEST_F(MutatorTest, SubstitutionIsSimultaneousAndSkipsBoundUses) {
  EXPECT_EQ(Print(Substitute(Sub(x, y), {{x, y}, {y, x}})), "y - x");
  const Stmt loop = For(x, x, Evaluate(x));
  const For result = Substitute(loop, x, Index(9)).As<For>();
  EXPECT_EQ(AsInt(result.end()), 9);
  EXPECT_EQ(result.body().As<Evaluate>().value(), result.var());
}

TEST_F(MutatorTest, SubstitutionReachesTypesAndRemapsWhatTheyDefine) {
  const Var buffer("t", TensorType(DType::kF32, {x}), VarKind::kMutable);
  const Stmt result =
      Substitute(Sequence({Alloc(buffer), Evaluate(Load(buffer, {Index(0)}))}),
                 x, Index(8));
  const Var& changed = StatementsOf(result)[0].As<Alloc>().buffer();
  EXPECT_EQ(Print(changed.type()), "f32[8]");
  EXPECT_EQ(StatementsOf(result)[1].As<Evaluate>().value().As<Load>().buffer(),
            changed);
}

TEST_F(MutatorTest, DerivedTypesFollowTheChildren) {
  const Expr result = Substitute(Compare(CompareOp::kLt, Add(x, x), x), x,
                                 Ramp(y, Index(1), 4));
  EXPECT_EQ(Print(result.type()), "boolx4");
}

TEST_F(MutatorTest, SequencesStayFlat) {
  const Stmt two = Sequence({Evaluate(x), Evaluate(y)});
  const Stmt doubled =
      Rewrite(two, [](const Evaluate& e) { return Sequence({e, e}); });
  EXPECT_EQ(StatementsOf(doubled).size(), 4);
  const Stmt one = Rewrite(two, [&](Evaluate e) -> Stmt {
    return e.value() == x ? Nop() : std::move(e);
  });
  EXPECT_TRUE(one.Is<Evaluate>());
}

TEST_F(MutatorTest, SpansSurviveRebuildingAndPassToReplacements) {
  const Span outer = Span::Named("outer");
  const Span inner = Span::Named("inner");
  const Expr original = WithSpan(Add(x, WithSpan(Index(1), inner)), outer);
  const Expr result =
      Rewrite(original, [](IntConst c) { return OneToSeven(std::move(c)); });
  EXPECT_EQ(result.span(), outer);
  EXPECT_EQ(result.As<Binary>().rhs().span(), inner);

  struct Forget : Mutator<Forget> {
    static Span VisitSpan(Span /*span*/) { return {}; }
  };
  EXPECT_FALSE(Any(Forget().Mutate(original),
                   [](const Node& n) { return n.span().known(); }));
  EXPECT_EQ(original.span(), outer);
}

TEST_F(MutatorTest, BeforeReplacesWithoutEntering) {
  int constants_seen = 0;
  const Expr result = Rewrite(Sample(x, y), Before{[&](const Add& add) {
                                return add.lhs() == x ? Expr(y) : Expr();
                              }},
                              [&](IntConst c) {
                                ++constants_seen;
                                return c;
                              });
  EXPECT_EQ(Print(result), "y * (y + 2)");
  EXPECT_EQ(constants_seen, 1);
}

TEST_F(MutatorTest, BindingsGoToTheHookForTheirValue) {
  struct DropConstantLets : Mutator<DropConstantLets> {
    Stmt VisitBinding(const Let& let, const IntConst& value) {
      Remap(let.var(), value);
      return Nop();
    }
  };
  const Stmt result = DropConstantLets().Mutate(
      Sequence({Let(x, Index(3)), Let(y, Add(x, x)), Evaluate(y)}));
  EXPECT_EQ(Print(StatementsOf(result)[0].As<Let>().value()), "3 + 3");
}

TEST_F(MutatorTest, AGraphPassCanKeepOutOfScalarArithmetic) {
  struct Renumber : Mutator<Renumber> {
    static Expr Visit(ScalarArithmetic arithmetic) { return arithmetic; }
    static Expr Visit(IntConst c) { return OneToSeven(std::move(c)); }
  };
  EXPECT_EQ(Print(Renumber().Mutate(Tuple({Index(1), Add(x, Index(1))}))),
            "(7, x + 1)");
}

TEST_F(MutatorTest, MapChildrenCopiesOnlyASharedNodeThatChanges) {
  const Expr tuple = Tuple({x, y});
  EXPECT_EQ(MapChildren(tuple, [](const Node& n) { return n; }), tuple);
  Expr mapped = MapChildren(tuple, [&](const Node&) { return x; });
  EXPECT_EQ(Print(tuple), "(x, y)");
  const void* const address = mapped.address();
  mapped = MapChildren(std::move(mapped), [&](const Node&) { return y; });
  EXPECT_EQ(mapped.address(), address);
  EXPECT_EQ(Print(mapped), "(y, y)");
}

TEST_F(MutatorTest, TheNearestHookTakesAnOperator) {
  struct Namer : Mutator<Namer> {
    static Expr Visit(const Expr& /*expr*/) { return Index(0); }
    static Expr Visit(const ScalarArithmetic& /*arithmetic*/) {
      return Index(1);
    }
    static Expr Visit(const Mul& /*product*/) { return Index(2); }
    static Expr Visit(const Compare& /*compare*/) { return Index(3); }
  };
  EXPECT_EQ(AsInt(Namer().Mutate(x)), 0);
  EXPECT_EQ(AsInt(Namer().Mutate(Add(x, y))), 1);
  EXPECT_EQ(AsInt(Namer().Mutate(Unary(UnaryOp::kNeg, x))), 1);
  EXPECT_EQ(AsInt(Namer().Mutate(Mul(x, y))), 2);
  EXPECT_EQ(AsInt(Namer().Mutate(Compare(CompareOp::kLt, x, y))), 3);
}

TEST_F(MutatorTest, AShapeThatIsNoVariableListsItsDimensions) {
  const Var s("s", ShapeType::Unranked());
  const Type shared = TensorType::Unranked(DType::kF32, s);
  EXPECT_EQ(Print(Substitute(shared, s, Shape({x, Index(2)}))), "f32[x, 2]");
  EXPECT_EQ(
      Print(Substitute(TensorType::Unranked(DType::kF32, s), s, Shape::Of({}))),
      "f32[]");
  EXPECT_EQ(Print(Substitute(shared, s, TupleItem(Tuple({s}), 0))), "f32[..]");
}

TEST_F(MutatorTest, ASharedNodeFollowsItsVariableIntoAndOutOfAScope) {
  const Stmt use = Evaluate(Add(x, y));
  const Stmt root = Sequence({use, For(x, Index(2), use), use});
  EXPECT_TRUE(StructuralEqual(Instantiate(root), root));
  const Stmt other = Evaluate(Add(Index(1), y));
  EXPECT_TRUE(StructuralEqual(Substitute(root, x, Index(1)),
                              Sequence({other, For(x, Index(2), use), other})));
}

}  // namespace
}  // namespace weft
