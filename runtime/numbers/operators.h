// The scalar operators, which the IR and the host program share.

#ifndef WEFT_RUNTIME_NUMBERS_OPERATORS_H_
#define WEFT_RUNTIME_NUMBERS_OPERATORS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft {

// kNot takes a bool, kNeg and kAbs any number, and the rest floats.
enum class UnaryOp : uint8_t {
  kNot,
  kNeg,
  kAbs,
  kFloor,
  kCeil,
  kRound,
  kSqrt,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kSin,
  kCos,
  kTanh,
  kErf,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
};

// kPow takes floats; kFloorDiv, kFloorMod and kCeilDiv integers; kMin and kMax
// numbers or bools; the rest any number. kMod truncates, as C's `%` and `fmod`.
enum class BinaryOp : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMod,
  kFloorDiv,
  kFloorMod,
  kCeilDiv,
  kMin,
  kMax,
  kPow,
  // These take sized integers. A shift is of the bits as an unsigned number,
  // and gives 0 from the width on.
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
};

// Whether it is a quotient or a remainder.
constexpr bool IsDivision(BinaryOp op) {
  return op >= BinaryOp::kDiv && op <= BinaryOp::kCeilDiv;
}

enum class CompareOp : uint8_t { kEq, kNe, kLt, kLe, kGt, kGe };

inline constexpr std::array<std::string_view, 24> kUnaryOpNames = {
    "not",   "neg",  "abs",   "floor", "ceil", "round", "sqrt",  "exp",
    "expm1", "log",  "log1p", "sin",   "cos",  "tanh",  "erf",   "tan",
    "asin",  "acos", "atan",  "sinh",  "cosh", "asinh", "acosh", "atanh"};
inline constexpr std::array<std::string_view, 16> kBinaryOpNames = {
    "add",      "sub",     "mul",        "div",        "mod", "floordiv",
    "floormod", "ceildiv", "min",        "max",        "pow", "bit_and",
    "bit_or",   "bit_xor", "shift_left", "shift_right"};
inline constexpr std::array<std::string_view, 6> kCompareOpSymbols = {
    "==", "!=", "<", "<=", ">", ">="};

constexpr std::string_view OperatorName(UnaryOp op) {
  return kUnaryOpNames[static_cast<size_t>(op)];
}
constexpr std::string_view OperatorName(BinaryOp op) {
  return kBinaryOpNames[static_cast<size_t>(op)];
}
constexpr std::string_view OperatorName(CompareOp op) {
  return kCompareOpSymbols[static_cast<size_t>(op)];
}

}  // namespace weft

#endif  // WEFT_RUNTIME_NUMBERS_OPERATORS_H_
