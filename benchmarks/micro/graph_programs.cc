#include "benchmarks/micro/graph_programs.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/block_builder.h"
#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/type_inference.h"

namespace weft {
namespace {

struct NormDecomposer : GraphMutator<NormDecomposer> {
  static Expr Leave(Call call) {
    if (AsCallOf(call, "layer_norm") == nullptr) return call;
    const OpCall norm(call);
    const auto mean = [&](const Expr& value) {
      return CallOp("reduce_mean", {value},
                    {{"axes", norm.Find("axes")}, {"keep_dims", Bool(true)}});
    };
    Tensor epsilon = *Tensor::Allocate(call.dtype(), {});
    epsilon.Set(0, {.f = norm.Float("epsilon")});
    const Expr& x = call.args()[0];
    const Expr centred = CallOp("sub", {x, mean(x)});
    const Expr variance = mean(CallOp("mul", {centred, centred}));
    const Expr deviation = CallOp(
        "sqrt", {CallOp("add", {variance, Constant(std::move(epsilon))})});
    const Expr unit = CallOp("div", {centred, deviation});
    return CallOp("add",
                  {CallOp("mul", {unit, call.args()[1]}), call.args()[2]});
  }
};

}  // namespace

Module BuildLayers(int64_t size, bool has_norms) {
  const Var x("x", TensorType::Static(DType::kF32, {128, 64}));
  const Var w("w", TensorType::Static(DType::kF32, {64, 64}));
  const Var scale("scale", TensorType::Static(DType::kF32, {64}));
  const Var bias("bias", TensorType::Static(DType::kF32, {64}));
  const auto call = [&](int64_t i, const Var& value) {
    if (i % 4 == 0) return CallOp("matmul", {value, w});
    if (i % 4 == 1) return CallOp("add", {value, bias});
    if (i % 4 == 2) return CallOp("relu", {value});
    return has_norms ? CallOp("layer_norm", {value, scale, bias})
                     : CallOp("mul", {value, scale});
  };
  BlockBuilder builder;
  builder.OpenDataflow();
  Var value = x;
  for (int64_t i = 0; i < size; ++i) {
    const std::string name = absl::StrCat("v", i);
    value = i + 1 < size ? *builder.Emit(call(i, value), name)
                         : *builder.EmitOutput(call(i, value), name);
  }
  builder.Append(builder.Close());
  Module module;
  module.Set(
      "f", Function(Signature(Level::kGraph, {x, w, scale, bias}, value.type()),
                    *builder.Finish(value)));
  return module;
}

Module DecomposeNorms(Module module) {
  const absl::Status status = NormDecomposer().Run(module);
  WEFT_CHECK(status.ok(), status.message());
  return module;
}

}  // namespace weft
