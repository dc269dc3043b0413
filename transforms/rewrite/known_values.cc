#include "transforms/rewrite/known_values.h"

#include "analysis/facts.h"
#include "ir/op.h"
#include "ir/walk.h"

namespace weft {
namespace {

bool IsPureOpCall(const Call& call) {
  return call.op() != nullptr && call.op()->pattern != OpPattern::kIntrinsic;
}

bool IsRepeatable(const Expr& value, Level level) {
  if (level == Level::kKernel) return IsStable(value) && !Contains<Let>(value);
  return !Any(value, [](const Node& node) {
    return node.Is<Stmt>() || node.kind() >= Kind::kFirstRegistered ||
           (node.Is<Call>() && !IsPureOpCall(node.As<Call>()));
  });
}

}  // namespace

void KnownValues::Learn(const Let& let, Level level) {
  if (let.var().is_mutable() || !IsRepeatable(let.value(), level)) return;
  const bool is_local = block_ != 0 && Any(let.value(), [](const Var& var) {
                          return var.var_kind() == VarKind::kDataflow;
                        });
  bindings_.Bind(let.var(), {let.value(), is_local ? block_ : 0});
}

KnownValues::Inside::Inside(KnownValues& values, const Node& node,
                            const Node& parent)
    : values_(values),
      mark_(values.bindings_.Mark()),
      block_(values.block_),
      exports_(node.info().exports && KeepsDefinitions(parent)) {
  if (node.Is<Dataflow>()) values.block_ = ++values.blocks_seen_;
  // A closure cannot capture a dataflow variable.
  if (node.Is<Function>()) values.block_ = 0;
}

KnownValues::Inside::~Inside() {
  values_.block_ = block_;
  if (!exports_) values_.bindings_.Restore(mark_);
}

}  // namespace weft
