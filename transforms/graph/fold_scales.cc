#include "transforms/graph/fold_scales.h"

#include <utility>
#include <vector>

#include "analysis/uses.h"
#include "ir/arithmetic.h"
#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/polynomial.h"
#include "ir/type_inference.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// Whether `factor`, broadcast against a channels-first tensor of `rank`, varies
// along the channels alone.
bool IsPerChannel(const Expr& factor, size_t rank) {
  const List<Expr> dims = DimsOf(factor);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (AsInt(dims[i]) != 1 && rank - dims.size() + i != 1) return false;
  }
  return true;
}

class ScaleFolder : public GraphMutator<ScaleFolder> {
 public:
  explicit ScaleFolder(const Function& function)
      : uses_(function), constants_(function) {}

  Expr Leave(Call call) {
    const auto [operand, constant] = WithConstant(call);
    if (!operand || uses_.Of(operand) > 1) return call;
    const Expr producer = Lookup(operand);
    const auto [unbiased, bias] = AsCallOf(producer, "add") != nullptr
                                      ? WithConstant(producer)
                                      : Operands();
    if (call.op()->name == "add") {
      if (!bias || AsCallOf(Lookup(unbiased), "conv") == nullptr) return call;
      return CallOp("add",
                    {unbiased, Precomputed(CallOp("add", {bias, constant}))});
    }
    const Expr scaled = ScaledConvolution(bias ? unbiased : operand, constant);
    if (!scaled || !bias) return scaled ? scaled : call;
    return CallOp("add", {Emit(scaled, "conv"),
                          Precomputed(CallOp("mul", {bias, constant}))});
  }

 private:
  struct Operands {
    Expr variable;
    Expr constant;
  };

  // The operands of a float add or mul, if one is a constant that does not
  // broadcast the other.
  Operands WithConstant(const Expr& expr) const {
    const Call* call = AsCallOf(expr, "add");
    if (call == nullptr) call = AsCallOf(expr, "mul");
    if (call == nullptr || !IsFloat(expr.dtype()) ||
        BitWidth(expr.dtype()) < 32) {
      return {};
    }
    for (const size_t side : {0, 1}) {
      const Expr& variable = call->args()[side];
      const Expr& constant = call->args()[1 - side];
      if (constants_.Contains(constant) && !constants_.Contains(variable) &&
          SameDimensions(DimsOf(variable), DimsOf(expr))) {
        return {variable, constant};
      }
    }
    return {};
  }

  // `result * factor` as one convolution, or null.
  Expr ScaledConvolution(const Expr& result, const Expr& factor) {
    const Expr producer = Lookup(result);
    const Call* const conv = AsCallOf(producer, "conv");
    if (conv == nullptr || uses_.Of(result) > 1 ||
        OpCall(*conv).Flag("channels_last")) {
      return {};
    }
    const Expr& weights = conv->args()[1];
    const size_t rank = DimsOf(weights).size();
    if (!constants_.Contains(weights) || !IsPerChannel(factor, rank)) return {};
    std::vector<Expr> dims(rank, Index(1));
    dims[0] = Product(DimsOf(factor));
    const Var column = Precomputed(CallOp("reshape", {factor, Shape(dims)}));
    return CallOp(
        "conv",
        {conv->args()[0], Precomputed(CallOp("mul", {weights, column}))},
        conv->attributes().all());
  }

  Var Precomputed(const Expr& value) {
    Var var = Emit(value, "folded");
    constants_.Learn(Let(var, value));
    return var;
  }

  UseCounts uses_;
  ConstantValues constants_;
};

}  // namespace

absl::StatusOr<Function> FoldScales(Function function,
                                    const PassContext& context) {
  if (context.strict_fp) return function;
  // Uses are counted in normal form, where every call has a variable.
  WEFT_ASSIGN_OR_RETURN(function, Normalized(std::move(function)));
  ScaleFolder folder(function);
  return folder.Run(std::move(function));
}

}  // namespace weft
