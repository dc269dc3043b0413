// Reductions over whole axes.

#include <optional>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// For each axis of the operand, whether it is reduced.
absl::StatusOr<std::vector<bool>> ReducedAxes(const OpCall& call) {
  const size_t rank = call.dims(0).size();
  if (!call.Find("axes")) return std::vector<bool>(rank, true);
  WEFT_ASSIGN_OR_RETURN(const auto axes, ResolveAxes(call.Ints("axes"), rank));
  std::vector<bool> reduced(rank);
  for (const int64_t axis : axes) reduced[axis] = true;
  return reduced;
}

absl::StatusOr<Type> InferReduction(const OpCall& call, Domain domain) {
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), domain));
  WEFT_ASSIGN_OR_RETURN(const std::vector<bool> reduced, ReducedAxes(call));
  std::vector<Expr> dims;
  for (size_t d = 0; d < reduced.size(); ++d) {
    if (!reduced[d]) {
      dims.push_back(call.dims(0)[d]);
    } else if (call.Flag("keep_dims")) {
      dims.push_back(Index(1));
    }
  }
  return ResultType(call.dtype(0), dims);
}

// Gives the result from at least one axis and the element at each point.
using Formula = Expr (*)(List<Axis> axes, const Expr& element);

Expr ReductionElement(const OpCall& call, List<Expr> indices, ReadElement read,
                      Formula formula) {
  const std::vector<bool> reduced = *ReducedAxes(call);
  std::vector<Axis> axes;
  std::vector<Expr> source;
  for (size_t d = 0; d < reduced.size(); ++d) {
    if (reduced[d]) {
      axes.push_back(AxisOver(absl::StrCat("k", axes.size()), call.dims(0)[d]));
    }
    source.push_back(reduced[d] ? axes.back().var() : indices.front());
    if (!reduced[d] || call.Flag("keep_dims")) indices.remove_prefix(1);
  }
  const Expr element = read(0, source);
  return axes.empty() ? element : CastTo(call.dtype(0), formula(axes, element));
}

std::optional<Attributes> PermuteReduction(const OpCall& call,
                                           List<int64_t> order) {
  if (!call.Flag("keep_dims")) return std::nullopt;
  return call.Find("axes") ? PermuteAxesAttribute(call, order)
                           : call.attributes();
}

OpDefinition Reduction(std::string_view name, std::string_view summary,
                       Domain domain, Formula formula) {
  return {
      .name = name,
      .summary = summary,
      .pattern = OpPattern::kReduction,
      .operands = {{"x"}},
      .attributes = {{.name = "axes",
                      .kind = AttributeKind::kInts,
                      .optional = true},
                     {"keep_dims", AttributeKind::kBool, Bool(false)}},
      .infer =
          [domain](const OpCall& call) { return InferReduction(call, domain); },
      .element =
          [formula](const OpCall& call, List<Expr> indices, ReadElement read) {
            return ReductionElement(call, indices, read, formula);
          },
      .permute = PermuteReduction,
      .reads_once = true};
}

Expr Sum(List<Axis> axes, const Expr& element) {
  return Fold(BinaryOp::kAdd, axes, Widen(element));
}

Expr ProductOf(List<Axis> axes, const Expr& element) {
  return Fold(BinaryOp::kMul, axes, Widen(element));
}

Expr Greatest(List<Axis> axes, const Expr& element) {
  return Fold(BinaryOp::kMax, axes, element);
}

Expr Least(List<Axis> axes, const Expr& element) {
  return Fold(BinaryOp::kMin, axes, element);
}

template <bool kZeroIfEmpty>
Expr Mean(List<Axis> axes, const Expr& element) {
  // A narrow integer could hold neither the sum nor the count.
  DType wide = element.dtype();
  if (IsInteger(wide)) wide = IsSigned(wide) ? DType::kI64 : DType::kU64;
  const Expr sum = Sum(axes, CastTo(wide, element));
  Expr count = Index(1);
  for (const Axis& axis : axes) count = count * axis.end();
  return sum / CastTo(sum.dtype(), kZeroIfEmpty ? Max(count, 1) : count);
}

OpDefinition MeanDefinition() {
  OpDefinition mean =
      Reduction("reduce_mean", "The mean over some axes, by default all.",
                Domain::kNumbers, Mean<false>);
  mean.attributes.push_back(
      {"zero_if_empty", AttributeKind::kBool, Bool(false)});
  mean.element = [](const OpCall& call, List<Expr> indices, ReadElement read) {
    return ReductionElement(
        call, indices, read,
        call.Flag("zero_if_empty") ? Mean<true> : Mean<false>);
  };
  return mean;
}

const bool kRegistered = RegisterOps({
    Reduction("reduce_sum", "The sum over some axes, by default all.",
              Domain::kNumbers, Sum),
    Reduction("reduce_prod", "The product over some axes, by default all.",
              Domain::kNumbers, ProductOf),
    Reduction("reduce_max", "The greatest over some axes, by default all.",
              Domain::kAny, Greatest),
    Reduction("reduce_min", "The least over some axes, by default all.",
              Domain::kAny, Least),
    MeanDefinition(),
});

}  // namespace
}  // namespace weft
