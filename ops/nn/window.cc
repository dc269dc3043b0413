#include "ops/nn/window.h"

#include <optional>
#include <string_view>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/text/printer.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// The `count` values of a list attribute, whose default is its `least` value.
absl::StatusOr<std::vector<int64_t>> ReadList(const OpCall& call,
                                              std::string_view name,
                                              size_t count, int64_t least) {
  std::vector<int64_t> values = call.Ints(name);
  if (values.empty()) values.assign(count, least);
  if (values.size() != count) {
    return Refuse("expected ", count, " ", name, ", but got ", values.size());
  }
  for (const int64_t value : values) {
    if (value < least || value > kMaxWindowAttribute) {
      return Refuse(name, " must be from ", least, " to ", kMaxWindowAttribute,
                    ", but one is ", value);
    }
  }
  return values;
}

// Sets `output` and `may_overhang` from the other fields.
absl::Status CountWindows(WindowAxis& axis, bool ceil_mode) {
  const std::optional<int64_t> taps = AsInt(axis.kernel);
  if (taps && (*taps < 1 || *taps > kMaxWindowAttribute)) {
    return Refuse("the kernel's extents must be from 1 to ",
                  kMaxWindowAttribute, ", but one is ", *taps);
  }
  const Expr span = axis.Span();
  const Expr padded = axis.Padded();
  const Expr slack = CanonicalDimension(padded - span);
  const Expr whole = FloorDiv(slack, axis.stride) + 1;
  axis.output = whole;
  if (ceil_mode && axis.stride > 1) {
    // The extra window is dropped if it would start after the operand's end.
    const Expr last = CeilDiv(slack, axis.stride);
    axis.output =
        Min(last + 1, CeilDiv(axis.input + axis.pad_before, axis.stride));
    if (AsInt(span) <= axis.pad_after) axis.output = Max(axis.output, whole);
  }
  axis.output = CanonicalDimension(axis.output);
  axis.may_overhang = !SameDimension(axis.output, whole);
  if (const auto count = AsInt(axis.output); count && *count < 1) {
    return Refuse(WindowDoesNotFit(span, padded));
  }
  return absl::OkStatus();
}

}  // namespace

std::string WindowDoesNotFit(const Expr& span, const Expr& padded) {
  return absl::StrCat("the window spans ", Print(span),
                      " elements, but the padded input only ", Print(padded));
}

Expr WindowAxis::Span() const {
  return CanonicalDimension(((kernel - 1) * dilation) + 1);
}

Expr WindowAxis::Padded() const {
  return CanonicalDimension(input + (pad_before + pad_after));
}

Expr WindowAxis::Position(const Expr& window, const Expr& tap) const {
  return (window * stride) + (tap * dilation) - pad_before;
}

std::vector<Assert> Window::Preconditions() const {
  std::vector<Assert> checks;
  for (const WindowAxis& axis : axes_) {
    checks.emplace_back(Ge(axis.kernel, 1), "the kernel has an extent of 0");
    checks.emplace_back(Ge(axis.output, 1),
                        WindowDoesNotFit(axis.Span(), axis.Padded()));
  }
  return checks;
}

std::vector<AttributeSpec> Window::AttributesAnd(
    std::vector<AttributeSpec> more) {
  more.insert(more.begin(),
              {{"strides", AttributeKind::kInts, Shape::Of({})},
               {"pads", AttributeKind::kInts, Shape::Of({})},
               {"dilations", AttributeKind::kInts, Shape::Of({})},
               {"channels_last", AttributeKind::kBool, Bool(false)}});
  return more;
}

absl::StatusOr<Window> Window::Of(const OpCall& call, List<Expr> kernel,
                                  bool ceil_mode) {
  const List<Expr> input = call.dims(0);
  if (input.size() < 3) {
    return Refuse("the input ", FormatDims(input),
                  " needs a batch, a channel and a spatial axis");
  }
  const size_t rank = input.size() - 2;
  if (kernel.size() != rank) {
    return Refuse("the input ", FormatDims(input), " has ", rank,
                  " spatial axes, but the kernel has ", kernel.size());
  }
  WEFT_ASSIGN_OR_RETURN(const auto strides, ReadList(call, "strides", rank, 1));
  WEFT_ASSIGN_OR_RETURN(const auto pads, ReadList(call, "pads", 2 * rank, 0));
  WEFT_ASSIGN_OR_RETURN(const auto dilations,
                        ReadList(call, "dilations", rank, 1));
  Window window;
  window.channels_last_ = call.Flag("channels_last");
  window.axes_.resize(rank);
  for (size_t d = 0; d < rank; ++d) {
    WindowAxis& axis = window.axes_[d];
    axis.input = window.Spatial(input)[d];
    axis.kernel = kernel[d];
    axis.stride = strides[d];
    axis.dilation = dilations[d];
    axis.pad_before = pads[d];
    axis.pad_after = pads[rank + d];
    WEFT_RETURN_IF_ERROR(CountWindows(axis, ceil_mode));
  }
  return window;
}

std::vector<Expr> Window::Arrange(const Expr& batch, const Expr& channel,
                                  List<Expr> spatial) const {
  std::vector<Expr> all = {batch};
  all.insert(all.end(), spatial.begin(), spatial.end());
  all.insert(channels_last_ ? all.end() : all.begin() + 1, channel);
  return all;
}

std::vector<Expr> Window::ResultDims(const Expr& batch,
                                     const Expr& channels) const {
  std::vector<Expr> spatial;
  for (const WindowAxis& axis : axes_) spatial.push_back(axis.output);
  return Arrange(batch, channels, spatial);
}

Window::Taps Window::TapsAt(List<Expr> indices) const {
  Taps taps;
  for (size_t d = 0; d < axes_.size(); ++d) {
    const WindowAxis& axis = axes_[d];
    taps.axes.push_back(AxisOver(absl::StrCat("k", d), axis.kernel));
    taps.positions.push_back(
        axis.Position(Spatial(indices)[d], taps.axes.back().var()));
    if (axis.may_leave_input()) {
      const Expr inside = InRange(taps.positions.back(), axis.input);
      taps.inside = taps.inside ? And(taps.inside, inside) : inside;
    }
  }
  return taps;
}

}  // namespace weft
