// Reductions over whole axes.

#include <numeric>
#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "ir/ops/type_rules.h"

namespace weft::onnx_import {
namespace {

// The axes are an attribute before opset `axes_input_since`.
auto As(std::string_view op, int axes_input_since) {
  return [=](NodeImporter& node) {
    const Expr x = node.Input(0);
    const bool by_input = node.opset() >= axes_input_since;
    std::vector<int64_t> axes =
        (by_input ? node.OptionalIntsInput(1, "axes") : node.Ints("axes"))
            .value_or(std::vector<int64_t>());
    const bool empty_is_none = by_input && node.Flag("noop_with_empty_axes");
    if (axes.empty() && !empty_is_none) {
      axes.resize(DimsOf(x).size());
      std::iota(axes.begin(), axes.end(), 0);
    }
    axes = node.Check(ResolveAxes(axes, DimsOf(x).size()));
    const Expr keep_dims = Bool(node.Flag("keepdims", true));
    node.SetOutput(axes.empty() ? x
                                : node.Apply(op, {x},
                                             {{"axes", Shape::Of(axes)},
                                              {"keep_dims", keep_dims}}));
  };
}

const bool kRegistered = RegisterImporters({
    {"ReduceMax", 1, As("reduce_max", 18)},
    {"ReduceMean", 1, As("reduce_mean", 18)},
    {"ReduceMin", 1, As("reduce_min", 18)},
    {"ReduceSum", 1, As("reduce_sum", 13)},
});

}  // namespace
}  // namespace weft::onnx_import
