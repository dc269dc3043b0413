// Adds overlapping windows back into an image, which ends a transposed
// convolution. Each element reads only the taps that land on it:
//
//   y[n, o, c] = sum of x[n, i, k, c] where i * stride + k * dilation == o +
//   start

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/substitute.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::StatusOr<Type> InferOverlapAdd(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), Domain::kNumbers));
  const List<Expr> x = call.dims(0);
  const size_t rank = call.dims(2).size();
  if (rank == 0 || x.size() != (2 * rank) + 2 || call.dims(1).size() != rank) {
    return Refuse("x must be [N, windows..., taps..., C], with a start and an ",
                  "extent for each axis of the windows, but is ",
                  FormatDims(x));
  }
  for (const char* name : {"strides", "dilations"}) {
    const std::vector<int64_t> steps = call.Ints(name);
    const auto in_range = [](int64_t step) {
      return step >= 1 && step <= kMaxWindowAttribute;
    };
    if (steps.size() != rank || !std::ranges::all_of(steps, in_range)) {
      return Refuse(name, " must be ", rank, " numbers from 1 to ",
                    kMaxWindowAttribute);
    }
  }
  std::vector<Expr> dims = {x.front()};
  dims.insert(dims.end(), call.dims(2).begin(), call.dims(2).end());
  dims.push_back(x.back());
  return ResultType(call.dtype(0), dims);
}

// A single channel is computed along its rows, where a fold would need a mask
// for each tap. A few terms are written out, so that only the ends of a row
// test them.
bool IsWrittenOut(const OpCall& call, List<Axis> axes) {
  constexpr int64_t kMostTerms = 32;
  int64_t terms = 1;
  for (const Axis& axis : axes) {
    const int64_t count = AsInt(axis.end()).value_or(0);
    if (count < 1 || count > kMostTerms / terms) return false;
    terms *= count;
  }
  return AsInt(call.dims(0).back()) == 1 && call.Ints("strides").back() == 1;
}

// `sum`, and then `term` at each step of `axes`.
Expr AddEach(Expr sum, List<Axis> axes, const Expr& term) {
  if (axes.empty()) return std::move(sum) + Instantiate(term);
  for (int64_t k = 0; k < AsInt(axes[0].end()); ++k)
    sum = AddEach(std::move(sum), axes.subspan(1),
                  Substitute(term, axes[0].var(), Index(k)));
  return sum;
}

Expr OverlapAddElement(const OpCall& call, List<Expr> indices,
                       ReadElement read) {
  const List<Expr> x = call.dims(0);
  const size_t rank = call.dims(2).size();
  std::vector<Expr> source(x.size());
  source.front() = indices.front();
  source.back() = indices.back();
  std::vector<Axis> axes;
  Expr lands = Bool(true);
  for (size_t d = 0; d < rank; ++d) {
    const int64_t stride = call.Ints("strides")[d];
    const int64_t dilation = call.Ints("dilations")[d];
    const Expr& taps = x[1 + rank + d];
    const Expr place = indices[1 + d] + call.dims(1)[d];
    Expr& window = source[1 + d];
    Expr& tap = source[1 + rank + d];
    // Without dilation, only one tap in each `stride` can land here.
    axes.push_back(AxisOver(
        absl::StrCat("k", d),
        dilation == 1 ? CanonicalDimension(CeilDiv(taps, stride)) : taps));
    const Expr k = axes.back().var();
    if (dilation == 1) {
      window = FloorDiv(place, stride) - k;
      tap = FloorMod(place, stride) + (k * stride);
      lands = And(lands, Lt(tap, taps));
    } else {
      window = FloorDiv(place - (k * dilation), stride);
      tap = k;
      lands = And(lands, Eq(FloorMod(place - (k * dilation), stride), 0));
    }
    lands = And(lands, InRange(window, x[1 + d]));
  }
  const Expr term = Widen(read(0, source));
  const Expr zero = Number(term.type(), 0);
  return CastTo(call.dtype(0),
                IsWrittenOut(call, axes)
                    ? AddEach(zero, axes, Conditional(lands, term, zero))
                    : Fold(BinaryOp::kAdd, axes, term, lands));
}

const bool kRegistered = RegisterOps({
    {.name = "overlap_add",
     .summary = "Adds the taps of [N, windows..., taps..., C] to their places "
                "in [N, extents..., C], which begins at `starts`.",
     .pattern = OpPattern::kReduction,
     .operands = {{"x"},
                  {"starts", OperandKind::kShape},
                  {"extents", OperandKind::kShape}},
     .attributes = {{"strides", AttributeKind::kInts},
                    {"dilations", AttributeKind::kInts}},
     .infer = InferOverlapAdd,
     .element = OverlapAddElement,
     .reads_once = true},
});

}  // namespace
}  // namespace weft
