// Resamples a tensor, an axis at a time, by gathers and weighted sums. The
// names of the methods are those of ONNX's Resize.

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/formula.h"
#include "ops/nn/interpolation.h"
#include "ops/type_rules.h"

namespace weft::formula {
namespace {

struct Method {
  std::string_view mode;
  std::string_view coordinates;
  // With "by_scale" it is down when enlarging, and up when shrinking.
  std::string_view rounding;
  Filter filter;
  bool excludes_outside = false;
  bool antialiases = false;
  double extrapolation = 0;
};

// A quotient that is not yet rounded. Its parts are `i64` wherever they can be,
// since a position that falls on a tie must stay there, and otherwise `f64`.
struct Ratio {
  Array above;
  Array below;

  Array As(DType dtype) const { return above.Cast(dtype) / below.Cast(dtype); }
};

// What happens to one axis. The arrays have rank 0.
struct Stretch {
  int64_t axis;
  Dim length = {};
  Ratio scale = {};
  // The part to crop, as fractions in `f64`.
  Array begin = {};
  Array end = {};
};

// Where each new position lies in an axis of `old_length`.
Ratio Sources(const Method& method, const Stretch& stretch,
              const Dim& old_length) {
  const Array positions = Array::Iota(stretch.length);
  const Dim last = old_length - 1;
  const Dim steps = Max(stretch.length - 1, 1);
  const Array is_single = Array::Of(stretch.length) <= 1;
  if (method.coordinates == "align_corners")
    return {positions * last, Array::Of(steps)};
  if (method.coordinates == "tf_crop_and_resize") {
    const Array x = Where(is_single, 0.5, positions.Cast(DType::kF64));
    return {((stretch.begin * (steps - x)) + (stretch.end * x)) * last,
            Array::Of(steps, DType::kF64)};
  }
  const auto& [above, below] = stretch.scale;
  const Array x = positions.Cast(above.dtype());
  if (method.coordinates == "asymmetric") return {x * below, above};
  // The rest counts in half pixels.
  const Array centers = ((x * 2) + 1) * below;
  Array sources = centers - above;
  if (method.coordinates == "tf_half_pixel_for_nn") {
    sources = centers;
  } else if (method.coordinates == "pytorch_half_pixel") {
    sources = Where(is_single, 0, sources);
  } else if (method.coordinates == "half_pixel_symmetric") {
    sources = sources + (above * old_length) - (below * stretch.length);
  }
  return {sources, above * 2};
}

// A position as the pixel at or before it, and the way from there to the next.
struct Position {
  explicit Position(const Ratio& ratio) {
    if (IsFloat(ratio.above.dtype())) {
      const Array value = ratio.As(DType::kF64);
      pixel = value.Map("floor").Cast(DType::kI64);
      rest = {value - value.Map("floor"), Array::Of(1.0, DType::kF64)};
    } else {
      rest = {Remainder(ratio.above, ratio.below), ratio.below};
      pixel = (ratio.above - rest.above) / ratio.below;
    }
  }

  Array pixel;
  Ratio rest;
};

// An `f32` scale stands for any number that rounds to it, such as a third. So a
// position that misses a pixel or a tie by no more than that rounding is on it.
Ratio Snapped(const Ratio& sources) {
  if (!IsFloat(sources.above.dtype())) return sources;
  const Array halves = sources.As(DType::kF64) * 2;
  const Array whole = halves.Map("round");
  const Array doubt = Minimum((halves.Map("abs") + 1) * 0x1p-24, 0x1p-10);
  return {Where((halves - whole).Map("abs") <= doubt, whole, halves),
          Array::Of(2.0, DType::kF64)};
}

Array NearestPixels(std::string_view rounding, const Ratio& sources,
                    const Ratio& scale) {
  const Position position(Snapped(sources));
  const auto& [above, below] = position.rest;
  if (rounding == "floor") return position.pixel;
  Array goes_up = above > 0;
  if (rounding == "round_prefer_floor") {
    goes_up = above * 2 > below;
  } else if (rounding == "round_prefer_ceil") {
    goes_up = above * 2 >= below;
  } else if (rounding == "by_scale") {
    goes_up = goes_up & (scale.above < scale.below);
  }
  return position.pixel + goes_up.Cast(DType::kI64);
}

Array Interpolate(const Method& method, const Array& x, const Stretch& stretch,
                  const Position& sources) {
  // Against aliasing, the filter is as much wider as the result is smaller.
  Array narrowing = Array::Of(1.0, x.dtype());
  if (method.antialiases) {
    const Array scale = stretch.scale.As(x.dtype());
    narrowing = Where((scale > 0) & (scale < 1), scale, 1);
  }
  const Dim radius =
      Extent((static_cast<double>(method.filter.radius()) / narrowing)
                 .Map("ceil")
                 .Cast(DType::kI64)
                 .Element());
  const Array offsets = (Array::Iota(radius * 2) - (radius - 1)).Unsqueeze(1);
  const Array taps = offsets + sources.pixel;
  const auto& [above, below] = sources.rest;
  const Ratio distances = {(offsets.Cast(below.dtype()) * below) - above,
                           below};
  Array weights = method.filter.Weight(distances.As(x.dtype()) * narrowing);
  if (method.antialiases) {
    // Rounding must not give weight to a tap at the very edge of the filter.
    const double noise = x.dtype() == DType::kF64 ? 0x1p-50 : 0x1p-21;
    weights = Where(weights.Map("abs") < noise, 0, weights);
  }
  const Dim last = x.dim(stretch.axis) - 1;
  if (method.excludes_outside)
    weights = Where((taps >= 0) & (taps <= last), weights, 0);
  if (method.excludes_outside || method.antialiases)
    weights = weights / weights.Reduce("sum", {0});
  const Array positions = Clamp(taps, 0, last);
  const auto term = [&](const Array& at, const Array& weight) {
    const Array factor = weight.Reshape(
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

// Unless the mode is "nearest", `x` holds `f32` or `f64`.
Array Resample(const Method& method, Array x,
               const std::vector<Stretch>& stretches) {
  const bool crops = method.coordinates == "tf_crop_and_resize";
  Array is_outside;
  for (const Stretch& stretch : stretches) {
    const Ratio& scale = stretch.scale;
    const Dim last = x.dim(stretch.axis) - 1;
    const Ratio sources = Sources(method, stretch, x.dim(stretch.axis));
    x = method.mode == "nearest"
            ? x.Gather(Clamp(NearestPixels(method.rounding, sources, scale), 0,
                             last),
                       stretch.axis)
            : Interpolate(method, x, stretch, Position(sources));
    if (!crops) continue;
    const Array leaves =
        ((sources.above < 0) | (sources.above > sources.below * last))
            .Along(stretch.axis, x.rank());
    is_outside = is_outside ? is_outside | leaves : leaves;
  }
  return is_outside ? Where(is_outside, method.extrapolation, x) : x;
}

Array ResampleAnyType(const Method& method, const Array& x,
                      const std::vector<Stretch>& stretches) {
  const DType dtype = x.dtype();
  if (method.mode == "nearest") return Resample(method, x, stretches);
  if (IsFloat(dtype))
    return Resample(method, x.Widened(), stretches).Cast(dtype);
  const DType wide = BitWidth(dtype) < 32 ? DType::kF32 : DType::kF64;
  const Array y = Resample(method, x.Cast(wide), stretches).Map("round");
  if (BitWidth(dtype) < 64) return y.Cast(dtype);
  // No float holds every 64-bit integer. Where the result is the nearest pixel
  // as far as an `f64` can tell, that pixel has the missing bits.
  Method picking = method;
  picking.mode = "nearest";
  picking.rounding = "round_prefer_floor";
  const Array nearest = Resample(picking, x, stretches);
  return Where(Equal(y, nearest.Cast(wide)), nearest, y.Cast(dtype));
}

std::vector<Stretch> StretchesOf(const Arguments& call, const Method& method) {
  const Array x = call[0];
  const Dims sizes = call.ShapeAt(1);
  const int64_t count = std::ssize(sizes);
  const Ints axes = Check(ResolveAxes(
      call.Find("axes") ? call.Ints("axes") : Count(-count, 0), x.rank()));
  if (axes.size() != sizes.size())
    Fail("expected ", axes.size(), " sizes, but got ", sizes.size());
  const bool crops = method.coordinates == "tf_crop_and_resize";
  if (crops != !!call[3])
    Fail("a region goes with the coordinates tf_crop_and_resize");
  std::vector<Stretch> stretches;
  for (int64_t i = 0; i < count; ++i) {
    Stretch& stretch = stretches.emplace_back(Stretch{axes[i], sizes[i]});
    if (!call[2]) {
      stretch.scale = {Array::Of(sizes[i]), Array::Of(x.dim(axes[i]))};
    } else if (IsFloat(call.dtype(2))) {
      stretch.scale = {call[2].OfShape({count}).At(0, i).Cast(DType::kF64),
                       Array::Of(1.0, DType::kF64)};
      Require(Or(Eq(sizes[i], 0), (stretch.scale.above > 0).Element()),
              "a scale must be positive");
    } else {
      const Array fraction =
          call[2].OfShape({count, 2}).At(0, i).Cast(DType::kI64);
      stretch.scale = {fraction.At(0, 0), fraction.At(0, 1)};
    }
    if (!crops) continue;
    const Array region = call[3].OfShape({2 * count}).Cast(DType::kF64);
    stretch.begin = region.At(0, i);
    stretch.end = region.At(0, count + i);
  }
  return stretches;
}

Array Resize(const Arguments& call) {
  const std::string_view mode =
      call.Choice("mode", {"nearest", "linear", "cubic"});
  const Method method = {
      .mode = mode,
      .coordinates = call.Choice(
          "coordinates", {"half_pixel", "half_pixel_symmetric",
                          "pytorch_half_pixel", "align_corners", "asymmetric",
                          "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
      .rounding =
          call.Choice("rounding", {"round_prefer_floor", "round_prefer_ceil",
                                   "floor", "ceil", "by_scale"}),
      .filter = {mode == "cubic", call.Float("cubic_coefficient")},
      .excludes_outside = call.Flag("exclude_outside"),
      .antialiases = call.Flag("antialias"),
      .extrapolation = call.Float("extrapolation")};
  const std::vector<Stretch> stretches = StretchesOf(call, method);
  Dims dims = call[0].dims();
  for (const Stretch& stretch : stretches) dims[stretch.axis] = stretch.length;
  return ResampleAnyType(method, call[0], stretches).OfShape(dims);
}

using enum AttributeKind;

const bool kRegistered = RegisterOps({
    Composite(
        {.name = "resize",
         .summary =
             "Resamples some axes, by default the last ones, to these sizes.",
         .operands = {{"x"},
                      {"sizes", OperandKind::kShape},
                      {"scales", OperandKind::kTensor, Arity::kMaybe},
                      {"region", OperandKind::kTensor, Arity::kMaybe}},
         .attributes = {{.name = "axes", .kind = kInts, .optional = true},
                        {"mode", kString, String("nearest")},
                        {"coordinates", kString, String("half_pixel")},
                        {"rounding", kString, String("round_prefer_floor")},
                        {"cubic_coefficient", kFloat, Real(-0.75)},
                        {"exclude_outside", kBool, Bool(false)},
                        {"antialias", kBool, Bool(false)},
                        {"extrapolation", kFloat, Real(0)}}},
        Resize),
});

}  // namespace
}  // namespace weft::formula
