// Convolution, its transpose, and Col2Im.

#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/windows.h"

namespace weft::onnx_import {
namespace {

void ImportConv(NodeImporter& node) {
  const auto [x, weights, attributes] =
      Convolution(node, node.Input(0), node.Input(1));
  const Array bias = node.OptionalInput(2);
  if (!bias) return node.SetOutput(Apply("conv", {x, weights}, attributes));
  const Array sum = Apply("conv", {x.Widened(), weights.Widened()}, attributes);
  node.SetOutput(WithChannelBias(sum, bias.Widened()).Cast(x.dtype()));
}

bool IsFiniteConstant(const Array& x) {
  const auto* constant = x.expr().TryAs<Constant>();
  if (constant == nullptr) return false;
  const Tensor& tensor = constant->tensor();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!std::isfinite(ScalarToDouble(x.dtype(), tensor.Get(i)))) return false;
  }
  return true;
}

void ImportConvTranspose(NodeImporter& node) {
  const int64_t groups = node.Positive("group", 1);
  const Array weights = InGroups(node.Input(1), groups);
  Window window(node, KernelOf(node, weights));
  const int64_t rank = std::ssize(window.kernel);
  const Array given = node.Input(0);
  const Array x =
      given.OfRank(rank + 2, "the input")
          .OfShape(Join({{given.dim(0), weights.dim(0)}, given.dims(2)}));
  const Ints extra = node.PerAxis("output_padding", rank, 0);
  const std::string_view mode =
      node.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  const std::optional<Ints> shape =
      node.Find<Ints>("output_shape").value_or(Ints()).empty()
          ? std::nullopt
          : std::optional(node.PerAxis("output_shape", rank, 1));
  window.pads_more_after = mode == "SAME_UPPER";
  std::vector<Expr> sizes;
  std::vector<Expr> starts;
  for (int64_t d = 0; d < rank; ++d) {
    const Dim whole =
        ((x.dim(2 + d) - 1) * window.strides[d]) + window.Span(d) + extra[d];
    Dim wanted = whole - window.before[d] - window.after[d];
    if (shape || mode.starts_with("SAME")) {
      wanted = shape ? Dim((*shape)[d]) : Dim(x.dim(2 + d) * window.strides[d]);
      window.SharePadding(d, Max(whole - wanted, 0));
    }
    sizes.push_back(Extent(wanted));
    starts.push_back(Extent(window.before[d]));
  }
  const Array bias = node.OptionalInput(2);
  const Array y = CallOf("conv_transpose",
                         {(bias ? x.Widened() : x).expr(), weights.expr(),
                          Shape(sizes), Shape(starts)},
                         {{"strides", Shape::Of(window.strides)},
                          {"dilations", Shape::Of(window.dilations)},
                          {"groups", Index(groups)},
                          {"finite_weights", Bool(IsFiniteConstant(weights))}});
  node.SetOutput(bias ? WithChannelBias(y, bias.Widened()).Cast(x.dtype()) : y);
}

void ImportCausalConvWithState(NodeImporter& node) {
  const Array x = node.Input(0).OfRank(3, "the input");
  const Array weights = node.Input(1).OfRank(3, "the weights");
  const std::optional<int64_t> channels = AsInt(weights.dim(0));
  if (!channels)
    UnsupportedBeforeCall(
        "CausalConvWithState with a symbolic number of channels, which --dim "
        "can fix");
  const int64_t dilation = node.Since(29) ? node.Positive("dilation", 1) : 1;
  const Dim carried = (weights.dim(2) - 1) * dilation;
  const Array past = node.OptionalInput(3);
  const Array current = x.OfShape({x.dim(0), *channels, x.dim(2)});
  const Array all =
      past ? Concat({past.OfShape({x.dim(0), *channels, carried}), current}, 2)
           : current.PadAxis(2, carried, 0);
  // The input may be empty, but a convolution needs room for one window.
  const int spare = AsInt(x.dim(2)) > 0 ? 0 : 1;
  Array y =
      Apply(
          "conv", {all.Widened().PadAxis(2, 0, spare), weights.Widened()},
          {{"groups", Index(*channels)}, {"dilations", Shape::Of({dilation})}})
          .Slice(2, 0, x.dim(2));
  if (const Array bias = node.OptionalInput(2))
    y = WithChannelBias(y, bias.Widened());
  if (node.Choice("activation", {"none", "silu", "swish"}) != "none")
    y = y * y.Map("sigmoid");
  node.SetOutputs({y.Cast(x.dtype()), all.Slice(2, x.dim(2), carried)});
}

void ImportCol2Im(NodeImporter& node) {
  const Array columns = node.Input(0).OfRank(3, "the input");
  Dims image = node.ListInput(1, "image shape");
  Dims block = node.ListInput(2, "block shape");
  if (block.size() != image.size())
    Fail("the image and the block differ in rank");
  for (Dim& dim : block) dim = Extent(dim);
  const Window window(node, block);
  Dims counts;
  for (size_t d = 0; d < image.size(); ++d) {
    image[d] = Extent(image[d]);
    counts.push_back(window.Count(d, image[d]));
  }
  const Dim batch = columns.dim(0);
  const Dim channels = Extent(FloorDiv(columns.dim(1), Product(block)));
  // A few taps are added along the rows of each channel, as they are stored.
  // Otherwise the channels go side by side, and share each test of a tap.
  constexpr int64_t kFewTaps = 32;
  const bool by_planes = !image.empty() && AsInt(image.back()) &&
                         window.strides.back() == 1 &&
                         AsInt(Product(block)).value_or(INT64_MAX) <= kFewTaps;
  const Dim images = by_planes ? Dim(batch * channels) : batch;
  const Dim depth = by_planes ? Dim(1) : channels;
  const Array taps =
      columns.OfShape({batch, channels * Product(block), Product(counts)})
          .Reshape({images, depth, Product(block), Product(counts)})
          .Transpose({0, 3, 2, 1})
          .Reshape(Join({{images}, counts, block, {depth}}));
  const Array sums = CallOf(
      "overlap_add",
      {taps.expr(), Shape(ToExprs(window.before)), Shape(ToExprs(image))},
      {{"strides", Shape::Of(window.strides)},
       {"dilations", Shape::Of(window.dilations)}});
  node.SetOutput(by_planes ? sums.Reshape(Join({{batch, channels}, image}))
                           : sums.MoveAxis(-1, 1));
}

const bool kRegistered = RegisterImporters(
    "convolutions", {
                        {"CausalConvWithState", 27, ImportCausalConvWithState},
                        {"Col2Im", 18, ImportCol2Im},
                        {"Conv", 1, ImportConv},
                        {"ConvTranspose", 1, ImportConvTranspose},
                    });

}  // namespace

}  // namespace weft::onnx_import
