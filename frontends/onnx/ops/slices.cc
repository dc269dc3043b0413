// Ops that cut tensors apart, join them or extend them.

#include <optional>
#include <string_view>

#include "frontends/onnx/node_importer.h"
#include "ir/type_lattice.h"

namespace weft::onnx_import {
namespace {

// No axis that has elements is this long. Exporters write "to the end" as the
// greatest integer.
constexpr int64_t kEndless = kMaxTensorBytes + 1;

Dim Clamped(const Dim& value, const Dim& low, const Dim& high) {
  return Simplify(Min(Max(value, low), high));
}

// `bound` as a position from `low` to `high`.
Dim Position(const Dim& bound, const Dim& extent, const Dim& low,
             const Dim& high) {
  if (AsInt(bound) >= kEndless) return high;
  if (AsInt(bound).value_or(0) <= -kEndless) return Simplify(Min(low, high));
  // Both arms are evaluated, so neither may overflow.
  const Dim from_end =
      IsDimension(bound) ? bound : Dim(Min(Max(bound, -kEndless), 0));
  return Clamped(Choose(Lt(bound, 0), from_end + extent, bound), low, high);
}

Array SliceAxis(const Array& x, int64_t axis, const Dim& start, const Dim& end,
                const Dim& given_step) {
  Require(Ne(given_step, 0), "a step is 0");
  const Dim step = Clamped(given_step, -kEndless, kEndless);
  const Dim extent = x.dim(axis);
  const Dim back = Simplify(Choose(Lt(step, 0), Index(1), Index(0)));
  const Dim first = Position(start, extent, 0, extent - back);
  const Dim limit = Position(end, extent, 0 - back, extent - back);
  return x.Slice(axis, first, Max(CeilDiv(limit - first, step), 0), step);
}

// The axes that input `index` or the attribute `axes` lists, or else the first.
AxisList AxesOrFirst(NodeImporter& node, int64_t input_since, size_t index,
                     size_t count) {
  return {node.FindList("axes", input_since, index)
              .value_or(ToDims(Count(0, static_cast<int64_t>(count)))),
          node.Input(0).rank()};
}

void ImportSlice(NodeImporter& node) {
  Array x = node.Input(0);
  // EmbeddingBag cuts each bound from a list of offsets, as `offsets[i:i + 1]`.
  node.ExpectSingleEntries();
  const Dims listed = node.RequiredList("starts", 10, 1);
  const AxisList axes = AxesOrFirst(node, 10, 3, listed.size());
  const Dims starts = axes.Spread(listed, Dims(x.rank(), 0));
  const Dims ends =
      axes.Spread(node.RequiredList("ends", 10, 2), Dims(x.rank(), kEndless));
  Dims steps(x.rank(), 1);
  if (node.Since(10) && node.OptionalInput(4))
    steps = axes.Spread(node.ListInput(4, "steps"), steps);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (AsInt(axes.Contains(axis)) != 0)
      x = SliceAxis(x, axis, starts[axis], ends[axis], steps[axis]);
  }
  node.SetOutput(x);
}

// Since opset 18 the last parts may be shorter.
Dims EqualParts(NodeImporter& node, const Dim& extent) {
  const auto count = static_cast<int64_t>(node.output_count());
  if (count == 0) Fail("there is no output");
  if (!node.Since(18)) return Dims(count, FloorDiv(extent, count));
  if (node.Required<int64_t>("num_outputs") != count)
    Fail("num_outputs is not the number of outputs");
  const Dim part = Simplify(CeilDiv(extent, count));
  Dims parts;
  for (int64_t i = 0; i < count; ++i)
    parts.push_back(Clamped(extent - (part * i), 0, part));
  return parts;
}

void ImportSplit(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t axis = node.Int("axis", 0);
  const std::optional<Dims> given = node.FindList("split", 13, 1);
  Dims lengths = given ? *given : EqualParts(node, x.dim(axis));
  if (lengths.size() != node.output_count())
    Fail("there are ", lengths.size(), " parts for ", node.output_count(),
         " outputs");
  Dims starts = {0};
  for (Dim& length : lengths) {
    length = Extent(length);
    starts.push_back(Extent(starts.back() + length));
  }
  Require(Eq(starts.back(), x.dim(axis)),
          absl::StrCat("the parts do not add up to axis ", axis, " of ",
                       Format(x.dims())));
  for (size_t i = 0; i < lengths.size(); ++i)
    node.SetOutput(x.Slice(axis, starts[i], lengths[i]), i);
}

void ImportConcat(NodeImporter& node) {
  node.SetOutput(Concat(node.InputsFrom(0), node.Required<int64_t>("axis")));
}

void ImportPad(NodeImporter& node) {
  const Array x = node.Input(0);
  const std::string_view mode =
      node.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "wrap" && !node.Since(19))
    Fail("the mode \"wrap\" needs opset 19");
  const Dims pads = node.RequiredList("pads", 11, 1);
  const Array value = node.Since(11)
                          ? node.OptionalScalarInput(2)
                          : Array::Of(node.Float("value", 0), x.dtype());
  const AxisList axes(node.Since(18) && node.OptionalInput(3)
                          ? node.ListInput(3, "axes")
                          : ToDims(Count(0, x.rank())),
                      x.rank());
  const auto middle = pads.begin() + (std::ssize(pads) / 2);
  const Dims none(x.rank(), 0);
  node.SetOutput(x.Pad(axes.Spread({pads.begin(), middle}, none),
                       axes.Spread({middle, pads.end()}, none), value, mode));
}

void ImportCenterCropPad(NodeImporter& node) {
  const Array x = node.Input(0);
  const AxisList axes(
      ToDims(node.Find<Ints>("axes").value_or(Count(0, x.rank()))), x.rank());
  const Dims wanted = axes.Spread(node.ListInput(1, "shape"), x.dims());
  Dims before;
  Dims after;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Dim growth = Extent(wanted[axis]) - x.dim(axis);
    after.emplace_back(growth - before.emplace_back(growth / 2));
  }
  node.SetOutput(x.Pad(before, after));
}

const bool kRegistered =
    RegisterImporters("slices", {
                                    {"CenterCropPad", 18, ImportCenterCropPad},
                                    {"Concat", 4, ImportConcat},
                                    {"Pad", 2, ImportPad},
                                    {"Slice", 1, ImportSlice},
                                    {"Split", 2, ImportSplit},
                                });

}  // namespace

}  // namespace weft::onnx_import
