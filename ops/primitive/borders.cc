// Ops that move the borders of a tensor: slice and pad.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/text/printer.h"
#include "ops/elements.h"
#include "ops/primitive/slice_range.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// A range for every axis of the operand.
absl::StatusOr<std::vector<SliceRange>> SliceRanges(const OpCall& call) {
  const List<Expr> dims = call.dims(0);
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> axes,
                        ResolveAxes(call.Ints("axes"), dims.size()));
  const std::vector<int64_t> starts = call.Ints("starts");
  const std::vector<int64_t> ends = call.Ints("ends");
  std::vector<int64_t> steps = call.Ints("steps");
  if (steps.empty()) steps.assign(axes.size(), 1);
  if (starts.size() != axes.size() || ends.size() != axes.size() ||
      steps.size() != axes.size()) {
    return Refuse("axes, starts, ends and steps must be equally long");
  }
  std::vector<SliceRange> ranges;
  for (const Expr& dim : dims) ranges.push_back({Index(0), 1, dim});
  for (size_t i = 0; i < axes.size(); ++i) {
    if (steps[i] == 0) return Refuse("a step is 0");
    ranges[axes[i]] = ResolveSlice(dims[axes[i]], starts[i], ends[i], steps[i]);
  }
  return ranges;
}

absl::StatusOr<Type> InferSlice(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(const auto ranges, SliceRanges(call));
  std::vector<Expr> dims;
  for (const SliceRange& range : ranges) dims.push_back(range.count);
  return ResultType(call.dtype(0), dims);
}

Expr SliceElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const std::vector<SliceRange> ranges = *SliceRanges(call);
  std::vector<Expr> source;
  for (size_t d = 0; d < ranges.size(); ++d) {
    source.push_back((indices[d] * ranges[d].step) + ranges[d].first);
  }
  return read(0, source);
}

// What is left of an axis once negative pads have cropped it.
Expr Kept(const Expr& extent, int64_t before, int64_t after) {
  return CanonicalDimension(
      extent + (std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0)));
}

absl::StatusOr<Type> InferPad(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(const DType dtype, CommonDType(call, Domain::kAny));
  const std::string mode = call.Text("mode");
  const bool is_constant = mode == "constant";
  if (!is_constant && mode != "reflect" && mode != "edge" && mode != "wrap") {
    return Refuse("the mode must be \"constant\", \"reflect\", \"edge\" or ",
                  "\"wrap\", but is ", Print(call.Find("mode")));
  }
  if (call.args().size() > 1) {
    if (!is_constant) return Refuse("only the constant mode takes a value");
    if (!call.dims(1).empty()) {
      return Refuse("the value must have rank 0, but is ",
                    Print(call.args()[1].type()));
    }
  }
  const List<Expr> input = call.dims(0);
  const std::vector<int64_t> pads = call.Ints("pads");
  if (pads.size() != 2 * input.size()) {
    return Refuse("expected ", 2 * input.size(),
                  " pads, two for each axis, but got ", pads.size());
  }
  for (const int64_t pad : pads) {
    if (pad < -kMaxWindowAttribute || pad > kMaxWindowAttribute) {
      return Refuse("the pad ", pad, " is beyond the limit of ",
                    kMaxWindowAttribute);
    }
  }
  std::vector<Expr> dims;
  for (size_t d = 0; d < input.size(); ++d) {
    const int64_t before = pads[d];
    const int64_t after = pads[input.size() + d];
    const std::optional<int64_t> kept = AsInt(Kept(input[d], before, after));
    if (!is_constant && (before > 0 || after > 0) && kept && *kept <= 0) {
      return Refuse("axis ", d, " has no elements to pad with");
    }
    dims.push_back(input[d] + (before + after));
  }
  return ResultType(dtype, dims);
}

// Brings `index`, which is at most `overhang` outside [0, extent), into it.
Expr FoldBack(std::string_view mode, const Expr& index, const Expr& extent,
              int64_t overhang) {
  if (mode == "wrap") return FloorMod(index, extent);
  const Expr last = CanonicalDimension(extent - 1);
  if (mode == "edge") return Min(Max(index, 0), last);
  const Expr period = CanonicalDimension(last * 2);
  const Expr reflects_once = Ge(last, overhang);
  Expr phase = AsInt(reflects_once) == 1 ? Max(index, 0 - index)
                                         : FloorMod(index, period);
  // A vector of remainders is slow, and seldom needed.
  if (!AsInt(reflects_once))
    phase = Conditional(reflects_once, Max(index, 0 - index), phase);
  // The clamp changes nothing, but lets intervals prove the result in range.
  return Min(Max(Min(phase, period - phase), 0), last);
}

Expr PadElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const List<Expr> input = call.dims(0);
  const std::vector<int64_t> pads = call.Ints("pads");
  const std::string mode = call.Text("mode");
  std::vector<Expr> source;
  Expr inside = Bool(true);
  for (size_t d = 0; d < input.size(); ++d) {
    const int64_t before = pads[d];
    const int64_t after = pads[input.size() + d];
    Expr index = indices[d] - before;
    if (before > 0 || after > 0) {
      if (mode == "constant") {
        inside = And(inside, InRange(index, input[d]));
      } else {
        const int64_t cropped = std::max<int64_t>(-before, 0);
        index =
            FoldBack(mode, indices[d] - (before + cropped),
                     Kept(input[d], before, after), std::max(before, after)) +
            cropped;
      }
    }
    source.push_back(std::move(index));
  }
  Expr element = read(0, source);
  if (AsInt(inside) == 1) return element;
  return Conditional(inside, std::move(element),
                     call.args().size() > 1
                         ? read(1, {})
                         : Number(ScalarType(call.dtype(0)), 0));
}

Attributes PermutePads(const OpCall& call, List<int64_t> order) {
  const std::vector<int64_t> pads = call.Ints("pads");
  std::vector<int64_t> permuted;
  for (const size_t side : {size_t{0}, order.size()}) {
    for (const int64_t axis : order) permuted.push_back(pads[side + axis]);
  }
  return call.attributes().With("pads", Shape::Of(permuted));
}

std::vector<Assert> PadPreconditions(const OpCall& call) {
  if (call.Text("mode") == "constant") return {};
  const List<Expr> dims = call.dims(0);
  const std::vector<int64_t> pads = call.Ints("pads");
  std::vector<Assert> checks;
  for (size_t d = 0; d < dims.size(); ++d) {
    const auto [least, most] = std::minmax(pads[d], pads[dims.size() + d]);
    if (most <= 0) continue;
    checks.emplace_back(
        Gt(dims[d], std::max<int64_t>(-least, 0)),
        absl::StrCat("axis ", d, " has no elements to pad with"));
  }
  return checks;
}

// The border is cut into boxes: each axis in turn gives up its two slabs.
std::optional<Insertions> PadInsertions(const OpCall& call) {
  const std::vector<int64_t> pads = call.Ints("pads");
  if (call.Text("mode") != "constant" ||
      std::ranges::any_of(pads, [](int64_t pad) { return pad < 0; }))
    return std::nullopt;
  const List<Expr> inner = call.dims(0);
  Insertions insertions;
  Insertions::Box left = {std::vector<Expr>(inner.size(), Index(0)), {}};
  for (size_t axis = 0; axis < inner.size(); ++axis) {
    left.extents.push_back(CanonicalDimension(
        inner[axis] + (pads[axis] + pads[inner.size() + axis])));
  }
  for (size_t axis = 0; axis < inner.size(); ++axis) {
    const auto take_slab = [&](const Expr& start, int64_t thickness) {
      if (thickness == 0) return;
      Insertions::Box& slab = insertions.border.emplace_back(left);
      slab.origin[axis] = start;
      slab.extents[axis] = Index(thickness);
    };
    take_slab(Index(0), pads[axis]);
    take_slab(CanonicalDimension(inner[axis] + pads[axis]),
              pads[inner.size() + axis]);
    left.origin[axis] = Index(pads[axis]);
    left.extents[axis] = inner[axis];
  }
  insertions.operands = {left};
  if (call.args().size() > 1) insertions.filler = call.args()[1];
  return insertions;
}

const bool kRegistered = RegisterOps({
    {.name = "slice",
     .summary = "Picks start:end:step along each listed axis.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}},
     .attributes = {{"axes", AttributeKind::kInts},
                    {"starts", AttributeKind::kInts},
                    {"ends", AttributeKind::kInts},
                    {"steps", AttributeKind::kInts, Shape::Of({})}},
     .infer = InferSlice,
     .element = SliceElement,
     .permute = PermuteAxesAttribute},
    {.name = "pad",
     .summary = "Extends each axis by pads=[begins..., ends...]; negative "
                "pads crop first.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}, {"value", OperandKind::kTensor, Arity::kMaybe}},
     .attributes = {{"pads", AttributeKind::kInts},
                    {"mode", AttributeKind::kString, String("constant")}},
     .infer = InferPad,
     .element = PadElement,
     .permute = PermutePads,
     .preconditions = PadPreconditions,
     .insertions = PadInsertions},
});

}  // namespace
}  // namespace weft
