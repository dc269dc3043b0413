#include "transforms/graph/recognize/heads.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "ops/dims.h"

namespace weft {
namespace {

Expr Reshaped(const Expr& tensor, List<Expr> batch,
              const Rewriter* rewriter = nullptr) {
  std::vector<Expr> dims(batch.begin(), batch.end());
  dims.insert(dims.end(), DimsOf(tensor).end() - 2, DimsOf(tensor).end());
  const Expr before =
      rewriter != nullptr ? UnderBatchReshape(tensor, *rewriter) : Expr();
  const Expr& source = before ? before : tensor;
  return SameDimensions(DimsOf(source), dims)
             ? source
             : CallOp("reshape", {source, Shape(dims)});
}

}  // namespace

List<Expr> BatchOf(const Expr& tensor) {
  const List<Expr> dims = DimsOf(tensor);
  return dims.first(std::max<size_t>(dims.size(), 2) - 2);
}

Expr UnderBatchReshape(const Expr& tensor, const Rewriter& rewriter) {
  const Call* const reshape = AsCallOf(rewriter.ValueOf(tensor), "reshape");
  if (reshape == nullptr) return {};
  const Expr& source = reshape->args()[0];
  const bool keeps_matrices =
      DimsOf(tensor).size() >= 2 && DimsOf(source).size() >= 2 &&
      SameDimensions(DimsOf(tensor).last(2), DimsOf(source).last(2)) &&
      SameDimension(Product(BatchOf(tensor)), Product(BatchOf(source)));
  return keeps_matrices ? source : Expr();
}

Expr InBatch(const Expr& tensor, List<Expr> from, List<Expr> to) {
  List<Expr> own = BatchOf(tensor);
  if (SameDimensions(from, to) || own.empty()) return tensor;
  if (SameDimensions(own, from)) return Reshaped(tensor, to);
  while (!own.empty() && AsInt(own.front()) == 1) own.remove_prefix(1);
  const auto ends = [&](List<Expr> batch) {
    return own.size() <= batch.size() &&
           SameDimensions(own, batch.last(own.size()));
  };
  return ends(from) && ends(to) ? Reshaped(tensor, own) : Expr();
}

Expr Untransposed(const Expr& tensor, const Rewriter& rewriter) {
  if (const Expr source = UnderBatchReshape(tensor, rewriter);
      source && AsCallOf(rewriter.ValueOf(source), "transpose") != nullptr)
    return Reshaped(Untransposed(source, rewriter), BatchOf(tensor), &rewriter);
  const Call* const transpose = AsCallOf(rewriter.ValueOf(tensor), "transpose");
  std::vector<int64_t> order =
      transpose != nullptr ? OpCall(*transpose).Ints("order")
                           : formula::Count(0, std::ssize(DimsOf(tensor)));
  std::swap(order[order.size() - 2], order.back());
  const Expr& source = transpose != nullptr ? transpose->args()[0] : tensor;
  return std::ranges::is_sorted(order)
             ? source
             : CallOp("transpose", {source}, {{"order", Shape::Of(order)}});
}

Expr WithoutRepeatedHeads(const Expr& tensor, const Rewriter& rewriter) {
  Expr repeated = tensor;
  while (Expr source = UnderBatchReshape(repeated, rewriter))
    repeated = std::move(source);
  const Call* const broadcast =
      AsCallOf(rewriter.ValueOf(repeated), "broadcast_to");
  if (broadcast == nullptr || BatchOf(tensor).empty() ||
      BatchOf(repeated).empty())
    return tensor;
  const Expr& once = broadcast->args()[0];
  std::vector<Expr> dims(DimsOf(repeated).begin(), DimsOf(repeated).end());
  const int64_t repeats =
      AsInt(std::exchange(dims[dims.size() - 3], Index(1))).value_or(0);
  if (repeats < 1 || !SameDimensions(DimsOf(once), dims)) return tensor;
  std::vector<Expr> batch(BatchOf(tensor).begin(), BatchOf(tensor).end());
  const std::optional<Polynomial> groups =
      Polynomial::Of(batch.back()).ExactlyDividedBy(Polynomial(repeats));
  if (!groups) return tensor;
  batch.back() = groups->ToExpr();
  return Reshaped(once, batch, &rewriter);
}

}  // namespace weft
