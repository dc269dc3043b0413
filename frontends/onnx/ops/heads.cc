#include "frontends/onnx/ops/heads.h"

namespace weft::onnx_import {

Array SplitHeads(const Array& x, const Dim& heads) {
  x.OfRank(3, "an input with its heads together");
  return x.Reshape({x.dim(0), x.dim(1), heads, FloorDiv(x.dim(2), heads)})
      .Transpose({0, 2, 1, 3});
}

Array JoinHeads(const Array& x) {
  return x.Transpose({0, 2, 1, 3})
      .Reshape({x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

Array GroupedProduct(const Array& x, const Array& shared) {
  const Dim groups = shared.dim(1);
  if (AsInt(Simplify(Eq(x.dim(1), groups))) == 1) return Matmul(x, shared);
  Require(Eq(FloorMod(x.dim(1), groups), 0),
          "the heads of the keys do not divide those of the queries");
  const Array product =
      Matmul(x.Reshape({x.dim(0), groups, FloorDiv(x.dim(1), groups) * x.dim(2),
                        x.dim(3)}),
             shared);
  return product.Reshape({product.dim(0), x.dim(1), x.dim(2), shared.dim(3)});
}

}  // namespace weft::onnx_import
