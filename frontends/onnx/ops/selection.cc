// Ops that sort or filter, so that the shape of the result depends on data.

#include <optional>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/subscripts.h"

namespace weft::onnx_import {
namespace {

Dim CountOf(const Array& mask) {
  return Extent(mask.Cast(DType::kI64).ReduceAll("sum").Element());
}

// The row-major positions where `mask` holds.
Array PositionsWhere(const Array& mask) {
  return CallOf("positions_where",
                {mask.Flat().expr(), Shape({CountOf(mask)})});
}

Array AsNumbers(const Array& keys) {
  return keys.dtype() == DType::kBool ? keys.Cast(DType::kU8) : keys;
}

// Along the last axis but one. The last holds the words of each key.
Array SortOrder(const Array& keys) {
  const Array lists = AsNumbers(keys).Reshape(
      {Product(keys.dims(0, -2)), keys.dim(-2), keys.dim(-1)});
  return lists.Map("sort_order").Reshape(keys.dims(0, -1));
}

// The first `count` of that order, for keys of one word along the last axis.
Array FirstInOrder(const Array& keys, const Dim& count, bool descending) {
  Dims dims = keys.dims(0, -1);
  const Array lists = AsNumbers(keys).Reshape({Product(dims), keys.dim(-1)});
  dims.push_back(count);
  return CallOf("top_order", {lists.expr(), Shape({count})},
                {{"descending", Bool(descending)}})
      .Reshape(dims);
}

Array InverseOf(const Array& order) {
  return ScatterRows(order, order, Array::Iota(order.size()));
}

// A row of subscripts for each of `dims`.
Array Subscripts(const Array& positions, const Dims& dims) {
  if (dims.empty()) return positions.Unsqueeze(0).Slice(0, 0, 0);
  Arrays rows(dims.size());
  Array rest = positions.Unsqueeze(0);
  for (size_t d = dims.size() - 1; d > 0; --d) {
    const Array above = rest / dims[d];
    rows[d] = rest - (above * dims[d]);
    rest = above;
  }
  rows[0] = rest;
  return Concat(rows, 0);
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
  const Dim n = scores.dim(2);
  const Array boxes = Corners(node.Input(0).OfShape({scores.dim(0), n, 4}),
                              node.Flag("center_point_box"));
  const Array overlap =
      node.OptionalInput(3) ? node.ScalarInput(3) : Array::Of(0.0, DType::kF32);
  const Dim most =
      Extent(node.OptionalInput(2) ? Dim(Max(Min(node.IntegerInput(2), n), 0))
                                   : Dim(0));
  std::vector<Expr> operands = {boxes.expr(), scores.expr(), overlap.expr(),
                                Shape({most})};
  if (node.OptionalInput(4)) operands.push_back(node.ScalarInput(4).expr());
  const Array selected = CallOf("select_boxes", operands);
  const Array kept = PositionsWhere(selected >= 0);
  const Array batch_and_class =
      Subscripts(kept, selected.dims()).Slice(0, 0, 2);
  node.SetOutput(
      Concat({batch_and_class, selected.Flat().Gather(kept).Unsqueeze(0)}, 0)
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
