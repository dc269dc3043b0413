// Convolution, its transpose, and Col2Im.

#include <optional>
#include <string_view>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/subscripts.h"
#include "frontends/onnx/ops/windows.h"

namespace weft::onnx_import {
namespace {

void ImportConv(NodeImporter& node) {
  node.SetOutput(
      Convolve(node, node.Input(0), node.Input(1), node.OptionalInput(2)));
}

// Puts `dilation - 1` zeros after each tap along an axis.
Array Dilated(const Array& weights, int64_t axis, int64_t dilation) {
  if (dilation == 1) return weights;
  return weights.Unsqueeze(axis + 1)
      .PadAxis(axis + 1, 0, dilation - 1)
      .Reshape(Join({weights.dims(0, axis),
                     {weights.dim(axis) * dilation},
                     weights.dims(axis + 1)}));
}

// Each phase of the stride takes its own taps, so a plain convolution computes
// the phases as channels, and they are then interleaved. Nothing is cropped.
Array ConvolveTransposed(const Array& x, Array weights, const Window& window,
                         int64_t groups) {
  const int64_t rank = std::ssize(window.kernel);
  const Dim inputs = Simplify(FloorDiv(weights.dim(0), groups));
  const Dim outputs = weights.dim(1);
  Dims split = {groups, inputs, outputs};
  Dims taps;
  Dims pads;
  Ints phases_first = {0};
  Ints taps_last = {2, 1};
  for (int64_t d = 0; d < rank; ++d) {
    const Dim span = window.Span(d);
    taps.emplace_back(Simplify(CeilDiv(span, window.strides[d])));
    pads.emplace_back(taps[d] - 1);
    weights = Dilated(weights, 2 + d, window.dilations[d])
                  .Slice(2 + d, 0, span)
                  .PadAxis(2 + d, 0, (taps[d] * window.strides[d]) - span);
    split.insert(split.end(), {taps[d], window.strides[d]});
    taps_last.push_back(3 + (2 * d));
    phases_first.push_back(4 + (2 * d));
  }
  phases_first.insert(phases_first.end(), taps_last.begin(), taps_last.end());
  const Dims phases = ToDims(window.strides);
  weights =
      weights.Reshape(split)
          .Transpose(phases_first)
          .Reshape(Join({{Product(phases) * outputs * groups, inputs}, taps}));
  for (int64_t d = 0; d < rank; ++d) weights = weights.Flip(2 + d);
  const Array y = Apply(
      "conv", {x.Pad(Join({{0, 0}, pads}), Join({{0, 0}, pads})), weights},
      {{"groups", Index(groups)}});

  // From [batch, group, phases..., output, positions...], by way of channels
  // last.
  Ints interleaved = {0};
  Dims extents;
  for (int64_t d = 0; d < rank; ++d) {
    interleaved.insert(interleaved.end(), {3 + rank + d, 2 + d});
    extents.emplace_back(y.dim(2 + d) * phases[d]);
  }
  interleaved.insert(interleaved.end(), {1, 2 + rank});
  return y.Reshape(Join({{x.dim(0), groups}, phases, {outputs}, y.dims(2)}))
      .Transpose(interleaved)
      .Reshape(Join({{x.dim(0)}, extents, {outputs * groups}}))
      .MoveAxis(-1, 1);
}

void ImportConvTranspose(NodeImporter& node) {
  const Array weights = InGroups(node.Input(1), node.Positive("group", 1));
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
      node.Has("output_shape")
          ? std::optional(node.PerAxis("output_shape", rank, 1))
          : std::nullopt;
  window.pads_more_after = mode == "SAME_UPPER";
  Array y = ConvolveTransposed(x.Widened(), weights.Widened(), window,
                               node.Positive("group", 1));
  for (int64_t d = 0; d < rank; ++d) {
    const Dim whole =
        ((x.dim(2 + d) - 1) * window.strides[d]) + window.Span(d) + extra[d];
    Dim wanted = whole - window.before[d] - window.after[d];
    if (shape || mode.starts_with("SAME")) {
      wanted = shape ? Dim((*shape)[d]) : Dim(x.dim(2 + d) * window.strides[d]);
      window.SharePadding(d, Max(whole - wanted, 0));
    }
    const Dim missing = window.before[d] + wanted - y.dim(2 + d);
    y = y.PadAxis(2 + d, 0, Max(Simplify(missing), 0))
            .Slice(2 + d, window.before[d], wanted);
  }
  node.SetOutput(WithChannelBias(y, node.OptionalInput(2)
                                        ? node.Input(2).Widened()
                                        : Array())
                     .Cast(x.dtype()));
}

void ImportCausalConvWithState(NodeImporter& node) {
  const Array x = node.Input(0).OfRank(3, "the input");
  const Array weights = node.Input(1).OfRank(3, "the weights");
  const std::optional<int64_t> channels = AsInt(weights.dim(0));
  if (!channels)
    Unsupported("CausalConvWithState with a symbolic number of channels");
  const Dim carried = weights.dim(2) - 1;
  const Array past = node.OptionalInput(3);
  const Array current = x.OfShape({x.dim(0), *channels, x.dim(2)});
  const Array all =
      past ? Concat({past.OfShape({x.dim(0), *channels, carried}), current}, 2)
           : current.PadAxis(2, carried, 0);
  Array y = Apply("conv", {all.Widened(), weights.Widened()},
                  {{"groups", Index(*channels)}});
  if (const Array bias = node.OptionalInput(2))
    y = WithChannelBias(y, bias.Widened());
  if (node.Choice("activation", {"none", "silu", "swish"}) != "none")
    y = y * y.Map("sigmoid");
  node.SetOutputs({y.Cast(x.dtype()), all.Slice(2, x.dim(2), carried)});
}

// Adds each tap of each window to its place in the padded image.
void ImportCol2Im(NodeImporter& node) {
  const Array columns = node.Input(0).OfRank(3, "the input");
  Dims image = node.ListInput(1, "image shape");
  Dims block = node.ListInput(2, "block shape");
  const int64_t rank = std::ssize(image);
  if (block.size() != image.size())
    Fail("the image and the block differ in rank");
  for (Dim& dim : block) dim = Extent(dim);
  const Window window(node, block);
  Dims padded;
  Dims counts;
  Array places = Array::Of(Dim(0));
  for (int64_t d = 0; d < rank; ++d) {
    image[d] = Extent(image[d]);
    padded.emplace_back(image[d] + window.before[d] + window.after[d]);
    counts.push_back(window.Count(d, image[d]));
    const Array taps =
        (Array::Iota(block[d]) * Index(window.dilations[d])).Along(d, 2 * rank);
    const Array starts = (Array::Iota(counts[d]) * Index(window.strides[d]))
                             .Along(rank + d, 2 * rank);
    places = (places * padded[d]) + taps + starts;
  }
  const Dims planes = {columns.dim(0),
                       Extent(FloorDiv(columns.dim(1), Product(block)))};
  const Array updates =
      columns.Reshape(Join({planes, {Product(block) * Product(counts)}}))
          .MoveAxis(2, 0);
  const Array zeros =
      Array::Of(0.0, columns.dtype()).BroadcastTo(Join({padded, planes}));
  Array y = ScatterRows(zeros, places, updates, planes, "add")
                .MoveAxis(-1, 0)
                .MoveAxis(-1, 0);
  for (int64_t d = 0; d < rank; ++d)
    y = y.Slice(2 + d, window.before[d], image[d]);
  node.SetOutput(y);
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
