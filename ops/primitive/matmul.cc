// The matrix product, by NumPy's rules.

#include <algorithm>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

List<Expr> BatchDims(List<Expr> dims) {
  return dims.first(std::max<size_t>(dims.size(), 2) - 2);
}

absl::StatusOr<Type> InferMatmul(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(const DType dtype, ProductDType(call));
  const List<Expr> a = call.dims(0);
  const List<Expr> b = call.dims(1);
  if (a.empty() || b.empty()) return Refuse("an operand has rank 0");
  const absl::Status inner = CheckSameDimension(
      a.back(), b[BatchDims(b).size()], "the inner dimensions");
  if (!inner.ok()) {
    return Refuse("cannot multiply ", FormatDims(a), " by ", FormatDims(b),
                  ": ", std::string(inner.message()));
  }
  WEFT_ASSIGN_OR_RETURN(std::vector<Expr> dims,
                        BroadcastDims(BatchDims(a), BatchDims(b)));
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  return ResultType(dtype, dims);
}

Expr MatmulElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const List<Expr> a = call.dims(0);
  const List<Expr> b = call.dims(1);
  const List<Expr> batch =
      indices.first(std::max(BatchDims(a).size(), BatchDims(b).size()));
  const Axis k = AxisOver("k", a.back());

  std::vector<Expr> in_a = BroadcastIndices(BatchDims(a), batch);
  if (a.size() > 1) in_a.push_back(indices[batch.size()]);
  in_a.push_back(k.var());
  std::vector<Expr> in_b = BroadcastIndices(BatchDims(b), batch);
  in_b.push_back(k.var());
  if (b.size() > 1) in_b.push_back(indices.back());

  const Expr lhs = Factor(call, read(0, in_a));
  const Expr rhs = Factor(call, read(1, in_b));
  return CastTo(*ProductDType(call), Fold(BinaryOp::kAdd, {k}, Mul(lhs, rhs)));
}

const bool kRegistered = RegisterOps({
    {.name = "matmul",
     .summary = "The matrix product. Leading axes broadcast, and an operand "
                "of rank 1 is a vector. Integers are first converted to `to`.",
     .pattern = OpPattern::kReduction,
     .operands = {{"a"}, {"b"}},
     .attributes =
         {{.name = "to", .kind = AttributeKind::kType, .optional = true}},
     .infer = InferMatmul,
     .element = MatmulElement},
});

}  // namespace
}  // namespace weft
