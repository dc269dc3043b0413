// Ops that make several elements of one: the codes in a byte, and the scale of
// a block for each of its members.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::StatusOr<Type> InferUnpackBits(const OpCall& call) {
  const int64_t bits = call.Int("bits");
  if (bits != 2 && bits != 4)
    return Refuse("bits must be 2 or 4, but is ", bits);
  if (call.dtype(0) != DType::kU8 || call.dims(0).empty())
    return Refuse("expected u8 with at least one axis");
  std::vector<Expr> dims(call.dims(0).begin(), call.dims(0).end());
  dims.back() = dims.back() * (8 / bits);
  return ResultType(call.Flag("signed") ? DType::kI8 : DType::kU8, dims);
}

// Flipping the sign bit before the mask lets intervals see how small the result
// is.
Expr UnpackBitsElement(const OpCall& call, List<Expr> indices,
                       ReadElement read) {
  const int64_t bits = call.Int("bits");
  const int64_t half = int64_t{1} << (bits - 1);
  std::vector<Expr> at(indices.begin(), indices.end());
  at.back() = FloorDiv(indices.back(), 8 / bits);
  Expr code =
      Binary(BinaryOp::kShiftRight, read(0, at),
             CastTo(DType::kU8, FloorMod(indices.back(), 8 / bits) * bits));
  if (call.Flag("signed"))
    code = Binary(BinaryOp::kBitXor, code, Number(code.type(), half));
  code = Binary(BinaryOp::kBitAnd, code, Number(code.type(), (2 * half) - 1));
  return call.Flag("signed") ? Cast(DType::kI8, code) - half : code;
}

absl::StatusOr<Type> InferRepeat(const OpCall& call) {
  std::vector<Expr> dims(call.dims(0).begin(), call.dims(0).end());
  WEFT_ASSIGN_OR_RETURN(const size_t axis,
                        ResolveAxis(call.Int("axis"), dims.size()));
  const int64_t times = call.Int("times");
  if (times < 1) return Refuse("times must be positive, but is ", times);
  if (call.dims(1).size() != 1)
    return Refuse("expected one extent, but got ", FormatDims(call.dims(1)));
  const std::optional<int64_t> given = AsInt(dims[axis]);
  if (given && AsInt(CeilDiv(call.dims(1)[0], times)) > given)
    return Refuse(*given, " blocks of ", times, " do not cover ",
                  FormatDims(call.dims(1)));
  dims[axis] = call.dims(1)[0];
  return ResultType(call.dtype(0), dims);
}

Expr RepeatElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  std::vector<Expr> at(indices.begin(), indices.end());
  Expr& position = at[*ResolveAxis(call.Int("axis"), at.size())];
  position = FloorDiv(position, call.Int("times"));
  return read(0, at);
}

const bool kRegistered = RegisterOps({
    {.name = "unpack_bits",
     .summary = "Cuts each byte of the last axis into codes of 2 or 4 bits, "
                "the lowest first.",
     .pattern = OpPattern::kInjective,
     .operands = {{"bytes"}},
     .attributes = {{"bits", AttributeKind::kInt, Index(4)},
                    {"signed", AttributeKind::kBool, Bool(false)}},
     .infer = InferUnpackBits,
     .element = UnpackBitsElement,
     .broadcasts = true},
    {.name = "repeat",
     .summary =
         "Each element of an axis so many times in a row, up to one extent.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}, {"extent", OperandKind::kShape}},
     .attributes = {{"axis", AttributeKind::kInt},
                    {"times", AttributeKind::kInt}},
     .infer = InferRepeat,
     .element = RepeatElement,
     .broadcasts = true},
});

}  // namespace
}  // namespace weft
