#include "frontends/onnx/export/operators.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "runtime/numbers/arithmetic.h"

namespace weft::onnx_export {
namespace {

using enum DType;

constexpr int64_t kSignBit = std::numeric_limits<int64_t>::min();

// ONNX spells many ops as Weft does, but for the first letter.
std::string Capitalized(std::string_view name) {
  std::string op(name);
  op[0] = absl::ascii_toupper(op[0]);
  return op;
}

Value Widened(const Value& x) {
  return x.dtype == kF16 || x.dtype == kBF16 ? Convert(x, kF32) : x;
}

Value WithoutBf16(const Value& x) { return x.dtype == kBF16 ? Widened(x) : x; }

Value Extreme(Builder& builder, DType dtype, double sign) {
  if (dtype == kBool) return builder.Number(dtype, sign > 0 ? 1.0 : 0.0);
  return builder.Number(dtype, sign * INFINITY);
}

// Neither formula cancels near 0.
Value Expm1(const Value& x) {
  return Emit("Tanh", {x * 0.5}) * (Emit("Exp", {x}) + 1);
}
Value Log1p(const Value& x) {
  const Value sum = x + 1;
  const Value is_itself = Equal(sum, x.Like(1)) | Equal(x, x.Like(INFINITY));
  return Where(~is_itself, Emit("Log", {sum}) * (x / (sum - 1)), x);
}

// A runtime may trap on a divisor of 0, and on the least integer over -1. Here
// 1 takes the place of both, which gives the right remainder too.
Value DivideIntegers(BinaryOp op, const Value& a, const Value& b) {
  const bool is_safe =
      AllKnown(b, [](double each) { return each != 0 && each != -1; });
  Value is_special;
  Value divisor = b;
  if (!is_safe) {
    is_special = Equal(b, b.Like(0));
    if (IsSigned(b.dtype)) is_special = is_special | Equal(b, b.Like(-1));
    divisor = Where(is_special, b.Like(1), b);
  }
  const Value floor_rest = Emit("Mod", {a, divisor});
  if (op == BinaryOp::kFloorMod) return floor_rest;
  Value quotient = Emit("Div", {a, divisor});
  // Mod can truncate too, but ONNX Runtime then goes by way of floats.
  const Value rest = a - (quotient * divisor);
  if (op == BinaryOp::kMod) return rest;
  if (op != BinaryOp::kDiv)
    quotient = quotient - Convert(~Equal(rest, floor_rest), a.dtype);
  if (op == BinaryOp::kCeilDiv)
    quotient = quotient + Convert(~Equal(rest, a.Like(0)), a.dtype);
  return is_safe ? quotient : quotient * Where(is_special, b, b.Like(1));
}

Value Shift(const char* direction, const Value& a, const Value& b) {
  const int width = BitWidth(a.dtype);
  const DType bits = *ParseDType(absl::StrCat("u", width));
  const Value count = Convert(b, bits);
  const auto by = [&](const Value& places) {
    return Convert(Emit("BitShift", {Convert(a, bits), places},
                        {{"direction", direction}}),
                   a.dtype);
  };
  if (AllKnown(b, [&](double each) { return each >= 0 && each < width; }))
    return by(count);
  return Where(count < width,
               by(Emit("BitwiseAnd", {count, count.Like(width - 1)})),
               a.Like(0));
}

Value MinOrMax(BinaryOp op, const Value& a, const Value& b) {
  const bool is_min = op == BinaryOp::kMin;
  if (a.dtype == kBool) return Emit(is_min ? "And" : "Or", {a, b});
  const bool is_lacking = a.dtype == kI16 || a.dtype == kU16;
  const DType dtype = is_lacking ? kI32 : a.dtype;
  return Convert(EmitOnNumbers(is_min ? "Min" : "Max",
                               {Convert(a, dtype), Convert(b, dtype)}),
                 a.dtype);
}

// Truncates and saturates, and gives 0 for NaN.
Value FloatToInteger(const Value& given, DType dtype) {
  const Value x = Widened(given);
  const int bits = BitWidth(dtype) - (IsSigned(dtype) ? 1 : 0);
  const int digits = x.dtype == kF32 ? 24 : 53;
  const double limit = std::ldexp(1, bits);
  const double top = limit - std::ldexp(1, std::max(bits - digits, 0));
  const Value whole =
      Convert(Emit("Clip", {Where(IsNan(x), x.Like(0), x),
                            x.Like(IsSigned(dtype) ? -limit : 0), x.Like(top)}),
              dtype);
  return bits <= digits ? whole
                        : Where(x >= limit, whole.Like(INFINITY), whole);
}

// ONNX Runtime's ReduceMin and ReduceMax may pass over a NaN.
Value FoldExtremes(BinaryOp op, const Value& x, const Value& axes) {
  const char* name = op == BinaryOp::kMin ? "ReduceMin" : "ReduceMax";
  if (IsFloat(x.dtype)) {
    const Value any_nan = Emit("ReduceMax", {Convert(IsNan(x), kU8), axes});
    return Where(Convert(any_nan, kBool), x.Like(NAN),
                 Convert(Emit(name, {Widened(x), axes}), x.dtype));
  }
  const Value ordered = Ordered(x);
  Value folded = Emit(name, {ordered, axes});
  if (ordered.dtype == x.dtype) return folded;
  // An empty axis gives the extreme of the wider type.
  folded = Apply(op, folded, Ordered(IdentityOf(op, x)));
  if (x.dtype == kU64)
    folded = Emit("BitwiseXor", {folded, x.builder->Integer(kSignBit)});
  return Convert(folded, x.dtype);
}

}  // namespace

bool AllKnown(const Value& x, absl::FunctionRef<bool(double)> test) {
  const Tensor known = x.known();
  if (!known.defined()) return false;
  for (int64_t i = 0; i < known.size(); ++i) {
    if (!test(ScalarToDouble(known.dtype(), known.Get(i)))) return false;
  }
  return true;
}

Value EmitOnNumbers(std::string_view op, Values inputs,
                    NodeAttributes attributes) {
  const DType dtype = inputs[0].dtype;
  for (Value& input : inputs) input = WithoutBf16(input);
  return Convert(Emit(op, inputs, std::move(attributes)), dtype);
}

Value Carried(const Value& x) {
  if (x.dtype == kBool || x.dtype == kI16 || x.dtype == kU16)
    return Convert(x, kI32);
  return x.dtype == kU64 ? Convert(x, kI64) : WithoutBf16(x);
}

Value Ordered(const Value& x) {
  if (x.dtype == kU64)
    return Emit("BitwiseXor", {Convert(x, kI64), x.builder->Integer(kSignBit)});
  return x.dtype == kU32 ? Convert(x, kI64) : Widened(Carried(x));
}

Value Apply(UnaryOp op, const Value& x) {
  if (op == UnaryOp::kExpm1) return Convert(Expm1(Widened(x)), x.dtype);
  if (op == UnaryOp::kLog1p) return Convert(Log1p(Widened(x)), x.dtype);
  if (op == UnaryOp::kNeg && IsUnsigned(x.dtype)) return x.Like(0) - x;
  return EmitOnNumbers(Capitalized(OperatorName(op)), {x});
}

Value Apply(BinaryOp op, const Value& a, const Value& b) {
  if (IsDivision(op) && IsInteger(a.dtype)) return DivideIntegers(op, a, b);
  switch (op) {
    case BinaryOp::kMod:
      return EmitOnNumbers("Mod", {a, b}, {{"fmod", 1}});
    case BinaryOp::kMin:
    case BinaryOp::kMax:
      return MinOrMax(op, a, b);
    case BinaryOp::kBitAnd:
      return Emit("BitwiseAnd", {a, b});
    case BinaryOp::kBitOr:
      return Emit("BitwiseOr", {a, b});
    case BinaryOp::kBitXor:
      return Emit("BitwiseXor", {a, b});
    case BinaryOp::kShiftLeft:
      return Shift("LEFT", a, b);
    case BinaryOp::kShiftRight:
      return Shift("RIGHT", a, b);
    default:
      return EmitOnNumbers(Capitalized(OperatorName(op)), {a, b});
  }
}

Value Apply(CompareOp op, const Value& a, const Value& b) {
  constexpr auto kOps = std::to_array<std::string_view>(
      {"Equal", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"});
  const auto operand = [&](const Value& x) {
    return x.dtype == kBool ? Carried(x) : WithoutBf16(x);
  };
  const Value holds =
      EmitAs(kBool, kOps[static_cast<size_t>(op)], {operand(a), operand(b)});
  return op == CompareOp::kNe ? ~holds : holds;
}

Value CastTo(DType dtype, const Value& x) {
  return IsFloat(x.dtype) && IsInteger(dtype) ? FloatToInteger(x, dtype)
                                              : Convert(x, dtype);
}

Value Where(const Value& condition, const Value& a, const Value& b) {
  const Value carried = Carried(a);
  return Convert(
      EmitAs(carried.dtype, "Where", {condition, carried, Carried(b)}),
      a.dtype);
}

Value IsNan(const Value& x) { return EmitAs(kBool, "IsNaN", {x}); }

Value Expand(const Value& x, const Value& shape) {
  return EmitOnNumbers("Expand", {x, shape});
}

Value FromStart(const Value& subscripts) {
  const Value wide = Convert(subscripts, kI64);
  if (AllKnown(subscripts, [](double each) { return each >= 0; })) return wide;
  return Where(wide < 0, wide.Like(INFINITY), wide);
}

Value IdentityOf(BinaryOp op, const Value& like) {
  if (op == BinaryOp::kAdd) return like.Like(0);
  if (op == BinaryOp::kMul) return like.Like(1);
  return Extreme(*like.builder, like.dtype, op == BinaryOp::kMin ? 1 : -1);
}

Value FoldAxes(BinaryOp op, const Value& x, const Ints& axes) {
  if (axes.empty()) return x;
  Builder& builder = *x.builder;
  if (op == BinaryOp::kMin || op == BinaryOp::kMax)
    return FoldExtremes(op, x, builder.Integers(axes));
  if (IsFloat(x.dtype)) {
    return Convert(Emit(op == BinaryOp::kAdd ? "ReduceSum" : "ReduceProd",
                        {Widened(x), builder.Integers(axes)}),
                   x.dtype);
  }
  // ONNX Runtime's ReduceSum and ReduceProd round and saturate integers.
  Value folded = x;
  for (const int64_t axis : axes)
    folded =
        Gather(FoldPrefixes(op, folded, axis), builder.Integers({-1}), axis);
  return folded;
}

Value FoldPrefixes(BinaryOp op, const Value& x, int64_t axis) {
  Builder& builder = *x.builder;
  // Integers wrap to the same bits in any width.
  const bool is_sum = op == BinaryOp::kAdd;
  const Value wide = is_sum && IsInteger(x.dtype) ? Convert(x, kI64)
                     : is_sum                     ? Widened(x)
                                                  : x;
  const Value padded = Convert(
      Emit("Pad", {Carried(wide), builder.Integers({1, 0}),
                   Carried(IdentityOf(op, wide)), builder.Integers({axis})}),
      wide.dtype);
  if (is_sum)
    return Convert(Emit("CumSum", {padded, builder.Integer(axis)}), x.dtype);
  const Subgraph step = builder.Nest([&] {
    const Port port = {.element_type = ElementCode(x.dtype)};
    const Value total = builder.Input(x.dtype, port);
    const Value next = Apply(op, total, builder.Input(x.dtype, port));
    return Values{next, next};
  });
  return builder.Emit({x.dtype, x.dtype}, "Scan",
                      {Gather(padded, builder.Integer(0), axis), padded},
                      {{"body", step},
                       {"num_scan_inputs", 1},
                       {"scan_input_axes", Ints{axis}},
                       {"scan_output_axes", Ints{axis}}})[1];
}

}  // namespace weft::onnx_export
