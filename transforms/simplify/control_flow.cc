#include "transforms/simplify/control_flow.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/mutator.h"
#include "ir/op.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "transforms/rewrite/fold.h"
#include "transforms/rewrite/known_values.h"

namespace weft {
namespace {

bool DefinesSomething(const Stmt& body) {
  return std::ranges::any_of(
      StatementsOf(body), [](const Stmt& stmt) { return stmt.info().exports; });
}

// Splicing a body into the sequence around it copies it. To do so at each level
// of a nest would be quadratic, so a long one keeps its braces until
// `OpenLongScopes` takes all levels at once.
bool IsLong(const Stmt& body) {
  constexpr size_t kMostStatements = 64;
  return StatementsOf(body).size() > kMostStatements;
}

Node DecidedBranch(const Node& branch, Rewriter& /*rewriter*/) {
  const std::optional<int64_t> known = AsInt(branch.children()[0].As<Expr>());
  if (known && branch.Is<If>()) {
    const Stmt& arm = branch.children()[*known != 0 ? 1 : 2].As<Stmt>();
    if (IsLong(arm)) return Scope(arm);
  }
  return TakenArm(branch);
}

Node EqualArms(const Node& branch, Rewriter& rewriter) {
  const List<Node> parts = branch.children();
  const Expr& condition = parts[0].As<Expr>();
  if (!StructuralEqual(parts[1], parts[2])) return {};
  if (branch.Is<If>()) {
    return Sequence({Evaluate(condition), Scoped(parts[1].As<Stmt>())});
  }
  return rewriter.CanDrop(condition) ? parts[1] : Node();
}

Node NegatedCondition(const Node& branch, Rewriter& /*rewriter*/) {
  const List<Node> parts = branch.children();
  const auto* negation = parts[0].TryAs<Unary>();
  if (negation == nullptr || (branch.Is<If>() && IsNop(parts[2].As<Stmt>()))) {
    return {};
  }
  return branch.WithChildren({negation->value(), parts[2], parts[1]});
}

Stmt OnlyElse(const If& branch, Rewriter& /*rewriter*/) {
  if (!IsNop(branch.then_body()) || IsNop(branch.else_body())) return {};
  return If(Not(branch.condition()), branch.else_body());
}

Stmt NestedIf(const If& outer, Rewriter& /*rewriter*/) {
  const auto* inner = outer.then_body().TryAs<If>();
  if (inner == nullptr || !IsNop(outer.else_body()) ||
      !IsNop(inner->else_body())) {
    return {};
  }
  return If(And(outer.condition(), inner->condition()), inner->then_body());
}

// The rules keep an operand that may fail, but this one is never evaluated.
Expr ShortCircuit(const Logical& logical, Rewriter& /*rewriter*/) {
  const int64_t decisive = logical.op() == LogicalOp::kOr ? 1 : 0;
  return AsInt(logical.lhs()) == decisive ? logical.lhs() : Expr();
}

Stmt TrueAssert(const Assert& check, Rewriter& /*rewriter*/) {
  return AsInt(check.condition()) == 1 ? Nop() : Stmt();
}

Node ConstantPredicate(const Node& access, Rewriter& rewriter) {
  const Node& predicate = access.children().back();
  const auto value =
      predicate ? AsConstant(predicate.As<Expr>()) : std::nullopt;
  if (!value) return {};
  if (value->i != 0) {
    Node plain = access;
    plain.set_child(access.children().size() - 1, Node());
    return plain;
  }
  const bool is_idle =
      access.Is<Store>() &&
      std::ranges::all_of(access.children(), [&](const Node& part) {
        return rewriter.CanDrop(part.As<Expr>());
      });
  return is_idle ? Nop() : Node();
}

Stmt NeedlessScope(const Scope& scope, Rewriter& rewriter) {
  const bool is_whole_region =
      rewriter.parent() && !KeepsDefinitions(rewriter.parent());
  const Stmt& body = scope.body();
  return is_whole_region || (!IsLong(body) && !DefinesSomething(body)) ? body
                                                                       : Stmt();
}

bool IsLongNeedlessScope(const Node& node) {
  const auto* scope = node.TryAs<Scope>();
  return scope != nullptr && IsLong(scope->body()) &&
         !DefinesSomething(scope->body());
}

bool HasLongNeedlessScope(const Node& node) {
  return std::ranges::any_of(node.children(), [](const Node& child) {
    return !child.Is<Let>() && (child.Is<Stmt>() || child.Is<BasicBlock>()) &&
           (IsLongNeedlessScope(child) ||
            WithStack([&] { return HasLongNeedlessScope(child); }));
  });
}

class ScopeOpener : public Mutator<ScopeOpener> {
 public:
  static Expr Visit(Expr expr) { return expr; }

  Stmt Visit(Stmt stmt) {
    if (!stmt.Is<Seq>() && !IsLongNeedlessScope(stmt))
      return MutateChildren(std::move(stmt));
    std::vector<Stmt> flat;
    Append(stmt, flat);
    return Sequence(flat);
  }

 private:
  void Append(const Stmt& body, std::vector<Stmt>& flat) {
    for (const Stmt& stmt : StatementsOf(body)) {
      if (IsLongNeedlessScope(stmt)) {
        WithStack([&] { Append(stmt.As<Scope>().body(), flat); });
      } else {
        flat.push_back(Mutate(stmt));
      }
    }
  }
};

Node OpenLongScopes(const Node& root, Rewriter& /*rewriter*/) {
  return HasLongNeedlessScope(root) ? ScopeOpener().MutateChildren(root)
                                    : Node();
}

Expr NeedlessBlock(const Block& block, Rewriter& /*rewriter*/) {
  const auto is_spent = [](const Stmt& stmt) {
    return stmt.Is<Let>() && !Any(stmt, [](const Call& call) {
             return call.op() == nullptr ||
                    call.op()->pattern == OpPattern::kIntrinsic;
           });
  };
  if (IsNop(block.body()) ||
      (AsConstant(block.result()) &&
       std::ranges::all_of(StatementsOf(block.body()), is_spent))) {
    return block.result();
  }
  const auto* let = block.body().TryAs<Let>();
  // As the value of a store, a load would become a copy, which checks less.
  return let != nullptr && let->var() == block.result() &&
                 !let->value().Is<Load>()
             ? let->value()
             : Expr();
}

Stmt EmptyRegion(const Stmt& region, Rewriter& /*rewriter*/) {
  return IsNop(region.children().back().As<Stmt>()) ? Nop() : Stmt();
}

Stmt IdleExpression(const Evaluate& evaluate, Rewriter& rewriter) {
  const Expr& value = evaluate.value();
  return rewriter.CanDrop(value) && !Contains<Stmt>(value) ? Nop() : Stmt();
}

Stmt AfterReturn(const Seq& seq, Rewriter& rewriter) {
  // Later blocks may name what a block defines, even if they never run.
  if (rewriter.parent().Is<BasicBlock>()) return {};
  const List<Stmt> stmts = seq.stmts();
  const auto* const last = std::ranges::find_if(stmts, &Stmt::Is<Return>);
  if (stmts.end() - last <= 1) return {};
  return Sequence(stmts.first(last + 1 - stmts.begin()));
}

}  // namespace

Stmt Scoped(Stmt body) {
  return DefinesSomething(body) ? Scope(std::move(body)) : std::move(body);
}

Node TakenArm(const Node& branch) {
  const std::optional<int64_t> known = AsInt(branch.children()[0].As<Expr>());
  if (!known) return {};
  const Node& arm = branch.children()[*known != 0 ? 1 : 2];
  return branch.Is<If>() ? Scoped(arm.As<Stmt>()) : arm;
}

Patterns BranchPatterns() {
  return {
      MakePattern<If, Conditional>("decided-branch", DecidedBranch, 2),
      MakePattern<If, Conditional>("equal-arms", EqualArms),
      MakePattern<If, Conditional>("negated-condition", NegatedCondition),
      MakePattern("only-else", OnlyElse),
      MakePattern("nested-if", NestedIf),
      MakePattern("short-circuit", ShortCircuit),
      MakePattern("true-assert", TrueAssert),
      MakePattern<Load, Store, Checked>("constant-predicate",
                                        ConstantPredicate),
  };
}

Patterns SequencePatterns() {
  return {
      MakePattern("needless-scope", NeedlessScope),
      MakePattern<Function, Block>("open-long-scopes", OpenLongScopes),
      MakePattern("needless-block", NeedlessBlock),
      MakePattern<Annotate, Dataflow>("empty-region", EmptyRegion),
      MakePattern("idle-expression", IdleExpression),
      MakePattern("after-return", AfterReturn),
  };
}

}  // namespace weft
