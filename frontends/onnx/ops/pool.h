// The attributes that all pools share.

#ifndef WEFT_FRONTENDS_ONNX_OPS_POOL_H_
#define WEFT_FRONTENDS_ONNX_OPS_POOL_H_

#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/windows.h"

namespace weft::onnx_import {

// Each pool gained `ceil_mode` and `dilations` in an opset of its own.
struct Pool {
  Pool(NodeImporter& node, const Array& x, int ceil_mode_since,
       int dilations_since)
      : window(node, ToDims(node.Required<Ints>("kernel_shape")),
               node.Since(dilations_since)),
        rounds_up(node.Since(ceil_mode_since) && node.Flag("ceil_mode")) {
    // The sizes that auto_pad gives are the same in both modes.
    if (window.PadAutomatically(node, x)) rounds_up = false;
    // Since opset 22 no window starts in the padding after the input.
    for (size_t d = 0; rounds_up && node.Since(22) && d < window.after.size();
         ++d)
      window.after[d] = Min(window.after[d], window.Span(d) - 1);
  }

  bool has_symbolic_pads() const {
    return !ToInts(Join({window.before, window.after}));
  }

  // `padding` is a value that changes no result.
  Array Of(std::string_view op, Arrays operands, double padding,
           std::vector<Attribute> attributes = {}) const {
    Window fixed = window;
    operands[0] = fixed.WithSymbolicPadsApplied(
        operands[0], Array::Of(padding, operands[0].dtype()));
    for (const Attribute& attribute : fixed.Attributes())
      attributes.push_back(attribute);
    attributes.emplace_back("kernel", Shape(ToExprs(window.kernel)));
    attributes.emplace_back("ceil_mode", Bool(rounds_up));
    return Apply(op, operands, attributes);
  }

  Window window;
  bool rounds_up;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_POOL_H_
