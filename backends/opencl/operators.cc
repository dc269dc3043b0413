#include "backends/opencl/operators.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/opencl/routines/routines.h"

namespace weft::opencl {
namespace {

bool IsFloat16(DType dtype) { return IsFloat(dtype) && BitWidth(dtype) == 16; }

Text Through(Source& source, std::string_view name, DType dtype,
             std::string_view definition, const std::vector<Text>& args) {
  return Applied(source.Helper(name, dtype, definition), args);
}

DType HeldAs(DType dtype) { return IsFloat16(dtype) ? DType::kF32 : dtype; }

bool IsEmulated(const Source& source, DType dtype) {
  return dtype == DType::kF64 && !source.device().has_f64;
}

// The routine that stands in for an operation on floats, or else nothing.
std::string RoutineFor(const Source& source, DType dtype,
                       std::string_view operation) {
  if (IsEmulated(source, dtype)) return absl::StrCat("f64_", operation);
  const Device& device = source.device();
  const bool rounds_badly =
      !device.rounds_correctly && (operation == "div" || operation == "sqrt");
  const std::string name = absl::StrCat("f32_", operation);
  return HeldAs(dtype) == DType::kF32 &&
                 (rounds_badly || !device.has_subnormals) &&
                 FindRoutine(name) != nullptr
             ? name
             : "";
}

// The same, for code that is being written. If it gets no routine, it relies on
// what the device has, and that is recorded.
std::string StandIn(Source& source, DType dtype, std::string_view operation) {
  std::string routine = RoutineFor(source, dtype, operation);
  if (routine.empty() && HeldAs(dtype) == DType::kF32) {
    if (operation == "div" || operation == "sqrt") source.RelyOnExactDivision();
    if (FindRoutine(absl::StrCat("f32_", operation)) != nullptr)
      source.RelyOnSubnormals();
  }
  return routine;
}

// By the routine that stands in for `operation`, or else as `own` has it.
Text Computed(Source& source, DType dtype, std::string_view operation,
              const std::vector<Text>& args, const Text& own) {
  const std::string routine = StandIn(source, dtype, operation);
  return routine.empty() ? own : source.Call(routine, args);
}

// Strict floats keep their subnormals, by way of `f64` if the device flushes
// them. That is wide enough for rounding twice to do no harm.
bool GoesThroughF64(const Source& source, DType dtype) {
  return source.strict_fp() && !source.device().has_subnormals &&
         (dtype == DType::kF32 || dtype == DType::kBF16);
}

// The bits of the nearest 16-bit float to an `f32` or an `f64`.
Text Encoded(Source& source, DType dtype, DType from, const Text& x) {
  const std::string routine = dtype == DType::kF16 ? "to_f16" : "to_bf16";
  if (from != DType::kF64) return source.Call(routine, {x});
  return source.Call("f64_" + routine,
                     {IsEmulated(source, from) ? x : Applied("as_ulong", {x})});
}

// An `f32` or an `f64` as the nearest value of `dtype`.
Text RoundedTo(Source& source, DType dtype, DType from, const Text& x) {
  if (IsFloat16(dtype))
    return FromStored(source, dtype, Encoded(source, dtype, from, x));
  if (dtype == from) return x;
  const std::string type = source.TypeOf(dtype);
  if (source.device().has_f64 && source.RelyOnSubnormals())
    return Converted(type, x);
  return dtype == DType::kF64
             ? Applied("as_" + type, {source.Call("f64_from_f32", {x})})
             : source.Call("f64_to_f32", {Applied("as_ulong", {x})});
}

// The interpreter works in double precision and rounds, so strict floats do
// too.
Text Library(Source& source, std::string_view name, DType dtype,
             std::vector<Text> args) {
  const DType working = source.strict_fp() ? DType::kF64 : HeldAs(dtype);
  for (Text& arg : args) arg = RoundedTo(source, working, HeldAs(dtype), arg);
  return RoundedTo(source, dtype, working,
                   Computed(source, working, name, args, Applied(name, args)));
}

// OpenCL allows errors of 4 units, and Intel's `sin` never reaches 1. Near its
// peaks each function follows from the other, which is small there.
Text Wave(Source& source, UnaryOp op, const Text& x) {
  const std::string_view name = OperatorName(op);
  return Through(source, name, DType::kF32,
                 absl::StrFormat(R"(float $F(float x) {
  const float y = %s(x);
  if (!(fabs(y) > 0.9999f)) return y;
  const float other = %s(x);
  return copysign(1 - 0.5f * other * other, y);
})",
                                 name, op == UnaryOp::kSin ? "cos" : "sin"),
                 {x});
}

bool TakesWave(const Source& source, UnaryOp op, DType dtype) {
  return (op == UnaryOp::kSin || op == UnaryOp::kCos) &&
         HeldAs(dtype) == DType::kF32 && !source.strict_fp();
}

Text Operator(BinaryOp op, const Text& x, const Text& y) {
  constexpr std::array kSymbols = {"+", "-", "*", "/", "%"};
  return Infix(x, kSymbols[static_cast<size_t>(op)], y,
               op <= BinaryOp::kSub ? Text::kSum : Text::kProduct);
}

Text FloatBinary(Source& source, BinaryOp op, DType dtype, const Text& x,
                 const Text& y, int width) {
  const std::string_view name = OperatorName(op);
  if (GoesThroughF64(source, dtype) && op <= BinaryOp::kMod) {
    const auto wide = [&](const Text& operand) {
      return RoundedTo(source, DType::kF64, DType::kF32, operand);
    };
    return RoundedTo(source, dtype, DType::kF64,
                     FloatBinary(source, op, DType::kF64, wide(x), wide(y), 1));
  }
  switch (op) {
    case BinaryOp::kMin:
    case BinaryOp::kMax: {
      std::string function = StandIn(source, dtype, name);
      if (!function.empty()) return source.Call(function, {x, y});
      function = source.Helper(
          name, dtype,
          absl::StrCat("$T $F($T x, $T y) { return x != x || x ",
                       op == BinaryOp::kMin ? "<" : ">", " y ? x : y; }"),
          width);
      return Applied(function, {x, y});
    }
    case BinaryOp::kMod:
      return Computed(source, dtype, name, {x, y}, Applied("fmod", {x, y}));
    case BinaryOp::kPow:
      return Library(source, name, dtype, {x, y});
    default:
      return RoundedTo(
          source, dtype, HeldAs(dtype),
          Computed(source, dtype, name, {x, y}, Operator(op, x, y)));
  }
}

// The divisors that could trap are handled apart.
Text Division(Source& source, BinaryOp op, DType dtype, const Text& x,
              const Text& y) {
  const bool is_signed = IsSigned(dtype);
  const auto helper = [&](std::string_view name, std::string_view body) {
    return source.Helper(name, dtype,
                         absl::StrCat("$T $F($T x, $T y) {\n  ", body, "\n}"));
  };
  const auto quotient = [&] {
    return helper(
        "div", is_signed ? "return y == 0 || y == -1 ? ($U)x * ($U)y : x / y;"
                         : "return y == 0 ? 0 : x / y;");
  };
  const auto remainder = [&] {
    return helper("mod", is_signed ? "return y == 0 || y == -1 ? 0 : x % y;"
                                   : "return y == 0 ? 0 : x % y;");
  };
  if (op == BinaryOp::kDiv) return Applied(quotient(), {x, y});
  if (op == BinaryOp::kMod) return Applied(remainder(), {x, y});
  const std::string start =
      absl::StrCat("const $T rest = ", remainder(), "(x, y);\n  return ");
  if (op == BinaryOp::kFloorMod)
    return Applied(
        helper("floormod",
               start + "rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;"),
        {x, y});
  const bool is_floor = op == BinaryOp::kFloorDiv;
  const std::string correction =
      is_floor ? " - (rest != 0 && (rest < 0) != (y < 0));"
               : " + (rest != 0 && (rest < 0) == (y < 0));";
  return Applied(helper(OperatorName(op),
                        absl::StrCat(start, quotient(), "(x, y)", correction)),
                 {x, y});
}

Text Bitwise(Source& source, BinaryOp op, DType dtype, const Text& x,
             const Text& y) {
  const int bits = BitWidth(dtype);
  std::string body;
  if (op < BinaryOp::kShiftLeft) {
    body = absl::StrCat("x ",
                        op == BinaryOp::kBitAnd  ? "&"
                        : op == BinaryOp::kBitOr ? "|"
                                                 : "^",
                        " y");
  } else {
    body = absl::StrCat("($U)y < ", bits, " ? (($U)x & ",
                        UINT64_MAX >> (64 - bits), "UL) ",
                        op == BinaryOp::kShiftLeft ? "<<" : ">>", " y : 0");
  }
  return Through(source, OperatorName(op), dtype,
                 absl::StrCat("$T $F($T x, $T y) { return ", body, "; }"),
                 {x, y});
}

Text Saturated(Source& source, DType from, DType to, const Text& x) {
  const int value_bits = BitWidth(to) - (IsSigned(to) ? 1 : 0);
  const std::string type = source.TypeOf(to);
  if (IsEmulated(source, from))
    return Applied(
        absl::StrCat("convert_", type, "_sat"),
        {source.Call(IsSigned(to) ? "f64_to_i64" : "f64_to_u64", {x})});
  const auto limit = [&](int64_t bits) {
    return Literal(source, to, {.i = WrapToInteger(to, bits)}).code;
  };
  const auto greatest = static_cast<int64_t>(UINT64_MAX >> (64 - value_bits));
  return Through(
      source, "saturate_" + type, from,
      absl::StrCat(type, " $F($T x) {\n  if (x >= 0x1p", value_bits,
                   "f) return ", limit(greatest), ";\n  if (x <= ",
                   IsSigned(to) ? absl::StrCat("-0x1p", value_bits, "f") : "0",
                   ") return ", limit(~greatest),
                   ";\n  return isnan(x) ? 0 : (", type, ")x;\n}"),
      {x});
}

// The bits of the nearest `f64` to an integer.
Text BitsAsF64(Source& source, DType from, const Text& x) {
  return source.Call(from == DType::kU64 ? "f64_from_u64" : "f64_from_i64",
                     {x});
}

}  // namespace

Text Literal(Source& source, DType dtype, Scalar value) {
  const std::string type = source.TypeOf(dtype);
  if (dtype == DType::kBool) return {value.i != 0 ? "true" : "false"};
  const auto with_sign = [](std::string code) -> Text {
    return {code, code.starts_with('-') ? Text::kPrefix : Text::kAtom};
  };
  if (IsEmulated(source, dtype))
    return {absl::StrFormat("0x%016xUL", std::bit_cast<uint64_t>(value.f))};
  if (IsFloat(dtype)) {
    if (!std::isfinite(value.f))
      return RoundedTo(source, HeldAs(dtype), DType::kF32,
                       with_sign(std::isnan(value.f) ? "NAN"
                                 : value.f > 0       ? "INFINITY"
                                                     : "-INFINITY"));
    std::string digits =
        absl::StrFormat("%.*g", dtype == DType::kF64 ? 17 : 9, value.f);
    if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
    return with_sign(dtype == DType::kF64 ? digits : digits + "f");
  }
  const bool fits_int = value.i > INT32_MIN && value.i <= INT32_MAX;
  if (dtype == DType::kU64)
    return {absl::StrCat(static_cast<uint64_t>(value.i), "UL")};
  if (value.i == INT64_MIN) return {"LONG_MIN"};
  Text text = with_sign(absl::StrCat(value.i));
  text.is_narrow = fits_int && dtype == DType::kIndex;
  if (text.is_narrow || (fits_int && dtype == DType::kI32)) return text;
  return BitWidth(dtype) == 64 ? with_sign(text.code + "L")
                               : Converted(type, text);
}

bool TakesVectors(const Source& source, UnaryOp op, DType dtype) {
  return (op <= UnaryOp::kSqrt || !source.strict_fp()) &&
         !TakesWave(source, op, dtype) && !GoesThroughF64(source, dtype) &&
         RoutineFor(source, dtype, OperatorName(op)).empty();
}

bool TakesVectors(const Source& source, BinaryOp op, DType dtype) {
  return (op != BinaryOp::kPow || !source.strict_fp()) &&
         !GoesThroughF64(source, dtype) &&
         RoutineFor(source, dtype, OperatorName(op)).empty();
}

Text UnaryText(Source& source, UnaryOp op, DType dtype, const Text& x) {
  if (op == UnaryOp::kNot) return {"!" + x.In(Text::kPrefix), Text::kPrefix};
  if (!IsFloat(dtype)) {
    const Text negated = BinaryText(source, BinaryOp::kSub, dtype,
                                    Literal(source, dtype, {.i = 0}), x);
    if (op == UnaryOp::kNeg) return negated;
    // PoCL takes its own `abs` of the least integer to be positive.
    return IsSigned(dtype)
               ? BinaryText(source, BinaryOp::kMax, dtype, x, negated)
               : x;
  }
  if (GoesThroughF64(source, dtype) && op <= UnaryOp::kSqrt) {
    const Text wide = RoundedTo(source, DType::kF64, DType::kF32, x);
    return RoundedTo(source, dtype, DType::kF64,
                     UnaryText(source, op, DType::kF64, wide));
  }
  if (TakesWave(source, op, dtype))
    return RoundedTo(source, dtype, DType::kF32, Wave(source, op, x));
  const std::string_view name = OperatorName(op);
  const auto computed = [&](const Text& own) {
    return Computed(source, dtype, name, {x}, own);
  };
  switch (op) {
    case UnaryOp::kNeg:
      return computed({"-" + x.In(Text::kCall), Text::kPrefix});
    case UnaryOp::kAbs:
      return computed(Applied("fabs", {x}));
    case UnaryOp::kRound:
      return computed(Applied("rint", {x}));
    case UnaryOp::kFloor:
    case UnaryOp::kCeil:
      return computed(Applied(name, {x}));
    case UnaryOp::kSqrt:
      return RoundedTo(source, dtype, HeldAs(dtype),
                       computed(Applied(name, {x})));
    default:
      return Library(source, name, dtype, {x});
  }
}

Text BinaryText(Source& source, BinaryOp op, DType dtype, Text x, Text y,
                int width, Proved proved) {
  if (IsFloat(dtype)) return FloatBinary(source, op, dtype, x, y, width);
  if (dtype == DType::kBool)
    return Infix(x, op == BinaryOp::kMin ? "&&" : "||", y, Text::kLoosest);
  if (op >= BinaryOp::kBitAnd) return Bitwise(source, op, dtype, x, y);
  const std::string type = source.TypeOf(dtype);
  const bool is_narrow = x.is_narrow && y.is_narrow && proved.fits_int;
  Text result;
  if (op == BinaryOp::kMin || op == BinaryOp::kMax) {
    const auto exact = [&](const Text& text) {
      return text.is_narrow && !is_narrow ? Converted(type, text) : text;
    };
    result = Applied(OperatorName(op), {exact(x), exact(y)});
  } else if (IsDivision(op) &&
             (!proved.divides_plainly || op == BinaryOp::kCeilDiv)) {
    result = Division(source, op, is_narrow ? DType::kI32 : dtype, x, y);
  } else if (IsDivision(op) || proved.never_wraps) {
    if (op > BinaryOp::kMod)
      op = op == BinaryOp::kFloorDiv ? BinaryOp::kDiv : BinaryOp::kMod;
    result = Operator(
        op, x.is_narrow && y.is_narrow && !is_narrow ? Converted(type, x) : x,
        y);
    // C computes narrower integers as `int`.
    if (BitWidth(dtype) < 32) result = Converted(type, result);
  } else {
    const char* const wide = BitWidth(dtype) > 32 ? "ulong" : "uint";
    return Converted(type,
                     Operator(op, Converted(wide, x), Converted(wide, y)));
  }
  result.is_narrow = is_narrow;
  return result;
}

Text CompareText(CompareOp op, const Text& x, const Text& y) {
  return Infix(x, kCompareOpSymbols[static_cast<size_t>(op)], y,
               Text::kComparison);
}

Text CompareText(Source& source, CompareOp op, DType dtype, const Text& x,
                 const Text& y) {
  constexpr std::array kRelations = {"equal",   "equal", "less",
                                     "at_most", "less",  "at_most"};
  const std::string routine =
      StandIn(source, dtype, kRelations[static_cast<size_t>(op)]);
  if (routine.empty()) return CompareText(op, x, y);
  const Text holds = op >= CompareOp::kGt ? source.Call(routine, {y, x})
                                          : source.Call(routine, {x, y});
  return op == CompareOp::kNe
             ? UnaryText(source, UnaryOp::kNot, DType::kBool, holds)
             : holds;
}

Text CastText(Source& source, DType from, DType to, const Text& x) {
  if (from == to) return x;
  if (to == DType::kBool)
    return CompareText(source, CompareOp::kNe, from, x, {"0"});
  if (IsFloat(from))
    return IsFloat(to) ? RoundedTo(source, to, HeldAs(from), x)
                       : Saturated(source, from, to, x);
  if (IsEmulated(source, to)) return BitsAsF64(source, from, x);
  if (!IsFloat16(to)) return Converted(source.TypeOf(to), x);
  // A `float` holds every integer that is finite as an `f16`.
  if (to == DType::kF16 || BitWidth(from) <= 16)
    return RoundedTo(source, to, DType::kF32, Converted("float", x));
  return FromStored(source, to,
                    source.Call("f64_to_bf16", {BitsAsF64(source, from, x)}));
}

Text FromStored(Source& source, DType dtype, const Text& element) {
  if (dtype == DType::kBool) return CompareText(CompareOp::kNe, element, {"0"});
  if (!IsFloat16(dtype)) return element;
  return source.Call(dtype == DType::kF16 ? "from_f16" : "from_bf16",
                     {element});
}

Text ToStored(Source& source, DType dtype, const Text& value) {
  return IsFloat16(dtype) ? Encoded(source, dtype, DType::kF32, value) : value;
}

}  // namespace weft::opencl
