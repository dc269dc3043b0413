// Products of matrices, convolutions, and the ops of quantised models.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontends/onnx/export/operators.h"
#include "frontends/onnx/export/rules.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"

namespace weft::onnx_export {
namespace {

using enum DType;

bool IsByte(DType dtype) { return dtype == kI8 || dtype == kU8; }

bool IsProductOfBytes(const Site& call) {
  return IsByte(call.dtype(0)) && IsByte(call.dtype(1)) &&
         call.result.dtype() == kI32;
}

// Without VNNI, ONNX Runtime saturates a product of `u8` and `i8`. So signed
// bytes and their zero points move up by 128, which keeps their differences.
Value Unsigned(const Value& bytes) {
  if (bytes.dtype == kU8) return bytes;
  const Value bits = Convert(bytes, kU8);
  return Emit("BitwiseXor", {bits, bits.Like(128)});
}

// A MatMulInteger or a ConvInteger. Either zero point may be null.
Value MultiplyBytes(const char* op, const Value& a, const Value& b,
                    const Value& a_zero, const Value& b_zero,
                    const NodeAttributes& attributes = {}) {
  return EmitAs(
      kI32, op,
      {Unsigned(a), Unsigned(b), Unsigned(a_zero ? a_zero : a.Like(0)),
       Unsigned(b_zero ? b_zero : b.Like(0))},
      attributes);
}

// Whether the zero point of an operand is left out, or has its dtype and at
// most that rank.
bool HasPlainZero(const Site& call, size_t arg, int64_t most_rank) {
  return !call[2 + arg] || (call.dtype(2 + arg) == call.dtype(arg) &&
                            call.rank(2 + arg) <= most_rank);
}

Value WriteMatmul(const Site& call) {
  if (IsFloat(call.dtype(0)))
    return EmitOnNumbers("MatMul", {call[0], call[1]});
  if (IsProductOfBytes(call) && call.rank(0) > 1 && call.rank(1) > 1)
    return MultiplyBytes("MatMulInteger", call[0], call[1], {}, {});
  // Integers wrap to the same bits in any width.
  const DType dtype = call.result.dtype();
  const DType wide = BitWidth(dtype) > 32 ? kI64 : kI32;
  return Convert(
      Emit("MatMul", {Convert(call[0], wide), Convert(call[1], wide)}), dtype);
}

Value WriteMatmulInteger(const Site& call) {
  if (!IsProductOfBytes(call) || call.rank(0) < 2 || call.rank(1) < 2 ||
      !HasPlainZero(call, 0, 0) ||
      !HasPlainZero(call, 1, call.rank(1) == 2 ? 1 : 0))
    return {};
  return MultiplyBytes("MatMulInteger", call[0], call[1], call[2], call[3]);
}

NodeAttributes ConvAttributes(const Site& call) {
  NodeAttributes attributes = WindowAttributes(call);
  attributes.push_back({"group", call.Int("groups")});
  return attributes;
}

Value WriteConv(const Site& call) {
  const bool has_floats = IsFloat(call.dtype(0)) && call.dtype(0) != kF64;
  if (!has_floats && !IsProductOfBytes(call)) return {};
  return WithChannelsFirst(call, [&](const Value& x) {
    return has_floats
               ? EmitOnNumbers("Conv", {x, call[1]}, ConvAttributes(call))
               : MultiplyBytes("ConvInteger", x, call[1], {}, {},
                               ConvAttributes(call));
  });
}

// The second operand as a list, if it is a column with an entry for each
// channel of the first, and was a list or is a constant.
Value BiasOf(const Site& call) {
  if (call.rank(0) < 3) return {};
  std::vector<Expr> column(call.rank(0) - 1, Index(1));
  column[0] = call.dims(0)[1];
  if (!SameDimensions(call.dims(1), column)) return {};
  Builder& builder = call.builder;
  const Value bias = call[1];
  if (const Tensor known = bias.known(); known.defined())
    return builder.Constant(known.Reshaped({known.size()}),
                            std::string(builder.InfoOf(bias).name));
  const GraphNode* node = builder.ProducerOf(bias);
  if (node == nullptr || node->op != "Unsqueeze") return {};
  const Value list = {&builder, node->inputs[0], bias.dtype};
  const Value axes = {&builder, node->inputs[1], kI64};
  return axes.known().size() == call.rank(1) - 1 ? list : Value();
}

// Runtimes pick a quantised convolution only where the bias is its own input.
Value WriteAdd(const Site& call) {
  const Value x = call[0];
  const Value bias = BiasOf(call);
  const GraphNode* conv = call.builder.ProducerOf(x);
  if (!bias || conv == nullptr || conv->inputs.size() != 2 ||
      (conv->op != "Conv" && conv->op != "ConvTranspose"))
    return x + call[1];
  return Emit(std::string(conv->op),
              {{x.builder, conv->inputs[0], x.dtype},
               {x.builder, conv->inputs[1], x.dtype},
               bias},
              conv->attributes);
}

Value WriteConvInteger(const Site& call) {
  if (!IsProductOfBytes(call) || !HasPlainZero(call, 0, 0) ||
      !HasPlainZero(call, 1, 0))
    return {};
  return MultiplyBytes("ConvInteger", call[0], call[1], call[2], call[3],
                       ConvAttributes(call));
}

// A QuantizeLinear or a DequantizeLinear, unless the scale and the zero point
// have shapes that those do not take.
Value WriteLinear(const Site& call, const char* op, DType codes) {
  Value scale = call[1];
  Value zero = call[2];
  if (scale.dtype != kF32 ||
      (zero &&
       (zero.dtype != codes || !SameDimensions(call.dims(1), call.dims(2)))))
    return {};
  if (!zero && codes != kI32)
    zero = Expand(call.builder.Number(codes, 0.0), call.ListOf(call.dims(1)));
  NodeAttributes attributes;
  const int64_t block = call.Int("block_size");
  if (block == 0 && call.rank(1) <= 1 && AsInt(Product(call.dims(1))) == 1) {
    if (call.rank(1) == 1) {
      scale = Reshape(scale, call.builder.Integers({}));
      if (zero) zero = Reshape(zero, call.builder.Integers({}));
    }
  } else {
    if (call.rank(1) != (block == 0 ? 1 : call.rank(0))) return {};
    const int64_t axis = call.AxisOf("axis");
    if (axis < 0 || axis >= call.rank(0)) return {};
    std::vector<Expr> dims(call.dims(0).begin(), call.dims(0).end());
    if (block == 0) {
      dims = {Expr(dims[axis])};
    } else {
      dims[axis] = CeilDiv(dims[axis], block);
    }
    if (!SameDimensions(call.dims(1), dims)) return {};
    attributes = {{"axis", axis}, {"block_size", block}};
  }
  // From opset 21, ONNX Runtime's optimiser can break a graph in which it moves
  // a DequantizeLinear of signed activations.
  Value x = call[0];
  if (x.dtype == kI8 && !x.known().defined()) {
    x = Unsigned(x);
    zero = Unsigned(zero);
  }
  return EmitAs(call.result.dtype(), op, {x, scale, zero}, attributes);
}

bool IsCode(DType dtype) { return IsInteger(dtype) && BitWidth(dtype) <= 16; }

// NaN gives the code 0 in Weft, and the least code in ONNX Runtime.
Value WriteQuantize(const Site& call) {
  const DType codes = call.result.dtype();
  if (call.dtype(0) != kF32 || !IsCode(codes)) return {};
  const Value y = WriteLinear(call, "QuantizeLinear", codes);
  if (!y || IsUnsigned(codes)) return y;
  const bool makes_no_nan = AllKnown(
      call[1], [](double scale) { return std::isfinite(scale) && scale != 0; });
  if (makes_no_nan) return Where(IsNan(call[0]), y.Like(0), y);
  return call.rank(1) == 0 ? Where(IsNan(call[0] / call[1]), y.Like(0), y)
                           : Value();
}

Value WriteDequantize(const Site& call) {
  const DType codes = call.dtype(0);
  const bool has_no_zero =
      !call[2] || AllKnown(call[2], [](double zero) { return zero == 0; });
  if (call.result.dtype() != kF32 ||
      !(IsCode(codes) || (codes == kI32 && has_no_zero)))
    return {};
  return WriteLinear(call, "DequantizeLinear", codes);
}

}  // namespace

Rules ProductRules() {
  return {
      {"add", WriteAdd},
      {"conv", WriteConv},
      {"conv_integer", WriteConvInteger},
      {"dequantize", WriteDequantize},
      {"matmul", WriteMatmul},
      {"matmul_integer", WriteMatmulInteger},
      {"quantize", WriteQuantize},
  };
}

}  // namespace weft::onnx_export
