// Matrix products.

#include <string_view>

#include "frontends/onnx/node_importer.h"
#include "ir/ops/formulas.h"
#include "ir/ops/type_rules.h"
#include "ir/polynomial.h"

namespace weft::onnx_import {
namespace {

Expr Matrix(NodeImporter& node, size_t input, std::string_view transposed) {
  const Expr matrix = node.Widened(node.Input(input));
  if (DimsOf(matrix).size() != 2) {
    node.Fail("input ", input, " must be a matrix, but has the shape ",
              FormatDims(DimsOf(matrix)));
  }
  if (!node.Flag(transposed)) return matrix;
  return node.Apply("transpose", {matrix}, {{"order", Shape::Of({1, 0})}});
}

Expr Scaled(NodeImporter& node, const Expr& x, double factor) {
  if (factor == 1) return x;
  const Constant scale = ScalarTensor(x.dtype(), factor);
  if (!IsFloat(x.dtype()) &&
      ScalarToDouble(x.dtype(), scale.tensor().Get(0)) != factor) {
    node.Unsupported("Gemm of integers with a factor that they cannot hold");
  }
  return node.Apply("mul", {x, scale});
}

void ImportGemm(NodeImporter& node) {
  const Expr a = Matrix(node, 0, "transA");
  const Expr b = Matrix(node, 1, "transB");
  const Expr c = node.opset() >= 11 ? node.OptionalInput(2) : node.Input(2);
  const double beta = node.Float("beta", 1);
  const Expr product =
      Scaled(node, node.Apply("matmul", {a, b}), node.Float("alpha", 1));
  // As in BLAS, a beta of 0 leaves C unread, whatever NaNs it holds.
  const Expr y =
      c && beta != 0
          ? node.Apply("add", {product, Scaled(node, node.Widened(c), beta)})
          : product;
  if (!SameDimensions(DimsOf(y), DimsOf(product))) {
    node.Fail("cannot broadcast C, ", FormatDims(DimsOf(c)), ", to ",
              FormatDims(DimsOf(product)));
  }
  node.SetOutput(node.Cast(y, node.Input(0).dtype()));
}

void ImportMatMul(NodeImporter& node) {
  node.SetOutput(node.Apply("matmul", {node.Input(0), node.Input(1)}));
}

const bool kRegistered = RegisterImporters({
    {"Gemm", 7, ImportGemm},
    {"MatMul", 1, ImportMatMul},
});

}  // namespace
}  // namespace weft::onnx_import
