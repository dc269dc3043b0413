// Linear quantisation. A scale or a zero point is one number, one for each
// position of an axis, or one for each block of positions along it.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "ir/text/printer.h"
#include "ops/formula.h"
#include "ops/quantized/zero_points.h"

namespace weft::formula {
namespace {

// A scale or a zero point, ready to broadcast with the first operand.
Array Spread(const Arguments& call, const Array& values) {
  const Array x = call[0];
  const int64_t axis = call.Int("axis");
  const int64_t block = call.Int("block_size");
  if (block < 0) Fail("block_size is negative");
  if (!values || block == 0) return PerAxis(values, axis, x.rank());
  Require(Eq(CeilDiv(x.dim(axis), block),
             values.OfRank(x.rank(), "a blocked scale").dim(axis)),
          "there must be one scale for each block");
  return CallOf("repeat", {values.expr(), Shape({x.dim(axis)})},
                {{"axis", Index(axis)}, {"times", Index(block)}});
}

DType ResultDType(const Arguments& call, DType otherwise) {
  if (!call.Find("to")) return otherwise;
  const Type to = call.TypeArgument("to");
  if (!to.Is<ScalarType>() || to.lanes() != 1)
    Fail("`to` must be a dtype, but is ", Print(to));
  return to.dtype();
}

// The cast at the end saturates.
Array Quantize(const Arguments& call) {
  const Array scale = Spread(call, call[1].OfFloats());
  const Array zero = Spread(call, call[2]);
  const DType dtype = ResultDType(call, zero ? zero.dtype() : DType::kU8);
  if (dtype == DType::kBool) Fail("cannot quantise to ", DTypeName(dtype));
  if (zero && zero.dtype() != dtype)
    Fail("the zero point does not have the result's type");
  const Array steps = (call[0].Cast(scale.dtype()) / scale).Widened();
  const Array whole = IsFloat(dtype) ? steps : steps.Map("round");
  return (zero ? whole + zero.Cast(whole.dtype()) : whole)
      .Cast(dtype)
      .OfShape(call[0].dims());
}

Array Dequantize(const Arguments& call) {
  const Array scale = Spread(call, call[1].OfFloats());
  const Array codes = call[0];
  const Array zero = Spread(call, call[2]);
  const bool are_floats = IsFloat(codes.dtype());
  for (const Array& each : {codes, zero ? zero : codes}) {
    if (!are_floats &&
        (!IsInteger(each.dtype()) || (zero && BitWidth(each.dtype()) > 32)))
      Fail("expected floats, or integers of up to 32 bits, but got ",
           DTypeName(each.dtype()));
  }
  // The difference must not wrap.
  DType exact =
      zero && std::max(BitWidth(codes.dtype()), BitWidth(zero.dtype())) > 16
          ? DType::kI64
          : DType::kI32;
  if (are_floats) exact = scale.Widened().dtype();
  const Array steps = zero ? codes.Cast(exact) - zero.Cast(exact) : codes;
  const Array wide = scale.Widened();
  return (steps.Cast(wide.dtype()) * wide)
      .Cast(ResultDType(call, scale.dtype()))
      .OfShape(call[0].dims());
}

OpDefinition Linear(std::string_view name, std::string_view summary,
                    Formula formula) {
  return Composite(
      {.name = name,
       .summary = summary,
       .operands = {{"x"},
                    {"scale"},
                    {"zero_point", OperandKind::kTensor, Arity::kMaybe}},
       .attributes = {{"axis", AttributeKind::kInt, Index(1)},
                      {"block_size", AttributeKind::kInt, Index(0)},
                      {.name = "to",
                       .kind = AttributeKind::kType,
                       .optional = true}}},
      std::move(formula));
}

const bool kRegistered = RegisterOps({
    Linear("quantize",
           "x / scale + zero_point. For integers it rounds, and saturates.",
           Quantize),
    Linear("dequantize", "(x - zero_point) * scale.", Dequantize),
});

}  // namespace
}  // namespace weft::formula
