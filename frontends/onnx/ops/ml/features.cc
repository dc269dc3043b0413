// The ops that scale, fill in, pick and join features.

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

// One value, or one for each position of axis 1 or of a list. With further
// axes, ONNX Runtime repeats them in the order of the elements.
Array PerFeature(const Array& values, const Array& x, std::string_view name) {
  if (AsInt(values.size()) == 1) return values.Reshape({});
  const int64_t axis = x.rank() == 1 ? 0 : 1;
  Require(Eq(values.size(), x.dim(axis)),
          absl::StrCat(name, " must have one entry, or one for each feature"));
  if (x.rank() <= 2) return values.OfShape({x.dim(axis)});
  return Apply("look_up", {Array::Iota(x.size()).Reshape(x.dims()), values});
}

void ImportScaler(NodeImporter& node) {
  const Array given = node.Input(0);
  const Array x =
      given.dtype() == DType::kF64 ? given : given.Cast(DType::kF32);
  const auto parameter = [&](const char* name) {
    return PerFeature(
        ConstantList(x.dtype(), node.Required<std::vector<double>>(name)), x,
        name);
  };
  const Array centered = x - parameter("offset");
  node.SetOutput((centered * parameter("scale")).Cast(DType::kF32));
}

// The norm MAX is the greatest value, and not the greatest size.
void ImportNormalizer(NodeImporter& node) {
  const Array x = node.Input(0).Cast(DType::kF32);
  const std::string_view kind = node.Choice("norm", {"MAX", "L1", "L2"});
  const Array norm = kind == "MAX"  ? x.Reduce("max", {-1})
                     : kind == "L1" ? x.Map("abs").Reduce("sum", {-1})
                                    : (x * x).Reduce("sum", {-1}).Map("sqrt");
  node.SetOutput(Where(Equal(norm, 0), x, x / norm));
}

void ImportBinarizer(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(
      (x.Cast(DType::kF64) > node.Float("threshold", 0)).Cast(x.dtype()));
}

void ImportImputer(NodeImporter& node) {
  const Array x = node.Input(0);
  const std::vector<double> floats =
      node.ListOf<double>("imputed_value_floats");
  const Ints integers = node.ListOf<int64_t>("imputed_value_int64s");
  const double missing_float = node.Float("replaced_value_float", 0);
  const Dim missing_integer = node.Int("replaced_value_int64", 0);
  const bool holds_floats = IsFloat(x.dtype());
  const Array is_missing = !holds_floats ? Equal(x, missing_integer)
                           : std::isnan(missing_float)
                               ? NotEqual(x, x)
                               : Equal(x, missing_float);
  const Array values = holds_floats ? ConstantList(x.dtype(), floats)
                                    : ConstantList(x.dtype(), integers);
  node.SetOutput(
      Where(is_missing, PerFeature(values, x, "the imputed values"), x));
}

void ImportArrayFeatureExtractor(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(
      (x.rank() == 1 ? x.Unsqueeze(0) : x).Gather(node.Input(1).Flat(), -1));
}

// Each input is cut or padded to its stated number of features.
void ImportFeatureVectorizer(NodeImporter& node) {
  Arrays parts = node.InputsFrom(0);
  const Ints widths = node.PerAxis("inputdimensions", std::ssize(parts), 0);
  for (size_t i = 0; i < parts.size(); ++i) {
    const Array x = parts[i].rank() == 1 ? parts[i].Unsqueeze(0) : parts[i];
    const Array rows =
        x.Reshape({x.dim(0), Product(x.dims(1))}).Cast(DType::kF32);
    parts[i] = rows.PadAxis(1, 0, widths[i] - rows.dim(1));
  }
  node.SetOutput(Concat(parts, 1));
}

const bool kRegistered = RegisterImporters(
    "features",
    {
        {"ai.onnx.ml.ArrayFeatureExtractor", 0, ImportArrayFeatureExtractor},
        {"ai.onnx.ml.Binarizer", 0, ImportBinarizer},
        {"ai.onnx.ml.FeatureVectorizer", 0, ImportFeatureVectorizer},
        {"ai.onnx.ml.Imputer", 0, ImportImputer},
        {"ai.onnx.ml.Normalizer", 0, ImportNormalizer},
        {"ai.onnx.ml.Scaler", 0, ImportScaler},
    });

}  // namespace
}  // namespace weft::onnx_import
