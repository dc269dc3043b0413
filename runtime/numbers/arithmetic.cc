#include "runtime/numbers/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "runtime/check.h"

namespace weft {
namespace {

// Each result is rounded to its dtype afterwards. A double has more than twice
// the digits of the narrower floats, so that rounding twice is harmless.
double FloatUnary(UnaryOp op, double x) {
  switch (op) {
    case UnaryOp::kNeg:
      return -x;
    case UnaryOp::kAbs:
      return std::fabs(x);
    case UnaryOp::kFloor:
      return std::floor(x);
    case UnaryOp::kCeil:
      return std::ceil(x);
    case UnaryOp::kRound:
      return __builtin_roundeven(x);
    case UnaryOp::kSqrt:
      return std::sqrt(x);
    case UnaryOp::kExp:
      return std::exp(x);
    case UnaryOp::kExpm1:
      return std::expm1(x);
    case UnaryOp::kLog:
      return std::log(x);
    case UnaryOp::kLog1p:
      return std::log1p(x);
    case UnaryOp::kSin:
      return std::sin(x);
    case UnaryOp::kCos:
      return std::cos(x);
    case UnaryOp::kTanh:
      return std::tanh(x);
    case UnaryOp::kErf:
      return std::erf(x);
    case UnaryOp::kTan:
      return std::tan(x);
    case UnaryOp::kAsin:
      return std::asin(x);
    case UnaryOp::kAcos:
      return std::acos(x);
    case UnaryOp::kAtan:
      return std::atan(x);
    case UnaryOp::kSinh:
      return std::sinh(x);
    case UnaryOp::kCosh:
      return std::cosh(x);
    case UnaryOp::kAsinh:
      return std::asinh(x);
    case UnaryOp::kAcosh:
      return std::acosh(x);
    case UnaryOp::kAtanh:
      return std::atanh(x);
    case UnaryOp::kNot:
      break;
  }
  WEFT_UNREACHABLE();
}

double FloatBinary(BinaryOp op, double a, double b) {
  switch (op) {
    case BinaryOp::kAdd:
      return a + b;
    case BinaryOp::kSub:
      return a - b;
    case BinaryOp::kMul:
      return a * b;
    case BinaryOp::kDiv:
      return a / b;
    case BinaryOp::kMod:
      return std::fmod(a, b);
    case BinaryOp::kMin:
      return std::isnan(a) || a < b ? a : b;
    case BinaryOp::kMax:
      return std::isnan(a) || a > b ? a : b;
    case BinaryOp::kPow:
      return std::pow(a, b);
    default:
      WEFT_UNREACHABLE();
  }
}

// `Wide` holds every value of the dtype, and every quotient of two of them.
using Wide = __int128;

Wide Widen(DType dtype, int64_t bits) {
  return dtype == DType::kU64 ? Wide{static_cast<uint64_t>(bits)} : Wide{bits};
}

Wide Divide(BinaryOp op, Wide a, Wide b) {
  if (b == 0) return 0;
  const Wide quotient = a / b;
  const Wide remainder = a - (quotient * b);
  const bool rounded_up = remainder != 0 && (remainder < 0) != (b < 0);
  const bool rounded_down = remainder != 0 && !rounded_up;
  switch (op) {
    case BinaryOp::kDiv:
      return quotient;
    case BinaryOp::kMod:
      return remainder;
    case BinaryOp::kFloorDiv:
      return quotient - (rounded_up ? 1 : 0);
    case BinaryOp::kFloorMod:
      return remainder + (rounded_up ? b : 0);
    case BinaryOp::kCeilDiv:
      return quotient + (rounded_down ? 1 : 0);
    default:
      WEFT_UNREACHABLE();
  }
}

uint64_t Shift(BinaryOp op, unsigned width, uint64_t bits, uint64_t count) {
  if (count >= width) return 0;
  if (op == BinaryOp::kShiftLeft) return bits << count;
  return (bits & (UINT64_MAX >> (64 - width))) >> count;
}

int64_t IntegerBinary(BinaryOp op, DType dtype, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  switch (op) {
    case BinaryOp::kAdd:
      return static_cast<int64_t>(x + y);
    case BinaryOp::kSub:
      return static_cast<int64_t>(x - y);
    case BinaryOp::kMul:
      return static_cast<int64_t>(x * y);
    case BinaryOp::kMin:
      return Widen(dtype, a) < Widen(dtype, b) ? a : b;
    case BinaryOp::kMax:
      return Widen(dtype, a) > Widen(dtype, b) ? a : b;
    case BinaryOp::kBitAnd:
      return a & b;
    case BinaryOp::kBitOr:
      return a | b;
    case BinaryOp::kBitXor:
      return a ^ b;
    case BinaryOp::kShiftLeft:
    case BinaryOp::kShiftRight:
      return static_cast<int64_t>(Shift(op, BitWidth(dtype), x, y));
    default:
      return static_cast<int64_t>(Divide(op, Widen(dtype, a), Widen(dtype, b)));
  }
}

template <class T>
bool Holds(CompareOp op, T a, T b) {
  switch (op) {
    case CompareOp::kEq:
      return a == b;
    case CompareOp::kNe:
      return a != b;
    case CompareOp::kLt:
      return a < b;
    case CompareOp::kLe:
      return a <= b;
    case CompareOp::kGt:
      return a > b;
    case CompareOp::kGe:
      return a >= b;
  }
  WEFT_UNREACHABLE();
}

int64_t Saturate(DType to, double value) {
  if (std::isnan(value)) return 0;
  const Wide past_greatest = Wide{1} << (BitWidth(to) - (IsSigned(to) ? 1 : 0));
  const Wide least = IsSigned(to) ? -past_greatest : 0;
  const auto whole = static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65));
  return static_cast<int64_t>(std::clamp(whole, least, past_greatest - 1));
}

}  // namespace

bool Accepts(UnaryOp op, DType dtype) {
  if (op == UnaryOp::kNot) return dtype == DType::kBool;
  if (op == UnaryOp::kNeg || op == UnaryOp::kAbs) return dtype != DType::kBool;
  return IsFloat(dtype);
}

bool Accepts(BinaryOp op, DType dtype) {
  if (op >= BinaryOp::kBitAnd)
    return IsInteger(dtype) && dtype != DType::kIndex;
  switch (op) {
    case BinaryOp::kPow:
      return IsFloat(dtype);
    case BinaryOp::kFloorDiv:
    case BinaryOp::kFloorMod:
    case BinaryOp::kCeilDiv:
      return IsInteger(dtype);
    case BinaryOp::kMin:
    case BinaryOp::kMax:
      return true;
    default:
      return dtype != DType::kBool;
  }
}

Scalar ApplyUnary(UnaryOp op, DType dtype, Scalar value) {
  if (IsFloat(dtype)) {
    return {.f = RoundToFloat(dtype, FloatUnary(op, value.f))};
  }
  if (op == UnaryOp::kNot) return {.i = value.i ^ 1};
  if (op == UnaryOp::kAbs && Widen(dtype, value.i) >= 0) return value;
  return ApplyBinary(BinaryOp::kSub, dtype, {.i = 0}, value);
}

Scalar ApplyBinary(BinaryOp op, DType dtype, Scalar a, Scalar b) {
  if (IsFloat(dtype)) {
    return {.f = RoundToFloat(dtype, FloatBinary(op, a.f, b.f))};
  }
  return {.i = WrapToInteger(dtype, IntegerBinary(op, dtype, a.i, b.i))};
}

bool ApplyCompare(CompareOp op, DType dtype, Scalar a, Scalar b) {
  return IsFloat(dtype) ? Holds(op, a.f, b.f)
                        : Holds(op, Widen(dtype, a.i), Widen(dtype, b.i));
}

Scalar ApplyCast(DType from, DType to, Scalar value) {
  if (to == DType::kBool) {
    return {.i = (IsFloat(from) ? value.f != 0 : value.i != 0) ? 1 : 0};
  }
  if (!IsFloat(to)) {
    return {.i = IsFloat(from) ? Saturate(to, value.f)
                               : WrapToInteger(to, value.i)};
  }
  if (to == DType::kF32 && !IsFloat(from)) {
    return {.f = static_cast<float>(Widen(from, value.i))};
  }
  return {.f = RoundToFloat(to, ScalarToDouble(from, value))};
}

bool OverflowsIndex(BinaryOp op, int64_t a, int64_t b) {
  int64_t unused = 0;
  switch (op) {
    case BinaryOp::kAdd:
      return __builtin_add_overflow(a, b, &unused);
    case BinaryOp::kSub:
      return __builtin_sub_overflow(a, b, &unused);
    case BinaryOp::kMul:
      return __builtin_mul_overflow(a, b, &unused);
    case BinaryOp::kDiv:
    case BinaryOp::kFloorDiv:
    case BinaryOp::kCeilDiv:
      return a == std::numeric_limits<int64_t>::min() && b == -1;
    default:
      return false;
  }
}

}  // namespace weft
