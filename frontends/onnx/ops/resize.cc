// Resize and Upsample: the sizes and the scales that their inputs ask for.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "ir/algebra/polynomial.h"
#include "ops/type_rules.h"

namespace weft::onnx_import {
namespace {

// What happens to one axis.
struct Stretch {
  int64_t axis;
  Dim length = {};
  // A quotient of two `i64`s where the scale has one, and otherwise of `f64`s.
  struct {
    Array above;
    Array below;
  } scale = {};
};

// The operand `scales` of Weft's `resize`.
Array ScalesOf(const std::vector<Stretch>& stretches) {
  const bool are_fractions = std::ranges::none_of(
      stretches,
      [](const Stretch& each) { return IsFloat(each.scale.above.dtype()); });
  Arrays scales;
  for (const Stretch& stretch : stretches) {
    const auto& [above, below] = stretch.scale;
    const Array scale =
        are_fractions ? Concat({above.Unsqueeze(0), below.Unsqueeze(0)}, 0)
                      : above.Cast(DType::kF64) / below.Cast(DType::kF64);
    scales.push_back(scale.Unsqueeze(0));
  }
  return Concat(scales, 0);
}

// How often each element is repeated along each axis, if the method does no
// more.
std::optional<Ints> RepeatCounts(const Array& x,
                                 const std::vector<Stretch>& stretches,
                                 const Attributes& method) {
  const auto is = [&](std::string_view name, std::string_view prefix) {
    return method.Find(name).As<String>().value().starts_with(prefix);
  };
  const bool repeats =
      is("coordinates", "asymmetric")
          ? is("rounding", "floor") || is("rounding", "by_scale")
          : (is("coordinates", "half_pixel") || is("coordinates", "pytorch")) &&
                is("rounding", "round");
  if (!is("mode", "nearest") || !repeats) return std::nullopt;
  Ints counts(x.rank(), 1);
  for (const auto& [axis, length, scale] : stretches) {
    if (IsFloat(scale.above.dtype())) return std::nullopt;
    const auto ratio =
        Polynomial::Of(scale.above.Element())
            .ExactlyDividedBy(Polynomial::Of(scale.below.Element()));
    const int64_t count = ratio ? ratio->AsConstant().value_or(0) : 0;
    if (count < 1 || count > kMaxWindowAttribute ||
        !SameDimension(length, x.dim(axis) * count))
      return std::nullopt;
    counts[axis] = count;
  }
  return counts;
}

// Without `has_scales`, each scale is the new length over the old one. `region`
// is null unless the image is cropped.
Array Resize(const Array& x, std::vector<Stretch> stretches, bool has_scales,
             const Array& region, std::vector<Attribute> attributes) {
  std::erase_if(stretches, [&](const Stretch& each) {
    return !region &&
           AsInt(Equal(each.scale.above, each.scale.below).Element()) == 1;
  });
  if (stretches.empty()) return x;
  if (const std::optional<Ints> counts =
          RepeatCounts(x, stretches, Attributes(attributes)))
    return Apply("upsample", {x}, {{"counts", Shape::Of(*counts)}});
  Ints axes;
  std::vector<Expr> sizes;
  for (const Stretch& stretch : stretches) {
    axes.push_back(stretch.axis);
    sizes.push_back(stretch.length);
  }
  std::vector<Expr> args = {x.expr(), Shape(sizes)};
  if (has_scales || region) args.push_back(ScalesOf(stretches).expr());
  if (region) args.push_back(region.expr());
  attributes.emplace_back("axes", Shape::Of(axes));
  return CallOf("resize", args, attributes);
}

void StretchByScale(Stretch& stretch, const Dim& old_length,
                    const Array& scale) {
  Require((scale > 0).Element(), "a scale must be positive");
  // With a scale such as 2 or 0.5, a symbolic length stays a formula.
  constexpr int64_t kDenominator = 64;
  const Array numerator = scale * kDenominator;
  if (AsInt((Equal(numerator, numerator.Map("floor")) & (scale < 1024))
                .Element()) == 1) {
    stretch.scale = {numerator.Cast(DType::kI64), Array::Of(Dim(kDenominator))};
    stretch.length = Extent(
        FloorDiv(old_length * stretch.scale.above.Element(), kDenominator));
    return;
  }
  stretch.scale = {scale.Cast(DType::kF64), Array::Of(1.0, DType::kF64)};
  // The product is rounded as the scale was, so that 0.7 of 10 pixels are 7,
  // unless an `f32` is too coarse to count them.
  const Array width = stretch.scale.above * old_length;
  stretch.length =
      Extent(Where(width < 0x1p23, width.Cast(DType::kF32).Cast(DType::kI64),
                   width.Cast(DType::kI64))
                 .Element());
}

void StretchToSizes(std::vector<Stretch>& stretches, const Array& x,
                    const Dims& sizes, std::string_view policy) {
  // The least or the greatest scale, as a new length and an old one.
  Dim to;
  Dim from;
  for (size_t i = 0; i < stretches.size(); ++i) {
    Stretch& stretch = stretches[i];
    const Dim old_length = x.dim(stretch.axis);
    stretch.length = Extent(sizes[i]);
    stretch.scale = {Array::Of(stretch.length), Array::Of(old_length)};
    if (policy == "stretch") continue;
    if (i == 0) {
      to = stretch.length;
      from = old_length;
    }
    const Dim excess = (stretch.length * from) - (to * old_length);
    const Expr wins = policy == "not_larger" ? Lt(excess, 0) : Gt(excess, 0);
    to = Extent(Choose(wins, stretch.length, to));
    from = Extent(Choose(wins, old_length, from));
  }
  if (policy == "stretch") return;
  for (Stretch& stretch : stretches) {
    stretch.scale = {Array::Of(to), Array::Of(from)};
    stretch.length =
        Extent(FloorDiv((x.dim(stretch.axis) * to * 2) + from, from * 2));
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
  const bool is_nearest =
      node.Choice("mode", {"nearest", "linear", "bilinear"}) == "nearest";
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
  node.SetOutput(Resize(x,
                        StretchesOf(Count(0, x.rank()), x, Concat(scales, 0)),
                        /*has_scales=*/true, {},
                        {{"mode", String(is_nearest ? "nearest" : "linear")},
                         {"coordinates", String("asymmetric")},
                         {"rounding", String("by_scale")}}));
}

std::vector<Attribute> ReadMethod(NodeImporter& node,
                                  std::string_view coordinates) {
  const auto text = [](std::string_view choice) {
    return String(std::string(choice));
  };
  return {{"mode", text(node.Choice("mode", {"nearest", "linear", "cubic"}))},
          {"coordinates", text(coordinates)},
          {"rounding", text(node.Choice("nearest_mode", {"round_prefer_floor",
                                                         "round_prefer_ceil",
                                                         "floor", "ceil"}))},
          {"cubic_coefficient", Real(node.Float("cubic_coeff_a", -0.75))},
          {"exclude_outside", Bool(node.Flag("exclude_outside"))},
          {"antialias", Bool(node.Since(18) && node.Flag("antialias"))},
          {"extrapolation", Real(node.Float("extrapolation_value", 0))}};
}

void ImportResize(NodeImporter& node) {
  if (!node.Since(11)) {
    ImportUpsample(node);
    return;
  }
  const Array x = node.Input(0);
  const std::string_view coordinates =
      node.Choice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                   "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                   "tf_crop_and_resize"});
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
  const Array region =
      coordinates == "tf_crop_and_resize" ? node.Input(1) : Array();
  node.SetOutput(Resize(x, stretches, given(2) || policy != "stretch", region,
                        ReadMethod(node, coordinates)));
}

const bool kRegistered =
    RegisterImporters("resampling", {
                                        {"Resize", 10, ImportResize},
                                        {"Upsample", 1, ImportUpsample},
                                    });

}  // namespace

}  // namespace weft::onnx_import
