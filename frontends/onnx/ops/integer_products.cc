#include "frontends/onnx/ops/integer_products.h"

#include "ops/quantized/zero_points.h"

namespace weft::onnx_import {

Quantized Quantized::Dynamically(const Array& x) {
  // Both ends are found for each row first, where `fuse-rows` makes one pass of
  // them, which the threads share.
  const Array rows = x.OfFloats().rank() < 2 ? x.Reshape({1, x.size()}) : x;
  const Array ends = Where(Equal(Array::Iota(2), 0), rows.Reduce("min", {-1}),
                           rows.Reduce("max", {-1}));
  const Array low = Minimum(ends.Slice(-1, 0, 1).ReduceAll("min"), 0);
  const Array range = Maximum(ends.Slice(-1, 1, 1).ReduceAll("max"), 0) - low;
  const Array scale = Where(Equal(range, 0), 1, range / 255);
  const Array zero = Apply("quantize", {-low, scale});
  return {Apply("quantize", {x, scale, zero}), scale, zero};
}

Quantized Quantized::Columns(const Dim& first, const Dim& count) const {
  const auto part = [&](const Array& all) {
    return all && AsInt(all.size()) != 1 ? all.Slice(-1, first, count) : all;
  };
  return {codes.Slice(-1, first, count), part(scale), part(zero)};
}

Array IntegerProduct(const Quantized& a, const Quantized& b) {
  const auto [left, right] = MatchedForMatmul(a.codes, b.codes);
  return Apply(
      "matmul_integer",
      {left, right, formula::PerAxis(a.ZeroPoint(), 0, 2), b.ZeroPoint()});
}

Array ScaledProduct(const Quantized& a, const Quantized& b) {
  const Array sum = IntegerProduct(a, b);
  return sum.Cast(DType::kF32) *
         (formula::PerAxis(a.scale, 0, 2).Cast(DType::kF32) *
          b.scale.Cast(DType::kF32));
}

Array Requantized(const Array& sum, const Array& scale,
                  const Array& result_scale, const Array& result_zero) {
  const Array ratio = (scale / result_scale.Widened()).Cast(DType::kF32);
  return Apply("quantize", {sum.Cast(DType::kF32) * ratio,
                            Array::Of(1.0, DType::kF32), result_zero});
}

}  // namespace weft::onnx_import
