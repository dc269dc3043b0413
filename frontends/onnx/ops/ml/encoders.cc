// The ops that encode categories, and those that make or read maps.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/ml/scores.h"
#include "frontends/onnx/ops/subscripts.h"
#include "frontends/onnx/values/look_up.h"

namespace weft::onnx_import {
namespace {

using Strings = std::vector<std::string>;

// The list in whichever of the two attributes has one.
TensorValue StringsOrIntegers(NodeImporter& node, std::string_view strings,
                              std::string_view integers) {
  const Strings names = node.ListOf<std::string>(strings);
  const Ints numbers = node.ListOf<int64_t>(integers);
  return names.empty() ? TensorValue::Of(numbers) : TensorValue::Of(names);
}

// `role` is "keys" or "values".
TensorValue ListOfEncoder(NodeImporter& node, const std::string& role) {
  if (const auto stored = node.Find<StoredTensor>(role + "_tensor")) {
    const TensorValue list = TensorValue::Of(*stored);
    return list.With(list.array.Flat());
  }
  if (node.Has(role + "_floats"))
    return ConstantList(DType::kF32, node.ListOf<double>(role + "_floats"));
  return StringsOrIntegers(node, role + "_strings", role + "_int64s");
}

// As a list of one. Exporters also write the defaults of the other types.
TensorValue DefaultOf(NodeImporter& node, const ElementType& type) {
  const std::string text =
      node.Find<std::string>("default_string").value_or("_Unused");
  const double real = node.Float("default_float", -0.0);
  const int64_t integer = node.Int("default_int64", -1);
  if (const auto stored = node.Find<StoredTensor>("default_tensor")) {
    const TensorValue given = TensorValue::Of(*stored);
    return given.With(given.array.Reshape({1}));
  }
  if (type.is_string()) return TensorValue::Of(Strings{text});
  return IsFloat(type.dtype) ? ConstantList(type.dtype, std::vector{real})
                             : ConstantList(type.dtype, Ints{integer});
}

void Encode(NodeImporter& node, const TensorValue& keys,
            const TensorValue& values) {
  values.array.OfShape(keys.array.dims());
  std::vector<TensorValue> results = {values, DefaultOf(node, *values.type)};
  ShareStrings(results);
  node.SetOutput(
      LabelsAt(results[0].With(Concat({results[0].array, results[1].array}, 0)),
               PositionAmong(keys, node.TensorInput(0))));
}

// From strings to numbers, or back.
void EncodeEitherWay(NodeImporter& node, const Strings& names,
                     const Ints& numbers) {
  const TensorValue strings = TensorValue::Of(names);
  const TensorValue integers = TensorValue::Of(numbers);
  const bool takes_strings = node.TensorInput(0).type->is_string();
  Encode(node, takes_strings ? strings : integers,
         takes_strings ? integers : strings);
}

void ImportLabelEncoder(NodeImporter& node) {
  // The first version numbers its classes in order.
  if (const auto classes = node.Find<Strings>("classes_strings"))
    return EncodeEitherWay(node, *classes, Count(0, std::ssize(*classes)));
  const TensorValue keys = ListOfEncoder(node, "keys");
  Encode(node, keys, ListOfEncoder(node, "values"));
}

void ImportCategoryMapper(NodeImporter& node) {
  EncodeEitherWay(node, node.ListOf<std::string>("cats_strings"),
                  node.ListOf<int64_t>("cats_int64s"));
}

void ImportOneHotEncoder(NodeImporter& node) {
  const TensorValue categories =
      StringsOrIntegers(node, "cats_strings", "cats_int64s");
  const TensorValue x = node.TensorInput(0);
  const Dim count = categories.array.size();
  const Array positions =
      PositionAmong(categories, x.strings ? x : x.array.Cast(DType::kI64));
  if (!node.Flag("zeros", true))
    Require((positions < count).ReduceAll("min").Element(),
            "a value is in none of the categories");
  node.SetOutput(
      Equal(positions.Unsqueeze(-1), Array::Iota(count)).Cast(DType::kF32));
}

void ImportZipMap(NodeImporter& node) {
  const TensorValue labels = ClassLabels(node, "classlabels_int64s");
  const Array rows = RowsOf(node);
  node.SetOutput(
      Maps{labels, rows.OfShape({rows.dim(0), labels.array.size()})});
}

// A row with the map's value at each of `positions`, and zeros elsewhere. A
// position at `width` is dropped.
Array Spread(const Array& values, const Array& positions, const Dim& width) {
  const Array zeros = Array::Of(0.0, values.dtype()).BroadcastTo({width + 1});
  return ScatterRows(zeros, positions, values).Slice(0, 0, width).Unsqueeze(0);
}

void ImportDictVectorizer(NodeImporter& node) {
  const TensorValue vocabulary =
      StringsOrIntegers(node, "string_vocabulary", "int64_vocabulary");
  const auto [keys, values] = node.AnyInput(0).AsMap();
  node.SetOutput(
      Spread(values, PositionAmong(vocabulary, keys), vocabulary.array.size()));
}

void ImportCastMap(NodeImporter& node) {
  const auto [keys, given] = node.AnyInput(0).AsMap();
  const std::string_view to =
      node.Choice("cast_to", {"TO_FLOAT", "TO_INT64", "TO_STRING"});
  if (to == "TO_STRING") Unsupported("numbers as strings");
  const Array values = given.Cast(to == "TO_FLOAT" ? DType::kF32 : DType::kI64);
  const Array numbers = GraphValue(keys).AsArray();
  const Dim width = node.Positive("max_map", 1);
  if (node.Choice("map_form", {"DENSE", "SPARSE"}) == "SPARSE")
    return node.SetOutput(Spread(values, Minimum(numbers, width), width));
  node.SetOutput(
      values.Gather(numbers.Reshape({1, numbers.size(), 1}).Map("sort_order")));
}

const bool kRegistered = RegisterImporters(
    "encoders and maps",
    {
        {"ai.onnx.ml.CastMap", 0, ImportCastMap},
        {"ai.onnx.ml.CategoryMapper", 0, ImportCategoryMapper},
        {"ai.onnx.ml.DictVectorizer", 0, ImportDictVectorizer},
        {"ai.onnx.ml.LabelEncoder", 0, ImportLabelEncoder},
        {"ai.onnx.ml.OneHotEncoder", 0, ImportOneHotEncoder},
        {"ai.onnx.ml.ZipMap", 0, ImportZipMap},
    });

}  // namespace
}  // namespace weft::onnx_import
