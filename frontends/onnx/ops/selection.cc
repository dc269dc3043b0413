// Ops that sort or filter, so that the shape of the result depends on data.

#include <cmath>
#include <optional>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/subscripts.h"

namespace weft::onnx_import {
namespace {

Dim CountOf(const Array& mask) {
  return Extent(mask.Cast(DType::kI64).ReduceAll("sum").Element());
}

// The row-major positions where `mask` holds. The others go to a spare place.
Array PositionsWhere(const Array& mask) {
  const Dim count = CountOf(mask);
  const Array places = Where(mask.Flat(), RunningSum(mask) - 1, count);
  return ScatterRows(Array::Iota(count + 1), places, Array::Iota(mask.size()))
      .Slice(0, 0, count);
}

// Along the last axis but one. The last holds the words of each key.
Array SortOrder(const Array& keys, bool descending = false) {
  const Array numbers =
      keys.dtype() == DType::kBool ? keys.Cast(DType::kU8) : keys;
  const Array lists =
      numbers.Reshape({Product(keys.dims(0, -2)), keys.dim(-2), keys.dim(-1)});
  return Apply("sort_order", {lists}, {{"descending", Bool(descending)}})
      .Reshape(keys.dims(0, -1));
}

// The first `count` of that order, for keys of one word along the last axis.
Array FirstInOrder(const Array& keys, const Dim& count, bool descending) {
  if (!AsInt(count) || keys.dtype() == DType::kBool)
    return SortOrder(keys.Unsqueeze(-1), descending).Slice(-1, 0, count);
  Dims dims = keys.dims(0, -1);
  const Array lists = keys.Reshape({Product(dims), keys.dim(-1)});
  dims.push_back(count);
  return Apply("top_order", {lists},
               {{"count", count}, {"descending", Bool(descending)}})
      .Reshape(dims);
}

Array InverseOf(const Array& order) {
  return ScatterRows(order, order, Array::Iota(order.size()));
}

// A row of subscripts for each of `dims`.
Array Subscripts(const Array& positions, const Dims& dims) {
  Dims strides(dims.size());
  for (size_t d = 0; d < dims.size(); ++d)
    strides[d] =
        Product(Dims(dims.begin() + static_cast<ptrdiff_t>(d) + 1, dims.end()));
  const Array above = positions / Array::ListOf(strides).Unsqueeze(1);
  return Remainder(above, Array::ListOf(dims).Unsqueeze(1));
}

void ImportNonZero(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(Subscripts(PositionsWhere(x.Cast(DType::kBool)), x.dims()));
}

void ImportCompress(NodeImporter& node) {
  const std::optional<int64_t> axis = node.Find<int64_t>("axis");
  const Array positions =
      PositionsWhere(node.Input(1).OfRank(1, "the condition"));
  node.SetOutput((axis ? node.Input(0) : node.Input(0).Flat())
                     .Gather(positions, axis.value_or(0)));
}

void ImportTopK(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t axis = node.Int("axis", -1);
  const Dim k = Extent(node.Since(10) ? node.IntegerInput(1)
                                      : Dim(node.Required<int64_t>("k")));
  Require(And(Ge(k, 0), Le(k, x.dim(axis))),
          "k must be from 0 to the length of the axis");
  if (node.Since(11)) node.Flag("sorted");  // A sorted result does either way.
  const Array indices =
      FirstInOrder(x.MoveAxis(axis, -1), k,
                   !node.Since(11) || node.Flag("largest", true))
          .MoveAxis(-1, axis);
  node.SetOutputs({GatherElements(x, indices, axis), indices});
}

void ImportUnique(NodeImporter& node) {
  const std::optional<int64_t> given = node.Find<int64_t>("axis");
  const Array x = given ? node.Input(0) : node.Input(0).Flat();
  const int64_t axis = given.value_or(0);
  const Dim n = x.dim(axis);
  const Array moved = x.MoveAxis(axis, 0);
  const Array keys = moved.Reshape({n, Product(moved.dims(1))});
  const Array order = SortOrder(keys);
  const Array sorted = keys.Gather(order);
  const Array differs =
      NotEqual(sorted, sorted.Gather(Maximum(Array::Iota(n) - 1, 0)))
          .Reduce("max", {1}, false);
  const Array is_first = differs | Equal(Array::Iota(n), 0);
  const Array starts = PositionsWhere(is_first);
  Array indices = order.Gather(starts);
  Array inverse = (RunningSum(is_first) - 1).Gather(InverseOf(order));
  Array counts =
      starts.PadAxis(0, 0, 1, Array::Of(n)).Slice(0, 1, starts.size()) - starts;
  if (!node.Flag("sorted", true)) {
    const Array as_met = SortOrder(indices.Unsqueeze(1));
    indices = indices.Gather(as_met);
    inverse = InverseOf(as_met).Gather(inverse);
    counts = counts.Gather(as_met);
  }
  node.SetOutputs({x.Gather(indices, axis), indices, inverse, counts});
}

// Each box as its least two coordinates, then its greatest.
Array Corners(const Array& boxes, bool is_centered) {
  const Array a = boxes.Slice(-1, 0, 2);
  const Array b = boxes.Slice(-1, 2, 2);
  return is_centered ? Concat({a - (b / 2), a + (b / 2)}, -1)
                     : Concat({Minimum(a, b), Maximum(a, b)}, -1);
}

void ImportNonMaxSuppression(NodeImporter& node) {
  const Array scores = node.Input(1).OfRank(3, "the scores");
  const Dim lists = Product(scores.dims(0, 2));
  const Dim n = scores.dim(2);
  const Array boxes = Corners(node.Input(0).OfShape({scores.dim(0), n, 4}),
                              node.Flag("center_point_box"));
  const auto scalar = [&](size_t input, double otherwise, DType dtype) {
    return node.OptionalInput(input) ? node.ScalarInput(input)
                                     : Array::Of(otherwise, dtype);
  };
  const Array is_candidate = node.OptionalInput(4)
                                 ? scores > node.ScalarInput(4)
                                 : Equal(scores, scores);
  const Array order =
      SortOrder(Where(is_candidate, scores, -INFINITY).Unsqueeze(-1),
                /*descending=*/true);
  const Array rows = order + (Array::Iota(scores.dim(0)) * n).Along(0, 3);
  const Array ranked =
      boxes.Reshape({scores.dim(0) * n, 4}).Gather(rows.Reshape({lists, n}));
  const Array candidates =
      is_candidate.Cast(DType::kI64).Reduce("sum", {2}).Flat();
  const Array kept = PositionsWhere(
      Apply("suppress_overlaps", {ranked, scalar(3, 0, DType::kF32), candidates,
                                  scalar(2, 0, DType::kI64)}));
  const Array batch_and_class = Subscripts(kept, scores.dims()).Slice(0, 0, 2);
  node.SetOutput(
      Concat({batch_and_class, order.Flat().Gather(kept).Unsqueeze(0)}, 0)
          .Transpose({1, 0}));
}

const bool kRegistered = RegisterImporters(
    "selection", {
                     {"Compress", 9, ImportCompress},
                     {"NonMaxSuppression", 10, ImportNonMaxSuppression},
                     {"NonZero", 9, ImportNonZero},
                     {"TopK", 1, ImportTopK},
                     {"Unique", 11, ImportUnique},
                 });

}  // namespace

}  // namespace weft::onnx_import
