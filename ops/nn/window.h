// The geometry of a window that slides over the spatial axes of a tensor, which
// convolution and the pools share.

#ifndef WEFT_OPS_NN_WINDOW_H_
#define WEFT_OPS_NN_WINDOW_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "ir/op.h"

namespace weft {

// The message for an input that has no room for one window.
std::string WindowDoesNotFit(const Expr& span, const Expr& padded);

// One spatial axis.
struct WindowAxis {
  Expr input;   // The extent of the operand.
  Expr kernel;  // The number of taps.
  Expr output;  // The number of windows.
  int64_t stride;
  int64_t dilation;
  int64_t pad_before;
  int64_t pad_after;
  // Whether rounding up may take the last window beyond the padding.
  bool may_overhang;

  bool may_leave_input() const {
    return pad_before > 0 || pad_after > 0 || may_overhang;
  }
  // How many positions one window covers, and how many there are.
  Expr Span() const;
  Expr Padded() const;
  // The position in the operand of one tap of one window.
  Expr Position(const Expr& window, const Expr& tap) const;
};

class Window {
 public:
  // `strides`, `pads`, `dilations` and `channels_last`, then `more`. An empty
  // list, the default, means no padding, or steps of 1.
  static std::vector<AttributeSpec> AttributesAnd(
      std::vector<AttributeSpec> more);
  // The window of `kernel` taps over operand 0 of a call with those attributes.
  static absl::StatusOr<Window> Of(const OpCall& call, List<Expr> kernel,
                                   bool ceil_mode = false);

  List<WindowAxis> axes() const { return axes_; }
  // Each axis must have a tap, and room for one window.
  std::vector<Assert> Preconditions() const;

  // These take apart, and put together, the dimensions or subscripts of the
  // operand or the result.
  const Expr& Channel(List<Expr> all) const {
    return channels_last_ ? all.back() : all[1];
  }
  List<Expr> Spatial(List<Expr> all) const {
    return all.subspan(channels_last_ ? 1 : 2, axes_.size());
  }
  std::vector<Expr> Arrange(const Expr& batch, const Expr& channel,
                            List<Expr> spatial) const;
  std::vector<Expr> ResultDims(const Expr& batch, const Expr& channels) const;

  // The taps of the window for the result's element at `indices`.
  struct Taps {
    std::vector<Axis> axes;
    std::vector<Expr> positions;
    Expr inside;  // Null if every tap of every window is in the operand.
  };
  Taps TapsAt(List<Expr> indices) const;

 private:
  std::vector<WindowAxis> axes_;
  bool channels_last_ = false;
};

}  // namespace weft

#endif  // WEFT_OPS_NN_WINDOW_H_
