#include "transforms/canonicalize/binding_patterns.h"

#include <algorithm>
#include <vector>

#include "ir/subtype.h"

namespace weft {
namespace {

Expr ItemOfTuple(const TupleItem& item, Rewriter& rewriter) {
  const auto* tuple = rewriter.ValueOf(item.tuple()).TryAs<Tuple>();
  if (tuple == nullptr) return {};
  const Expr& picked = tuple->items()[item.index()];
  // A tuple that has a name is still computed, and should be so only once.
  if (item.tuple().Is<Var>()) {
    return picked.children().empty() ? picked : Expr();
  }
  const bool drops_nothing =
      std::ranges::all_of(tuple->items(), [&](const Expr& other) {
        return &other == &picked || rewriter.CanDrop(other);
      });
  return drops_nothing ? picked : Expr();
}

Expr TupleOfItems(const Tuple& tuple, Rewriter& rewriter) {
  Expr whole;
  for (size_t i = 0; i < tuple.items().size(); ++i) {
    const auto* item = rewriter.ValueOf(tuple.items()[i]).TryAs<TupleItem>();
    if (item == nullptr || item->index() != i || !item->tuple().Is<Var>() ||
        (whole && whole != item->tuple())) {
      return {};
    }
    whole = item->tuple();
  }
  return whole;
}

Stmt SureCast(const MatchCast& cast, Rewriter& /*rewriter*/) {
  return cast.symbols().empty() &&
                 IsSubtype(cast.value().type(), cast.var().type())
             ? Let(cast.var(), cast.value())
             : Stmt();
}

// `let t = f(x); output y = t` is `output y = f(x)`.
Stmt RenamedOutput(const Let& let, Rewriter& rewriter) {
  const auto* local = let.value().TryAs<Var>();
  if (local == nullptr || local->var_kind() != VarKind::kDataflow ||
      let.var().var_kind() == VarKind::kDataflow ||
      !rewriter.HasOneUse(*local)) {
    return {};
  }
  const Expr& value = rewriter.ValueOf(*local);
  return value != *local ? Let(let.var(), value) : Stmt();
}

Stmt AdjacentDataflow(const Seq& seq, Rewriter& /*rewriter*/) {
  const auto both_blocks = [](const Stmt& a, const Stmt& b) {
    return a.Is<Dataflow>() && b.Is<Dataflow>();
  };
  if (std::adjacent_find(seq.stmts().begin(), seq.stmts().end(), both_blocks) ==
      seq.stmts().end()) {
    return {};
  }
  std::vector<Stmt> stmts;
  std::vector<Stmt> bodies;
  for (size_t i = 0; i < seq.stmts().size(); ++i) {
    const Stmt& stmt = seq.stmts()[i];
    if (!stmt.Is<Dataflow>()) {
      stmts.push_back(stmt);
      continue;
    }
    bodies.push_back(stmt.As<Dataflow>().body());
    if (i + 1 == seq.stmts().size() || !seq.stmts()[i + 1].Is<Dataflow>()) {
      stmts.push_back(Dataflow(Sequence(std::exchange(bodies, {}))));
    }
  }
  return Sequence(stmts);
}

}  // namespace

Patterns BindingPatterns() {
  return {
      MakePattern("item-of-tuple", ItemOfTuple),
      MakePattern("tuple-of-items", TupleOfItems),
      MakePattern("sure-cast", SureCast),
      MakePattern("renamed-output", RenamedOutput),
      MakePattern("adjacent-dataflow", AdjacentDataflow),
  };
}

}  // namespace weft
