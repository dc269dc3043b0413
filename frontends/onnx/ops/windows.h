// The attributes that convolutions and pools share.

#ifndef WEFT_FRONTENDS_ONNX_OPS_WINDOWS_H_
#define WEFT_FRONTENDS_ONNX_OPS_WINDOWS_H_

#include <cstdint>
#include <vector>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {

struct Window {
  // `kernel` has an extent for each spatial axis.
  Window(NodeImporter& node, const Dims& kernel, bool has_dilations = true);

  // How many positions the kernel covers along an axis.
  Dim Span(size_t axis) const {
    return ((kernel[axis] - 1) * dilations[axis]) + 1;
  }
  // How many windows an axis of that extent has.
  Dim Count(size_t axis, const Dim& extent) const;
  // Splits a total between the two ends of an axis, as `auto_pad` says.
  void SharePadding(size_t axis, const Dim& total);
  // Reads `auto_pad`, and sets the pads that it asks for. Gives false if it
  // leaves them to the attribute `pads`.
  bool PadAutomatically(NodeImporter& node, const Array& x);
  // If the pads are symbolic, applies them to `x` and clears them.
  Array WithSymbolicPadsApplied(const Array& x, const Array& value);
  // For Weft's ops.
  std::vector<Attribute> Attributes() const;

  Dims kernel;
  Ints strides;
  Ints dilations;
  Dims before;
  Dims after;
  bool pads_more_after = false;
};

Dims SpatialDims(const Array& x);
// The spatial dimensions of `weights`, which `kernel_shape` may repeat.
Dims KernelOf(NodeImporter& node, const Array& weights);
// `weights`, with a first dimension that plainly is a multiple of `groups`.
Array InGroups(const Array& weights, int64_t groups);
// The operands and the attributes of Weft's op for the node's convolution.
struct Convolution {
  // `border` is what the input is padded with, and 0 if null.
  Convolution(NodeImporter& node, const Array& x, const Array& w,
              const Array& border = {});

  Array input;
  Array weights;
  std::vector<Attribute> attributes;
};
Array WithChannelBias(const Array& y, const Array& bias);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_WINDOWS_H_
