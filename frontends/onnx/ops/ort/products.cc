// ONNX Runtime's fused convolutions and products.

#include <string_view>

#include "absl/strings/str_cat.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/ort/fused_activation.h"

namespace weft::onnx_import {
namespace {

void ImportFusedConv(NodeImporter& node) {
  node.SetOutput(FusedConvolution(node, node.Input(1)));
}

void ImportFusedGemm(NodeImporter& node) {
  node.SetOutput(WithFusedActivation(
      node,
      node.Delegate("Gemm", 13,
                    {node.Input(0), node.Input(1), node.OptionalInput(2)})));
}

// `name` is "A" or "B". With `transBatch`, the rows come before the batch.
Array Factor(NodeImporter& node, Array x, std::string_view name) {
  if (node.Flag(absl::StrCat("transBatch", name))) x = x.MoveAxis(0, -2);
  return node.Flag(absl::StrCat("trans", name)) && x.rank() > 1
             ? x.MoveAxis(-1, -2)
             : x;
}

void ImportFusedMatMul(NodeImporter& node) {
  const Array a = Factor(node, node.Input(0).OfFloats(), "A");
  const Array b = Factor(node, node.Input(1), "B");
  const double alpha = node.Float("alpha", 1);
  node.SetOutput(
      alpha == 1 ? Matmul(a, b)
                 : (Matmul(a.Widened(), b.Widened()) * alpha).Cast(a.dtype()));
}

// The differences are summed as they stand, since expanding the square would
// cancel for rows that are close.
void ImportCDist(NodeImporter& node) {
  const Array a = node.Input(0).OfRank(2, "the first input");
  const Array b = node.Input(1).OfRank(2, "the second input");
  const Array gaps = a.Unsqueeze(1) - b.OfShape({b.dim(0), a.dim(1)});
  const Array squares = (gaps * gaps).Reduce("sum", {2}, /*keep_dims=*/false);
  node.SetOutput(node.Choice("metric", {"sqeuclidean", "euclidean"}) ==
                         "euclidean"
                     ? squares.Map("sqrt")
                     : squares);
}

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's matrices",
    {
        {"com.microsoft.CDist", 0, ImportCDist},
        {"com.microsoft.FusedConv", 0, ImportFusedConv},
        {"com.microsoft.FusedGemm", 0, ImportFusedGemm},
        {"com.microsoft.FusedMatMul", 0, ImportFusedMatMul},
        {"com.microsoft.TransposeMatMul", 0, ImportFusedMatMul},
    });

}  // namespace
}  // namespace weft::onnx_import
