// Ops that cut tensors apart, join them or extend them.

#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "frontends/onnx/known_values.h"
#include "frontends/onnx/node_importer.h"
#include "ir/arithmetic.h"
#include "ir/ops/formulas.h"
#include "ir/ops/type_rules.h"
#include "ir/text/printer.h"

namespace weft::onnx_import {
namespace {

using Ints = std::vector<int64_t>;

Ints FirstAxes(size_t count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Expr Slice(NodeImporter& node, const Expr& x, List<int64_t> axes,
           List<int64_t> starts, List<int64_t> ends, List<int64_t> steps) {
  return node.Apply("slice", {x},
                    {{"axes", Shape::Of(axes)},
                     {"starts", Shape::Of(starts)},
                     {"ends", Shape::Of(ends)},
                     {"steps", Shape::Of(steps)}});
}

void ImportSlice(NodeImporter& node) {
  const bool by_input = node.opset() >= 10;
  const Ints starts =
      by_input ? node.IntsInput(1, "starts") : node.Required<Ints>("starts");
  const Ints ends =
      by_input ? node.IntsInput(2, "ends") : node.Required<Ints>("ends");
  const std::optional<Ints> axes =
      by_input ? node.OptionalIntsInput(3, "axes") : node.Ints("axes");
  const std::optional<Ints> steps =
      by_input ? node.OptionalIntsInput(4, "steps") : std::nullopt;
  node.SetOutput(Slice(node, node.Input(0),
                       axes.value_or(FirstAxes(starts.size())), starts, ends,
                       steps.value_or(Ints(starts.size(), 1))));
}

// With a few constant indices, as when it picks from a shape, a gather is a
// concatenation of slices.
void ImportGather(NodeImporter& node) {
  const Expr x = node.Input(0);
  const Expr indices = node.Input(1);
  const List<Expr> from = DimsOf(x);
  const auto axis = static_cast<int64_t>(
      node.Check(ResolveAxis(node.Int("axis", 0), from.size())));
  if (!IsSigned(indices.dtype())) {
    node.Fail("the indices must be integers, not ", Print(indices.type()));
  }
  if (!indices.Is<Constant>()) node.Unsupported("Gather with run-time indices");
  const std::optional<std::vector<Expr>> picks = KnownElements(indices);
  if (!picks) {
    node.Unsupported("Gather of over ", kMaxKnownElements, " indices");
  }
  const std::optional<int64_t> extent = AsInt(from[axis]);
  if (!extent) node.Unsupported("Gather along a symbolic dimension");

  std::vector<Expr> parts;
  for (const Expr& pick : *picks) {
    const int64_t given = *AsInt(pick);
    if (given < -*extent || given >= *extent) {
      node.Fail("index ", given, " is out of range for axis ", axis, " of ",
                FormatDims(from));
    }
    const int64_t index = given < 0 ? given + *extent : given;
    parts.push_back(Slice(node, x, {axis}, {index}, {index + 1}, {1}));
  }
  if (parts.empty()) parts.push_back(Slice(node, x, {axis}, {0}, {0}, {1}));
  const Expr joined =
      parts.size() == 1 ? parts[0]
                        : node.Apply("concat", parts, {{"axis", Index(axis)}});

  std::vector<Expr> dims(from.begin(), from.begin() + axis);
  dims.insert(dims.end(), DimsOf(indices).begin(), DimsOf(indices).end());
  dims.insert(dims.end(), from.begin() + axis + 1, from.end());
  node.SetOutput(node.Reshape(joined, dims));
}

void ImportConcat(NodeImporter& node) {
  const Expr axis = Index(node.Required<int64_t>("axis"));
  node.SetOutput(node.Apply("concat", node.AllInputs(), {{"axis", axis}}));
}

// The pads for every axis, from those for the axes of input 3.
Ints PadsInput(NodeImporter& node, size_t rank) {
  Ints given = node.IntsInput(1, "pads");
  const std::optional<Ints> listed =
      node.opset() >= 18 ? node.OptionalIntsInput(3, "axes") : std::nullopt;
  if (!listed) return given;
  const Ints axes = node.Check(ResolveAxes(*listed, rank));
  if (given.size() != 2 * axes.size()) {
    node.Fail("expected ", 2 * axes.size(),
              " pads, two for each listed axis, but got ", given.size());
  }
  Ints pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    pads[axes[i]] = given[i];
    pads[rank + axes[i]] = given[axes.size() + i];
  }
  return pads;
}

void ImportPad(NodeImporter& node) {
  const Expr x = node.Input(0);
  const std::string mode = node.Text("mode", "constant");
  if (mode == "wrap" && node.opset() < 19) {
    node.Fail("the mode \"wrap\" needs opset 19");
  }
  const bool by_input = node.opset() >= 11;
  const Ints pads = by_input ? PadsInput(node, DimsOf(x).size())
                             : node.Required<Ints>("pads");
  const Expr value = by_input ? node.OptionalScalarInput(2)
                              : ScalarTensor(x.dtype(), node.Float("value", 0));
  std::vector<Expr> args = {x};
  if (value && mode == "constant") args.push_back(value);
  node.SetOutput(node.Apply(
      "pad", args, {{"pads", Shape::Of(pads)}, {"mode", String(mode)}}));
}

const bool kRegistered = RegisterImporters({
    {"Concat", 4, ImportConcat},
    {"Gather", 1, ImportGather},
    {"Pad", 2, ImportPad},
    {"Slice", 1, ImportSlice},
});

}  // namespace
}  // namespace weft::onnx_import
