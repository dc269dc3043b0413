#include "analysis/learn.h"

#include "ir/walk.h"

namespace weft {
namespace {

// A `select` evaluates an arm even when it is not picked. Rewriting that arm as
// if it were is harmless only if no form of it can fail.
bool CannotFail(const Facts& facts, const Expr& arm) {
  const Facts::Summary summary = facts.Summarize(arm);
  if (summary.may_call || summary.may_check) return false;
  // Under the condition, a clamp may go, and the arm may then grow.
  const bool clamps = Any(arm, [](const Expr& part) {
    return part.Is<Select>() || part.Is<Conditional>() ||
           (part.Is<Binary>() && part.As<Binary>().op() > BinaryOp::kMul);
  });
  return !Any(arm, [&](const Node& node) {
    if (!node.Is<Expr>() || node.Is<Reduce>()) return true;
    const Expr& part = node.As<Expr>();
    const auto* binary = part.TryAs<Binary>();
    const bool may_overflow =
        binary != nullptr ? binary->op() < BinaryOp::kMin : part.Is<Unary>();
    return may_overflow && part.dtype() == DType::kIndex &&
           (facts.IsData(part) ||
            (clamps && binary != nullptr && binary->op() <= BinaryOp::kMul));
  });
}

void LearnForReduce(Facts& facts, const Reduce& reduce, size_t slot) {
  if (slot == Reduce::combiner_slot) return;
  for (const Axis& axis : reduce.axes()) {
    facts.LearnRange(axis.var(), axis.begin(), axis.end());
  }
  if (slot == Reduce::source_slot && reduce.condition()) {
    facts.Assume(reduce.condition());
  }
}

}  // namespace

void LearnForSlot(Facts& facts, const Node& node, size_t slot) {
  if (const auto* loop = node.TryAs<For>()) {
    facts.LearnRange(loop->var(), loop->begin(), loop->end(), loop->step());
  } else if (node.Is<If>() || node.Is<Conditional>() || node.Is<Branch>()) {
    facts.Assume(node.children()[0].As<Expr>(), slot == 1);
  } else if (const auto* select = node.TryAs<Select>()) {
    if (CannotFail(facts, node.children()[slot].As<Expr>())) {
      facts.Assume(select->condition(), slot == Select::if_true_slot);
    }
  } else if (const auto* logical = node.TryAs<Logical>()) {
    facts.Assume(logical->lhs(), logical->op() == LogicalOp::kAnd);
  } else if (const auto* general = node.TryAs<While>()) {
    if (slot != While::condition_slot) facts.Assume(general->condition());
  } else if (const auto* reduce = node.TryAs<Reduce>()) {
    LearnForReduce(facts, *reduce, slot);
  } else if (const auto* function = node.TryAs<Function>()) {
    facts.LearnParameters(*function);
  }
}

void LearnFromStatement(Facts& facts, const Node& node) {
  if (const auto* let = node.TryAs<Let>()) {
    facts.LearnValue(let->var(), let->value());
  } else if (const auto* check = node.TryAs<Assert>()) {
    facts.Assume(check->condition());
  } else if (const auto* cast = node.TryAs<MatchCast>()) {
    facts.LearnShapes(cast->var().type());
  }
}

}  // namespace weft
