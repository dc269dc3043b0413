// Products of quantised integers. They multiply the integers as they are
// stored, and correct the sum for the zero points:
//
//   sum((a - za) * (b - zb)) = sum(a * b) - za * sum(b - zb) - zb * sum(a)
//
// Integers wrap, so both sides have the same bits. For weights, the second sum
// is a constant.

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/formula.h"
#include "ops/nn/window.h"
#include "ops/quantized/zero_points.h"

namespace weft::formula {
namespace {

constexpr DType kSum = DType::kI32;

// A zero point as `i32`, or null if it is left out or known to be 0.
Array ZeroPoint(const Array& zero) {
  if (!zero) return {};
  const auto* known = zero.expr().TryAs<Constant>();
  bool is_zero = known != nullptr;
  for (int64_t i = 0; is_zero && i < known->tensor().size(); ++i)
    is_zero = known->tensor().Get(i).i == 0;
  const Array wide = Centered(zero, {});
  return is_zero ? Array() : wide;
}

Attribute InI32() { return {"to", TypeValue(ScalarType(kSum))}; }

Array MatmulInteger(const Arguments& call) {
  const Array a = call[0];
  const Array b = call[1];
  const Array a_zero = ZeroPoint(call[2]);
  const Array b_zero = ZeroPoint(call[3]);
  const Array product = Matmul(a, b, {InI32()});
  if (a.rank() < 2 || b.rank() < 2)
    return Matmul(Centered(a, a_zero), Centered(b, b_zero))
        .OfShape(product.dims());
  for (const auto& [zero, axis] : {std::pair{call[2], -1}, {call[3], -2}}) {
    if (zero && zero.rank() >= -axis && AsInt(zero.dim(axis)) != 1)
      Fail("a zero point varies along the sum");
  }
  Array y = product;
  if (a_zero) y = y - (a_zero * Centered(b, b_zero).Reduce("sum", {-2}));
  if (b_zero) y = y - (b_zero * a.Cast(kSum).Reduce("sum", {-1}));
  return y.OfShape(product.dims());
}

Array ConvInteger(const Arguments& call) {
  Array x = call[0];
  Array w = call[1];
  if (call.Flag("channels_last")) Fail("the channels must come first");
  const Attributes window = call.attributes().With("to", InI32().value());
  const Dims dims = Apply("conv", {x, w}, window.all()).dims();
  const Array x_zero = ZeroPoint(
      call[2] ? call[2].OfRank(0, "the input's zero point") : Array());
  Array w_zero = ZeroPoint(call[3]);

  // The border stands for 0, so it holds the zero point.
  const Dims pads = ToDims(call.Ints("pads"));
  const auto middle = pads.begin() + (std::ssize(pads) / 2);
  if (x_zero && !pads.empty()) {
    if (call[2].dtype() != x.dtype())
      Fail("the zero point does not have the input's type");
    x = x.Pad(Join({{0, 0}, {pads.begin(), middle}}),
              Join({{0, 0}, {middle, pads.end()}}), call[2]);
  }
  const Attributes attributes = x_zero ? window.With("pads", Expr()) : window;
  const Array centered = Centered(w, PerAxis(w_zero, 0, w.rank()));
  // Each group would need sums of windows of its own, which cost as much as a
  // depthwise convolution does.
  if (w_zero && call.Int("groups") > 1) {
    w = ByteWidth(w.dtype()) == 1 && ByteWidth(call[3].dtype()) == 1
            ? centered.Cast(DType::kI16)
            : centered;
    w_zero = Array();
  }
  Array y = Apply("conv", {x, w}, attributes.all());
  if (x_zero)
    y = y - (x_zero * centered.Reduce("sum", Count(1, w.rank())))
                .Along(1, y.rank());
  if (w_zero) {
    const Array ones =
        Array::Of(1.0, DType::kI8).BroadcastTo(Join({{1}, w.dims(1)}));
    y = y - (PerAxis(w_zero, 1, y.rank()) *
             Apply("conv", {x, ones}, attributes.all()));
  }
  return y.OfShape(dims);
}

std::vector<OperandSpec> OperandsOf(std::string_view a, std::string_view b) {
  return {{a},
          {b},
          {"first_zero", OperandKind::kTensor, Arity::kMaybe},
          {"second_zero", OperandKind::kTensor, Arity::kMaybe}};
}

const bool kRegistered = RegisterOps({
    Composite({.name = "matmul_integer",
               .summary = "matmul(a - first_zero, b - second_zero), in i32.",
               .operands = OperandsOf("a", "b")},
              MatmulInteger),
    Composite({.name = "conv_integer",
               .summary = "conv(x - first_zero, w - second_zero), in i32. The "
                          "weights may have a zero point for each output.",
               .operands = OperandsOf("x", "w"),
               .attributes = Window::AttributesAnd(
                   {{"groups", AttributeKind::kInt, Index(1)}})},
              ConvInteger),
});

}  // namespace
}  // namespace weft::formula
