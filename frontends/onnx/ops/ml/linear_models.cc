// Linear models and support vector machines.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/ml/scores.h"

namespace weft::onnx_import {
namespace {

using Reals = std::vector<double>;

Array FloatsOf(NodeImporter& node, std::string_view name) {
  return ConstantList(DType::kF32, node.ListOf<double>(name));
}

// A list as a matrix of so many rows, which has a column for each feature of
// `x`.
Array MatrixOf(NodeImporter& node, std::string_view name, int64_t rows,
               const Array& x) {
  const Array list = FloatsOf(node, name);
  const Dim columns = FloorDiv(list.size(), rows);
  Require(And(Eq(columns * rows, list.size()), Eq(x.dim(1), columns)),
          absl::StrCat(name, " must have ", rows,
                       " entries for each feature of the input"));
  return list.Reshape({rows, columns});
}

Array Dots(const Array& x, const Array& rows) {
  return Matmul(x.Cast(DType::kF32), rows.Transpose({1, 0}));
}

Array LinearScores(NodeImporter& node, int64_t targets) {
  const Array x = RowsOf(node);
  const Array scores = Dots(x, MatrixOf(node, "coefficients", targets, x));
  const Array intercepts = FloatsOf(node, "intercepts");
  return AsInt(intercepts.size()) == targets ? scores + intercepts : scores;
}

Array Finished(NodeImporter& node, const Array& scores) {
  return Transformed(scores, PostTransformOf(node));
}

void ImportLinearRegressor(NodeImporter& node) {
  node.SetOutput(
      Finished(node, LinearScores(node, node.Positive("targets", 1))));
}

void ImportLinearClassifier(NodeImporter& node) {
  const TensorValue labels = ClassLabels(node, "classlabels_ints");
  const int64_t count = std::ssize(node.ListOf<double>("intercepts"));
  const int64_t classes = *AsInt(labels.array.size());
  if (count != classes && !(count == 1 && classes == 2))
    Fail("there are ", count, " intercepts for ", classes, " classes");
  node.Flag("multi_class");  // It says only how the model was trained.
  const Array scores = LinearScores(node, count);
  node.SetOutput(LabelsAt(
      labels, count == classes ? BestOf(scores) : (scores > 0).Squeeze(1)));
  node.SetOutput(count == classes ? Finished(node, scores)
                                  : BinaryScores(scores, /*is_margin=*/false,
                                                 PostTransformOf(node)),
                 1);
}

// The kernel of each row of the input with each of `count` support vectors.
Array Kernels(NodeImporter& node, int64_t count) {
  const Array x = RowsOf(node).Cast(DType::kF32);
  const Array vectors = MatrixOf(node, "support_vectors", count, x);
  Reals parameters = node.ListOf<double>("kernel_params");
  parameters.resize(3);
  const std::string_view kind =
      node.Choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  if (kind == "LINEAR") return Dots(x, vectors);
  if (kind == "RBF") {
    // With the features in the middle, the vectors lie side by side.
    const Array gaps = x.Unsqueeze(2) - vectors.Transpose({1, 0});
    return ((gaps * gaps).Reduce("sum", {1}, false) * -parameters[0])
        .Map("exp");
  }
  const Array inner = (Dots(x, vectors) * parameters[0]) + parameters[1];
  if (kind == "SIGMOID") return inner.Map("tanh");
  return node.Delegate("Pow", 15,
                       {inner, Array::Of(parameters[2], DType::kF32)});
}

// With no support vectors, the coefficients are those of a linear model.
Array PlainScores(NodeImporter& node, int64_t count) {
  for (const char* unread : {"support_vectors", "kernel_params"})
    node.ListOf<double>(unread);
  node.Find<std::string>("kernel_type");
  const Array x = RowsOf(node);
  return Dots(x, MatrixOf(node, "coefficients", count, x)) +
         FloatsOf(node, "rho").At(0, 0);
}

void ImportSvmRegressor(NodeImporter& node) {
  const int64_t count = node.Int("n_supports", 0);
  const Array scores =
      count > 0 ? Dots(Kernels(node, count),
                       FloatsOf(node, "coefficients").Reshape({1, count})) +
                      FloatsOf(node, "rho").At(0, 0)
                : PlainScores(node, 1);
  PostTransformOf(node);  // ONNX Runtime applies none.
  node.SetOutput(node.Flag("one_class")
                     ? Where(scores > 0, Array::Of(1.0, DType::kF32), -1)
                     : scores);
}

// An SVM decides between each two classes i < j, in this order.
class ClassPairs {
 public:
  explicit ClassPairs(int64_t classes) : classes_(classes) {
    constexpr int64_t kMostClasses = 4096;
    if (classes < 2 || classes > kMostClasses)
      Fail("an SVM must have 2 to ", kMostClasses, " classes");
    positions_.resize(classes * classes);
    for (int64_t i = 0; i < classes; ++i) {
      for (int64_t j = i + 1; j < classes; ++j) {
        positions_[(i * classes) + j] = positions_[(j * classes) + i] =
            std::ssize(of_first_);
        of_first_.push_back((i * (classes - 1)) + j - 1);
        of_second_.push_back((j * (classes - 1)) + i);
      }
    }
  }

  int64_t count() const { return std::ssize(of_first_); }

  // `shares` has, for each class, what its vectors add against each other
  // class.
  Array Margins(const Array& shares) const {
    return shares.Gather(ConstantList(DType::kI64, of_first_), 1) +
           shares.Gather(ConstantList(DType::kI64, of_second_), 1);
  }

  // From a value for each pair, a matrix that says how each class fares against
  // each other: that value for the first of a pair, and 1 less it for the
  // second.
  Array Table(const Array& values) const {
    const Array own = values.Gather(
        ConstantList(DType::kI64, positions_).Reshape({classes_, classes_}), 1);
    const Array column = Array::Iota(classes_);
    const Array row = column.Unsqueeze(1);
    return Where(row < column, own, Where(row > column, 1 - own, 0));
  }

 private:
  int64_t classes_;
  Ints positions_;
  Ints of_first_;
  Ints of_second_;
};

Array SharesOfClasses(NodeImporter& node, const Ints& sizes) {
  int64_t count = 0;
  for (const int64_t size : sizes) count += size;
  const Array kernels = Kernels(node, count);
  const Array coefficients =
      FloatsOf(node, "coefficients").Reshape({sizes.size() - 1, count});
  Arrays shares;
  int64_t first = 0;
  for (const int64_t size : sizes) {
    shares.push_back(Dots(kernels.Slice(1, first, size),
                          coefficients.Slice(1, first, size)));
    first += size;
  }
  return Concat(shares, 1);
}

void ImportSvmClassifier(NodeImporter& node) {
  const TensorValue labels = ClassLabels(node, "classlabels_ints");
  const int64_t classes = *AsInt(labels.array.size());
  const Ints sizes = node.PerAxis("vectors_per_class", classes, 0);
  const Array slopes = FloatsOf(node, "prob_a");
  const Array offsets = FloatsOf(node, "prob_b");
  if (std::ranges::count(sizes, 0) == classes) {
    const Array scores = PlainScores(node, classes);
    node.SetOutput(LabelsAt(labels, BestOf(scores)));
    return node.SetOutput(Finished(node, scores), 1);
  }
  const ClassPairs pairs(classes);
  const Array margins = pairs.Margins(SharesOfClasses(node, sizes)) +
                        FloatsOf(node, "rho").OfShape({pairs.count()});
  const Array votes =
      pairs.Table((margins > 0).Cast(DType::kF32)).Reduce("sum", {2}, false);
  node.SetOutput(LabelsAt(labels, BestOf(votes)));
  if (AsInt(slopes.size()) > 0) {
    const Array wins =
        Clamp((-((margins * slopes) + offsets)).Map("sigmoid"), 1e-7, 1 - 1e-7);
    node.SetOutput(Finished(node, pairs.Table(wins).Map("couple_pairs")), 1);
  } else if (classes > 2) {
    node.SetOutput(Finished(node, margins), 1);
  } else {
    const PostTransform transform = PostTransformOf(node);
    node.SetOutput(
        BinaryScores(margins, transform == PostTransform::kNone, transform), 1);
  }
}

const bool kRegistered = RegisterImporters(
    "linear models",
    {
        {"ai.onnx.ml.LinearClassifier", 0, ImportLinearClassifier},
        {"ai.onnx.ml.LinearRegressor", 0, ImportLinearRegressor},
        {"ai.onnx.ml.SVMClassifier", 0, ImportSvmClassifier},
        {"ai.onnx.ml.SVMRegressor", 0, ImportSvmRegressor},
    });

}  // namespace
}  // namespace weft::onnx_import
