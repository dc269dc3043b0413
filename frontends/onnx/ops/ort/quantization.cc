// The ops that ONNX Runtime's quantisers and optimisers write for tensors of
// bytes. Most dequantise, apply a standard op, and quantise again.

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/integer_products.h"
#include "frontends/onnx/ops/pool.h"

namespace weft::onnx_import {
namespace {

// Input `first` and the two after it, which are its scale and its zero point.
Quantized QuantizedInput(NodeImporter& node, size_t first) {
  return {node.Input(first), node.Input(first + 1),
          node.OptionalInput(first + 2)};
}

Array Dequantized(NodeImporter& node, size_t first) {
  const Quantized x = QuantizedInput(node, first);
  return Apply("dequantize",
               {x.codes, x.scale.Reshape({}), x.ZeroPoint().Reshape({})});
}

// With the scale of input `scale`, and the zero point after it. Without one,
// the result has the type of input 0.
void SetQuantizedOutput(NodeImporter& node, const Array& y, size_t scale) {
  const Array zero = node.OptionalScalarInput(scale + 1);
  node.SetOutput(
      Apply("quantize", {y, node.ScalarInput(scale),
                         zero ? zero : Array::Of(0.0, node.Input(0).dtype())}));
}

auto Binary(std::string_view op) {
  return [op](NodeImporter& node) {
    SetQuantizedOutput(
        node, Apply(op, {Dequantized(node, 0), Dequantized(node, 3)}), 6);
  };
}

// Gives `apply` the input with its channels first, and puts them back.
Array WithChannelsFirst(bool are_last, const Array& x,
                        absl::FunctionRef<Array(const Array&)> apply) {
  return are_last ? apply(x.MoveAxis(-1, 1)).MoveAxis(1, -1) : apply(x);
}

void ImportUnary(NodeImporter& node,
                 absl::FunctionRef<Array(const Array&)> apply) {
  SetQuantizedOutput(node,
                     WithChannelsFirst(node.Flag("channels_last"),
                                       Dequantized(node, 0), apply),
                     3);
}

auto Unary(std::string_view op_type) {
  return [op_type](NodeImporter& node) {
    ImportUnary(
        node, [&](const Array& x) { return node.Delegate(op_type, 11, {x}); });
  };
}

// Unlike AveragePool, it also counts what `ceil_mode` reaches beyond the pads.
void ImportQLinearAveragePool(NodeImporter& node) {
  if (!node.Flag("ceil_mode") || !node.Flag("count_include_pad"))
    return Unary("AveragePool")(node);
  ImportUnary(node, [&](const Array& x) {
    const Pool pool(node, x, /*ceil_mode_since=*/0, /*dilations_since=*/19);
    return pool.Of("sum_pool", {x}, 0) / Product(pool.window.kernel);
  });
}

void ImportQLinearSoftmax(NodeImporter& node) {
  const Array x = Dequantized(node, 0);
  const int64_t axis = AxisAmong(node.Int("axis", -1), x.rank());
  const Array rows =
      node.Required<int64_t>("opset") >= 13
          ? x
          : x.Reshape(Join({x.dims(0, axis), {Product(x.dims(axis))}}));
  // ONNX Runtime multiplies by the whole part of the scale's reciprocal.
  const Array steps =
      Apply("softmax", {rows}, {{"axis", Index(axis)}}).Reshape(x.dims()) *
      (1 / node.ScalarInput(3)).Map("floor");
  node.SetOutput(Apply(
      "quantize", {steps, Array::Of(1.0, DType::kF32), node.ScalarInput(4)}));
}

void ImportQLinearWhere(NodeImporter& node) {
  SetQuantizedOutput(
      node, Where(node.Input(0), Dequantized(node, 1), Dequantized(node, 4)),
      7);
}

void ImportQLinearConcat(NodeImporter& node) {
  Arrays parts;
  for (size_t first = 2; first == 2 || first < node.input_count(); first += 3)
    parts.push_back(Apply(
        "quantize",
        {Dequantized(node, first), node.ScalarInput(0), node.ScalarInput(1)}));
  node.SetOutput(Concat(parts, node.Required<int64_t>("axis")));
}

void ImportQLinearConv(NodeImporter& node) {
  Arrays inputs = node.InputsFrom(0);
  node.SetOutput(WithChannelsFirst(
      node.Flag("channels_last"), node.Input(0), [&](const Array& x) {
        inputs[0] = x;
        return node.Delegate("QLinearConv", 10, inputs);
      }));
}

void ImportNhwcMaxPool(NodeImporter& node) {
  node.SetOutput(WithChannelsFirst(
      /*are_last=*/true, node.Input(0),
      [&](const Array& x) { return node.Delegate("MaxPool", 12, {x}); }));
}

void ImportQGemm(NodeImporter& node) {
  const auto factor = [&](size_t first, const char* transposed) {
    Quantized x = QuantizedInput(node, first);
    x.codes.OfRank(2, "a factor");
    if (node.Flag(transposed)) x.codes = x.codes.Transpose({1, 0});
    return x;
  };
  Array sum = IntegerProduct(factor(0, "transA"), factor(3, "transB"));
  if (const Array bias = node.OptionalInput(6))
    sum = (sum + bias).OfShape(sum.dims());
  const Array scale =
      node.ScalarInput(1) * node.Float("alpha", 1) * node.Input(4);
  node.SetOutput(
      node.OptionalInput(7)
          ? Requantized(sum, scale, node.ScalarInput(7), node.ScalarInput(8))
          : sum.Cast(DType::kF32) * scale);
}

void SetBiasedOutput(NodeImporter& node, const Array& y, size_t bias,
                     DType dtype) {
  const Array given = node.OptionalInput(bias);
  node.SetOutput((given ? y + given.Cast(y.dtype()) : y).Cast(dtype));
}

void ImportMatMulIntegerToFloat(NodeImporter& node) {
  Array first = node.Input(2);
  Array second = node.Input(3);
  // ONNX Runtime's fusion may give the scales in either order.
  if (AsInt(first.size()) != 1 && AsInt(second.size()) == 1)
    std::swap(first, second);
  SetBiasedOutput(node,
                  ScaledProduct({node.Input(0), first, node.OptionalInput(4)},
                                {node.Input(1), second, node.OptionalInput(5)}),
                  6, first.dtype());
}

void ImportDynamicQuantizeMatMul(NodeImporter& node) {
  SetBiasedOutput(node,
                  ScaledProduct(Quantized::Dynamically(node.Input(0)),
                                QuantizedInput(node, 1)),
                  4, node.Input(0).dtype());
}

void ImportMatMulInteger16(NodeImporter& node) {
  node.SetOutput(IntegerProduct({node.Input(0)}, {node.Input(1)}));
}

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's quantisation",
    {
        {"com.microsoft.DynamicQuantizeMatMul", 0, ImportDynamicQuantizeMatMul},
        {"com.microsoft.MatMulInteger16", 0, ImportMatMulInteger16},
        {"com.microsoft.MatMulIntegerToFloat", 0, ImportMatMulIntegerToFloat},
        {"com.microsoft.NhwcMaxPool", 0, ImportNhwcMaxPool},
        {"com.microsoft.QGemm", 0, ImportQGemm},
        {"com.microsoft.QLinearAdd", 0, Binary("add")},
        {"com.microsoft.QLinearAveragePool", 0, ImportQLinearAveragePool},
        {"com.microsoft.QLinearConcat", 0, ImportQLinearConcat},
        {"com.microsoft.QLinearConv", 0, ImportQLinearConv},
        {"com.microsoft.QLinearGlobalAveragePool", 0,
         Unary("GlobalAveragePool")},
        {"com.microsoft.QLinearLeakyRelu", 0, Unary("LeakyRelu")},
        {"com.microsoft.QLinearMul", 0, Binary("mul")},
        {"com.microsoft.QLinearSigmoid", 0, Unary("Sigmoid")},
        {"com.microsoft.QLinearSoftmax", 0, ImportQLinearSoftmax},
        {"com.microsoft.QLinearWhere", 0, ImportQLinearWhere},
    });

}  // namespace
}  // namespace weft::onnx_import
