#include "analysis/loops/surroundings.h"

#include <optional>
#include <utility>

#include "analysis/learn.h"
#include "ir/arithmetic.h"
#include "ir/walk.h"

namespace weft {
namespace {

// The slot from which a node that is no counted loop may run many times.
bool StartsRepeating(const Node& node, size_t slot) {
  return (node.Is<While>() && slot == While::var_slot) ||
         (node.Is<Cfg>() && slot == Cfg::blocks_slot) ||
         (node.Is<Combiner>() && slot == Combiner::params_slot);
}

bool IsFollowed(const Type& type) {
  return type.Is<ScalarType>() &&
         (type.dtype() == DType::kIndex || type.dtype() == DType::kBool);
}

}  // namespace

std::pair<size_t, size_t> ChildrenInSlot(const Node& node, size_t slot) {
  const auto& slots = node.info().slots;
  const size_t many = node.children().size() + 1 - slots.size();
  size_t first = 0;
  for (size_t i = 0; i < slot; ++i)
    first += slots[i].arity == Arity::kMany ? many : 1;
  return {first, slots[slot].arity == Arity::kMany ? many : 1};
}

Surroundings::Surroundings(const Function& kernel) {
  facts_.LearnParameters(kernel);
  invented_.insert(lane_);
  for (const Var& param : kernel.params()) {
    if (param.type().Is<TensorType>())
      buffers_.Bind(param, {param, Index(0), false, true});
  }
}

void Surroundings::ForEachSlot(const Node& node,
                               absl::FunctionRef<void(size_t)> visit) {
  const size_t outer = enclosures_.size();
  std::optional<Scope> whole;
  if (!node.info().exports && (HasScopedFacts(node) || node.Is<Cfg>()))
    whole.emplace(*this);
  std::optional<Facts::Scope> block_facts;
  if (node.Is<BasicBlock>()) block_facts.emplace(facts_);
  for (size_t slot = 0; slot < node.info().slots.size(); ++slot) {
    if (StartsRepeating(node, slot)) Invent(DType::kIndex, /*is_loop=*/true);
    if (node.info().slots[slot].role == Role::kDefinition &&
        (node.Is<While>() || node.Is<Combiner>() || node.Is<BasicBlock>())) {
      const auto [first, count] = ChildrenInSlot(node, slot);
      for (const Node& var : node.children().subspan(first, count)) {
        if (var) PushOpaque(var.As<Var>());
      }
    }
    std::optional<Scope> own;
    if (HasOwnFacts(node, slot)) {
      own.emplace(*this);
      EnterRegion(node, slot);
      LearnForSlot(facts_, node, slot);
    }
    visit(slot);
  }
  // Later blocks see a block's definitions, but may be reached without it.
  if (!node.Is<BasicBlock>()) return;
  for (size_t i = outer; i < enclosures_.size(); ++i)
    enclosures_[i].holds = Expr();
}

void Surroundings::EnterRegion(const Node& node, size_t slot) {
  const auto assume = [&](const Expr& condition, bool holds) {
    if (condition.lanes() > 1) return;
    const Expr pinned = Pin(condition);
    Push({.holds = holds ? pinned : Unary(UnaryOp::kNot, pinned)});
  };
  if (const auto* loop = node.TryAs<For>()) {
    PushLoop(loop->var(), loop->begin(), loop->end(), loop->step());
  } else if (node.Is<If>() || node.Is<Conditional>() || node.Is<Branch>()) {
    assume(node.children()[0].As<Expr>(), slot == 1);
  } else if (const auto* logical = node.TryAs<Logical>()) {
    assume(logical->lhs(), logical->op() == LogicalOp::kAnd);
  } else if (node.Is<While>() && slot != While::condition_slot) {
    assume(node.As<While>().condition(), true);
  } else if (node.Is<Reduce>() && slot == Reduce::source_slot &&
             node.As<Reduce>().condition()) {
    assume(node.As<Reduce>().condition(), true);
  }
}

void Surroundings::Learn(const Node& node) {
  if (const auto* let = node.TryAs<Let>()) {
    LearnValue(let->var(), let->value());
  } else if (const auto* check = node.TryAs<Assert>()) {
    // The facts hold a constant bound, and give it to the sets that need it.
    const auto* bound = check->condition().TryAs<Compare>();
    const bool is_in_facts =
        bound != nullptr && bound->op() != CompareOp::kNe &&
        bound->lhs().Is<Var>() && bound->rhs().Is<IntConst>() &&
        values_.Find(bound->lhs()) == nullptr;
    if (!is_in_facts) Push({.holds = Pin(check->condition())});
  } else if (const auto* axis = node.TryAs<Axis>()) {
    PushLoop(axis->var(), axis->begin(), axis->end(), Index(1));
  } else if (const auto* view = node.TryAs<View>()) {
    Storage storage = StorageOf(view->source());
    storage.offset = std::move(storage.offset) + Pin(view->offset());
    buffers_.Bind(view->buffer(), std::move(storage));
    Push({.var = view->buffer()});
  } else if (const auto* alloc = node.TryAs<Alloc>()) {
    buffers_.Bind(alloc->buffer(),
                  {alloc->buffer(), Index(0), !!alloc->condition()});
    Push({.var = alloc->buffer()});
  } else if (const auto* window = node.TryAs<Realize>()) {
    const Var& buffer = window->buffer();
    // Its subscripts start at the origins, and its views' at its first element.
    buffers_.Bind(buffer, {buffer, Invent(DType::kIndex)});
    Push({.var = buffer});
  }
  LearnFromStatement(facts_, node);
}

void Surroundings::LearnValue(const Var& var, const Expr& value) {
  if (IsFollowed(var.type())) {
    const size_t known = enclosures_.size();
    int budget = kNodeBudget;
    Expr pinned = Pin(value, budget);
    if (enclosures_.size() == known) {
      return values_.Bind(var, {std::move(pinned), kNodeBudget - budget});
    }
    enclosures_.resize(known);
  }
  PushOpaque(var);
}

void Surroundings::EnterLane(int lanes, const Expr& predicate) {
  if (lanes > 1)
    Push({.var = lane_, .holds = And(Ge(lane_, 0), Lt(lane_, lanes))});
  if (predicate) Push({.holds = Pin(predicate)});
}

void Surroundings::Push(Enclosure enclosure) {
  enclosure.id = ++last_id_;
  enclosures_.push_back(std::move(enclosure));
}

void Surroundings::PushOpaque(const Var& var) {
  values_.Bind(var, {});
  Push({.var = var});
}

void Surroundings::PushLoop(const Var& var, const Expr& begin, const Expr& end,
                            const Expr& step) {
  const Expr first = Pin(begin);
  const Expr limit = Pin(end);
  const Expr stride = Pin(step);
  Expr holds = And(Le(first, var), Lt(var, limit));
  Expr last = limit - 1;
  if (AsInt(stride) != 1) {
    holds = And(std::move(holds), Eq(FloorMod(var - first, stride), 0));
    const Expr overshoot = FloorMod(last - first, stride);
    if (overshoot.Is<IntConst>()) last = std::move(last) - overshoot;
  }
  Push({.var = var,
        .holds = holds,
        .is_loop = true,
        .first = first,
        .last = last});
}

Var Surroundings::Invent(DType dtype, bool is_loop) {
  Var var(is_loop ? "round" : "unknown", ScalarType(dtype));
  invented_.insert(var);
  Push({.var = var, .is_loop = is_loop});
  return var;
}

Expr Surroundings::Pin(const Expr& expr) {
  int budget = kNodeBudget;
  return Pin(expr, budget);
}

Expr Surroundings::Pin(const Expr& expr, int& budget) {
  if (expr.Is<IntConst>() || expr.Is<FloatConst>()) return expr;
  if (expr.Is<Var>()) {
    const Value* const value = values_.Find(expr);
    if (value != nullptr && value->pinned) {
      budget -= value->nodes;
      return budget >= 0 ? value->pinned : Invent(expr.dtype());
    }
    return expr.lanes() == 1 ? expr : Invent(expr.dtype());
  }
  if (--budget < 0) return Invent(expr.dtype());
  if (expr.Is<Broadcast>() || expr.Is<Checked>())
    return Pin(expr.children()[0].As<Expr>(), budget);
  if (const auto* ramp = expr.TryAs<Ramp>();
      ramp != nullptr && expr.dtype() == DType::kIndex) {
    const Expr base = Pin(ramp->base(), budget);
    return base + (lane_ * Pin(ramp->stride(), budget));
  }
  if (!expr.Is<Unary>() && !expr.Is<Binary>() && !expr.Is<Compare>() &&
      !expr.Is<Logical>() && !expr.Is<Cast>() && !expr.Is<Select>() &&
      !expr.Is<Conditional>()) {
    return Invent(expr.dtype());
  }
  std::vector<Node> operands;
  for (const Node& operand : expr.children())
    operands.push_back(Pin(operand.As<Expr>(), budget));
  return List<Node>(operands) == expr.children()
             ? expr
             : expr.WithChildren(operands).As<Expr>();
}

bool Surroundings::HasInvented(const Expr& pinned) const {
  return Any(pinned, [&](const Var& var) { return invented_.contains(var); });
}

bool Surroundings::IsOpaque(const Var& var) const {
  return var != lane_ &&
         (invented_.contains(var) || values_.Find(var) != nullptr);
}

IntegerSet Surroundings::Reached(IndexData data) const {
  IntegerSet points(facts_, data);
  for (const Enclosure& enclosure :
       enclosures().last(std::min(enclosures_.size(), kNearEnclosures))) {
    if (enclosure.holds) points.Require(enclosure.holds);
  }
  return points;
}

Storage Surroundings::StorageOf(const Var& buffer) const {
  const Storage* const storage = buffers_.Find(buffer);
  return storage != nullptr ? *storage : Storage{buffer, Index(0)};
}

}  // namespace weft
