#include "checking/validation/donation.h"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "ir/op.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"

namespace weft::validation {
namespace {

bool Updates(const Call& call) {
  const auto* callee = call.callee().TryAs<Global>();
  for (size_t i = 0; callee != nullptr && i < call.args().size(); ++i) {
    const Expr& arg = call.args()[i];
    if (callee->signature().params()[i].is_mutable() &&
        AsCallOf(arg, "empty") == nullptr && AsCallOf(arg, "place") == nullptr)
      return true;
  }
  return false;
}

// One for each item of `value`, with tuples flattened. It is undefined unless
// that is a tensor.
void AppendLeaves(const Value& value, std::vector<Tensor>& leaves) {
  if (const auto* tuple = std::get_if<TupleValue>(&value)) {
    for (const Value& item : tuple->items) AppendLeaves(item, leaves);
  } else {
    leaves.push_back(std::holds_alternative<Tensor>(value)
                         ? std::get<Tensor>(value)
                         : Tensor());
  }
}

// `value`, with tensors that do not lie in donated memory.
absl::StatusOr<Value> Detached(Value value) {
  if (auto* const tensor = std::get_if<Tensor>(&value)) {
    WEFT_ASSIGN_OR_RETURN(*tensor, tensor->Clone());
  } else if (auto* const tuple = std::get_if<TupleValue>(&value)) {
    for (Value& item : tuple->items) {
      WEFT_ASSIGN_OR_RETURN(item, Detached(std::move(item)));
    }
  }
  return value;
}

}  // namespace

bool MayUpdateInPlace(const Module& module) {
  return std::ranges::any_of(module.entries(), [](const Module::Entry& entry) {
    return !entry.function.is_kernel() &&
           Any(entry.function, [](const Call& call) { return Updates(call); });
  });
}

absl::StatusOr<Value> RunWithDonations(Context& context, List<Value> args,
                                       const Value& result) {
  std::vector<Tensor> leaves;
  AppendLeaves(result, leaves);
  std::vector<Tensor> places(leaves.size());
  std::vector<Value> copies(args.begin(), args.end());
  for (Value& copy : copies) {
    auto* const tensor = std::get_if<Tensor>(&copy);
    if (tensor == nullptr) continue;
    const auto leaf = std::ranges::find_if(leaves, [&](const Tensor& each) {
      return each.defined() && each.dtype() == tensor->dtype() &&
             each.shape() == tensor->shape();
    });
    if (leaf == leaves.end()) continue;
    WEFT_ASSIGN_OR_RETURN(*tensor, tensor->Clone());
    places[leaf - leaves.begin()] = *tensor;
    *leaf = Tensor();
  }
  Value again;
  WEFT_RETURN_IF_ERROR(context.RunInto(copies, absl::MakeSpan(places), again));
  return Detached(again);
}

}  // namespace weft::validation
