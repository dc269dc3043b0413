// The losses of classification.

#include <optional>
#include <string_view>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/subscripts.h"

namespace weft::onnx_import {
namespace {

// `logs` has the classes along axis 1.
Array NegativeLogLikelihood(NodeImporter& node, const Array& logs) {
  const Array labels =
      node.Input(1).OfShape(Join({{logs.dim(0)}, logs.dims(2)}));
  const std::optional<int64_t> ignored = node.Find<int64_t>("ignore_index");
  const Array counts =
      ignored ? NotEqual(labels.Cast(DType::kI64), Index(*ignored))
              : Array::Of(1.0, DType::kBool).BroadcastTo(labels.dims());
  const Array classes = WrapIndex(Where(counts, labels, 0), logs.dim(1));
  Array weights = counts.Cast(logs.dtype());
  if (const Array given = node.OptionalInput(2))
    weights = Where(counts,
                    given.OfShape({logs.dim(1)}).Widened().Gather(classes), 0);
  const Array losses = Where(
      counts,
      -GatherElements(logs, classes.Unsqueeze(1), 1).Squeeze(1) * weights, 0);
  const std::string_view reduction =
      node.Choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return losses;
  const Array total = losses.ReduceAll("sum");
  return reduction == "sum" ? total : total / weights.ReduceAll("sum");
}

void ImportNegativeLogLikelihoodLoss(NodeImporter& node) {
  const Array logs = node.Input(0).OfFloats();
  node.SetOutput(
      NegativeLogLikelihood(node, logs.Widened()).Cast(logs.dtype()));
}

void ImportSoftmaxCrossEntropyLoss(NodeImporter& node) {
  const Array scores = node.Input(0);
  const Array logs =
      Apply("log_softmax", {scores.Widened()}, {{"axis", Index(1)}});
  node.SetOutputs({NegativeLogLikelihood(node, logs).Cast(scores.dtype()),
                   logs.Cast(scores.dtype())});
}

const bool kRegistered = RegisterImporters(
    "losses",
    {
        {"NegativeLogLikelihoodLoss", 12, ImportNegativeLogLikelihoodLoss},
        {"SoftmaxCrossEntropyLoss", 12, ImportSoftmaxCrossEntropyLoss},
    });

}  // namespace

}  // namespace weft::onnx_import
