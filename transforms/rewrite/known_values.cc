#include "transforms/rewrite/known_values.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "analysis/facts.h"
#include "ir/op.h"
#include "ir/walk.h"

namespace weft {
namespace {

bool IsPureOpCall(const Call& call) {
  return call.op() != nullptr && call.op()->pattern != OpPattern::kIntrinsic;
}

bool IsRepeatable(const Expr& value, Level level) {
  const auto is_atom = [](const Node& node) {
    return node.Is<Var>() || node.Is<IntConst>();
  };
  if (value.Is<Binary>() && std::ranges::all_of(value.children(), is_atom))
    return true;
  if (level == Level::kKernel) return IsStable(value) && !Contains<Let>(value);
  return !Any(value, [](const Node& node) {
    return node.Is<Stmt>() || node.kind() >= Kind::kFirstRegistered ||
           (node.Is<Call>() && !IsPureOpCall(node.As<Call>()));
  });
}

}  // namespace

KnownValues::KnownValues(size_t lets) : latest_(std::bit_ceil(lets), kNone) {
  bindings_.reserve(lets);
}

void KnownValues::Learn(const Let& let, Level level) {
  const bool is_repeatable =
      !let.var().is_mutable() && IsRepeatable(let.value(), level);
  const bool is_local =
      is_repeatable && block_ != 0 && Any(let.value(), [](const Var& var) {
        return var.var_kind() == VarKind::kDataflow;
      });
  const auto count = static_cast<uint32_t>(bindings_.size());
  if (count == latest_.size()) {
    latest_.assign(2 * latest_.size(), kNone);
    for (uint32_t at = 0; at < count; ++at) Link(at);
  }
  bindings_.push_back({.let = let,
                       .previous = kNone,
                       .block = is_local ? block_ : 0,
                       .is_repeatable = is_repeatable,
                       .is_used = false});
  Link(count);
}

void KnownValues::Link(uint32_t at) {
  Binding& binding = bindings_[at];
  binding.previous = std::exchange(latest_[BucketOf(binding.let.var())], at);
}

KnownValues::Inside::Inside(KnownValues& values, const Node& node,
                            const Node& parent)
    : values_(values),
      mark_(values.bindings_.size()),
      block_(values.block_),
      exports_(node.info().exports && KeepsDefinitions(parent)) {
  if (node.Is<Dataflow>()) values.block_ = ++values.blocks_seen_;
  // A closure cannot capture a dataflow variable.
  if (node.Is<Function>()) values.block_ = 0;
}

KnownValues::Inside::~Inside() {
  values_.block_ = block_;
  if (exports_) return;
  for (; values_.bindings_.size() > mark_; values_.bindings_.pop_back()) {
    const Binding& last = values_.bindings_.back();
    values_.latest_[values_.BucketOf(last.let.var())] = last.previous;
  }
}

}  // namespace weft
