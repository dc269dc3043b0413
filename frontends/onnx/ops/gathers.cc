// Gathers and scatters.

#include <optional>
#include <string_view>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/subscripts.h"
#include "ir/type_lattice.h"
#include "ops/type_rules.h"

namespace weft::onnx_import {
namespace {

void ImportGather(NodeImporter& node) {
  const Array x = node.Input(0);
  const Array indices = node.Input(1);
  const int64_t axis = AxisAmong(node.Int("axis", 0), x.rank());
  const Dim extent = x.dim(axis);
  // One known index, as when it picks from a shape, makes a slice.
  if (AsInt(indices.size()) == 1 && IsSigned(indices.dtype()) &&
      IsDimension(indices.Element())) {
    const Dim index = indices.Element();
    Require(And(Ge(index, 0 - extent), Lt(index, extent)),
            absl::StrCat("the index ", Format({index}),
                         " is out of range for axis ", axis, " of ",
                         Format(x.dims())));
    node.SetOutput(x.Slice(axis, Choose(Lt(index, 0), index + extent, index), 1)
                       .Reshape(Join({x.dims(0, axis), indices.dims(),
                                      x.dims(axis + 1)})));
    return;
  }
  node.SetOutput(x.Gather(WrapIndex(indices, extent), axis));
}

void ImportGatherElements(NodeImporter& node) {
  node.SetOutput(
      GatherElements(node.Input(0), node.Input(1), node.Int("axis", 0)));
}

// What the tuples along the last axis of `indices` point to: rows, if the axes
// of `x` up to `depth` are made one.
struct Rows {
  Array positions;
  int64_t depth;
};

Rows RowsOf(const Array& x, const Array& indices, int64_t batch_rank) {
  const std::optional<int64_t> length = AsInt(indices.dim(-1));
  if (!length)
    UnsupportedBeforeCall(
        "index tuples whose length is known only at run time, unless --dim or "
        "--shape fixes it");
  if (batch_rank < 0 || batch_rank >= indices.rank() ||
      batch_rank + *length > x.rank()) {
    Fail("the indices ", Format(indices.dims()), " do not fit the data ",
         Format(x.dims()));
  }
  const Dims batch = x.dims(0, batch_rank);
  const Array tuples = indices.OfShape(Join({batch, indices.dims(batch_rank)}));
  Array positions =
      Array::Iota(Product(batch))
          .Reshape(Join({batch, Dims(indices.rank() - 1 - batch_rank, 1)}));
  for (int64_t i = 0; i < *length; ++i) {
    const Dim extent = x.dim(batch_rank + i);
    const Array index = WrapIndex(tuples.At(-1, i), extent);
    positions = (positions * extent) + index;
  }
  return {positions.BroadcastTo(tuples.dims(0, -1)), batch_rank + *length};
}

void ImportGatherNd(NodeImporter& node) {
  const Array x = node.Input(0);
  const auto [positions, depth] =
      RowsOf(x, node.Input(1), node.Since(12) ? node.Int("batch_dims", 0) : 0);
  node.SetOutput(x.Reshape(Join({{Product(x.dims(0, depth))}, x.dims(depth)}))
                     .Gather(positions));
}

std::string_view ReductionOf(NodeImporter& node) {
  if (node.Since(29))
    return node.Choice("reduction",
                       {"none", "add", "mul", "min", "max", "mean"});
  if (node.Since(18))
    return node.Choice("reduction", {"none", "add", "mul", "min", "max"});
  return node.Since(16) ? node.Choice("reduction", {"none", "add", "mul"})
                        : "none";
}

// The mean of each row of a matrix and its updates. No sum overflows, and that
// of integers is rounded down.
Array ScatterMean(const Array& x, const Array& rows, const Array& updates) {
  const auto sum = [&](const Array& own, const Array& added) {
    return ScatterRows(own, rows, added, own.dims(1), "add");
  };
  const DType wide = IsFloat(x.dtype())    ? DType::kF64
                     : IsSigned(x.dtype()) ? DType::kI64
                                           : DType::kU64;
  const Array one = Array::Of(1.0, wide);
  const Array counts =
      sum(one.BroadcastTo({x.dim(0), 1}), one.BroadcastTo({rows.size(), 1}));
  const Array own = x.Cast(wide);
  const Array added = updates.Cast(wide);
  if (IsFloat(wide)) return sum(own, added) / counts;
  const Array shares = counts.Gather(rows);
  const Array rest =
      sum(Apply("mod", {own, counts}), Apply("mod", {added, shares}));
  return sum(own / counts, added / shares) +
         ((rest - Remainder(rest, counts)) / counts);
}

// As `ScatterRows`, with the node's reduction.
Array Scatter(NodeImporter& node, const Array& x, const Array& rows,
              const Array& updates, const Dims& width) {
  const std::string_view reduction = ReductionOf(node);
  if (reduction == "none") return ScatterRows(x, rows, updates, width);
  if (updates.dtype() != x.dtype())
    Fail("the data and the updates differ in type");
  // The sum of bools is their `or`, and the product their `and`.
  if (x.dtype() == DType::kBool && (reduction == "add" || reduction == "mul"))
    return ScatterRows(x, rows, updates, width,
                       reduction == "add" ? "max" : "min");
  if (reduction != "mean")
    return ScatterRows(x.Widened(), rows, updates.Widened(), width, reduction)
        .Cast(x.dtype());
  Check(CheckDomain(x.dtype(), Domain::kNumbers));
  const Dim height = Product(x.dims(0, x.rank() - std::ssize(width)));
  return ScatterMean(x.Reshape({height, Product(width)}), rows.Flat(),
                     updates.Reshape({rows.size(), Product(width)}))
      .Cast(x.dtype())
      .Reshape(x.dims());
}

void ImportScatterElements(NodeImporter& node) {
  const Array x = node.Input(0);
  const Array positions = FlatPositions(x, node.Input(1), node.Int("axis", 0));
  node.SetOutput(
      Scatter(node, x, positions, node.Input(2).OfShape(positions.dims()), {}));
}

void ImportScatterNd(NodeImporter& node) {
  const Array x = node.Input(0);
  const auto [positions, depth] = RowsOf(x, node.Input(1), 0);
  const Array updates =
      node.Input(2).OfShape(Join({positions.dims(), x.dims(depth)}));
  node.SetOutput(Scatter(node, x, positions, updates, x.dims(depth)));
}

void ImportTensorScatter(NodeImporter& node) {
  const Array cache = node.Input(0);
  const int64_t axis = AxisAmong(node.Int("axis", -2), cache.rank());
  if (axis == 0) Fail("the axis cannot be that of the batch");
  const Dim length = node.Input(1).dim(axis);
  const Array update = node.Input(1).OfShape(
      Join({cache.dims(0, axis), {length}, cache.dims(axis + 1)}));
  const Dim room = cache.dim(axis);
  Array places = Array::Iota(length);
  if (const Array first = node.OptionalInput(2))
    places = places + first.OfShape({cache.dim(0)}).Along(0, axis + 1);
  if (node.Choice("mode", {"linear", "circular"}) == "circular")
    places = Remainder(places, room);
  const Array lists = Array::Iota(Product(cache.dims(0, axis)))
                          .Reshape(Join({cache.dims(0, axis), {1}}));
  const Array checked = WrapIndex(places, room);
  node.SetOutput(ScatterRows(cache, (lists * room) + checked, update,
                             cache.dims(axis + 1)));
}

void ImportReverseSequence(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t time = node.Int("time_axis", 0);
  const int64_t batch = node.Int("batch_axis", 1);
  if ((time != 0 && time != 1) || batch != 1 - time)
    Fail("time_axis and batch_axis must be 0 and 1, in either order");
  const Array lengths = node.Input(1).OfShape({x.dim(batch)}).Along(batch, 2);
  const Array steps = Array::Iota(x.dim(time)).Along(time, 2);
  const Array sources = WrapIndex(
      Where(steps < lengths, lengths - 1 - steps, steps), x.dim(time));
  const Array sequences = Array::Iota(x.dim(batch)).Along(batch, 2);
  const Array rows = time == 0 ? (sources * x.dim(1)) + sequences
                               : (sequences * x.dim(1)) + sources;
  node.SetOutput(
      x.Reshape(Join({{x.dim(0) * x.dim(1)}, x.dims(2)})).Gather(rows));
}

const bool kRegistered = RegisterImporters(
    "gathers and scatters", {
                                {"Gather", 1, ImportGather},
                                {"GatherElements", 11, ImportGatherElements},
                                {"GatherND", 11, ImportGatherNd},
                                {"ReverseSequence", 10, ImportReverseSequence},
                                {"Scatter", 9, ImportScatterElements},
                                {"ScatterElements", 11, ImportScatterElements},
                                {"ScatterND", 11, ImportScatterNd},
                                {"TensorScatter", 24, ImportTensorScatter},
                            });

}  // namespace

}  // namespace weft::onnx_import
