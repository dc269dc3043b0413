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

namespace weft {
namespace {

bool IsNarrow(const Expr& value) {
  return value.type().Is<TensorType>() &&
         value.type().As<TensorType>().is_complete() &&
         IsFloat(value.dtype()) && BitWidth(value.dtype()) == 16;
}

Call Converted(const Expr& tensor, DType dtype) {
  return CallOp("cast", {tensor}, {{"to", TypeValue(ScalarType(dtype))}});
}

// Each result is bound in `f32` and rounded again for its users. Those that
// look through the rounding leave it dead.
class Widener : public GraphMutator<Widener> {
 public:
  Expr Leave(const Call& call) {
    Expr result = Widened(call);
    if (result.Is<Call>() && !IsNarrow(result) &&
        std::ranges::any_of(call.args(), [&](const Expr& arg) {
          return IsNarrow(arg) || IsComputed(arg);
        }))
      computed_.insert(result);
    return result;
  }

 private:
  Expr Widened(const Call& call) {
    const OpDefinition* const op = call.op();
    if (op == nullptr || op->pattern == OpPattern::kIntrinsic ||
        std::ranges::none_of(call.args(), IsNarrow))
      return call;
    const bool only_moves = op->pattern == OpPattern::kInjective ||
                            op->pattern == OpPattern::kSequential ||
                            AsCallOf(call, "cast") != nullptr;
    // Other ops that give no float, such as `quantize`, see the rounded values.
    if (!IsNarrow(call) && op->pattern != OpPattern::kElementwise) return call;
    const auto is_stored = [&](const Expr& arg) {
      return IsNarrow(arg) && !IsComputed(Unrounded(arg)) &&
             AsInt(Product(DimsOf(arg))) != 1;
    };
    if (only_moves && (std::ranges::any_of(call.args(), is_stored) ||
                       std::ranges::none_of(call.args(), [&](const Expr& arg) {
                         return IsComputed(Unrounded(arg));
                       })))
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
    computed_.insert(Lookup(result));
    return Converted(result, call.dtype());
  }

  bool IsComputed(const Expr& tensor) {
    return tensor && computed_.contains(Lookup(tensor));
  }

  // The `f32` tensor that `tensor` was rounded from, or null.
  Expr Unrounded(const Expr& tensor) {
    if (!IsNarrow(tensor)) return {};
    const Expr value = Lookup(tensor);
    const Call* const cast = AsCallOf(value, "cast");
    return cast != nullptr && cast->args()[0].dtype() == DType::kF32
               ? cast->args()[0]
               : Expr();
  }

  // The wide results that follow from 16-bit floats. A rounding of any other is
  // kept wherever its result is only moved or converted.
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
