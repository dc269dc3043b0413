// Linear quantisation, and the products of quantised tensors.

#include <string_view>
#include <utility>
#include <vector>

#include "frontends/onnx/decode_tensor.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/windows.h"
#include "ops/quantized/zero_points.h"

namespace weft::onnx_import {
namespace {

using formula::PerAxis;

// Calls `quantize` or `dequantize`, with the zero point in input 2.
Array Convert(std::string_view op, NodeImporter& node, const Array& scale,
              DType to) {
  Arrays operands = {node.Input(0), scale};
  if (const Array zero = node.OptionalInput(2)) operands.push_back(zero);
  std::vector<Attribute> attributes = {
      {"axis", Index(node.Since(13) ? node.Int("axis", 1) : 1)},
      {"to", TypeValue(ScalarType(to))}};
  if (const int64_t block = node.Since(21) ? node.Int("block_size", 0) : 0;
      block != 0)
    attributes.emplace_back("block_size", Index(block));
  return Apply(op, std::move(operands), attributes);
}

void ImportQuantizeLinear(NodeImporter& node) {
  const Array scale = node.Input(1);
  const Array zero = node.OptionalInput(2);
  DType dtype = zero ? zero.dtype() : DType::kU8;
  if (node.Since(19)) node.Flag("saturate");  // Only for the 8-bit floats.
  std::optional<DType> four_bits;
  if (node.HoldsFourBits(2)) four_bits = dtype;
  if (node.Since(21) && node.Int("output_dtype", 0) != 0) {
    four_bits = FourBitsHeldIn(node.Int("output_dtype", 0));
    if (zero && four_bits.has_value() != node.HoldsFourBits(2))
      Fail("the zero point does not have the result's type");
    dtype = four_bits ? *four_bits : node.TypeAttribute("output_dtype", dtype);
  }
  DType precision = IsFloat(scale.dtype()) ? scale.dtype() : DType::kF64;
  if (node.Since(23)) precision = node.TypeAttribute("precision", precision);
  const Array codes = Convert("quantize", node, scale.Cast(precision), dtype);
  if (!four_bits) return node.SetOutput(codes);
  node.SetFourBitOutput(IsSigned(dtype) ? Clamp(codes, -8, 7)
                                        : Minimum(codes, 15));
}

void ImportDequantizeLinear(NodeImporter& node) {
  const Array scale = node.Input(1);
  node.SetOutput(Convert("dequantize", node, scale,
                         node.Since(23)
                             ? node.TypeAttribute("output_dtype", scale.dtype())
                             : scale.dtype()));
}

void ImportDynamicQuantizeLinear(NodeImporter& node) {
  const Array x = node.Input(0).OfFloats();
  // Both ends are found for each row first, where `fuse-rows` makes one pass of
  // them, which the threads share.
  const Array rows = x.rank() < 2 ? x.Reshape({1, x.size()}) : x;
  const Array ends = Where(Equal(Array::Iota(2), 0), rows.Reduce("min", {-1}),
                           rows.Reduce("max", {-1}));
  const Array low = Minimum(ends.Slice(-1, 0, 1).ReduceAll("min"), 0);
  const Array range = Maximum(ends.Slice(-1, 1, 1).ReduceAll("max"), 0) - low;
  const Array scale = Where(Equal(range, 0), 1, range / 255);
  const Array zero = Apply("quantize", {-low, scale});
  node.SetOutputs({Apply("quantize", {x, scale, zero}), scale, zero});
}

Array OrZero(const Array& zero, const Array& codes) {
  return zero ? zero : Array::Of(0.0, codes.dtype());
}

// A vector has a value for each row of `a`, or each column of `b`.
Array IntegerProduct(const Array& a, const Array& a_zero, const Array& b,
                     const Array& b_zero) {
  const auto [left, right] = MatchedForMatmul(a, b);
  return Apply("matmul_integer", {left, right, OrZero(PerAxis(a_zero, 0, 2), a),
                                  OrZero(b_zero, b)});
}

Array IntegerConvolution(NodeImporter& node, const Array& x,
                         const Array& x_zero, const Array& w,
                         const Array& w_zero) {
  const auto [input, weights, attributes] = Convolution(node, x, w, x_zero);
  return Apply("conv_integer",
               {input, weights, OrZero(x_zero, x), OrZero(w_zero, w)},
               attributes);
}

// The last two inputs that the quantised products share are the result's.
Array Requantize(NodeImporter& node, const Array& sum, const Array& a_scale,
                 const Array& b_scale) {
  // The product of two usual scales is too small for an `f16`.
  const Array ratio =
      (a_scale.Widened() * b_scale.Widened()) / node.ScalarInput(6).Widened();
  const Array steps = sum.Cast(DType::kF32) * ratio.Cast(DType::kF32);
  return Apply("quantize",
               {steps, Array::Of(1.0, DType::kF32), node.ScalarInput(7)});
}

void ImportMatMulInteger(NodeImporter& node) {
  node.SetOutput(IntegerProduct(node.Input(0), node.OptionalInput(2),
                                node.Input(1), node.OptionalInput(3)));
}

void ImportQLinearMatMul(NodeImporter& node) {
  const Array sum = IntegerProduct(node.Input(0), node.Input(2), node.Input(3),
                                   node.Input(5));
  node.SetOutput(
      Requantize(node, sum, PerAxis(node.Input(1), 0, 2), node.Input(4)));
}

void ImportConvInteger(NodeImporter& node) {
  node.SetOutput(IntegerConvolution(node, node.Input(0),
                                    node.OptionalScalarInput(2), node.Input(1),
                                    node.OptionalInput(3)));
}

void ImportQLinearConv(NodeImporter& node) {
  const Array product = IntegerConvolution(
      node, node.Input(0), node.ScalarInput(2), node.Input(3), node.Input(5));
  const Array sum = WithChannelBias(product, node.OptionalInput(8));
  node.SetOutput(Requantize(node, sum, node.ScalarInput(1),
                            PerAxis(node.Input(4), 1, sum.rank())));
}

const bool kRegistered = RegisterImporters(
    "quantisation",
    {
        {"ConvInteger", 10, ImportConvInteger},
        {"DequantizeLinear", 10, ImportDequantizeLinear},
        {"DynamicQuantizeLinear", 11, ImportDynamicQuantizeLinear},
        {"MatMulInteger", 10, ImportMatMulInteger},
        {"QLinearConv", 10, ImportQLinearConv},
        {"QLinearMatMul", 10, ImportQLinearMatMul},
        {"QuantizeLinear", 10, ImportQuantizeLinear},
    });

}  // namespace

}  // namespace weft::onnx_import
