// Depth and sharing are never a crash or a hang. Each case here would take
// hours if its time grew faster than its size.

#include <stdexcept>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "ir/free_variables.h"
#include "ir/nodes/node_pool.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "ir/visitor.h"

namespace weft {
namespace {

constexpr int kDepth = 1'000'000 / kSlowdown;

Node ExpressionChain(const Expr& leaf) {
  Expr chain = leaf;
  for (int i = 0; i < kDepth; ++i) {
    chain = Unary(UnaryOp::kNeg, std::move(chain));
  }
  return chain;
}

Node StatementChain(const Expr& leaf) {
  Stmt chain = Evaluate(leaf);
  for (int i = 0; i < kDepth; ++i) chain = Scope(std::move(chain));
  return chain;
}

struct NodeCounter : Visitor<NodeCounter> {
  void Visit(const Node& node) {
    ++count;
    TraverseChildren(node);
  }
  int count = 0;
};

TEST(DepthTest, AMillionDeepOnASmallStack) {
  for (const auto chain_of : {ExpressionChain, StatementChain}) {
    OnSmallStack([&] {
      const Var x = IndexVar("x");
      const Node chain = chain_of(x);
      const Node expected = chain_of(Index(1));
      NodeCounter counter;
      counter.Traverse(chain);
      EXPECT_GT(counter.count, kDepth);
      EXPECT_EQ(Count<Node>(chain), counter.count);
      EXPECT_EQ(FreeVariables(chain).size(), 1);
      EXPECT_FALSE(StructuralEqual(chain, expected));
      EXPECT_TRUE(StructuralEqual(Substitute(chain, x, Index(1)), expected));
      EXPECT_EQ(StructuralHash(Substitute(chain_of(x), x, Index(1))),
                StructuralHash(expected));
    });
  }
}

TEST(DepthTest, AnExceptionCrossesEverySegmentOfTheStack) {
  OnSmallStack([] {
    const auto fail = [](const Var& /*var*/) -> Expr {
      throw std::runtime_error("bottom");
    };
    EXPECT_THROW(Rewrite(ExpressionChain(IndexVar("x")), fail),
                 std::runtime_error);
  });
}

TEST(DepthTest, APassOverNestedLoopsMakesAFixedNumberOfNodesForEach) {
  constexpr int kLoops = 4000;
  for (const bool shared : {false, true}) {
    Stmt nest = Nop();
    for (int i = 0; i < kLoops; ++i) {
      nest = For(IndexVar("i"), Index(1), std::move(nest));
    }
    const Stmt other_owner = shared ? nest : Stmt();
    const uint64_t before = NodeAllocationCount();
    int calls = 0;
    nest = Rewrite(std::move(nest), [&](For loop) {
      ++calls;
      return Scope(Sequence({Let(loop.var(), loop.begin()), loop.take_body()}));
    });
    EXPECT_EQ(calls, kLoops);
    EXPECT_LE(NodeAllocationCount() - before, 4 * kLoops);
    EXPECT_EQ(Count<Let>(nest), kLoops);
  }
}

Node ExpressionDag(const Expr& leaf) {
  Expr dag = leaf;
  for (int i = 0; i < 60; ++i) dag = Add(dag, dag);
  return dag;
}

Node StatementDag(const Expr& leaf) {
  Stmt dag = Evaluate(leaf);
  for (int i = 0; i < 60; ++i) {
    dag = Scope(Sequence({For(IndexVar("i"), Index(2), dag), dag}));
  }
  return dag;
}

// What is shared here is a sequence, and what it holds has one owner.
Node SequenceDag(const Expr& leaf) {
  Stmt dag = Evaluate(leaf);
  for (int i = 0; i < 60; ++i) {
    dag = Sequence({Let(IndexVar("t"), leaf), If(Bool(true), dag, dag)});
  }
  return dag;
}

TEST(SharingTest, ALongBodyInManyPlacesTakesLinearTime) {
  constexpr int kSize = 200'000;
  const Var x = IndexVar("x");
  const auto make = [&] {
    const Stmt body = Sequence(std::vector<Stmt>(kSize, Evaluate(x)));
    std::vector<Stmt> scopes(kSize);
    for (Stmt& scope : scopes) scope = Scope(body);
    return Sequence(scopes);
  };
  EXPECT_TRUE(StructuralEqual(make(), make()));
  EXPECT_EQ(StructuralHash(make()), StructuralHash(make()));
  EXPECT_EQ(FreeVariables(make()).size(), 1);
}

TEST(SharingTest, TwoToTheSixtyPathsTakeLinearTime) {
  for (const auto dag_of : {ExpressionDag, StatementDag, SequenceDag}) {
    const Var x = IndexVar("x");
    const Node rewritten = Substitute(dag_of(x), x, Index(1));
    const Node expected = dag_of(Index(1));
    EXPECT_TRUE(StructuralEqual(rewritten, expected));
    EXPECT_FALSE(StructuralEqual(rewritten, dag_of(Index(2))));
    EXPECT_EQ(StructuralHash(rewritten), StructuralHash(expected));
    EXPECT_EQ(FreeVariables(dag_of(x)).size(), 1);
    EXPECT_LT(Print(rewritten).size(), 100'000);
    int distinct = 0;
    WalkPostOrder<Sharing::kDag>(rewritten,
                                 [&](const Node& /*node*/) { ++distinct; });
    EXPECT_LT(distinct, 500);
  }
}

TEST(SharingTest, RemappingADefinitionKeepsWhatDoesNotMentionIt) {
  const Var x = IndexVar("x");
  for (const auto dag_of : {StatementDag, SequenceDag}) {
    const Node dag = dag_of(x);
    EXPECT_TRUE(StructuralEqual(Instantiate(dag), dag));
  }
  Stmt dag = Evaluate(x);
  for (int i = 0; i < 60; ++i) {
    const Var buffer("t", TensorType(DType::kF32, {x}), VarKind::kMutable);
    dag = Scope(Sequence({dag, Scope(Alloc(buffer)), dag}));
  }
  EXPECT_TRUE(FreeVariables(Substitute(dag, x, Index(4))).empty());
}

}  // namespace
}  // namespace weft
