// Ops that rearrange or repeat elements: reshape, transpose, concat,
// broadcast_to, full and tensor_of.

#include <algorithm>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/text/printer.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::StatusOr<Type> InferReshape(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(Type type, ResultType(call.dtype(0), call.dims(1)));
  const absl::Status same =
      CheckSameDimension(CanonicalDimension(Product(call.dims(0))),
                         CanonicalDimension(Product(call.dims(1))), "sizes");
  if (!same.ok()) {
    return Refuse("cannot reshape ", FormatDims(call.dims(0)), " to ",
                  FormatDims(call.dims(1)), ": ", std::string(same.message()));
  }
  return type;
}

// The lengths of the shortest prefixes of `a` and `b` that are equal in size.
std::pair<size_t, size_t> MatchingPrefixes(List<Expr> a, List<Expr> b) {
  if (AsInt(a.front()) == 1) return {1, 0};
  if (!b.empty() && AsInt(b.front()) == 1) return {0, 1};
  for (size_t i = 1; i <= a.size(); ++i) {
    const Expr size = Product(a.first(i));
    for (size_t j = 1; j <= b.size(); ++j) {
      if (SameDimension(size, Product(b.first(j)))) return {i, j};
    }
  }
  return {a.size(), b.size()};
}

// Flattens and splits each group of axes by itself, so that an axis which the
// reshape keeps has a plain subscript, with no division.
Expr ReshapeElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  List<Expr> from = call.dims(0);
  List<Expr> to = call.dims(1);
  std::vector<Expr> source;
  while (!from.empty()) {
    const auto [taken, given] = MatchingPrefixes(from, to);
    const Expr flat = FlatIndex(indices.first(given), to.first(given));
    for (Expr& index : SplitIndex(flat, from.first(taken))) {
      source.push_back(std::move(index));
    }
    from.remove_prefix(taken);
    to.remove_prefix(given);
    indices.remove_prefix(given);
  }
  return read(0, source);
}

absl::StatusOr<Type> InferTranspose(const OpCall& call) {
  const List<Expr> input = call.dims(0);
  const std::vector<int64_t> order = call.Ints("order");
  const absl::StatusOr<std::vector<int64_t>> axes =
      ResolveAxes(order, input.size());
  if (!axes.ok() || *axes != order || order.size() != input.size()) {
    return Refuse("the order ", Print(call.Find("order")),
                  " must list each of the ", input.size(),
                  " axes once, counting from 0");
  }
  std::vector<Expr> dims;
  for (const int64_t axis : order) dims.push_back(input[axis]);
  return ResultType(call.dtype(0), dims);
}

Expr TransposeElement(const OpCall& call, List<Expr> indices,
                      ReadElement read) {
  const std::vector<int64_t> order = call.Ints("order");
  std::vector<Expr> source(order.size());
  for (size_t d = 0; d < order.size(); ++d) source[order[d]] = indices[d];
  return read(0, source);
}

absl::StatusOr<Type> InferConcat(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(const DType dtype, CommonDType(call, Domain::kAny));
  std::vector<Expr> dims(call.dims(0).begin(), call.dims(0).end());
  WEFT_ASSIGN_OR_RETURN(const size_t axis,
                        ResolveAxis(call.Int("axis"), dims.size()));
  for (const Expr& arg : call.args().subspan(1)) {
    const List<Expr> next = DimsOf(arg);
    bool fits = next.size() == dims.size();
    for (size_t d = 0; fits && d < dims.size(); ++d) {
      fits = d == axis || SameDimension(dims[d], next[d]);
    }
    if (!fits) {
      return Refuse("cannot join ", FormatDims(call.dims(0)), " and ",
                    FormatDims(next), " along axis ", axis,
                    ": the other dimensions must be equal");
    }
    dims[axis] = CanonicalDimension(dims[axis] + next[axis]);
  }
  return ResultType(dtype, dims);
}

// One operand of a concat, and where it starts along the axis.
struct Segment {
  size_t arg;
  Expr start;
};

// A binary search, so that many operands cost few tests and little depth.
Expr ReadSegment(List<Segment> segments, size_t axis, List<Expr> indices,
                 ReadElement read) {
  if (segments.size() == 1) {
    std::vector<Expr> source(indices.begin(), indices.end());
    source[axis] = indices[axis] - segments[0].start;
    return read(segments[0].arg, source);
  }
  const size_t half = segments.size() / 2;
  Expr before = ReadSegment(segments.first(half), axis, indices, read);
  Expr after = ReadSegment(segments.subspan(half), axis, indices, read);
  return Conditional(Lt(indices[axis], segments[half].start), std::move(before),
                     std::move(after));
}

Expr ConcatElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const size_t axis = *ResolveAxis(call.Int("axis"), indices.size());
  std::vector<Segment> segments;
  Expr start = Index(0);
  for (size_t arg = 0; arg < call.args().size(); ++arg) {
    const Expr& extent = call.dims(arg)[axis];
    if (AsInt(extent) == 0) continue;
    segments.push_back({arg, start});
    start = CanonicalDimension(start + extent);
  }
  return segments.empty() ? read(0, indices)
                          : ReadSegment(segments, axis, indices, read);
}

Insertions ConcatInsertions(const OpCall& call) {
  const size_t axis = *ResolveAxis(call.Int("axis"), call.dims(0).size());
  Insertions insertions;
  std::vector<Expr> origin(call.dims(0).size(), Index(0));
  for (const Expr& operand : call.args()) {
    const List<Expr> dims = DimsOf(operand);
    insertions.operands.push_back({origin, {dims.begin(), dims.end()}});
    origin[axis] = CanonicalDimension(origin[axis] + dims[axis]);
  }
  return insertions;
}

absl::StatusOr<Type> InferBroadcastTo(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<Expr> dims,
                        BroadcastDims(call.dims(0), call.dims(1)));
  if (!SameDimensions(dims, call.dims(1))) {
    return Refuse("cannot broadcast ", FormatDims(call.dims(0)), " to ",
                  FormatDims(call.dims(1)));
  }
  return ResultType(call.dtype(0), dims);
}

absl::StatusOr<Type> InferUpsample(const OpCall& call) {
  const std::vector<int64_t> counts = call.Ints("counts");
  std::vector<Expr> dims(call.dims(0).begin(), call.dims(0).end());
  const auto in_range = [](int64_t count) {
    return count >= 1 && count <= kMaxWindowAttribute;
  };
  if (counts.size() != dims.size() || !std::ranges::all_of(counts, in_range))
    return Refuse("counts must be ", dims.size(), " numbers from 1 to ",
                  kMaxWindowAttribute);
  for (size_t d = 0; d < dims.size(); ++d) dims[d] = dims[d] * counts[d];
  return ResultType(call.dtype(0), dims);
}

Expr UpsampleElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  std::vector<Expr> source;
  for (const int64_t count : call.Ints("counts"))
    source.push_back(FloorDiv(indices[source.size()], count));
  return read(0, source);
}

Attributes PermuteCounts(const OpCall& call, List<int64_t> order) {
  std::vector<int64_t> counts;
  for (const int64_t axis : order) counts.push_back(call.Ints("counts")[axis]);
  return call.attributes().With("counts", Shape::Of(counts));
}

absl::StatusOr<Type> InferFull(const OpCall& call) {
  if (!call.dims(1).empty()) {
    return Refuse("the value must have rank 0, but is ",
                  Print(call.args()[1].type()));
  }
  return ResultType(call.dtype(1), call.dims(0));
}

absl::StatusOr<Type> InferTensorOf(const OpCall& call) {
  const Type& type = call.args()[1].As<TypeValue>().value();
  const auto* tensor = type.TryAs<TensorType>();
  if (tensor == nullptr || !tensor->is_complete() ||
      AsInt(Product(tensor->dims())) != std::ssize(call.dims(0))) {
    return Refuse("expected the type of a tensor of ", call.dims(0).size(),
                  " elements, but got ", Print(type));
  }
  return ResultType(tensor->dtype(), tensor->dims());
}

Expr TensorOfElement(const OpCall& call, List<Expr> indices,
                     ReadElement /*read*/) {
  const auto type = call.args()[1].As<TypeValue>().value().As<TensorType>();
  const Expr position = FlatIndex(indices, type.dims());
  const List<Expr> values = call.dims(0);
  Expr value = values.empty() ? Expr(Index(0)) : values[0];
  for (size_t i = 1; i < values.size(); ++i) {
    value = Choose(Eq(position, i), values[i], value);
  }
  return CastTo(type.dtype(), value);
}

const bool kRegistered = RegisterOps({
    {.name = "reshape",
     .summary = "The same elements, in row-major order, under another shape.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}, {"shape", OperandKind::kShape}},
     .infer = InferReshape,
     .element = ReshapeElement},
    {.name = "transpose",
     .summary = "Reorders axes: axis i of the result is axis order[i] of x.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}},
     .attributes = {{"order", AttributeKind::kInts}},
     .infer = InferTranspose,
     .element = TransposeElement},
    {.name = "concat",
     .summary = "Joins tensors along an axis.",
     .pattern = OpPattern::kInjective,
     .operands = {{"xs", OperandKind::kTensor, Arity::kMany}},
     .attributes = {{"axis", AttributeKind::kInt, Index(0)}},
     .infer = InferConcat,
     .element = ConcatElement,
     .permute = PermuteAxisAttribute,
     .insertions = ConcatInsertions},
    {.name = "broadcast_to",
     .summary = "Repeats x along new leading axes and axes of extent 1.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}, {"shape", OperandKind::kShape}},
     .infer = InferBroadcastTo,
     .element =
         [](const OpCall& call, List<Expr> indices, ReadElement read) {
           return read(0, BroadcastIndices(call.dims(0), indices));
         },
     .broadcasts = true},
    {.name = "upsample",
     .summary = "Repeats each element in place, so many times along each axis.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}},
     .attributes = {{"counts", AttributeKind::kInts}},
     .infer = InferUpsample,
     .element = UpsampleElement,
     .permute = PermuteCounts,
     .broadcasts = true},
    {.name = "full",
     .summary = "A tensor filled with one value, given as a tensor of rank 0.",
     .pattern = OpPattern::kInjective,
     .operands = {{"shape", OperandKind::kShape}, {"value"}},
     .infer = InferFull,
     .element = [](const OpCall&, List<Expr>,
                   ReadElement read) { return read(1, {}); }},
    {.name = "tensor_of",
     .summary = "A list of index values, such as dimensions, as a tensor.",
     .pattern = OpPattern::kInjective,
     .operands = {{"values", OperandKind::kShape},
                  {"type", OperandKind::kType}},
     .infer = InferTensorOf,
     .element = TensorOfElement},
});

}  // namespace
}  // namespace weft
