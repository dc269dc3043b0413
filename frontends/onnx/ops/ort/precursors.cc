// ONNX Runtime's forms of ops that the standard has since taken up, or dropped.

#include <cstdint>
#include <string_view>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

// The standard op, with the same inputs and attributes.
auto SameAs(std::string_view op_type, int64_t opset, size_t outputs = 1) {
  return [=](NodeImporter& node) {
    GraphValues inputs;
    for (size_t i = 0; i < node.input_count(); ++i)
      inputs.push_back(node.OptionalAnyInput(i));
    node.SetAnyOutputs(node.Delegate(op_type, opset, inputs, outputs));
  };
}

// Refuses an attribute that only its own form has, unless that changes nothing.
void RequireDefault(NodeImporter& node, std::string_view name, int64_t usual) {
  if (node.Int(name, usual) != usual)
    Unsupported("the attribute ", Quote(name));
}

void ImportCausalConvWithState(NodeImporter& node) {
  RequireDefault(node, "ndim", 1);
  for (const char* name : {"channels_last", "state_window"})
    RequireDefault(node, name, 0);
  SameAs("CausalConvWithState", 29, 2)(node);
}

void ImportLinearAttention(NodeImporter& node) {
  RequireDefault(node, "state_window", 0);
  SameAs("LinearAttention", 27, 2)(node);
}

void ImportExpandDims(NodeImporter& node) {
  node.SetOutput(
      node.Delegate("Unsqueeze", 13, {node.Input(0), node.Input(1)}));
}

void ImportRange(NodeImporter& node) {
  const Array delta = node.OptionalInput(2);
  node.SetOutput(
      node.Delegate("Range", 11,
                    {node.Input(0), node.Input(1),
                     delta ? delta : Array::Of(1.0, node.Input(0).dtype())}));
}

// The border is left, top, right and bottom. A `scale` is the result's size.
void ImportCrop(NodeImporter& node) {
  const Array x = node.Input(0).OfRank(4, "the input");
  const Ints border = node.PerAxis("border", 4, 0);
  Dims size = {x.dim(2) - border[1] - border[3],
               x.dim(3) - border[0] - border[2]};
  if (node.Has("scale")) size = ToDims(node.PerAxis("scale", 2, 0));
  Require(
      And(Le(size[0] + border[1], x.dim(2)), Le(size[1] + border[0], x.dim(3))),
      "the crop is outside the image");
  node.SetOutput(x.Slice(2, border[1], size[0]).Slice(3, border[0], size[1]));
}

void ImportUnfoldTensor(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t axis = AxisAmong(node.Int("dim", -1), x.rank());
  const int64_t size = node.Positive("size");
  const int64_t step = node.Positive("step", 1);
  Require(Le(size, x.dim(axis)), "the slices do not fit in the axis");
  const Array starts =
      Array::Iota(FloorDiv(x.dim(axis) - size, step) + 1) * Index(step);
  node.SetOutput(x.Gather(starts.Unsqueeze(1) + Array::Iota(size), axis)
                     .MoveAxis(axis + 1, -1));
}

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's precursors",
    {
        {"Crop", 1, ImportCrop},
        {"DynamicSlice", 1, SameAs("Slice", 10)},
        {"com.microsoft.CausalConvWithState", 0, ImportCausalConvWithState},
        {"com.microsoft.DequantizeLinear", 0, SameAs("DequantizeLinear", 19)},
        {"com.microsoft.ExpandDims", 0, ImportExpandDims},
        {"com.microsoft.GatherND", 0, SameAs("GatherND", 11)},
        {"com.microsoft.GridSample", 0, SameAs("GridSample", 16)},
        {"com.microsoft.LinearAttention", 0, ImportLinearAttention},
        {"com.microsoft.QuantizeLinear", 0, SameAs("QuantizeLinear", 19)},
        {"com.microsoft.Range", 0, ImportRange},
        {"com.microsoft.Trilu", 0, SameAs("Trilu", 14)},
        {"com.microsoft.UnfoldTensor", 0, ImportUnfoldTensor},
    });

}  // namespace
}  // namespace weft::onnx_import
