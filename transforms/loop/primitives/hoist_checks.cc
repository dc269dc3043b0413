#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/mutator.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/subscript_checks.h"

namespace weft {
namespace {

// With these, and an extent of a real buffer, the distance from the first
// subscript to the last cannot wrap.
constexpr int64_t kMaxStride = 1 << 20;
constexpr size_t kMaxChecks = 64;

// Takes the checks out of one loop. Each leaves as `if guard { checked(…) }`,
// which the loop around this one can take further.
class CheckMover : public Mutator<CheckMover> {
 public:
  explicit CheckMover(const For& loop)
      : loop_(loop), guard_(Lt(loop.begin(), loop.end())) {
    Walk<Sharing::kDag>(loop.body(), [&](const Definition& inner) {
      inner_.insert(inner.var());
    });
  }

  const std::vector<Stmt>& checks() const { return checks_; }

  Node Visit(Node node) {
    if (node.Is<Type>() || node.Is<Attributes>()) return node;
    if (node.Is<If>() && IsInvariant(node.As<If>().condition()))
      return InBothArms(std::move(node).As<If>());
    for (size_t slot = 0; slot < node.info().slots.size(); ++slot) {
      if (IsAlwaysEvaluated(node, slot)) MutateSlot(node, slot);
    }
    if (const auto* checked = node.TryAs<Checked>();
        checked != nullptr && Move(*checked))
      return checked->index();
    if (const auto* let = node.TryAs<Let>();
        let != nullptr && IsDimension(let->value())) {
      const Expr value = Substitute(let->value(), values_);
      if (IsStable(value) && values_.size() < kMaxChecks)
        values_.emplace_back(let->var(), value);
    }
    const bool is_spent =
        node.Is<Evaluate>() && IsDimension(node.As<Evaluate>().value());
    return is_spent ? Nop() : std::move(node);
  }

 private:
  bool IsInvariant(const Expr& expr) const {
    return IsStable(expr) && !Any(expr, [&](const Expr& part) {
             return part.Is<Checked>() || part == loop_.var() ||
                    (part.Is<Var>() && inner_.contains(part.As<Var>()));
           });
  }

  Stmt InBothArms(If branch) {
    const Expr outer = guard_;
    for (const size_t slot : {If::then_body_slot, If::else_body_slot}) {
      guard_ = And(outer, slot == If::then_body_slot ? branch.condition()
                                                     : Not(branch.condition()));
      MutateSlot(branch, slot);
    }
    guard_ = outer;
    return IsNop(branch.then_body()) && IsNop(branch.else_body())
               ? Nop()
               : std::move(branch);
  }

  bool Move(const Checked& checked) {
    if (checked.predicate() || checked.lanes() > 1 ||
        !IsStable(checked.index()) || !IsInvariant(checked.extent()) ||
        checks_.size() >= kMaxChecks) {
      return false;
    }
    const Var& var = loop_.var();
    const Expr index = Substitute(checked.index(), values_);
    const Expr at_begin = Substitute(index, var, loop_.begin());
    const std::optional<int64_t> stride =
        Polynomial::Of(Sub(Substitute(index, var, Add(var, Index(1))), index))
            .AsConstant();
    if (!IsInvariant(at_begin) || !stride || *stride < -kMaxStride ||
        *stride > kMaxStride)
      return false;
    const Expr reach = loop_.end() - 1 - loop_.begin();
    const Expr last = loop_.end() - 1 - FloorMod(reach, loop_.step());
    std::vector<Expr> subscripts = {at_begin};
    if (*stride != 0) {
      subscripts.push_back(Substitute(
          index, var, AsInt(loop_.step()) == 1 ? loop_.end() - 1 : last));
      // Both ends could be in range after going all the way round.
      subscripts.push_back(AsInt(loop_.step()) == 1 ? reach
                                                    : last - loop_.begin());
    }
    for (const Expr& subscript : subscripts) {
      const Stmt check =
          If(guard_, Evaluate(WithSpan(Checked(subscript, checked.extent()),
                                       checked.span())));
      const bool is_known = std::ranges::any_of(checks_, [&](const Stmt& made) {
        return StructuralEqual(made, check);
      });
      if (!is_known) checks_.push_back(check);
    }
    return true;
  }

  const For& loop_;
  Expr guard_;
  absl::flat_hash_set<Var> inner_;
  std::vector<Replacement> values_;
  std::vector<Stmt> checks_;
};

Stmt HoistFrom(const For& written) {
  // An error must not come before an effect, or instead of a result.
  const bool has_effects = Any(written, [](const Node& node) {
    return node.Is<Return>() || node.Is<Assert>() || node.Is<Call>() ||
           node.Is<While>() || node.Is<Cfg>();
  });
  const int64_t step = AsInt(written.step()).value_or(0);
  if (has_effects || step <= 0 || step > kMaxStride) return {};
  std::vector<Stmt> bounds;
  const For loop = WithFixedBounds(written, bounds);
  CheckMover mover(loop);
  For rest = loop;
  rest.set_body(mover.Mutate(loop.body()));
  if (mover.checks().empty()) return {};
  return Sequence({Sequence(bounds), Sequence(mover.checks()), rest});
}

}  // namespace

Stmt HoistChecks(const Stmt& body, Site& site) {
  if (!Contains<Checked>(body)) return body;
  const Stmt moved = site.BottomUp(body, HoistFrom);
  if (moved == body) return body;
  // No later pass drops an assert, as it might a value that nothing uses.
  return Rewrite(moved, [](If check) -> Stmt {
    const auto* value = check.then_body().TryAs<Evaluate>();
    const auto* checked =
        value != nullptr ? value->value().TryAs<Checked>() : nullptr;
    if (checked == nullptr || checked->predicate() || checked->lanes() > 1 ||
        !IsStable(*checked))
      return check;
    const Expr& index = checked->index();
    check.set_then_body(
        WithSpan(Assert(And(Ge(index, 0), Lt(index, checked->extent())),
                        "a subscript is out of range in some iteration"),
                 checked->span()));
    return check;
  });
}

}  // namespace weft
