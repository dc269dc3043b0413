// The pools, and MaxUnpool.

#include <cmath>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/pool.h"
#include "frontends/onnx/ops/subscripts.h"
#include "frontends/onnx/ops/windows.h"

namespace weft::onnx_import {
namespace {

void ImportMaxPool(NodeImporter& node) {
  const Array x = node.Input(0);
  const Pool pool(node, x, 10, 10);
  const Array y = pool.Of("max_pool", {x}, -INFINITY);
  node.SetOutput(y);
  if (!node.Since(8)) return;
  const Attribute order("column_major", Bool(node.Flag("storage_order")));
  if (!node.HasOutput(1)) return;
  if (pool.has_symbolic_pads())
    UnsupportedBeforeCall(
        "MaxPool's indices under auto_pad with a stride over a symbolic "
        "dimension, which --dim can fix");
  node.SetOutput(pool.Of("max_pool_indices", {x, y}, -INFINITY, {order}), 1);
}

void ImportAveragePool(NodeImporter& node) {
  const Array x = node.Input(0);
  const Pool pool(node, x, 10, 19);
  const bool counts_padding = node.Since(7) && node.Flag("count_include_pad");
  if (counts_padding || !pool.has_symbolic_pads()) {
    node.SetOutput(pool.Of("avg_pool", {x}, 0,
                           {{"count_include_pad", Bool(counts_padding)}}));
    return;
  }
  const Array wide = x.OfFloats().Widened();
  const Array ones =
      Array::Of(1.0, wide.dtype()).BroadcastTo(Join({{1, 1}, x.dims(2)}));
  const Array sums = pool.Of("sum_pool", {wide}, 0);
  node.SetOutput((sums / pool.Of("sum_pool", {ones}, 0)).Cast(x.dtype()));
}

// The p-norm of the input, over whatever `sum` adds up.
void ImportNorm(NodeImporter& node,
                absl::FunctionRef<Array(const Array&)> sum) {
  const Array x = node.Input(0).OfFloats().Widened();
  const auto p = static_cast<double>(node.Positive("p", 2));
  const auto power = [&](const Array& base, double exponent) {
    return Apply("pow", {base, Array::Of(exponent, x.dtype())});
  };
  const Array norm = p == 2 ? sum(x * x).Map("sqrt")
                            : power(sum(power(x.Map("abs"), p)), 1 / p);
  node.SetOutput(norm.Cast(node.Input(0).dtype()));
}

void ImportLpPool(NodeImporter& node) {
  ImportNorm(node, [&](const Array& x) {
    return Pool(node, x, 18, 18).Of("sum_pool", {x}, 0);
  });
}

Array ReduceSpatial(std::string_view op, const Array& x) {
  return x.Reduce(op, Count(2, 2 + std::ssize(SpatialDims(x))));
}

auto GlobalPool(std::string_view op) {
  return [op](NodeImporter& node) {
    node.SetOutput(ReduceSpatial(op, node.Input(0)));
  };
}

void ImportGlobalLpPool(NodeImporter& node) {
  ImportNorm(node, [](const Array& x) { return ReduceSpatial("sum", x); });
}

void ImportMaxUnpool(NodeImporter& node) {
  const Array x = node.Input(0);
  const Window window(node, ToDims(node.Required<Ints>("kernel_shape")),
                      /*has_dilations=*/false);
  Dims dims = x.OfRank(std::ssize(window.kernel) + 2, "the input").dims();
  for (size_t d = 0; d < window.kernel.size(); ++d) {
    dims[2 + d] = ((dims[2 + d] - 1) * window.strides[d]) + window.kernel[d] -
                  window.before[d] - window.after[d];
  }
  if (node.OptionalInput(2)) {
    dims = node.ListInput(2, "output shape");
    x.OfRank(std::ssize(dims), "the input");
  }
  const Array zeros = Array::Of(0.0, x.dtype()).BroadcastTo(dims);
  node.SetOutput(ScatterRows(zeros, node.Input(1).OfShape(x.dims()), x));
}

const bool kRegistered =
    RegisterImporters("pools", {
                                   {"AveragePool", 1, ImportAveragePool},
                                   {"GlobalAveragePool", 1, GlobalPool("mean")},
                                   {"GlobalLpPool", 2, ImportGlobalLpPool},
                                   {"GlobalMaxPool", 1, GlobalPool("max")},
                                   {"LpPool", 2, ImportLpPool},
                                   {"MaxPool", 1, ImportMaxPool},
                                   {"MaxUnpool", 9, ImportMaxUnpool},
                               });

}  // namespace

}  // namespace weft::onnx_import
