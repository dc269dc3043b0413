// Ops that make a tensor from attributes or from a shape, or pass one on.

#include <string>
#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

// Adds the values of the attributes `one` and `many`, where they are given.
template <class T, class MakeList>
void AddListed(NodeImporter& node, std::string_view one, std::string_view many,
               MakeList make_list, std::vector<TensorValue>& given) {
  if (const auto value = node.Find<T>(one)) {
    const TensorValue list = make_list(std::vector{*value});
    given.push_back(list.With(list.array.Reshape({})));
  }
  if (const auto values = node.Find<std::vector<T>>(many))
    given.push_back(make_list(*values));
}

void ImportConstant(NodeImporter& node) {
  std::vector<TensorValue> given;
  if (const auto dense = node.Find<StoredTensor>("value"))
    given.push_back(TensorValue::Of(*dense));
  if (node.Since(11) && node.Has("sparse_value"))
    given.push_back(
        TensorValue::Of(node.Required<StoredTensor>("sparse_value")));
  if (node.Since(12)) {
    const auto floats = [](const auto& list) {
      return ConstantList(DType::kF32, list);
    };
    const auto others = [](const auto& list) { return TensorValue::Of(list); };
    AddListed<double>(node, "value_float", "value_floats", floats, given);
    AddListed<int64_t>(node, "value_int", "value_ints", others, given);
    AddListed<std::string>(node, "value_string", "value_strings", others,
                           given);
  }
  if (given.size() != 1)
    Fail("expected one value attribute of this opset, but got ", given.size());
  node.SetOutput(given[0]);
}

void ImportConstantOfShape(NodeImporter& node) {
  TensorValue value = Array::Of(0.0, DType::kF32);
  if (const auto given = node.Find<StoredTensor>("value"))
    value = TensorValue::Of(*given);
  if (AsInt(value.array.size()) != 1) Fail("the value must have one element");
  node.SetOutput(value.With(
      value.array.Reshape({}).BroadcastTo(node.ListInput(0, "shape"))));
}

void ImportShape(NodeImporter& node) {
  const Array x = node.TensorInput(0).array;
  node.SetOutput(Array::ListOf(
      node.Since(15) ? x.dims(node.Int("start", 0), node.Int("end", x.rank()))
                     : x.dims()));
}

void ImportSize(NodeImporter& node) {
  node.SetOutput(Array::Of(node.TensorInput(0).array.size()));
}

void ImportIdentity(NodeImporter& node) { node.SetOutput(node.AnyInput(0)); }

void ImportRange(NodeImporter& node) {
  const DType dtype = node.Input(0).dtype();
  if (node.Since(27)) node.TypeAttribute("stash_type", DType::kF32);
  const Array start = node.ScalarInput(0).Widened();
  const Array limit = node.ScalarInput(1).Widened();
  const Array delta = node.ScalarInput(2).Widened();
  Require(NotEqual(delta, 0).Element(), "delta is 0");
  Dim count;
  if (IsFloat(dtype)) {
    const Array steps = (limit.Cast(DType::kF64) - start.Cast(DType::kF64)) /
                        delta.Cast(DType::kF64);
    count = steps.Map("ceil").Cast(DType::kI64).Element();
  } else {
    count = CeilDiv(node.IntegerInput(1) - node.IntegerInput(0),
                    node.IntegerInput(2));
  }
  node.SetOutput(
      ((Array::Iota(Max(count, 0)).Cast(start.dtype()) * delta) + start)
          .Cast(dtype));
}

// How far each element of a matrix is above the diagonal.
Array Diagonals(const Array& x) {
  return Array::Iota(x.dim(-1)) - Array::Iota(x.dim(-2)).Unsqueeze(1);
}

void ImportEyeLike(NodeImporter& node) {
  const Array x = node.Input(0).OfRank(2, "the input");
  node.SetOutput(Equal(Diagonals(x), Index(node.Int("k", 0)))
                     .Cast(node.TypeAttribute("dtype", x.dtype())));
}

void ImportTrilu(NodeImporter& node) {
  const Array x = node.Input(0);
  const Array k =
      node.OptionalInput(1) ? node.ScalarInput(1) : Array::Of(Dim(0));
  node.SetOutput(Where(
      node.Flag("upper", true) ? Diagonals(x) >= k : Diagonals(x) <= k, x, 0));
}

void ImportOneHot(NodeImporter& node) {
  const Array given = node.Input(0).Cast(DType::kI64);
  const Dim depth = Extent(node.ScalarInput(1).Cast(DType::kI64).Element());
  const Array values = node.Input(2).OfShape({2});
  const int64_t axis = node.Int("axis", -1);
  const Array indices =
      node.Since(11) ? Where(given < 0, given + depth, given) : given;
  const Array is_hot = Equal(indices.Unsqueeze(axis),
                             Array::Iota(depth).Along(axis, given.rank() + 1));
  node.SetOutput(Where(is_hot, values.At(0, 1), values.At(0, 0)));
}

const bool kRegistered = RegisterImporters(
    "constants", {
                     {"Constant", 1, ImportConstant},
                     {"ConstantOfShape", 9, ImportConstantOfShape},
                     {"EyeLike", 9, ImportEyeLike},
                     {"Identity", 1, ImportIdentity},
                     {"OneHot", 9, ImportOneHot},
                     {"Range", 11, ImportRange},
                     {"Shape", 1, ImportShape},
                     {"Size", 1, ImportSize},
                     {"Trilu", 14, ImportTrilu},
                 });

}  // namespace

}  // namespace weft::onnx_import
