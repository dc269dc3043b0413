#include "ops/elements.h"

#include <memory>
#include <utility>

#include "ir/arithmetic.h"
#include "runtime/numbers/arithmetic.h"

namespace weft {

Expr WithLet(std::string name, Expr value,
             absl::FunctionRef<Expr(const Expr&)> use) {
  if (value.children().empty()) return use(value);
  const Var var(std::move(name), value.type());
  return Block(Let(var, std::move(value)), use(var));
}

DType WorkingDType(DType dtype) {
  return dtype == DType::kF16 || dtype == DType::kBF16 ? DType::kF32 : dtype;
}

Expr Widen(Expr value) {
  const DType working = WorkingDType(value.dtype());
  return CastTo(working, std::move(value));
}

Expr Factor(const OpCall& call, Expr value) {
  return call.Find("to")
             ? CastTo(call.TypeArgument("to").dtype(), std::move(value))
             : Widen(std::move(value));
}

std::vector<Expr> BroadcastIndices(List<Expr> dims, List<Expr> indices) {
  std::vector<Expr> own(indices.end() - dims.size(), indices.end());
  for (size_t d = 0; d < dims.size(); ++d) {
    if (AsInt(dims[d]) == 1) own[d] = Index(0);
  }
  return own;
}

Expr InRange(const Expr& index, const Expr& extent) {
  return And(Ge(index, 0), Lt(index, extent));
}

Axis AxisOver(std::string name, Expr extent) {
  return {IndexVar(std::move(name)), Index(0), std::move(extent)};
}

Expr Fold(BinaryOp op, List<Axis> axes, Expr source, Expr condition) {
  const Type type = source.type();
  Expr identity = Number(type, 0);
  if (op == BinaryOp::kMul) identity = Number(type, 1);
  if (op == BinaryOp::kMax) identity = Lowest(type.dtype());
  if (op == BinaryOp::kMin) identity = Highest(type.dtype());
  return Reduce(std::move(identity), Combiner::Of(op, type), axes,
                std::move(source), std::move(condition));
}

Constant ScalarTensor(DType dtype, double value) {
  const auto storage = std::make_shared<Scalar>();
  Tensor tensor = Tensor::Wrap(dtype, {}, storage.get(), storage);
  tensor.Set(0, ApplyCast(DType::kF64, dtype, {.f = value}));
  return Constant(std::move(tensor));
}

}  // namespace weft
