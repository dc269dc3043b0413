// Linear quantisation, and the products of quantised tensors.

#include <string_view>
#include <utility>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/integer_products.h"
#include "frontends/onnx/ops/windows.h"
#include "frontends/onnx/values/conversions.h"
#include "ops/quantized/zero_points.h"

namespace weft::onnx_import {
namespace {

using formula::PerAxis;

using enum ElementType::Form;

// Null if it is left out.
Array ZeroPointOf(NodeImporter& node) {
  return node.OptionalAnyInput(2) ? NumbersIn(node.TensorInput(2)) : Array();
}

// Calls `quantize` or `dequantize`. `zero` may be null.
Array Convert(std::string_view op, NodeImporter& node, const Array& x,
              const Array& scale, const Array& zero, DType to) {
  std::vector<Attribute> attributes = {
      {"axis", Index(node.Since(13) ? node.Int("axis", 1) : 1)},
      {"to", TypeValue(ScalarType(to))}};
  if (const int64_t block = node.Since(21) ? node.Int("block_size", 0) : 0;
      block != 0)
    attributes.emplace_back("block_size", Index(block));
  if (!zero) return Apply(op, {x, scale}, attributes);
  // Beside a single scale, a list must hold a single zero point.
  const bool is_single = scale.rank() == 0 && !AsInt(zero.size());
  return Apply(op, {x, scale, is_single ? zero.Reshape({}) : zero}, attributes);
}

void ImportQuantizeLinear(NodeImporter& node) {
  const Array scale = NumbersIn(node.TensorInput(1));
  const Array zero = ZeroPointOf(node);
  const ElementType* to =
      zero ? node.TensorInput(2).type : ElementTypeOf(DType::kU8);
  if (const int64_t code = node.Since(21) ? node.Int("output_dtype", 0) : 0;
      code != 0) {
    to = Check(ElementTypeNumbered(code));
    if (zero && to != node.TensorInput(2).type)
      Fail("the zero point does not have the result's type");
  }
  const Rounding rounding = {.saturates = !node.Since(19) ||
                                          node.Flag("saturate", true)};
  DType precision = IsFloat(scale.dtype()) ? scale.dtype() : DType::kF64;
  if (node.Since(23)) precision = node.TypeAttribute("precision", precision);
  const Array codes =
      Convert("quantize", node, node.Input(0), scale.Cast(precision), zero,
              to->form == kSmallFloat ? DType::kF32 : to->dtype);
  node.SetOutput(to->form == kSmallInteger ? Saturated(codes, to)
                                           : Converted(codes, to, rounding));
}

void ImportDequantizeLinear(NodeImporter& node) {
  const Array scale = NumbersIn(node.TensorInput(1));
  node.SetOutput(Convert("dequantize", node, NumbersIn(node.TensorInput(0)),
                         scale, ZeroPointOf(node),
                         node.Since(23)
                             ? node.TypeAttribute("output_dtype", scale.dtype())
                             : scale.dtype()));
}

void ImportDynamicQuantizeLinear(NodeImporter& node) {
  const auto [codes, scale, zero] = Quantized::Dynamically(node.Input(0));
  node.SetOutputs({codes, scale, zero});
}

Array IntegerConvolution(NodeImporter& node, const Array& x,
                         const Array& x_zero, const Array& w,
                         const Array& w_zero) {
  const auto [input, weights, attributes] = Convolution(node, x, w, x_zero);
  return Apply("conv_integer",
               {input, weights, Quantized{x, {}, x_zero}.ZeroPoint(),
                Quantized{w, {}, w_zero}.ZeroPoint()},
               attributes);
}

// The last two inputs that the quantised products share are the result's.
Array Requantize(NodeImporter& node, const Array& sum, const Array& a_scale,
                 const Array& b_scale) {
  // The product of two usual scales is too small for an `f16`.
  return Requantized(sum, a_scale.Widened() * b_scale.Widened(),
                     node.ScalarInput(6), node.ScalarInput(7));
}

void ImportMatMulInteger(NodeImporter& node) {
  node.SetOutput(IntegerProduct({node.Input(0), {}, node.OptionalInput(2)},
                                {node.Input(1), {}, node.OptionalInput(3)}));
}

void ImportQLinearMatMul(NodeImporter& node) {
  const Array sum = IntegerProduct({node.Input(0), {}, node.Input(2)},
                                   {node.Input(3), {}, node.Input(5)});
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
