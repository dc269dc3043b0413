// Matrix products, and the determinant.

#include <cmath>
#include <string_view>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

Array Matrix(NodeImporter& node, size_t input, std::string_view transposed) {
  const Array matrix = node.Input(input).OfRank(2, "each factor").Widened();
  return node.Flag(transposed) ? matrix.Transpose({1, 0}) : matrix;
}

Array Scaled(const Array& x, double factor) {
  if (factor == 1) return x;
  const Array scale = Array::Of(factor, x.dtype());
  if (!IsFloat(x.dtype()) &&
      ScalarToDouble(x.dtype(), scale.expr().As<Constant>().tensor().Get(0)) !=
          factor) {
    Unsupported("Gemm of integers with a factor that they cannot hold");
  }
  return x * scale;
}

void ImportGemm(NodeImporter& node) {
  const Array a = Matrix(node, 0, "transA");
  const Array b = Matrix(node, 1, "transB");
  const Array c = node.Since(11) ? node.OptionalInput(2) : node.Input(2);
  const double beta = node.Float("beta", 1);
  if (!node.Since(7)) node.Flag("broadcast");
  Array y = Scaled(Matmul(a, b), node.Float("alpha", 1));
  // As in BLAS, a beta of 0 leaves C unread, whatever NaNs it holds.
  if (c && beta != 0) y = (y + Scaled(c.Widened(), beta)).OfShape(y.dims());
  node.SetOutput(y.Cast(node.Input(0).dtype()));
}

void ImportMatMul(NodeImporter& node) {
  node.SetOutput(Matmul(node.Input(0), node.Input(1)));
}

void ImportDet(NodeImporter& node) {
  const Array x = node.Input(0);
  const Dims batch = x.dims(0, -2);
  const Dim side = Simpler(x.dim(-1), x.dim(-2));
  const Array squares = x.OfShape(Join({batch, {side, side}}))
                            .Reshape({Product(batch), side, side});
  node.SetOutput(squares.Map("determinant").Reshape(batch));
}

const bool kRegistered =
    RegisterImporters("matrices", {
                                      {"Det", 11, ImportDet},
                                      {"Gemm", 6, ImportGemm},
                                      {"MatMul", 1, ImportMatMul},
                                  });

}  // namespace

}  // namespace weft::onnx_import
