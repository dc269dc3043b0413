#include "frontends/onnx/ops/ml/scores.h"

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <string>
#include <string_view>
#include <vector>

namespace weft::onnx_import {
namespace {

// ONNX Runtime takes Winitzki's approximation of the inverse of erf, which is
// off by up to 0.2%. The exact function would not give its results.
Array Probit(const Array& p) {
  constexpr double kShape = 0.147;
  const Array x = (p * 2) - 1;
  const Array log = ((1 - x) * (1 + x)).Map("log");
  const Array middle = (log * 0.5) + (2 / (std::numbers::pi * kShape));
  const Array size =
      (((middle * middle) - (log / kShape)).Map("sqrt") - middle).Map("sqrt");
  return Where(x < 0, -size, size) * std::numbers::sqrt2;
}

// Scores of 0 stay 0.
Array SoftmaxZero(const Array& scores) {
  const Array top = scores.Reduce("max", {1});
  const Array weights =
      Where(scores.Map("abs") > 1e-7, (scores - top).Map("exp"), 0);
  return weights / weights.Reduce("sum", {1});
}

}  // namespace

Array RowsOf(NodeImporter& node) {
  const Array x = node.Input(0);
  return x.rank() == 1 ? x.Unsqueeze(0) : x.OfRank(2, "the input");
}

TensorValue ClassLabels(NodeImporter& node, std::string_view numbers) {
  const std::vector<std::string> names =
      node.ListOf<std::string>("classlabels_strings");
  const Ints values = node.ListOf<int64_t>(numbers);
  if (names.empty() && values.empty()) Fail("there are no class labels");
  return names.empty() ? TensorValue::Of(values) : TensorValue::Of(names);
}

TensorValue LabelsAt(const TensorValue& labels, const Array& positions) {
  return labels.With(
      Apply("look_up", {positions.Cast(DType::kI64), labels.array}));
}

PostTransform PostTransformOf(NodeImporter& node) {
  const std::initializer_list<std::string_view> names = {
      "NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"};
  return static_cast<PostTransform>(
      std::ranges::find(names, node.Choice("post_transform", names)) -
      names.begin());
}

Array Transformed(const Array& scores, PostTransform transform) {
  if (AsInt(scores.dim(1)) == 1 && transform != PostTransform::kProbit)
    return scores;
  switch (transform) {
    case PostTransform::kSoftmax:
      return scores.Map("softmax");
    case PostTransform::kLogistic:
      return scores.Map("sigmoid");
    case PostTransform::kSoftmaxZero:
      return SoftmaxZero(scores);
    case PostTransform::kProbit:
      return Probit(scores);
    case PostTransform::kNone:
      break;
  }
  return scores;
}

// A row with a NaN has no greatest score, and gives its first class.
Array BestOf(const Array& scores) {
  const Array is_beaten = scores < scores.Reduce("max", {1});
  return Where(is_beaten, scores.dim(1), Array::Iota(scores.dim(1)))
      .Reduce("min", {1}, false);
}

Array BinaryScores(const Array& score, bool is_margin,
                   PostTransform transform) {
  const bool is_logistic = transform == PostTransform::kLogistic;
  const Array both =
      Where(Equal(Array::Iota(2), 0),
            is_margin || is_logistic ? -score : 1 - score, score);
  return is_logistic || transform == PostTransform::kProbit
             ? Transformed(both, transform)
             : both;
}

}  // namespace weft::onnx_import
