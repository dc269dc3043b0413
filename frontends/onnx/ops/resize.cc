// Resize and Upsample, an axis at a time.

#include <cmath>
#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/interpolation.h"

namespace weft::onnx_import {
namespace {

struct Method {
  std::string_view mode = "nearest";
  std::string_view coordinates = "asymmetric";
  // Before opset 11 it is down when enlarging, and up when shrinking.
  std::string_view rounding = "by scale";
  Filter filter;
  bool excludes_outside = false;
  bool antialiases = false;
  double extrapolation = 0;
};

// What happens to one axis. The arrays are `f32` of rank 0.
struct Stretch {
  int64_t axis;
  Dim length = {};
  Array scale = {};
  // The new length before it was rounded.
  Array width = {};
  // The part to crop, as fractions.
  Array begin = {};
  Array end = {};
};

Array Float(const Dim& value) { return Array::Of(value, DType::kF32); }

// Where each new position lies in an axis of `old_length`.
Array Sources(const Method& method, const Stretch& stretch,
              const Dim& old_length) {
  const Array x = Array::Iota(stretch.length).Cast(DType::kF32);
  const Array last = Float(old_length - 1);
  const Array is_single = stretch.width <= 1;
  if (method.coordinates == "asymmetric") return x / stretch.scale;
  if (method.coordinates == "align_corners")
    return Where(is_single, 0, x * last / (stretch.width - 1));
  if (method.coordinates == "tf_crop_and_resize") {
    const Array span = stretch.end - stretch.begin;
    return (stretch.begin * last) +
           Where(is_single, span * last / 2,
                 x * span * last / (stretch.width - 1));
  }
  const Array centers = (x + 0.5) / stretch.scale;
  if (method.coordinates == "tf_half_pixel_for_nn") return centers;
  if (method.coordinates == "pytorch_half_pixel")
    return Where(Float(stretch.length) > 1, centers - 0.5, 0);
  if (method.coordinates == "half_pixel") return centers - 0.5;
  return (Float(old_length) / 2 *
          (1 - (Float(stretch.length) / stretch.width))) +
         centers - 0.5;
}

Array Rounded(const Method& method, const Array& sources, const Array& scale) {
  if (method.rounding == "round_prefer_floor")
    return (sources - 0.5).Map("ceil");
  if (method.rounding == "round_prefer_ceil")
    return (sources + 0.5).Map("floor");
  if (method.rounding == "by scale")
    return Where(scale < 1, sources.Map("ceil"), sources.Map("floor"));
  return sources.Map(method.rounding);
}

Array Interpolate(const Method& method, const Array& x, const Stretch& stretch,
                  const Array& sources) {
  // Against aliasing, the filter is as much wider as the result is smaller.
  const Array narrowing = method.antialiases ? Minimum(stretch.scale, 1)
                                             : Array::Of(1.0, DType::kF32);
  const Dim radius =
      Extent((static_cast<double>(method.filter.radius()) / narrowing)
                 .Map("ceil")
                 .Cast(DType::kI64)
                 .Element());
  const Array offsets =
      (Array::Iota(radius * 2) - (radius - 1)).Cast(DType::kF32);
  const Array taps = offsets.Unsqueeze(1) + sources.Map("floor");
  const Array last = Float(x.dim(stretch.axis) - 1);
  Array weights = method.filter.Weight((taps - sources) * narrowing);
  if (method.excludes_outside)
    weights = Where((taps >= 0) & (taps <= last), weights, 0);
  if (method.excludes_outside || method.antialiases)
    weights = weights / weights.Reduce("sum", {0});
  const Array positions =
      Clamp(taps.Cast(DType::kI64), 0, x.dim(stretch.axis) - 1);
  const auto term = [&](const Array& at, const Array& weight) {
    const Array factor = weight.Cast(x.dtype()).Reshape(
        Join({weight.dims(), Dims(x.rank() - stretch.axis - 1, 1)}));
    // A sample without weight must not pass on its infinity or NaN.
    return Where(Equal(factor, 0), 0, x.Gather(at, stretch.axis) * factor);
  };
  if (method.antialiases)
    return term(positions, weights)
        .Reduce("sum", {stretch.axis}, /*keep_dims=*/false);
  Array sum = term(positions.At(0, 0), weights.At(0, 0));
  for (int64_t tap = 1; tap < 2 * method.filter.radius(); ++tap)
    sum = sum + term(positions.At(0, tap), weights.At(0, tap));
  return sum;
}

Array Resize(const Method& method, const Array& given,
             const std::vector<Stretch>& stretches) {
  const bool is_nearest = method.mode == "nearest";
  const bool crops = method.coordinates == "tf_crop_and_resize";
  Array x = is_nearest ? given
                       : given.Cast(BitWidth(given.dtype()) > 32 ? DType::kF64
                                                                 : DType::kF32);
  Array is_outside;
  for (const Stretch& stretch : stretches) {
    if (!crops && AsInt(Equal(stretch.scale, 1).Element()) == 1) continue;
    const Dim old_length = x.dim(stretch.axis);
    const Array sources = Sources(method, stretch, old_length);
    x = is_nearest
            ? x.Gather(
                  Clamp(
                      Rounded(method, sources, stretch.scale).Cast(DType::kI64),
                      0, old_length - 1),
                  stretch.axis)
            : Interpolate(method, x, stretch, sources);
    if (!crops) continue;
    const Array leaves = ((sources < 0) | (sources > Float(old_length - 1)))
                             .Along(stretch.axis, x.rank());
    is_outside = is_outside ? is_outside | leaves : leaves;
  }
  if (is_outside) x = Where(is_outside, method.extrapolation, x);
  return (IsFloat(given.dtype()) || is_nearest ? x : x.Map("round"))
      .Cast(given.dtype());
}

void StretchByScale(Stretch& stretch, const Dim& old_length,
                    const Array& scale) {
  Require((scale > 0).Element(), "a scale must be positive");
  stretch.scale = scale;
  stretch.width = Float(old_length) * scale;
  // With a scale such as 2 or 0.5, a symbolic length stays a formula.
  constexpr int64_t kDenominator = 64;
  const Array numerator = scale * kDenominator;
  const bool is_simple =
      AsInt((Equal(numerator, numerator.Map("floor")) & (scale < 1024))
                .Element()) == 1;
  stretch.length = Extent(
      is_simple ? FloorDiv(old_length * numerator.Cast(DType::kI64).Element(),
                           kDenominator)
                : stretch.width.Cast(DType::kI64).Element());
}

void StretchToSizes(std::vector<Stretch>& stretches, const Array& x,
                    const Dims& sizes, std::string_view policy) {
  Arrays scales;
  for (size_t i = 0; i < stretches.size(); ++i) {
    Stretch& stretch = stretches[i];
    stretch.length = Extent(sizes[i]);
    stretch.width = Float(stretch.length);
    const bool is_kept =
        AsInt(Simplify(Eq(stretch.length, x.dim(stretch.axis)))) == 1;
    stretch.scale =
        is_kept ? Float(1) : stretch.width / Float(x.dim(stretch.axis));
    scales.push_back(stretch.scale.Unsqueeze(0));
  }
  if (policy == "stretch" || scales.empty()) return;
  const Array common =
      Concat(scales, 0).ReduceAll(policy == "not_larger" ? "min" : "max");
  for (Stretch& stretch : stretches) {
    stretch.scale = common;
    stretch.width = Float(x.dim(stretch.axis)) * common;
    stretch.length = Extent((stretch.width + 0.5).Cast(DType::kI64).Element());
  }
}

std::vector<Stretch> StretchesOf(const Ints& axes, const Array& x,
                                 const Array& scales) {
  std::vector<Stretch> stretches;
  for (const int64_t axis :
       AxisList(ToDims(axes), x.rank()).numbers().value_or(Ints()))
    stretches.push_back({axis});
  for (size_t i = 0; scales && i < axes.size(); ++i) {
    StretchByScale(stretches[i], x.dim(axes[i]),
                   scales.OfShape({axes.size()}).Cast(DType::kF32).At(0, i));
  }
  return stretches;
}

// Resize of opset 10 is the same op.
void ImportUpsample(NodeImporter& node) {
  const Array x = node.Input(0);
  const Method method = {
      .mode = node.Choice("mode", {"nearest", "linear", "bilinear"}),
      .filter = {}};
  Arrays scales = {Array::Of(0.0, DType::kF32).BroadcastTo({0})};
  if (node.Since(9)) {
    scales = {node.Input(1)};
  } else {
    const std::vector<double> listed =
        node.Since(7)
            ? node.Required<std::vector<double>>("scales")
            : std::vector{1.0, 1.0, node.Required<double>("height_scale"),
                          node.Required<double>("width_scale")};
    for (const double scale : listed)
      scales.push_back(Array::Of(scale, DType::kF32).Unsqueeze(0));
  }
  node.SetOutput(
      Resize(method, x, StretchesOf(Count(0, x.rank()), x, Concat(scales, 0))));
}

Method ReadMethod(NodeImporter& node) {
  const std::string_view mode =
      node.Choice("mode", {"nearest", "linear", "cubic"});
  return {.mode = mode,
          .coordinates =
              node.Choice("coordinate_transformation_mode",
                          {"half_pixel", "half_pixel_symmetric",
                           "pytorch_half_pixel", "align_corners", "asymmetric",
                           "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
          .rounding = node.Choice(
              "nearest_mode",
              {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
          .filter = {mode == "cubic", node.Float("cubic_coeff_a", -0.75)},
          .excludes_outside = node.Flag("exclude_outside"),
          .antialiases = node.Since(18) && node.Flag("antialias"),
          .extrapolation = node.Float("extrapolation_value", 0)};
}

void ImportResize(NodeImporter& node) {
  if (!node.Since(11)) {
    ImportUpsample(node);
    return;
  }
  const Array x = node.Input(0);
  const Method method = ReadMethod(node);
  // Exporters leave an input out by making it empty.
  const auto given = [&](size_t input) {
    return node.OptionalInput(input) && AsInt(node.Input(input).size()) != 0
               ? node.Input(input)
               : Array();
  };
  if (!given(2) == !given(3))
    Fail("exactly one of scales and sizes must be given");
  const Ints axes = node.Since(18) && node.Has("axes")
                        ? node.Required<Ints>("axes")
                        : Count(0, x.rank());
  const std::string_view policy =
      node.Since(18) ? node.Choice("keep_aspect_ratio_policy",
                                   {"stretch", "not_larger", "not_smaller"})
                     : "stretch";
  std::vector<Stretch> stretches = StretchesOf(axes, x, given(2));
  if (given(3)) {
    const Dims sizes = node.ListInput(3, "sizes");
    if (sizes.size() != axes.size())
      Fail("expected ", axes.size(), " sizes, but got ", sizes.size());
    StretchToSizes(stretches, x, sizes, policy);
  }
  node.OptionalInput(1);
  for (size_t i = 0;
       method.coordinates == "tf_crop_and_resize" && i < axes.size(); ++i) {
    const Array region =
        node.Input(1).OfShape({2 * axes.size()}).Cast(DType::kF32);
    stretches[i].begin = region.At(0, i);
    stretches[i].end = region.At(0, axes.size() + i);
  }
  node.SetOutput(Resize(method, x, stretches));
}

const bool kRegistered =
    RegisterImporters("resampling", {
                                        {"Resize", 10, ImportResize},
                                        {"Upsample", 1, ImportUpsample},
                                    });

}  // namespace

}  // namespace weft::onnx_import
