// Ops that make a tensor from attributes or from a shape, or pass one on.

#include <algorithm>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "frontends/onnx/known_values.h"
#include "frontends/onnx/node_importer.h"
#include "ir/arithmetic.h"
#include "ir/ops/formulas.h"
#include "ir/polynomial.h"

namespace weft::onnx_import {
namespace {

template <class T>
Tensor ListTensor(const std::vector<T>& values) {
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  Tensor tensor = NodeImporter::Check(Tensor::Allocate(
      kIsFloat ? DType::kF32 : DType::kI64, {std::ssize(values)}));
  using Element = std::conditional_t<kIsFloat, float, int64_t>;
  std::ranges::copy(values, tensor.data_as<Element>());
  return tensor;
}

// Adds the values of the attributes `one` and `many`, where they are given.
template <class T>
void AddNumbers(NodeImporter& node, std::string_view one, std::string_view many,
                std::vector<Tensor>& given) {
  if (const auto value = node.Find<T>(one)) {
    given.push_back(ListTensor<T>({*value}).Reshaped({}));
  }
  if (const auto values = node.Find<std::vector<T>>(many)) {
    given.push_back(ListTensor(*values));
  }
}

void ImportConstant(NodeImporter& node) {
  if (node.Has("value_string") || node.Has("value_strings")) {
    node.Unsupported("the element type string");
  }
  std::vector<Tensor> given;
  if (const auto dense = node.Find<Tensor>("value")) given.push_back(*dense);
  if (node.opset() >= 11 && node.Has("sparse_value")) {
    given.push_back(node.Required<Tensor>("sparse_value"));
  }
  if (node.opset() >= 12) {
    AddNumbers<double>(node, "value_float", "value_floats", given);
    AddNumbers<int64_t>(node, "value_int", "value_ints", given);
  }
  if (given.size() != 1) {
    node.Fail("expected one value attribute of opset ", node.opset(),
              ", but got ", given.size());
  }
  node.SetOutput(node.MakeConstant(given[0]));
}

void ImportConstantOfShape(NodeImporter& node) {
  Expr value = ScalarTensor(DType::kF32, 0);
  if (const std::optional<Tensor> given = node.Find<Tensor>("value")) {
    if (given->size() != 1) node.Fail("the value must have one element");
    value = Constant(given->Reshaped({}));
  }
  node.SetOutput(
      node.Apply("full", {Shape(node.DimsInput(0, "shape")), value}));
}

void ImportShape(NodeImporter& node) {
  const Expr x = node.Input(0);
  List<Expr> dims = DimsOf(x);
  if (node.opset() >= 15) {
    const int64_t rank = std::ssize(dims);
    const auto bound = [&](int64_t given) {
      return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
    };
    const int64_t start = bound(node.Int("start", 0));
    const int64_t end = std::max(start, bound(node.Int("end", rank)));
    dims = dims.subspan(start, end - start);
  }
  node.SetOutput(
      KnownTensor(TensorType::Static(DType::kI64, {std::ssize(dims)}), dims));
}

void ImportSize(NodeImporter& node) {
  const Expr size = CanonicalDimension(Product(DimsOf(node.Input(0))));
  node.SetOutput(KnownTensor(TensorType::Static(DType::kI64, {}), {size}));
}

void ImportIdentity(NodeImporter& node) { node.SetOutput(node.Input(0)); }

// Dropout is random when it trains with a ratio other than 0.
void RefuseRandomDropout(NodeImporter& node) {
  Expr ratio = node.OptionalScalarInput(1);
  const Expr training = node.OptionalScalarInput(2);
  node.Int("seed", 0);
  if (!training) return;
  if (!ratio) ratio = ScalarTensor(DType::kF32, 0.5);
  const Expr infers = node.Apply("not", {training});
  const Expr keeps_all =
      node.Apply("equal", {ratio, ScalarTensor(ratio.dtype(), 0)});
  const auto surely = [](const Expr& condition) {
    const auto known = KnownElements(condition);
    return known && AsInt(known->front()) == 1;
  };
  if (surely(infers) || surely(keeps_all)) return;
  const char* const feature = "Dropout in training mode, which is random";
  const Expr is_identity = node.Apply("max", {infers, keeps_all});
  if (KnownElements(is_identity)) node.Unsupported(feature);
  node.Require(is_identity, feature);
}

void ImportDropout(NodeImporter& node) {
  const Expr x = node.Input(0);
  if (node.opset() >= 12) {
    RefuseRandomDropout(node);
  } else {
    node.Float("ratio", 0.5);  // It counts only in training.
  }
  node.SetOutput(x);
  if (node.HasOutput(1)) {
    const DType dtype = node.opset() >= 10 ? DType::kBool : x.dtype();
    node.SetOutput(
        node.Apply("full", {Shape(DimsOf(x)), ScalarTensor(dtype, 1)}), 1);
  }
}

const bool kRegistered = RegisterImporters({
    {"Constant", 1, ImportConstant},
    {"ConstantOfShape", 9, ImportConstantOfShape},
    {"Dropout", 7, ImportDropout},
    {"Identity", 1, ImportIdentity},
    {"Shape", 1, ImportShape},
    {"Size", 1, ImportSize},
});

}  // namespace
}  // namespace weft::onnx_import
