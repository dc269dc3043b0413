// Ops that make a tensor from attributes or from a shape, or pass one on.

#include <algorithm>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

template <class T>
Tensor ListTensor(const std::vector<T>& values) {
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  Tensor tensor = Check(Tensor::Allocate(kIsFloat ? DType::kF32 : DType::kI64,
                                         {std::ssize(values)}));
  using Element = std::conditional_t<kIsFloat, float, int64_t>;
  std::ranges::copy(values, tensor.data_as<Element>());
  return tensor;
}

// Adds the values of the attributes `one` and `many`, where they are given.
template <class T>
void AddNumbers(NodeImporter& node, std::string_view one, std::string_view many,
                std::vector<Tensor>& given) {
  if (const auto value = node.Find<T>(one))
    given.push_back(ListTensor<T>({*value}).Reshaped({}));
  if (const auto values = node.Find<std::vector<T>>(many))
    given.push_back(ListTensor(*values));
}

void ImportConstant(NodeImporter& node) {
  if (node.Has("value_string") || node.Has("value_strings"))
    Unsupported("the element type string");
  std::vector<Tensor> given;
  if (const auto dense = node.Find<Tensor>("value")) given.push_back(*dense);
  if (node.Since(11) && node.Has("sparse_value"))
    given.push_back(node.Required<Tensor>("sparse_value"));
  if (node.Since(12)) {
    AddNumbers<double>(node, "value_float", "value_floats", given);
    AddNumbers<int64_t>(node, "value_int", "value_ints", given);
  }
  if (given.size() != 1)
    Fail("expected one value attribute of this opset, but got ", given.size());
  if (given[0].shape().size() > kMaxRank) Unsupported("a rank over ", kMaxRank);
  node.SetOutput(Array(Constant(given[0])));
}

void ImportConstantOfShape(NodeImporter& node) {
  Array value = Array::Of(0.0, DType::kF32);
  if (const std::optional<Tensor> given = node.Find<Tensor>("value")) {
    if (given->size() != 1) Fail("the value must have one element");
    value = Array(Constant(given->Reshaped({})));
  }
  node.SetOutput(value.BroadcastTo(node.ListInput(0, "shape")));
}

void ImportShape(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(Array::ListOf(
      node.Since(15) ? x.dims(node.Int("start", 0), node.Int("end", x.rank()))
                     : x.dims()));
}

void ImportSize(NodeImporter& node) {
  node.SetOutput(Array::Of(node.Input(0).size()));
}

void ImportIdentity(NodeImporter& node) { node.SetOutput(node.Input(0)); }

// A condition.
Expr IsRandomDropout(NodeImporter& node) {
  if (!node.Since(12)) {
    const bool drops = node.Float("ratio", 0.5) != 0;
    return Bool(!node.Since(7) && !node.Flag("is_test") && drops);
  }
  const Array ratio = node.OptionalScalarInput(1);
  const Array training = node.OptionalScalarInput(2);
  node.Int("seed", 0);
  if (!training) return Bool(false);
  return And(training.Cast(DType::kBool).Element(),
             ratio ? NotEqual(ratio, 0).Element() : Bool(true));
}

void ImportDropout(NodeImporter& node) {
  const Array x = node.Input(0);
  UnsupportedUnless(Not(IsRandomDropout(node)),
                    "Dropout in training mode, which is random");
  node.SetOutput(x);
  if (node.HasOutput(1))
    node.SetOutput(Array::Of(1.0, node.Since(10) ? DType::kBool : x.dtype())
                       .BroadcastTo(x.dims()),
                   1);
}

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
                     {"Dropout", 6, ImportDropout},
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
