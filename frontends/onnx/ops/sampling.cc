// Ops that read an image at points which are data: GridSample, RoiAlign and
// DeformConv. Also AffineGrid, which makes such points.

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/subscripts.h"
#include "frontends/onnx/ops/windows.h"
#include "ops/nn/interpolation.h"

namespace weft::onnx_import {
namespace {

struct Sampler {
  bool is_nearest = false;
  formula::Filter filter = {};
  // What lies outside the image.
  std::string_view padding = "zeros";
  // Whether a reflection is about the outermost samples, or half a step beyond.
  bool aligns_corners = false;
};

// One sample, or one of its coordinates.
struct Tap {
  Array position;
  Array weight;
};

Array Reflected(const Array& position, const Dim& extent, bool aligns_corners) {
  const Dim period = aligns_corners ? (extent - 1) * 2 : extent * 2;
  const Array phase = Remainder(position, period);
  return Minimum(phase, (aligns_corners ? period : Dim(period - 1)) - phase);
}

std::vector<Tap> TapsAround(const Array& point, const Dim& extent,
                            const Sampler& sampler) {
  const int64_t radius = sampler.is_nearest ? 0 : sampler.filter.radius();
  // The taps count as integers, since far out a float cannot tell them apart.
  constexpr double kFar = 0x1p62;
  const bool pads_with_zeros = sampler.padding == "zeros";
  Array x = Clamp(point, -kFar, kFar);
  // A NaN is a point outside the image.
  if (pads_with_zeros) x = Where(Equal(point, point), x, -kFar);
  const Array base = x.Map(sampler.is_nearest ? "round" : "floor");
  const Array pixel = base.Cast(DType::kI64);
  std::vector<Tap> taps;
  for (int64_t offset = sampler.is_nearest ? 0 : 1 - radius; offset <= radius;
       ++offset) {
    Array weight =
        sampler.is_nearest
            ? Array::Of(1.0, x.dtype()).BroadcastTo(x.dims())
            : sampler.filter.Weight(static_cast<double>(offset) - (x - base));
    Array position = pixel + Index(offset);
    // A second use of the position would have it stored.
    if (pads_with_zeros)
      weight = Where((pixel >= Index(-offset)) & (pixel < extent - offset),
                     weight, 0);
    if (sampler.padding == "reflection")
      position = Reflected(position, extent, sampler.aligns_corners);
    taps.push_back({Clamp(position, 0, extent - 1), weight});
  }
  return taps;
}

// The weighted samples that add up to the image's value at each point, with the
// channels last. `batch` and the `points`, one for each spatial axis,
// broadcast.
Arrays WeightedSamples(const Array& image, const Array& batch,
                       const Arrays& points, const Sampler& sampler) {
  constexpr int64_t kMostSpatialAxes = 4;
  if (std::ssize(points) > kMostSpatialAxes)
    Unsupported("sampling in over ", kMostSpatialAxes, " dimensions");
  std::vector<Tap> samples = {{batch, Array::Of(1.0, points[0].dtype())}};
  for (int64_t d = 0; d < std::ssize(points); ++d) {
    const std::vector<Tap> earlier = std::exchange(samples, {});
    for (const Tap& tap : TapsAround(points[d], image.dim(2 + d), sampler)) {
      for (const Tap& outer : earlier)
        samples.push_back({(outer.position * image.dim(2 + d)) + tap.position,
                           outer.weight * tap.weight});
    }
  }
  // A sample without weight must not pass on its infinity or NaN. It reads an
  // added pixel of zeros, since a test would be a branch that is hard to
  // predict.
  const Dim count = image.dim(0) * Product(image.dims(2));
  const Array pixels =
      image.MoveAxis(1, -1).Reshape({count, image.dim(1)}).PadAxis(0, 0, 1);
  Arrays terms;
  for (const Tap& sample : samples) {
    const Array weight = sample.weight.Cast(image.dtype());
    terms.push_back(
        pixels.Gather(Where(Equal(weight, 0), count, sample.position)) *
        weight.Unsqueeze(-1));
  }
  return terms;
}

Array Combined(std::string_view op, const Arrays& terms) {
  Array total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i)
    total = Apply(op, {total, terms[i]});
  return total;
}

// For points that have the image's batch as their first axis.
Array Sample(const Array& image, const Arrays& points, const Sampler& sampler) {
  return Combined(
      "add", WeightedSamples(
                 image, Array::Iota(image.dim(0)).Along(0, points[0].rank()),
                 points, sampler));
}

void ImportGridSample(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t rank = std::ssize(SpatialDims(x));
  const Array given = node.Input(1).OfRank(x.rank(), "the grid").OfFloats();
  const std::string_view mode =
      node.Since(20) ? node.Choice("mode", {"linear", "nearest", "cubic"})
                     : node.Choice("mode", {"bilinear", "nearest", "bicubic"});
  const Sampler sampler = {
      mode == "nearest",
      {mode.ends_with("cubic")},
      node.Choice("padding_mode", {"zeros", "border", "reflection"}),
      node.Flag("align_corners")};
  const Array image = IsFloat(x.dtype()) || sampler.is_nearest
                          ? x.Widened()
                          : x.Cast(DType::kF64);
  Array grid =
      given.OfShape(Join({{x.dim(0)}, given.dims(1, -1), {rank}})).Widened();
  // The weights must have as many digits as the samples.
  if (image.dtype() == DType::kF64 && !sampler.is_nearest)
    grid = grid.Cast(DType::kF64);
  // Where no point is outside the image, a NaN is -1, as in ONNX Runtime.
  if (sampler.padding != "zeros") grid = Where(Equal(grid, grid), grid, -1);
  Arrays points;
  for (int64_t d = 0; d < rank; ++d) {
    // The grid lists the last axis first, and runs from -1 to 1.
    const Array unit = grid.At(-1, rank - 1 - d) + 1;
    points.push_back(sampler.aligns_corners ? unit / 2 * (x.dim(2 + d) - 1)
                                            : ((unit * x.dim(2 + d)) - 1) / 2);
  }
  node.SetOutput(
      Sample(image, points, sampler).MoveAxis(-1, 1).Cast(x.dtype()));
}

void ImportAffineGrid(NodeImporter& node) {
  Dims size = node.ListInput(1, "size");
  const int64_t rank = std::ssize(size) - 2;
  if (rank != 2 && rank != 3) Fail("the size must have 4 or 5 entries");
  for (Dim& dim : size) dim = Extent(dim);
  const Array theta = node.Input(0)
                          .OfFloats()
                          .OfShape({size[0], rank, rank + 1})
                          .Cast(DType::kF64);
  const bool aligns_corners = node.Flag("align_corners");
  const auto column = [&](int64_t i) {
    return theta.At(2, i).Reshape(Join({{size[0]}, Dims(rank, 1), {rank}}));
  };
  Array grid = column(rank);
  for (int64_t d = 0; d < rank; ++d) {
    const Dim extent = size[2 + d];
    const Array twice = Array::Iota(extent).Cast(DType::kF64) * 2;
    const Array unit =
        aligns_corners ? twice / Max(extent - 1, 1) : (twice + 1) / extent;
    grid = grid + ((unit - 1).Along(d, rank + 1) * column(rank - 1 - d));
  }
  node.SetOutput(grid.Cast(node.Input(0).dtype()));
}

// Along one axis, each is [region, bin, sample].
struct RegionSamples {
  Array points;
  Array is_taken;
  Array is_near_image;
};

RegionSamples SamplesAlong(NodeImporter& node, const Array& begin,
                           const Array& end, int64_t bins, const Dim& extent) {
  const bool is_centered =
      node.Since(16) &&
      node.Choice("coordinate_transformation_mode",
                  {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Array bin = (is_centered ? end - begin : Maximum(end - begin, 1)) /
                    static_cast<double>(bins);
  const int64_t ratio = node.Int("sampling_ratio", 0);
  const Array counts =
      ratio > 0 ? Array::Of(Dim(ratio), bin.dtype()).BroadcastTo(bin.dims())
                : bin.Map("ceil");
  const Dim most =
      ratio > 0
          ? Dim(ratio)
          : Dim(Max(counts.ReduceAll("max").Cast(DType::kI64).Element(), 1));
  const Array samples = Array::Iota(most).Cast(bin.dtype());
  const Array starts = (begin - (is_centered ? 0.5 : 0)) +
                       (Array::Iota(bins).Cast(bin.dtype()).Unsqueeze(1) * bin);
  const Array points = starts + ((samples + 0.5) * bin / counts);
  return {Clamp(points, 0, extent - 1), samples < counts,
          (points >= -1) & (points <= extent)};
}

void ImportRoiAlign(NodeImporter& node) {
  const Array image = node.Input(0).OfRank(4, "the input").OfFloats().Widened();
  const Dim count = node.Input(1).dim(0);
  const Array regions = node.Input(1).OfShape({count, 4}).Cast(image.dtype()) *
                        node.Float("spatial_scale", 1);
  const auto edge = [&](int64_t i) { return regions.At(1, i).Along(0, 3); };
  const RegionSamples y = SamplesAlong(
      node, edge(1), edge(3), node.Positive("output_height", 1), image.dim(2));
  const RegionSamples x = SamplesAlong(
      node, edge(0), edge(2), node.Positive("output_width", 1), image.dim(3));
  const auto down = [](const Array& values) {
    return values.Reshape(Join({values.dims(), {1, 1}}));
  };
  const auto across = [](const Array& values) {
    return values.Reshape(Join({{values.dim(0), 1, 1}, values.dims(1)}));
  };
  const Array batch =
      WrapIndex(node.Input(2).OfShape({count}), image.dim(0)).Along(0, 5);
  const Arrays terms =
      WeightedSamples(image, batch, {down(y.points), across(x.points)}, {});
  const Array is_near =
      (down(y.is_near_image) & across(x.is_near_image)).Unsqueeze(-1);
  const Array is_taken = (down(y.is_taken) & across(x.is_taken)).Unsqueeze(-1);
  const Array taken = is_taken.Cast(image.dtype()).Reduce("sum", {2, 4}, false);
  Array pooled;
  if (node.Choice("mode", {"avg", "max"}) == "avg") {
    pooled = Where(is_taken & is_near, Combined("add", terms), 0)
                 .Reduce("sum", {2, 4}, false) /
             taken;
  } else {
    // As ONNX defines it, this is the greatest term, and not the greatest sum.
    pooled =
        Where(is_taken, Where(is_near, Combined("max", terms), 0), -INFINITY)
            .Reduce("max", {2, 4}, false);
  }
  node.SetOutput(
      Where(taken > 0, pooled, 0).MoveAxis(-1, 1).Cast(node.Input(0).dtype()));
}

// Samples every tap of every window, and multiplies those by the weights.
void ImportDeformConv(NodeImporter& node) {
  const Array weights = node.Input(1).Widened();
  const Window window(node, KernelOf(node, weights));
  const int64_t rank = std::ssize(window.kernel);
  const Array x =
      node.Input(0).OfRank(rank + 2, "the input").OfFloats().Widened();
  const int64_t groups = node.Positive("group", 1);
  const int64_t offset_groups = node.Positive("offset_group", 1);
  Dims counts;
  for (int64_t d = 0; d < rank; ++d)
    counts.push_back(window.Count(d, x.dim(2 + d)));
  const Dim images = x.dim(0) * offset_groups;
  const Dim taps = Product(window.kernel);
  const Array offsets =
      node.Input(2)
          .OfShape(Join({{x.dim(0), taps * offset_groups * rank}, counts}))
          .Widened()
          .Reshape(Join({{images}, window.kernel, {rank}, counts}));
  Arrays points;
  for (int64_t d = 0; d < rank; ++d) {
    const Array within =
        (Array::Iota(window.kernel[d]) * Index(window.dilations[d]))
            .Along(d, 2 * rank);
    const Array starts =
        ((Array::Iota(counts[d]) * Index(window.strides[d])) - window.before[d])
            .Along(rank + d, 2 * rank);
    points.push_back((within + starts).Cast(x.dtype()) +
                     offsets.At(1 + rank, d));
  }
  Array samples = Sample(
      x.Reshape(Join({{images, FloorDiv(x.dim(1), offset_groups)}, x.dims(2)})),
      points, {});
  if (const Array mask = node.OptionalInput(4))
    samples =
        samples * mask.Widened().Reshape(Join({samples.dims(0, -1), {1}}));
  const Dim depth = weights.dim(1) * taps;
  const Array columns = samples.MoveAxis(-1, 1).Reshape(
      {x.dim(0), groups, depth, Product(counts)});
  const Array y =
      Matmul(weights.Reshape({groups, FloorDiv(weights.dim(0), groups), depth}),
             columns)
          .Reshape(Join({{x.dim(0), weights.dim(0)}, counts}));
  node.SetOutput(WithChannelBias(y, node.OptionalInput(3)
                                        ? node.Input(3).Widened()
                                        : Array())
                     .Cast(node.Input(0).dtype()));
}

const bool kRegistered =
    RegisterImporters("resampling", {
                                        {"AffineGrid", 20, ImportAffineGrid},
                                        {"DeformConv", 19, ImportDeformConv},
                                        {"GridSample", 16, ImportGridSample},
                                        {"RoiAlign", 10, ImportRoiAlign},
                                    });

}  // namespace

}  // namespace weft::onnx_import
