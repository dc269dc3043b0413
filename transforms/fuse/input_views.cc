#include "transforms/fuse/input_views.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/uses.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "ir/walk.h"

namespace weft {
namespace {

// More rows than this repay a copy in a better layout.
constexpr int64_t kMostRows = 4;

// Whether `call` leaves the matrices in its operand whole.
bool KeepsMatrices(const Call& call) {
  const List<Expr> from = DimsOf(call.args()[0]);
  const List<Expr> to = DimsOf(call);
  if (from.size() < 2 || to.size() < 2) return false;
  if (AsCallOf(call, "reshape") != nullptr)
    return SameDimensions(from.last(2), to.last(2));
  const std::vector<int64_t> order = OpCall(call).Ints("order");
  return std::min(order.back(), order[order.size() - 2]) ==
         std::ssize(order) - 2;
}

bool MayHaveFewRows(const Call& product) {
  const List<Expr> dims = DimsOf(product.args()[0]);
  return dims.size() < 2 ||
         AsInt(dims[dims.size() - 2]).value_or(1) <= kMostRows;
}

bool IsComplete(const Expr& value) {
  const auto* type = value.type().TryAs<TensorType>();
  return type != nullptr && type->is_complete();
}

}  // namespace

absl::flat_hash_set<Expr> FindInputViews(const Function& function) {
  const UseCounts uses(function);
  const ConstantValues constants(function);
  const absl::flat_hash_set<Expr> inputs(function.params().begin(),
                                         function.params().end());
  absl::flat_hash_set<Expr> views;
  Walk<Sharing::kDag>(function, [&](const Seq& seq) {
    absl::flat_hash_map<Expr, Expr> sources;
    for (const Stmt& stmt : seq.stmts()) {
      const auto* let = stmt.TryAs<Let>();
      const auto* call = let != nullptr ? let->value().TryAs<Call>() : nullptr;
      if (call == nullptr || !IsComplete(*call)) continue;
      if (AsCallOf(*call, "matmul") != nullptr) {
        if (!IsFloat(call->dtype()) || !MayHaveFewRows(*call)) continue;
        for (Expr each = call->args()[1]; sources.contains(each);
             each = sources.at(each))
          views.insert(each);
      } else if (AsCallOf(*call, "reshape") != nullptr ||
                 AsCallOf(*call, "transpose") != nullptr) {
        const Expr& source = call->args()[0];
        const bool is_stored =
            inputs.contains(source) ||
            (source.Is<Var>() && uses.Of(source.As<Var>()) > 1 &&
             !constants.Contains(source));
        if ((is_stored || sources.contains(source)) &&
            uses.Of(let->var()) == 1 && IsComplete(source) &&
            KeepsMatrices(*call))
          sources[let->var()] = source;
      }
    }
  });
  return views;
}

}  // namespace weft
