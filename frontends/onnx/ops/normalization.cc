// Softmax and the normalisations.

#include <algorithm>
#include <string_view>

#include "frontends/onnx/node_importer.h"
#include "ops/nn/moments.h"

namespace weft::onnx_import {
namespace {

using formula::Moments;

// Before opset 13, `axis` and all the axes after it count as one.
template <class Formula>
auto AlongAxis(Formula formula) {
  return [formula](NodeImporter& node) {
    const Array x = node.Input(0);
    const int64_t axis =
        AxisAmong(node.Int("axis", node.Since(13) ? -1 : 1), x.rank());
    const Array view =
        node.Since(13)
            ? x
            : x.Reshape(Join({x.dims(0, axis), {Product(x.dims(axis))}}));
    node.SetOutput(formula(view, axis).Reshape(x.dims()));
  };
}

Array Softmax(const Array& x, int64_t axis) {
  return Apply("softmax", {x}, {{"axis", Index(axis)}});
}

Array LogSoftmax(const Array& x, int64_t axis) {
  return Apply("log_softmax", {x}, {{"axis", Index(axis)}});
}

Array Hardmax(const Array& x, int64_t axis) {
  const Array positions = Array::Iota(x.dim(axis)).Along(axis, x.rank());
  const Array is_greatest = Equal(x, x.Reduce("max", {axis})) | NotEqual(x, x);
  return Equal(positions,
               Where(is_greatest, positions, x.dim(axis)).Reduce("min", {axis}))
      .Cast(x.dtype());
}

// Weft's norms keep their statistics in 32 bits, unless the input has more.
Array Stashed(NodeImporter& node, const Array& x) {
  const bool needs_f64 =
      node.TypeAttribute("stash_type", DType::kF32) == DType::kF64;
  return needs_f64 ? x.OfFloats().Cast(DType::kF64) : x;
}

Array Norm(std::string_view op, NodeImporter& node, Arrays operands,
           const Ints& axes) {
  return Apply(op, std::move(operands),
               {{"axes", Shape::Of(axes)},
                {"epsilon", Real(node.Float("epsilon", 1e-5))}});
}

// With inputs 1 and 2, which have a value for each position of axis 1.
Array ScaledAndShifted(NodeImporter& node, const Array& x) {
  const auto along_channels = [&](size_t input) {
    return node.Input(input)
        .OfShape({x.dim(1)})
        .Cast(x.dtype())
        .Along(1, x.rank());
  };
  const Array scaled = x * along_channels(1);
  return scaled + along_channels(2);
}

// Replaces the mean and the variance in `args` by those of the batch, and gives
// the running ones, updated. Before opset 14 the batch's own follow, with the
// reciprocal of the deviation for the variance, as in ONNX Runtime.
void UseBatchStatistics(NodeImporter& node, double momentum, Arrays& args) {
  Ints axes = Count(1, args[0].rank());
  axes[0] = 0;
  const Moments moments(args[0].Widened(), axes);
  for (const size_t i : {0, 1}) {
    Array& running = args[3 + i];
    const Array current = (i == 0 ? moments.mean : moments.variance).Flat();
    const Array kept = running.Cast(current.dtype()) * momentum;
    node.SetOutput((kept + (current * (1 - momentum))).Cast(running.dtype()),
                   1 + i);
    running = current;
  }
  if (node.Since(14)) return;
  const DType dtype = node.Input(3).dtype();
  node.SetOutput(args[3].Cast(dtype), 3);
  node.SetOutput((args[4] + node.Float("epsilon", 1e-5))
                     .Map("sqrt")
                     .Map("reciprocal")
                     .Cast(dtype),
                 4);
}

void ImportBatchNormalization(NodeImporter& node) {
  const Array x = node.Input(0);
  const double momentum = node.Float("momentum", 0.9);
  const bool is_spatial = node.Since(9) || node.Flag("spatial", true);
  // A vector has one channel. Without `spatial`, each position is a channel.
  Arrays args = {x.rank() > 1 && is_spatial
                     ? x
                     : x.Reshape({x.dim(0), Product(x.dims(1))})};
  const Dim channels = Simpler(args[0].dim(1), node.Input(1).size());
  args[0] = args[0].OfShape(Join({{x.dim(0), channels}, args[0].dims(2)}));
  for (size_t i = 1; i < 5; ++i)
    args.push_back((is_spatial ? node.Input(i) : node.Input(i).Flat())
                       .OfShape({channels}));
  const bool wants_statistics = std::ranges::any_of(
      Count(1, 5), [&](int64_t i) { return node.HasOutput(i); });
  if (node.Since(14)
          ? node.Flag("training_mode")
          : (!node.Since(7) && !node.Flag("is_test")) || wants_statistics)
    UseBatchStatistics(node, momentum, args);
  node.SetOutput(Apply("batch_norm", args,
                       {{"epsilon", Real(node.Float("epsilon", 1e-5))}})
                     .Reshape(x.dims()));
}

void ImportInstanceNormalization(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(ScaledAndShifted(node, Norm("layer_norm", node, {x.Widened()},
                                             Count(2, x.rank())))
                     .Cast(x.dtype()));
}

// Before opset 21, the scale and the bias have a value for each group.
void ImportGroupNormalization(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t groups = node.Positive("num_groups");
  Require(Eq(FloorMod(x.dim(1), groups), 0),
          "the groups do not divide the channels");
  const Array wide = (node.Since(21) ? Stashed(node, x) : x).Widened();
  const Array grouped = wide.Reshape(
      {x.dim(0), groups, FloorDiv(x.dim(1), groups) * Product(x.dims(2))});
  const Array y = Norm("layer_norm", node, {grouped}, {2});
  node.SetOutput(
      ScaledAndShifted(node, node.Since(21) ? y.Reshape(x.dims()) : y)
          .Reshape(x.dims())
          .Cast(x.dtype()));
}

Ints TrailingAxes(NodeImporter& node, const Array& x) {
  return Count(AxisAmong(node.Int("axis", -1), x.rank()), x.rank());
}

void ImportLayerNormalization(NodeImporter& node) {
  const Array x = node.Input(0);
  const Ints axes = TrailingAxes(node, x);
  Arrays operands = {Stashed(node, x), node.Input(1)};
  if (const Array bias = node.OptionalInput(2)) operands.push_back(bias);
  node.SetOutput(Norm("layer_norm", node, operands, axes));
  if (!node.HasOutput(1) && !node.HasOutput(2)) return;
  const Moments moments(operands[0], axes);
  const DType stash = node.TypeAttribute("stash_type", DType::kF32);
  const Array deviation =
      (moments.variance + node.Float("epsilon", 1e-5)).Map("sqrt");
  node.SetOutput(moments.mean.Cast(stash), 1);
  node.SetOutput(deviation.Map("reciprocal").Cast(stash), 2);
}

void ImportRmsNormalization(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(Norm("rms_norm", node, {Stashed(node, x), node.Input(1)},
                      TrailingAxes(node, x)));
}

void ImportMeanVarianceNormalization(NodeImporter& node) {
  const Array x = node.Input(0);
  const Ints axes = node.Find<Ints>("axes").value_or(Ints{0, 2, 3});
  const Moments moments(x.Widened(), axes.empty() ? Count(0, x.rank()) : axes);
  const double epsilon = node.Since(29) ? node.Float("epsilon", 1e-9) : 1e-9;
  node.SetOutput((moments.centered / (moments.variance.Map("sqrt") + epsilon))
                     .Cast(x.dtype()));
}

void ImportLpNormalization(NodeImporter& node) {
  const Array x = node.Input(0).OfFloats().Widened();
  const Ints axes = {node.Int("axis", -1)};
  const int64_t p = node.Int("p", 2);
  if (p != 1 && p != 2) Fail("p must be 1 or 2, but is ", p);
  const Array norm = p == 1 ? x.Map("abs").Reduce("sum", axes)
                            : (x * x).Reduce("sum", axes).Map("sqrt");
  node.SetOutput(
      Where(Equal(norm, 0), 0, x / norm).Cast(node.Input(0).dtype()));
}

void ImportLrn(NodeImporter& node) {
  node.SetOutput(Apply("lrn", {node.Input(0)},
                       {{"size", Index(node.Required<int64_t>("size"))},
                        {"alpha", Real(node.Float("alpha", 1e-4))},
                        {"beta", Real(node.Float("beta", 0.75))},
                        {"bias", Real(node.Float("bias", 1))}}));
}

const bool kRegistered = RegisterImporters(
    "normalisation",
    {
        {"BatchNormalization", 6, ImportBatchNormalization},
        {"GroupNormalization", 18, ImportGroupNormalization},
        {"Hardmax", 1, AlongAxis(Hardmax)},
        {"InstanceNormalization", 6, ImportInstanceNormalization},
        {"LRN", 1, ImportLrn},
        // ONNX Runtime had it in the standard domain long before opset 17.
        {"LayerNormalization", 1, ImportLayerNormalization},
        {"LogSoftmax", 1, AlongAxis(LogSoftmax)},
        {"LpNormalization", 1, ImportLpNormalization},
        {"MeanVarianceNormalization", 9, ImportMeanVarianceNormalization},
        {"RMSNormalization", 23, ImportRmsNormalization},
        {"Softmax", 1, AlongAxis(Softmax)},
    });

}  // namespace

}  // namespace weft::onnx_import
