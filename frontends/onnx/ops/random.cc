// The random ops, and Dropout.

#include <cstdint>
#include <optional>
#include <string_view>

#include "frontends/onnx/control_flow.h"
#include "frontends/onnx/node_importer.h"
#include "ops/elements.h"

namespace weft::onnx_import {
namespace {

// `op` is "random_uniform" or "random_normal". A 16-bit `dtype` gives `f32`.
Array Draw(std::string_view op, const Array& key, const Dims& dims,
           DType dtype) {
  if (!IsFloat(dtype)) Fail("expected floats, but got ", DTypeName(dtype));
  return CallOf(op, {key.expr(), Shape(ToExprs(dims))},
                {{"to", TypeValue(ScalarType(WorkingDType(dtype)))}});
}

Array KeyOf(NodeImporter& node) {
  return node.RandomKey(node.Find<double>("seed"));
}

Array Normal(NodeImporter& node, const Dims& dims, DType dtype) {
  return (Draw("random_normal", KeyOf(node), dims, dtype) *
          node.Float("scale", 1)) +
         node.Float("mean", 0);
}

Array Uniform(NodeImporter& node, const Dims& dims, DType dtype) {
  const double low = node.Float("low", 0);
  return (Draw("random_uniform", KeyOf(node), dims, dtype) *
          (node.Float("high", 1) - low)) +
         low;
}

using Distribution = Array (*)(NodeImporter&, const Dims&, DType);

auto OfGivenShape(Distribution draw) {
  return [draw](NodeImporter& node) {
    const DType dtype = node.TypeAttribute("dtype", DType::kF32);
    Dims dims = ToDims(node.Required<Ints>("shape"));
    for (Dim& dim : dims) dim = Extent(dim);
    node.SetOutput(draw(node, dims, dtype).Cast(dtype));
  };
}

auto LikeInput(Distribution draw) {
  return [draw](NodeImporter& node) {
    const Array x = node.TensorInput(0).array;
    const DType dtype = node.TypeAttribute("dtype", x.dtype());
    node.SetOutput(draw(node, x.dims(), dtype).Cast(dtype));
  };
}

void ImportBernoulli(NodeImporter& node) {
  const Array p = node.Input(0);
  node.SetOutput(
      (Draw("random_uniform", KeyOf(node), p.dims(), p.dtype()) < p.Widened())
          .Cast(node.TypeAttribute("dtype", p.dtype())));
}

// A sample is the first class whose running weight exceeds a uniform draw.
void ImportMultinomial(NodeImporter& node) {
  const Array logits =
      node.Input(0).OfRank(2, "the input").OfFloats().Widened();
  Require(Gt(logits.dim(1), 0), "there is no class");
  // The greatest logit may be infinite.
  const Array greatest = logits.Reduce("max", {1});
  const Array weights =
      Where(Equal(logits, greatest), 1, (logits - greatest).Map("exp"));
  // A sum that is regrouped may rise where the weight is zero.
  const Array running =
      Where(weights > 0, weights.Unsqueeze(2).Map("accumulate").Squeeze(2), 0);
  const Array draws =
      Draw("random_uniform", KeyOf(node),
           {logits.dim(0), node.Positive("sample_size", 1)}, logits.dtype()) *
      running.Reduce("max", {1});
  // Where NaN leaves no class, the sample is 0.
  const Array classes = Array::Iota(logits.dim(1)).Along(2, 3);
  const Array first =
      Where(running.Unsqueeze(1) > draws.Unsqueeze(2), classes, logits.dim(1))
          .Reduce("min", {2}, false);
  node.SetOutput(Where(first < logits.dim(1), first, 0)
                     .Cast(node.TypeAttribute("dtype", DType::kI32)));
}

void ImportDropout(NodeImporter& node) {
  const Array x = node.Input(0);
  Array ratio = node.Since(12) ? node.OptionalScalarInput(1) : Array();
  if (!ratio)
    ratio =
        Array::Of(node.Since(12) ? 0.5 : node.Float("ratio", 0.5), DType::kF32);
  Expr trains = Bool(!node.Since(7) && !node.Flag("is_test"));
  std::optional<double> seed;
  if (node.Since(12)) {
    if (const Array mode = node.OptionalScalarInput(2))
      trains = mode.Cast(DType::kBool).Element();
    if (const auto given = node.Find<int64_t>("seed")) seed = *given;
  }
  const auto with_mask = [&](const Array& y, const Array& mask) -> Arrays {
    if (!node.HasOutput(1)) return {y};
    return {y, mask.Cast(node.Since(10) ? DType::kBool : x.dtype())
                   .BroadcastTo(x.dims())};
  };
  node.SetOutputs(Branch(
      trains,
      [&] {
        const Array share = ratio.Cast(WorkingDType(x.dtype()));
        Require(((share >= 0) & (share < 1)).Element(),
                "the ratio must be from 0 to below 1");
        const Array keeps = Draw("random_uniform", node.RandomKey(seed),
                                 x.dims(), x.dtype()) >= share;
        return with_mask(
            (x.Widened() * Where(keeps, 1 / (1 - share), 0)).Cast(x.dtype()),
            keeps);
      },
      [&] { return with_mask(x, Array::Of(1.0, DType::kBool)); }));
}

const bool kRegistered = RegisterImporters(
    "random", {
                  {"Bernoulli", 15, ImportBernoulli},
                  {"Dropout", 6, ImportDropout},
                  {"Multinomial", 7, ImportMultinomial},
                  {"RandomNormal", 1, OfGivenShape(Normal)},
                  {"RandomNormalLike", 1, LikeInput(Normal)},
                  {"RandomUniform", 1, OfGivenShape(Uniform)},
                  {"RandomUniformLike", 1, LikeInput(Uniform)},
              });

}  // namespace
}  // namespace weft::onnx_import
