#include "frontends/onnx/ops/windows.h"

#include <algorithm>
#include <string_view>

#include "ops/nn/window.h"
#include "ops/type_rules.h"

namespace weft::onnx_import {

Window::Window(NodeImporter& node, const Dims& kernel, bool has_dilations)
    : kernel(kernel),
      strides(node.PerAxis("strides", std::ssize(kernel), 1)),
      dilations(has_dilations ? node.PerAxis("dilations", std::ssize(kernel), 1)
                              : Ints(kernel.size(), 1)) {
  const Ints pads = node.PerAxis("pads", 2 * std::ssize(kernel), 0);
  before.assign(pads.begin(), pads.begin() + std::ssize(kernel));
  after.assign(pads.begin() + std::ssize(kernel), pads.end());
  for (const Dim& taps : kernel) {
    Require(And(Ge(taps, 1), Le(taps, kMaxWindowAttribute)),
            absl::StrCat("the kernel's extents must be from 1 to ",
                         kMaxWindowAttribute));
  }
}

Dim Window::Count(size_t axis, const Dim& extent) const {
  const Dim padded = Simplify(extent + before[axis] + after[axis]);
  const Dim span = Simplify(Span(axis));
  Require(Le(span, padded), WindowDoesNotFit(span, padded));
  return Extent(FloorDiv(padded - span, strides[axis]) + 1);
}

void Window::SharePadding(size_t axis, const Dim& total) {
  const Dim half = Simplify(FloorDiv(total, 2));
  before[axis] = pads_more_after ? half : Dim(Simplify(total - half));
  after[axis] = Simplify(total - before[axis]);
}

bool Window::PadAutomatically(NodeImporter& node, const Array& x) {
  const std::string_view mode =
      node.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  const Dims extents =
      SpatialDims(x.OfRank(std::ssize(kernel) + 2, "the input"));
  if (mode == "NOTSET") return false;
  if (ToInts(Join({before, after})) != Ints(2 * kernel.size(), 0))
    Fail("pads and auto_pad cannot both be given");
  pads_more_after = mode == "SAME_UPPER";
  for (size_t d = 0; mode != "VALID" && d < kernel.size(); ++d) {
    // What the last of ceil(extent / stride) windows finds of the input.
    const Dim found = FloorMod(extents[d] - 1, strides[d]) + 1;
    SharePadding(d, Max(Span(d) - found, 0));
  }
  return true;
}

Array Window::WithSymbolicPadsApplied(const Array& x, const Array& value) {
  if (ToInts(Join({before, after}))) return x;
  const Array padded =
      x.Pad(Join({{0, 0}, before}), Join({{0, 0}, after}), value);
  before = after = Dims(kernel.size(), 0);
  return padded;
}

std::vector<Attribute> Window::Attributes() const {
  return {{"strides", Shape::Of(strides)},
          {"pads", Shape(ToExprs(Join({before, after})))},
          {"dilations", Shape::Of(dilations)}};
}

Dims SpatialDims(const Array& x) {
  if (x.rank() < 3)
    Fail("the shape ", Format(x.dims()), " has no spatial axis");
  return x.dims(2);
}

Dims KernelOf(NodeImporter& node, const Array& weights) {
  const Dims kernel = SpatialDims(weights);
  if (const std::optional<Ints> stated = node.Find<Ints>("kernel_shape")) {
    Expr agrees = Bool(stated->size() == kernel.size());
    for (size_t d = 0; d < std::min(stated->size(), kernel.size()); ++d)
      agrees = And(agrees, Eq(kernel[d], (*stated)[d]));
    Require(agrees,
            absl::StrCat("kernel_shape is ", Format(ToDims(*stated)),
                         ", but the weights are ", Format(weights.dims())));
  }
  return kernel;
}

Array InGroups(const Array& weights, int64_t groups) {
  if (AsInt(weights.dim(0)) || groups == 1) return weights;
  return weights.OfShape(
      Join({{FloorDiv(weights.dim(0), groups) * groups}, weights.dims(1)}));
}

Convolution::Convolution(NodeImporter& node, const Array& x, const Array& w,
                         const Array& border) {
  const int64_t groups = node.Positive("group", 1);
  weights = InGroups(w, groups);
  Window window(node, KernelOf(node, weights));
  window.PadAutomatically(node, x);
  input = window.WithSymbolicPadsApplied(x, border);
  if (!ToInts({x.dim(1), weights.dim(1)}))
    input = input.OfShape(
        Join({{x.dim(0), weights.dim(1) * groups}, input.dims(2)}));
  attributes = window.Attributes();
  attributes.emplace_back("groups", Index(groups));
}

Array WithChannelBias(const Array& y, const Array& bias) {
  return bias ? y + bias.OfShape({y.dim(1)}).Along(1, y.rank()) : y;
}

}  // namespace weft::onnx_import
