// Arithmetic, comparison and conversion, element by element, with NumPy's
// broadcasting.

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/text/printer.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

using DTypeRule = std::function<absl::StatusOr<DType>(const OpCall&)>;
// Takes one element of each operand.
using Formula = std::function<Expr(const OpCall&, List<Expr> values)>;

OpDefinition Elementwise(std::string_view name, std::string_view summary,
                         std::vector<OperandSpec> operands, DTypeRule rule,
                         Formula formula,
                         std::vector<AttributeSpec> attributes = {}) {
  return {.name = name,
          .summary = summary,
          .pattern = OpPattern::kElementwise,
          .operands = std::move(operands),
          .attributes = std::move(attributes),
          .infer = [rule = std::move(rule)](
                       const OpCall& call) -> absl::StatusOr<Type> {
            WEFT_ASSIGN_OR_RETURN(const DType dtype, rule(call));
            const auto is_like_first = [&](const Expr& arg) {
              return SameDimensions(DimsOf(arg), call.dims(0));
            };
            if (dtype == call.dtype(0) &&
                std::ranges::all_of(call.args(), is_like_first)) {
              return call.args()[0].type();
            }
            std::vector<Expr> dims;
            for (const Expr& arg : call.args()) {
              WEFT_ASSIGN_OR_RETURN(dims, BroadcastDims(dims, DimsOf(arg)));
            }
            return ResultType(dtype, dims);
          },
          .element =
              [formula = std::move(formula)](
                  const OpCall& call, List<Expr> indices, ReadElement read) {
                std::vector<Expr> values;
                for (size_t arg = 0; arg < call.args().size(); ++arg) {
                  values.push_back(
                      read(arg, BroadcastIndices(call.dims(arg), indices)));
                }
                return formula(call, values);
              }};
}

DTypeRule Uniform(Domain domain) {
  return [domain](const OpCall& call) { return CommonDType(call, domain); };
}

OpDefinition Of(UnaryOp op, Domain domain, std::string_view summary) {
  return Elementwise(
      OperatorName(op), summary, {{"x"}}, Uniform(domain),
      [op](const OpCall&, List<Expr> x) -> Expr { return Unary(op, x[0]); });
}

OpDefinition Of(BinaryOp op, Domain domain, std::string_view summary) {
  return Elementwise(OperatorName(op), summary, {{"a"}, {"b"}}, Uniform(domain),
                     [op](const OpCall&, List<Expr> x) -> Expr {
                       return Binary(op, x[0], x[1]);
                     });
}

OpDefinition Of(CompareOp op, std::string_view name, std::string_view summary) {
  const bool is_order = op != CompareOp::kEq && op != CompareOp::kNe;
  const Domain domain = is_order ? Domain::kNumbers : Domain::kAny;
  return Elementwise(
      name, summary, {{"a"}, {"b"}},
      [domain](const OpCall& call) -> absl::StatusOr<DType> {
        WEFT_RETURN_IF_ERROR(CommonDType(call, domain).status());
        return DType::kBool;
      },
      [op](const OpCall&, List<Expr> x) -> Expr {
        return Compare(op, x[0], x[1]);
      });
}

// Squares and multiplies, a bit of the exponent at a time. Going by way of f64
// would lose the low bits of a large result.
Expr IntegerPower(const Expr& base_value, const Expr& exponent_value) {
  std::vector<Stmt> lets;
  const auto let = [&](const char* name, Expr value) -> Expr {
    const Var var(name, value.type());
    lets.push_back(Let(var, std::move(value)));
    return var;
  };
  const Expr base = let("base", base_value);
  const Expr exponent = let("exponent", exponent_value);
  const Expr one = Number(base.type(), 1);
  Expr power = one;
  Expr square = base;
  Expr bits = exponent;
  for (int bit = 0; bit < BitWidth(base.dtype()); ++bit) {
    if (bit > 0) {
      square = let("square", square * square);
      bits = let("bits", FloorDiv(bits, 2));
    }
    power = let("power", power * Select(Eq(FloorMod(bits, 2), 1), square, one));
  }
  if (IsSigned(base.dtype())) {
    const Expr is_fraction =
        And(Lt(exponent, 0), Ne(Unary(UnaryOp::kAbs, base), 1));
    power = Select(is_fraction, Number(base.type(), 0), power);
  }
  return Block(Sequence(lets), power);
}

Expr Power(const OpCall& call, List<Expr> x) {
  if (IsFloat(call.dtype(0))) return Binary(BinaryOp::kPow, x[0], x[1]);
  return IntegerPower(x[0], x[1]);
}

Expr ParametricRelu(const OpCall& /*call*/, List<Expr> values) {
  return WithLet("x", values[0], [&](const Expr& x) -> Expr {
    return Select(Lt(x, 0), x * values[1], x);
  });
}

absl::StatusOr<DType> CastDType(const OpCall& call) {
  const Type to = call.TypeArgument("to");
  if (!to.Is<ScalarType>() || to.lanes() != 1) {
    return Refuse("`to` must be a dtype, but is ", Print(to));
  }
  return to.dtype();
}

absl::StatusOr<DType> WhereDType(const OpCall& call) {
  if (call.dtype(0) != DType::kBool) {
    return Refuse("the condition must hold bools, but holds ",
                  DTypeName(call.dtype(0)));
  }
  return CommonDType(call, Domain::kAny, /*first=*/1);
}

using enum Domain;

const bool kRegistered = RegisterOps({
    Of(UnaryOp::kNot, kBools, "Logical negation."),
    Of(UnaryOp::kNeg, kNumbers, "-x."),
    Of(UnaryOp::kAbs, kNumbers, "The magnitude."),
    Of(UnaryOp::kFloor, kFloats, "Rounds down."),
    Of(UnaryOp::kCeil, kFloats, "Rounds up."),
    Of(UnaryOp::kRound, kFloats, "Rounds to the nearest, and ties to even."),
    Of(UnaryOp::kSqrt, kFloats, "The square root."),
    Of(UnaryOp::kExp, kFloats, "e to the power x."),
    Of(UnaryOp::kExpm1, kFloats, "exp(x) - 1, accurate near 0."),
    Of(UnaryOp::kLog, kFloats, "The natural logarithm."),
    Of(UnaryOp::kLog1p, kFloats, "log(1 + x), accurate near 0."),
    Of(UnaryOp::kSin, kFloats, "The sine."),
    Of(UnaryOp::kCos, kFloats, "The cosine."),
    Of(UnaryOp::kTanh, kFloats, "The hyperbolic tangent."),
    Of(UnaryOp::kErf, kFloats, "The error function."),

    Of(UnaryOp::kTan, kFloats, "The tangent."),
    Of(UnaryOp::kAsin, kFloats, "The inverse sine."),
    Of(UnaryOp::kAcos, kFloats, "The inverse cosine."),
    Of(UnaryOp::kAtan, kFloats, "The inverse tangent."),
    Of(UnaryOp::kSinh, kFloats, "The hyperbolic sine."),
    Of(UnaryOp::kCosh, kFloats, "The hyperbolic cosine."),
    Of(UnaryOp::kAsinh, kFloats, "The inverse hyperbolic sine."),
    Of(UnaryOp::kAcosh, kFloats, "The inverse hyperbolic cosine."),
    Of(UnaryOp::kAtanh, kFloats, "The inverse hyperbolic tangent."),
    Of(BinaryOp::kAdd, kNumbers, "a + b."),
    Of(BinaryOp::kSub, kNumbers, "a - b."),
    Of(BinaryOp::kMul, kNumbers, "a * b."),
    Of(BinaryOp::kDiv, kNumbers, "a / b. Integers truncate."),
    Of(BinaryOp::kMod, kNumbers, "The remainder, with the sign of a."),
    Of(BinaryOp::kFloorMod, kIntegers, "The remainder, with the sign of b."),
    Of(BinaryOp::kBitAnd, kIntegers, "The bits that both have."),
    Of(BinaryOp::kBitOr, kIntegers, "The bits that either has."),
    Of(BinaryOp::kBitXor, kIntegers, "The bits that differ."),
    Of(BinaryOp::kShiftLeft, kIntegers, "a, moved up by b bits."),
    Of(BinaryOp::kShiftRight, kIntegers,
       "a, moved down by b bits, with zeros above."),
    Of(BinaryOp::kMin, kAny, "The lesser, or NaN if either is."),
    Of(BinaryOp::kMax, kAny, "The greater, or NaN if either is."),
    Elementwise("pow", "a to the power b. Integers wrap and truncate.",
                {{"a"}, {"b"}}, Uniform(kNumbers), Power),

    Of(CompareOp::kEq, "equal", "a == b."),
    Of(CompareOp::kNe, "not_equal", "a != b."),
    Of(CompareOp::kLt, "less", "a < b."),
    Of(CompareOp::kLe, "less_equal", "a <= b."),
    Of(CompareOp::kGt, "greater", "a > b."),
    Of(CompareOp::kGe, "greater_equal", "a >= b."),

    Elementwise("reciprocal", "1 / x.", {{"x"}}, Uniform(kFloats),
                [](const OpCall&, List<Expr> x) { return 1 / x[0]; }),
    Elementwise("relu", "max(x, 0).", {{"x"}}, Uniform(kNumbers),
                [](const OpCall&, List<Expr> x) { return Max(x[0], 0); }),
    Elementwise("prelu", "x, times the slope where it is negative.",
                {{"x"}, {"slope"}}, Uniform(kNumbers), ParametricRelu),
    Elementwise(
        "clip", "min(max(x, low), high).", {{"x"}, {"low"}, {"high"}},
        Uniform(kNumbers),
        [](const OpCall&, List<Expr> x) { return Min(Max(x[0], x[1]), x[2]); }),
    Elementwise("where", "a where the condition holds, and b elsewhere.",
                {{"condition"}, {"a"}, {"b"}}, WhereDType,
                [](const OpCall&, List<Expr> x) -> Expr {
                  return Select(x[0], x[1], x[2]);
                }),
    Elementwise("cast", "Converts to another dtype.", {{"x"}}, CastDType,
                [](const OpCall& call, List<Expr> x) {
                  return CastTo(call.TypeArgument("to").dtype(), x[0]);
                },
                {{"to", AttributeKind::kType}}),
});

}  // namespace
}  // namespace weft
