// Convolution and the pools, which slide a window over the spatial axes.

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/node_importer.h"
#include "ir/ops/formulas.h"
#include "ir/ops/type_rules.h"
#include "ir/polynomial.h"

namespace weft::onnx_import {
namespace {

using Ints = std::vector<int64_t>;

List<Expr> SpatialDims(NodeImporter& node, const Expr& x) {
  if (DimsOf(x).size() < 3) {
    node.Fail("the shape ", FormatDims(DimsOf(x)), " has no spatial axis");
  }
  return DimsOf(x).subspan(2);
}

void CheckPerAxis(NodeImporter& node, std::string_view name,
                  List<int64_t> values, size_t rank) {
  const auto in_range = [](int64_t value) {
    return value >= 1 && value <= kMaxWindowAttribute;
  };
  if (values.size() != rank || !std::ranges::all_of(values, in_range)) {
    node.Fail(name, " must be ", rank, " numbers from 1 to ",
              kMaxWindowAttribute, ", not ",
              FormatDims(Shape::Of(values).dims()));
  }
}

// The pads that give ceil(extent / stride) windows along each axis.
Ints SamePads(NodeImporter& node, List<Expr> extents, List<Expr> kernel,
              const Ints& strides, const Ints& dilations, bool more_after) {
  const size_t rank = extents.size();
  const std::optional<Ints> taps = Shape(kernel).constants();
  if (!taps) node.Unsupported("auto_pad with a symbolic kernel");
  CheckPerAxis(node, "kernel_shape", *taps, rank);
  Ints pads(2 * rank);
  for (size_t d = 0; d < rank; ++d) {
    const std::optional<int64_t> extent = AsInt(extents[d]);
    if (!extent && strides[d] > 1 && (*taps)[d] > 1) {
      node.Unsupported("auto_pad with a stride over a symbolic dimension");
    }
    // What the last window finds of the input.
    const int64_t remainder = ((extent.value_or(1) - 1) % strides[d]) + 1;
    const int64_t span = (((*taps)[d] - 1) * dilations[d]) + 1;
    const int64_t total = std::max<int64_t>(span - remainder, 0);
    pads[d] = more_after ? total / 2 : total - (total / 2);
    pads[rank + d] = total - pads[d];
  }
  return pads;
}

// Weft's strides, pads and dilations, each in full.
std::vector<Attribute> WindowAttributes(NodeImporter& node, const Expr& x,
                                        List<Expr> kernel, bool has_dilations) {
  const List<Expr> extents = SpatialDims(node, x);
  const Ints ones(extents.size(), 1);
  const Ints zeros(2 * extents.size(), 0);
  const Ints strides = node.Ints("strides").value_or(ones);
  const Ints dilations =
      has_dilations ? node.Ints("dilations").value_or(ones) : ones;
  CheckPerAxis(node, "strides", strides, extents.size());
  CheckPerAxis(node, "dilations", dilations, extents.size());

  Ints pads = node.Ints("pads").value_or(zeros);
  const std::string mode = node.Text("auto_pad", "NOTSET");
  if (mode != "NOTSET" && pads != zeros) {
    node.Fail("pads and auto_pad cannot both be given");
  }
  if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
    pads = SamePads(node, extents, kernel, strides, dilations,
                    mode == "SAME_UPPER");
  } else if (mode != "NOTSET" && mode != "VALID") {
    node.Fail("there is no auto_pad mode ", Quote(mode));
  }
  return {{"strides", Shape::Of(strides)},
          {"pads", Shape::Of(pads)},
          {"dilations", Shape::Of(dilations)}};
}

void ImportConv(NodeImporter& node) {
  const Expr x = node.Input(0);
  const Expr w = node.Input(1);
  const List<Expr> kernel = SpatialDims(node, w);
  if (const std::optional<Ints> stated = node.Ints("kernel_shape")) {
    const Shape shape = Shape::Of(*stated);
    if (!SameDimensions(shape.dims(), kernel)) {
      node.Fail("kernel_shape is ", FormatDims(shape.dims()),
                ", but the weights are ", FormatDims(DimsOf(w)));
    }
  }
  std::vector<Attribute> attributes =
      WindowAttributes(node, x, kernel, /*has_dilations=*/true);
  attributes.emplace_back("groups", Index(node.Int("group", 1)));
  const Expr bias = node.OptionalInput(2);
  Expr y = node.Apply("conv",
                      {bias ? node.Widened(x) : x, bias ? node.Widened(w) : w},
                      attributes);
  if (bias) {
    if (!SameDimensions(DimsOf(bias), DimsOf(w).first(1))) {
      node.Fail("the bias must have the shape ", FormatDims(DimsOf(w).first(1)),
                ", but has ", FormatDims(DimsOf(bias)));
    }
    std::vector<Expr> per_channel(kernel.size() + 1, Index(1));
    per_channel[0] = DimsOf(w)[0];
    y = node.Apply("add", {y, node.Reshape(node.Widened(bias), per_channel)});
  }
  node.SetOutput(node.Cast(y, x.dtype()));
}

// Each pool gained `ceil_mode` and `dilations` in an opset of its own.
std::vector<Attribute> PoolAttributes(NodeImporter& node, int ceil_mode_since,
                                      int dilations_since) {
  const Shape kernel = Shape::Of(node.Required<Ints>("kernel_shape"));
  std::vector<Attribute> attributes = WindowAttributes(
      node, node.Input(0), kernel.dims(), node.opset() >= dilations_since);
  const bool ceil_mode =
      node.opset() >= ceil_mode_since && node.Flag("ceil_mode");
  attributes.emplace_back("kernel", kernel);
  // The sizes that auto_pad gives are the same in both modes.
  attributes.emplace_back(
      "ceil_mode",
      Bool(ceil_mode && node.Text("auto_pad", "NOTSET") == "NOTSET"));
  return attributes;
}

void ImportMaxPool(NodeImporter& node) {
  const Expr x = node.Input(0);
  std::vector<Attribute> attributes = PoolAttributes(node, 10, 10);
  const Expr y = node.SetOutput(node.Apply("max_pool", {x}, attributes));
  if (node.opset() < 8) return;
  attributes.emplace_back("column_major", Bool(node.Flag("storage_order")));
  if (node.HasOutput(1)) {
    node.SetOutput(node.Apply("max_pool_indices", {x, y}, attributes), 1);
  }
}

void ImportAveragePool(NodeImporter& node) {
  std::vector<Attribute> attributes = PoolAttributes(node, 10, 19);
  attributes.emplace_back(
      "count_include_pad",
      Bool(node.opset() >= 7 && node.Flag("count_include_pad")));
  node.SetOutput(node.Apply("avg_pool", {node.Input(0)}, attributes));
}

// The p-norm of the input, over whatever `sum` adds up.
void ImportNorm(NodeImporter& node, absl::FunctionRef<Expr(const Expr&)> sum) {
  const DType dtype = node.Input(0).dtype();
  node.Check(CheckDomain(dtype, Domain::kFloats));
  const auto p = static_cast<double>(node.Int("p", 2));
  if (p < 1) node.Fail("p must be positive, but is ", p);
  const Expr x = node.Widen(node.Input(0));
  const auto power = [&](const Expr& base, double exponent) {
    return node.Apply("pow", {base, ScalarTensor(x.dtype(), exponent)});
  };
  const Expr norm = p == 2
                        ? node.Apply("sqrt", {sum(node.Apply("mul", {x, x}))})
                        : power(sum(power(node.Apply("abs", {x}), p)), 1 / p);
  node.SetOutput(node.Cast(norm, dtype));
}

void ImportLpPool(NodeImporter& node) {
  ImportNorm(node, [&](const Expr& x) {
    return node.Apply("sum_pool", {x}, PoolAttributes(node, 18, 18));
  });
}

Expr ReduceSpatial(NodeImporter& node, std::string_view op, const Expr& x) {
  Ints axes(SpatialDims(node, x).size());
  std::iota(axes.begin(), axes.end(), 2);
  return node.Apply(op, {x},
                    {{"axes", Shape::Of(axes)}, {"keep_dims", Bool(true)}});
}

auto GlobalPool(std::string_view op) {
  return [op](NodeImporter& node) {
    node.SetOutput(ReduceSpatial(node, op, node.Input(0)));
  };
}

void ImportGlobalLpPool(NodeImporter& node) {
  ImportNorm(node, [&](const Expr& x) {
    return ReduceSpatial(node, "reduce_sum", x);
  });
}

const bool kRegistered = RegisterImporters({
    {"AveragePool", 1, ImportAveragePool},
    {"Conv", 1, ImportConv},
    {"GlobalAveragePool", 1, GlobalPool("reduce_mean")},
    {"GlobalLpPool", 2, ImportGlobalLpPool},
    {"GlobalMaxPool", 1, GlobalPool("reduce_max")},
    {"LpPool", 2, ImportLpPool},
    {"MaxPool", 1, ImportMaxPool},
});

}  // namespace
}  // namespace weft::onnx_import
