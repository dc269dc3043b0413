#include "transforms/fuse/input_views.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/uses.h"
#include "ir/algebra/polynomial.h"
#include "ir/match.h"
#include "ir/op.h"
#include "ir/walk.h"

namespace weft {
namespace {

// More rows than this repay a copy in a better layout.
constexpr int64_t kMostRows = 4;

bool IsComplete(const Expr& value) {
  const auto* type = value.type().TryAs<TensorType>();
  return type != nullptr && type->is_complete();
}

// The operand whose matrices `call` leaves whole or cuts short, and at most
// scales or masks. Null if it does more.
Expr ViewedBy(const Call& call) {
  const auto is = [&](std::string_view name) {
    return AsCallOf(call, name) != nullptr;
  };
  if (call.args().empty() || !IsComplete(call.args()[0]) ||
      DimsOf(call).size() < 2)
    return {};
  const Expr& first = call.args()[0];
  const List<Expr> to = DimsOf(call);
  if (is("reshape"))
    return DimsOf(first).size() >= 2 &&
                   SameDimensions(DimsOf(first).last(2), to.last(2))
               ? first
               : Expr();
  if (is("transpose")) {
    const std::vector<int64_t> order = OpCall(call).Ints("order");
    return std::min(order.back(), order[order.size() - 2]) ==
                   std::ssize(order) - 2
               ? first
               : Expr();
  }
  if (is("crop"))
    return AsInt(OpCall(call).dims(2).back()) == 1 ? first : Expr();
  if (is("cast")) return IsFloat(first.dtype()) ? first : Expr();
  if (!is("mul") && !is("where")) return {};
  const auto is_whole = [&](const Expr& arg) {
    return SameDimensions(DimsOf(arg), to);
  };
  const List<Expr> args = call.args();
  return std::ranges::count_if(args, is_whole) == 1
             ? *std::ranges::find_if(args, is_whole)
             : Expr();
}

bool MayHaveFewRows(const Call& product) {
  const List<Expr> dims = DimsOf(product.args()[0]);
  return dims.size() < 2 ||
         AsInt(dims[dims.size() - 2]).value_or(1) <= kMostRows;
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
      } else if (const Expr source = ViewedBy(*call)) {
        const bool is_stored = inputs.contains(source) ||
                               (source.Is<Var>() && uses.Of(source) > 1 &&
                                !constants.Contains(source));
        if ((is_stored || sources.contains(source)) && uses.Of(let->var()) == 1)
          sources[let->var()] = source;
      }
    }
  });
  return views;
}

}  // namespace weft
