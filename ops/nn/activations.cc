// Activation functions of one float operand. Each propagates NaN, and reaches
// its limits at the infinities, where the textbook formula often gives NaN.

#include <numbers>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// `x` is a variable of the working dtype.
using Formula = Expr (*)(const OpCall& call, const Expr& x);

OpDefinition Activation(std::string_view name, std::string_view summary,
                        Formula formula,
                        std::vector<AttributeSpec> attributes = {}) {
  return {
      .name = name,
      .summary = summary,
      .pattern = OpPattern::kElementwise,
      .operands = {{"x"}},
      .attributes = std::move(attributes),
      .infer = [](const OpCall& call) -> absl::StatusOr<Type> {
        WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), Domain::kFloats));
        return ResultType(call.dtype(0), call.dims(0));
      },
      .element =
          [formula](const OpCall& call, List<Expr> indices, ReadElement read) {
            Expr value = read(0, BroadcastIndices(call.dims(0), indices));
            return WithLet("x", Widen(std::move(value)), [&](const Expr& x) {
              return CastTo(call.dtype(0), formula(call, x));
            });
          }};
}

AttributeSpec Parameter(std::string_view name, double default_value) {
  return {name, AttributeKind::kFloat, FloatConst(DType::kF64, default_value)};
}

Expr Neg(Expr x) { return Unary(UnaryOp::kNeg, std::move(x)); }
Expr Exp(Expr x) { return Unary(UnaryOp::kExp, std::move(x)); }
Expr Expm1(Expr x) { return Unary(UnaryOp::kExpm1, std::move(x)); }
Expr Clamp(const Expr& x, double low, double high) {
  return Min(Max(x, low), high);
}

// The clamp changes no result, and makes the exponential cheaper.
Expr OnePlusExp(const Expr& x) {
  return 1 + Exp(Max(x, Number(x.type(), -40)));
}

Expr Sigmoid(const OpCall& /*call*/, const Expr& x) {
  return 1 / OnePlusExp(Neg(x));
}

Expr LeakyRelu(const OpCall& call, const Expr& x) {
  return Select(Lt(x, 0), call.Float("alpha") * x, x);
}

Expr ThresholdedRelu(const OpCall& call, const Expr& x) {
  return Select(Le(x, call.Float("alpha")), Number(x.type(), 0), x);
}

Expr Elu(const OpCall& call, const Expr& x) {
  return Select(Lt(x, 0), call.Float("alpha") * Expm1(x), x);
}

Expr Selu(const OpCall& call, const Expr& x) {
  return call.Float("gamma") * Elu(call, x);
}

Expr Celu(const OpCall& call, const Expr& x) {
  const double alpha = call.Float("alpha");
  return Select(Lt(x, 0), alpha * Expm1(x / alpha), x);
}

Expr HardSigmoid(const OpCall& call, const Expr& x) {
  return Clamp((call.Float("alpha") * x) + call.Float("beta"), 0, 1);
}

Expr HardSwish(const OpCall& /*call*/, const Expr& x) {
  return Max(x, -3) * (Clamp(x + 3, 0, 6) * (1.0 / 6));
}

Expr Softplus(const OpCall& /*call*/, const Expr& x) {
  return Max(x, 0) + Unary(UnaryOp::kLog1p, Exp(Neg(Abs(x))));
}

Expr Softsign(const OpCall& /*call*/, const Expr& x) {
  // Beyond this, adding 1 changes nothing even in f64.
  constexpr double kSaturated = 0x1p60;
  return WithLet("finite", Clamp(x, -kSaturated, kSaturated),
                 [](const Expr& finite) { return finite / (1 + Abs(finite)); });
}

// A gate that decays exponentially has underflowed by here, even in f64. To
// raise x to it keeps -inf from meeting a gate of 0.
constexpr double kGateClosed = -1000;

Expr Gelu(const OpCall& call, const Expr& x) {
  const Expr gated = Max(x, kGateClosed);
  if (!call.Flag("approximate")) {
    return 0.5 * gated *
           (1 + Unary(UnaryOp::kErf, x * (std::numbers::sqrt2 / 2)));
  }
  // (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel.
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return gated / OnePlusExp(-2 * kScale * x * (1 + (0.044715 * x * x)));
}

Expr Mish(const OpCall& call, const Expr& x) {
  return Max(x, kGateClosed) * Unary(UnaryOp::kTanh, Softplus(call, x));
}

const bool kRegistered = RegisterOps({
    Activation("sigmoid", "1 / (1 + exp(-x)).", Sigmoid),
    Activation("leaky_relu", "x, times alpha where it is negative.", LeakyRelu,
               {Parameter("alpha", 0.01)}),
    Activation("thresholded_relu", "x, or 0 where it is at most alpha.",
               ThresholdedRelu, {Parameter("alpha", 1)}),
    Activation("elu", "x, or alpha * (exp(x) - 1) where it is negative.", Elu,
               {Parameter("alpha", 1)}),
    Activation("selu", "gamma * elu(x, alpha).", Selu,
               {Parameter("alpha", 1.6732632423543772),
                Parameter("gamma", 1.0507009873554805)}),
    Activation("celu",
               "x, or alpha * (exp(x / alpha) - 1) where it is negative.", Celu,
               {Parameter("alpha", 1)}),
    Activation("hard_sigmoid", "alpha * x + beta, clipped to [0, 1].",
               HardSigmoid, {Parameter("alpha", 0.2), Parameter("beta", 0.5)}),
    Activation("hard_swish", "x * clip(x + 3, 0, 6) / 6.", HardSwish),
    Activation("softplus", "log(1 + exp(x)).", Softplus),
    Activation("softsign", "x / (1 + abs(x)).", Softsign),
    Activation("gelu",
               "x times the normal distribution function, or its tanh form.",
               Gelu, {{"approximate", AttributeKind::kBool, Bool(false)}}),
    Activation("mish", "x * tanh(softplus(x)).", Mish),
});

}  // namespace
}  // namespace weft
