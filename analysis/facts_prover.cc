#include "analysis/facts_prover.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/structural.h"

namespace weft {
namespace {

// `a * b + c`.
std::optional<Polynomial> MultiplyAdd(const std::optional<Polynomial>& a,
                                      const Polynomial& b,
                                      const std::optional<Polynomial>& c) {
  const std::optional<Polynomial> product = a && c ? a->Times(b) : std::nullopt;
  return product && c ? product->Plus(*c) : std::nullopt;
}

}  // namespace

bool Facts::Prover::Prove(const std::optional<Polynomial>& goal) {
  if (!goal || --steps_left_ < 0) return false;
  if (const auto constant = goal->AsConstant()) return *constant >= 0;
  return ByIntervals(*goal) || ByElimination(*goal) || ByAssumption(*goal);
}

bool Facts::Prover::ByIntervals(const Polynomial& goal) const {
  return facts_.Bounds(goal).min >= 0;
}

// Subtracts a multiple of an assumption that cancels one of the goal's terms.
bool Facts::Prover::ByAssumption(const Polynomial& goal) {
  if (assumptions_left_ == 0) return false;
  --assumptions_left_;
  bool proved = false;
  const size_t count = facts_.non_negative_.size();
  for (size_t i = count;
       !proved && i-- > count - std::min(count, kRecentAssumptions);) {
    const Polynomial known = facts_.non_negative_[i];
    for (const Polynomial::Term& term : known.terms()) {
      const auto like =
          std::ranges::find_if(goal.terms(), [&](const Polynomial::Term& own) {
            return own.coefficient % term.coefficient == 0 &&
                   own.coefficient / term.coefficient > 0 &&
                   own.HasSameAtoms(term);
          });
      if (like == goal.terms().end()) continue;
      proved = Prove(goal.Plus(known, -(like->coefficient / term.coefficient)));
      break;
    }
  }
  ++assumptions_left_;
  return proved;
}

std::optional<Facts::Prover::Linear> Facts::Prover::Isolate(
    const Polynomial& goal) {
  // An operator goes before the variables inside it, which it may cancel.
  Linear linear;
  std::pair<size_t, bool> innermost;
  for (const Polynomial::Term& term : goal.terms()) {
    for (const Expr& atom : term.atoms) {
      const std::pair rank(facts_.Summarize(atom).order, !atom.Is<Var>());
      if (linear.atom && rank <= innermost) continue;
      linear.atom = atom;
      innermost = rank;
    }
  }
  const auto is_atom = [&](const Expr& e) {
    return StructuralEqual(e, linear.atom);
  };
  linear.rest = Polynomial(goal.constant());
  for (Polynomial::Term term : goal.terms()) {
    const auto power = std::ranges::count_if(term.atoms, is_atom);
    if (power > 1) return std::nullopt;
    if (power == 1) term.atoms.erase(std::ranges::find_if(term.atoms, is_atom));
    Polynomial& part = power == 1 ? linear.factor : linear.rest;
    std::optional<Polynomial> sum =
        part.Plus(Polynomial::OfTerm(std::move(term)));
    if (!sum) return std::nullopt;
    part = *std::move(sum);
  }
  linear.rises = Prove(linear.factor);
  if (!linear.rises && !Prove(Polynomial().Plus(linear.factor, -1))) {
    return std::nullopt;
  }
  return linear;
}

bool Facts::Prover::WithValue(const Linear& goal, const Expr& value) {
  return value &&
         Prove(MultiplyAdd(goal.factor, facts_.Expand(value), goal.rest));
}

bool Facts::Prover::ByElimination(const Polynomial& goal) {
  // Assumptions about an atom must be tried before the atom is gone, and the
  // exact match is by far the commonest case.
  const List<Polynomial> assumed = facts_.non_negative_;
  for (const Polynomial& known :
       assumed.last(std::min(assumed.size(), kRecentAssumptions))) {
    const std::optional<Polynomial> left = goal.Plus(known, -1);
    if (left && ByIntervals(*left)) return true;
  }
  const std::optional<Linear> linear = Isolate(goal);
  if (!linear) return false;
  const Expr& atom = linear->atom;
  if (const auto* var = atom.TryAs<Var>()) {
    const Variable known = facts_.Describe(*var);
    if (WithValue(*linear, linear->rises ? known.lower : known.upper)) {
      return true;
    }
  } else if (const auto* binary = atom.TryAs<Binary>()) {
    if (ThroughOperator(*linear, *binary)) return true;
  } else if (const auto* checked = atom.TryAs<Checked>()) {
    if (!linear->rises && !checked->predicate() &&
        WithValue(*linear, checked->extent() - 1)) {
      return true;
    }
  } else if (const auto* cast = atom.TryAs<Cast>()) {
    const bool keeps_value =
        IsSmallInteger(cast->value().type()) &&
        facts_.Bounds(atom) == facts_.Bounds(cast->value());
    if (keeps_value && WithValue(*linear, cast->value())) return true;
  } else if (atom.Is<Select>() || atom.Is<Conditional>()) {
    if (ThroughArms(*linear)) return true;
  }
  const Interval bounds = facts_.Bounds(atom);
  const int64_t worst = linear->rises ? bounds.min : bounds.max;
  return worst != Interval().min && worst != Interval().max &&
         WithValue(*linear, Index(worst));
}

bool Facts::Prover::ThroughOperator(const Linear& goal, const Binary& atom) {
  const Expr& a = atom.lhs();
  const Expr& b = atom.rhs();
  const BinaryOp op = atom.op();
  if (op == BinaryOp::kMin || op == BinaryOp::kMax) {
    return (op == BinaryOp::kMin) == goal.rises
               ? WithValue(goal, a) && WithValue(goal, b)
               : WithValue(goal, a) || WithValue(goal, b);
  }
  if (!IsDivision(op) || !Prove(facts_.Slack(Index(0), b, 1))) {
    return false;
  }
  const Polynomial dividend = facts_.Expand(a);
  // Truncation rounds down only what is not negative.
  if ((op == BinaryOp::kDiv || op == BinaryOp::kMod) && !Prove(dividend)) {
    return false;
  }
  if (op == BinaryOp::kMod || op == BinaryOp::kFloorMod) {
    return WithValue(goal, goal.rises ? Expr(Index(0)) : b - 1);
  }
  if (op != BinaryOp::kCeilDiv) return ThroughQuotient(goal, dividend, b);
  const std::optional<Polynomial> raised =
      MultiplyAdd(Polynomial(1), dividend, facts_.Slack(Index(0), b, 1));
  return raised && ThroughQuotient(goal, *raised, b);
}

// With q = floordiv(x, d), x - d + 1 <= d * q <= x. The goal is multiplied by
// d, which lets it fall short by d - 1, since it is an integer.
bool Facts::Prover::ThroughQuotient(const Linear& goal,
                                    const Polynomial& dividend,
                                    const Expr& divisor) {
  const std::optional<Polynomial> spare = facts_.Slack(Index(0), divisor, 1);
  if (!spare) return false;
  const std::optional<Polynomial> worst =
      goal.rises ? dividend.Plus(*spare, -1) : dividend;
  return Prove(
      MultiplyAdd(worst, goal.factor,
                  MultiplyAdd(goal.rest, facts_.Expand(divisor), spare)));
}

bool Facts::Prover::ThroughArms(const Linear& goal) {
  const List<Node> parts = goal.atom.children();
  return std::ranges::all_of(std::array{true, false}, [&](bool taken) {
    const Scope scope(facts_);
    facts_.Assume(parts[0].As<Expr>(), taken);
    return WithValue(goal, parts[taken ? 1 : 2].As<Expr>());
  });
}

}  // namespace weft
