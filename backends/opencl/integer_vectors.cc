#include "backends/opencl/integer_vectors.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace weft::opencl {
namespace {

std::string UnsignedTypeOf(Source& source, DType dtype, int width) {
  return (IsSigned(dtype) ? "u" : "") + source.TypeOf(dtype, width);
}

// In terms of the unsigned vectors `a` and `b`, which wrap. A comparison gives
// all ones in the lanes where it holds.
std::string_view OnUnsigned(BinaryOp op) {
  switch (op) {
    case BinaryOp::kAdd:
      return "a + b";
    case BinaryOp::kSub:
      return "a - b";
    case BinaryOp::kMul:
      return "a * b";
    case BinaryOp::kBitAnd:
      return "a & b";
    case BinaryOp::kBitOr:
      return "a | b";
    case BinaryOp::kBitXor:
      return "a ^ b";
    case BinaryOp::kShiftLeft:
      return "a << b & as_$V(b < ($V)($B))";
    default:
      return "a >> b & as_$V(b < ($V)($B))";
  }
}

}  // namespace

Text IntegerVectorText(Source& source, BinaryOp op, DType dtype, int width,
                       const Text& x, const Text& y) {
  if (op == BinaryOp::kMin || op == BinaryOp::kMax)
    return Applied(OperatorName(op), {x, y});
  const std::string definition = absl::StrReplaceAll(
      absl::StrCat("$T $F($T x, $T y) {\n"
                   "  const $V a = as_$V(x), b = as_$V(y);\n"
                   "  return as_$T(",
                   OnUnsigned(op), ");\n}"),
      {{"$V", UnsignedTypeOf(source, dtype, width)},
       {"$B", absl::StrCat(BitWidth(dtype))}});
  return Applied(source.Helper(OperatorName(op), dtype, definition, width),
                 {x, y});
}

// Only a conversion to an unsigned type is sure to wrap.
Text IntegerVectorCast(Source& source, DType to, int width, const Text& x) {
  const std::string type = source.TypeOf(to, width);
  if (IsFloat(to) || !IsSigned(to)) return Applied("convert_" + type, {x});
  return Applied("as_" + type, {Applied("convert_u" + type, {x})});
}

}  // namespace weft::opencl
