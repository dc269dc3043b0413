#include "transforms/graph/narrow/widen_floats.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/arithmetic.h"
#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/narrow/converted.h"

namespace weft {
namespace {

bool IsNarrow(const Expr& value) {
  return value.type().Is<TensorType>() &&
         value.type().As<TensorType>().is_complete() &&
         IsFloat(value.dtype()) && BitWidth(value.dtype()) == 16;
}

// Each result is bound in `f32` and rounded again for its users. Those that
// look through the rounding leave it dead.
class Widener : public GraphMutator<Widener> {
 public:
  Expr Leave(Call call) {
    const OpDefinition* const op = call.op();
    if (op == nullptr || op->pattern == OpPattern::kIntrinsic ||
        std::ranges::none_of(call.args(), IsNarrow))
      return call;
    const bool converts = AsCallOf(call, "cast") != nullptr;
    // An op that gives no float, such as a comparison, sees the rounded values.
    if (!IsNarrow(call) && !(converts && IsFloat(call.dtype()))) return call;
    const bool only_moves = converts || op->pattern == OpPattern::kInjective ||
                            op->pattern == OpPattern::kSequential;
    const auto is_computed = [&](const Expr& arg) { return !!Unrounded(arg); };
    const auto is_stored = [&](const Expr& arg) {
      return IsNarrow(arg) && !is_computed(arg) &&
             AsInt(Product(DimsOf(arg))) != 1;
    };
    if (only_moves && (std::ranges::any_of(call.args(), is_stored) ||
                       std::ranges::none_of(call.args(), is_computed)))
      return call;

    std::vector<Expr> args;
    for (const Expr& arg : call.args()) {
      const Expr unrounded = Unrounded(arg);
      args.push_back(unrounded       ? unrounded
                     : IsNarrow(arg) ? Converted(arg, DType::kF32)
                                     : arg);
    }
    const absl::StatusOr<Call> wide =
        MakeOpCall(op->name, args, call.attributes().all());
    if (!wide.ok()) return call;
    if (wide->dtype() == call.dtype()) return *wide;
    const Var result = Emit(*wide, std::string(op->name));
    computed_.insert(result);
    return Converted(result, call.dtype());
  }

 private:
  // The `f32` tensor that `tensor` was rounded from at the end of an op, or
  // null. A cast that the program asks for has a place of its own, and is kept.
  // One that ends an imported node has the place of the rest of that node.
  Expr Unrounded(const Expr& tensor) {
    if (!IsNarrow(tensor)) return {};
    const Expr value = Lookup(tensor);
    const Call* const cast = AsCallOf(value, "cast");
    if (cast == nullptr || cast->args()[0].dtype() != DType::kF32) return {};
    const Expr& wide = cast->args()[0];
    const bool ends_node =
        cast->span().known() && cast->span() == Lookup(wide).span();
    return ends_node || computed_.contains(wide) ? wide : Expr();
  }

  absl::flat_hash_set<Expr> computed_;
};

}  // namespace

absl::Status WidenFloats(Module& module, const PassContext& context) {
  const bool has_any =
      std::ranges::any_of(module.entries(), [](const Module::Entry& entry) {
        return !entry.function.is_kernel() &&
               Any(entry.function, [](const Call& call) {
                 return std::ranges::any_of(call.args(), IsNarrow);
               });
      });
  if (context.strict_fp || !has_any) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(Widener().Run(module));
  // A dead rounding would count as a second use.
  for (size_t i = 0; i < module.size(); ++i) {
    if (!module.function(i).is_kernel()) RemoveDeadBindings(module.function(i));
  }
  return absl::OkStatus();
}

}  // namespace weft
