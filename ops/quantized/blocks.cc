// Products of bytes in which each block of the sum has scales of its own:
//
//   y[i, j] = sum over blocks of
//       (dot(a[i, block], b[j, block]) - zero[j, block] * sum(a[i, block]))
//       * a_scale[i, block] * b_scale[j, block]

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/arithmetic.h"
#include "ops/elements.h"
#include "ops/formula.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft::formula {
namespace {

enum Operand : uint8_t { kA, kAScales, kASums, kB, kBScales, kBZeros };

// Activations share a scale among this many inputs at most. A sum of so many
// products of a byte and a code of 4 bits fits in 16 bits.
constexpr int64_t kLongestBlock = 32;

absl::StatusOr<Type> InferMatmulBlocks(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckOperand(call, kB, DType::kU8, {{}, {}, {}}));
  const List<Expr> b = call.dims(kB);
  const List<Expr> a = call.dims(kA);
  if (a.size() < 2) return Refuse("a needs an axis of blocks and one of codes");
  std::vector<Expr> dims(a.begin(), a.end() - 2);
  dims.insert(dims.end(), {b[1], b[2]});
  WEFT_RETURN_IF_ERROR(CheckOperand(call, kA, DType::kI8, dims));
  dims.back() = Index(1);
  for (const Operand arg : {kAScales, kASums})
    WEFT_RETURN_IF_ERROR(CheckOperand(call, arg, DType::kF32, dims));

  WEFT_RETURN_IF_ERROR(CheckOperand(call, kBScales, DType::kF32, {b[0], {}}));
  const int64_t scales = AsInt(call.dims(kBScales)[1]).value_or(0);
  if (scales == 0 || AsInt(b[1]).value_or(0) < scales ||
      *AsInt(b[1]) % scales != 0)
    return Refuse("the blocks of b must be a multiple of its scales");
  WEFT_RETURN_IF_ERROR(CheckOperand(
      call, kBZeros, DType::kU8,
      call.dims(kBZeros).empty() ? List<Expr>() : call.dims(kBScales)));
  dims.pop_back();
  dims.back() = b[0];
  return ResultType(DType::kF32, dims);
}

Expr MatmulBlocksElement(const OpCall& call, List<Expr> indices,
                         ReadElement read) {
  const Expr& column = indices.back();
  const Axis block = AxisOver("block", call.dims(kB)[1]);
  const Axis k = AxisOver("k", call.dims(kB)[2]);
  const auto of_row = [&](Operand arg, const Expr& last) {
    std::vector<Expr> at(indices.begin(), indices.end() - 1);
    at.insert(at.end(), {block.var(), last});
    return read(arg, at);
  };
  const auto of_column = [&](Operand arg) {
    const Expr sharing = FloorDiv(block.end(), call.dims(kBScales)[1]);
    return call.dims(arg).empty()
               ? read(arg, {})
               : read(arg, {column, FloorDiv(block.var(), sharing)});
  };
  const Expr dot =
      Fold(BinaryOp::kAdd, {k},
           Mul(CastTo(DType::kI32, of_row(kA, k.var())),
               CastTo(DType::kI32, read(kB, {column, block.var(), k.var()}))));
  const Expr centered =
      Add(CastTo(DType::kF32, dot),
          Mul(Unary(UnaryOp::kNeg, CastTo(DType::kF32, of_column(kBZeros))),
              of_row(kASums, Index(0))));
  return Fold(
      BinaryOp::kAdd, {block},
      Mul(centered, Mul(of_row(kAScales, Index(0)), of_column(kBScales))));
}

Array QuantizedMatmul(const Arguments& call) {
  const Array given = call[1].OfRank(3, "the codes");
  const std::optional<int64_t> block = AsInt(given.dim(2));
  if (block.value_or(0) == 0) Fail("the length of a block must be known");
  const int64_t length = std::gcd(*block, kLongestBlock);
  const Dims blocks = {given.dim(1) * (*block / length), length};

  const Array x = call[0].OfFloats().Cast(DType::kF32);
  const Dim padding = Product(blocks) - x.dim(-1);
  Require(And(Ge(padding, 0), Lt(padding, *block)),
          "the blocks must just cover the inputs");
  const Array parts =
      x.PadAxis(-1, 0, padding).Reshape(Join({x.dims(0, -1), blocks}));
  const Array scales = parts.Map("abs").Reduce("max", {-1}) / 127;
  // A block of zeros gives NaN here, which becomes the code 0.
  const Array codes = (parts / scales).Map("round").Cast(DType::kI8);
  const Array sums = codes.Cast(DType::kI32).Reduce("sum", {-1});
  return Apply("matmul_blocks",
               {codes, scales, sums.Cast(DType::kF32),
                given.Reshape(Join({{given.dim(0)}, blocks})),
                call[2].OfFloats().OfShape(given.dims(0, 2)).Cast(DType::kF32),
                call[3]})
      .Cast(call.dtype(0));
}

const bool kRegistered = RegisterOps({
    {.name = "matmul_blocks",
     .summary = "The product of a: i8[..., blocks, k] and b: u8[columns, "
                "blocks, k], each with a scale for a block.",
     .pattern = OpPattern::kReduction,
     .operands =
         {{"a"}, {"a_scales"}, {"a_sums"}, {"b"}, {"b_scales"}, {"b_zeros"}},
     .infer = InferMatmulBlocks,
     .element = MatmulBlocksElement},
    Composite({.name = "quantized_matmul",
               .summary = "x, rounded to bytes in blocks, times the weights "
                          "(codes - zero_points) * scales.",
               .operands = {{"x"}, {"codes"}, {"scales"}, {"zero_points"}}},
              QuantizedMatmul),
});

}  // namespace
}  // namespace weft::formula
