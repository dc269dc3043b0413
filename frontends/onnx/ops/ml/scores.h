// What the classifiers and the regressors share.

#ifndef WEFT_FRONTENDS_ONNX_OPS_ML_SCORES_H_
#define WEFT_FRONTENDS_ONNX_OPS_ML_SCORES_H_

#include <cstdint>
#include <string_view>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {

// Input 0 as a matrix. A list is one row.
Array RowsOf(NodeImporter& node);

// The labels of the classes, from "classlabels_strings" or the attribute
// `numbers`.
TensorValue ClassLabels(NodeImporter& node, std::string_view numbers);
// The labels at these positions.
TensorValue LabelsAt(const TensorValue& labels, const Array& positions);

// In the order of their numbers in TreeEnsemble.
enum class PostTransform : uint8_t {
  kNone,
  kSoftmax,
  kLogistic,
  kSoftmaxZero,
  kProbit
};
PostTransform PostTransformOf(NodeImporter& node);
// Of each row. As in ONNX Runtime, a row of one score takes only the probit.
Array Transformed(const Array& scores, PostTransform transform);

// The position of the first greatest score of each row.
Array BestOf(const Array& scores);

// The scores of both classes of a binary classifier, from a column for the
// second.
Array BinaryScores(const Array& score, bool is_margin, PostTransform transform);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_ML_SCORES_H_
