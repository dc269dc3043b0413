// Transposed convolution, as a plain convolution and a rearrangement.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/formula.h"
#include "ops/type_rules.h"

namespace weft::formula {
namespace {

// Each list has an entry for each spatial axis.
struct Geometry {
  Dims kernel;
  Ints strides;
  Ints dilations;
  int64_t groups;
  // The result is this part of the whole image that the taps reach.
  Dims starts = {};
  Dims sizes = {};
};

// An empty list, the default, stands for `length` times `least`.
Ints ListOf(const Arguments& call, std::string_view name, size_t length,
            int64_t least) {
  Ints values = call.Ints(name);
  if (values.empty()) values.assign(length, least);
  const auto in_range = [&](int64_t value) {
    return value >= least && value <= kMaxWindowAttribute;
  };
  if (values.size() != length || !std::ranges::all_of(values, in_range))
    Fail(name, " must be ", length, " numbers from ", least, " to ",
         kMaxWindowAttribute);
  return values;
}

Geometry GeometryOf(const Arguments& call) {
  const Dims kernel = call[1].dims(2);
  const size_t rank = kernel.size();
  if (rank == 0)
    Fail("the weights ", Format(call[1].dims()),
         " need an input, an output and a kernel axis");
  const Dims image = call[0].OfRank(call[1].rank(), "the input").dims(2);
  Geometry window = {kernel, ListOf(call, "strides", rank, 1),
                     ListOf(call, "dilations", rank, 1), call.Int("groups")};
  if (window.groups < 1)
    Fail("groups must be positive, but is ", window.groups);
  Require(Eq(FloorMod(call[1].dim(0), window.groups), 0),
          "the groups do not divide the input channels");
  const Ints pads = ListOf(call, "pads", 2 * rank, 0);
  const Ints extra = ListOf(call, "output_padding", rank, 0);
  for (size_t d = 0; d < rank; ++d) {
    Require(And(Ge(kernel[d], 1), Le(kernel[d], kMaxWindowAttribute)),
            absl::StrCat("the kernel's extents must be from 1 to ",
                         kMaxWindowAttribute));
    const Dim whole = ((image[d] - 1) * window.strides[d]) +
                      ((kernel[d] - 1) * window.dilations[d]) + 1;
    window.starts.emplace_back(pads[d]);
    window.sizes.emplace_back(
        Simplify(whole + (extra[d] - pads[d] - pads[rank + d])));
  }
  if (call.args().size() > 2) window.sizes = call.ShapeAt(2);
  if (call.args().size() > 3) window.starts = call.ShapeAt(3);
  if (window.sizes.size() != rank || window.starts.size() != rank)
    Fail("the sizes and the starts need an entry for each of ", rank,
         " spatial axes");
  return window;
}

// Multiplies each input by each tap, and adds the products where they land.
Array ConvolveByTaps(const Array& x, const Array& weights,
                     const Geometry& window) {
  const int64_t groups = window.groups;
  const Dim inputs = Simplify(FloorDiv(weights.dim(0), groups));
  const Dim outputs = weights.dim(1);
  const Dim taps = Product(window.kernel);
  const Array pointwise = weights.Reshape({groups, inputs, outputs, taps})
                              .Transpose({0, 3, 2, 1})
                              .Reshape(Join({{taps * outputs * groups, inputs},
                                             Dims(window.sizes.size(), 1)}));
  const Dims windows = Join({{x.dim(0)}, x.dims(2)});
  const Array products =
      Apply("conv", {x, pointwise}, {{"groups", Index(groups)}})
          .MoveAxis(1, -1)
          .Reshape(Join({windows, {groups, taps, outputs}}))
          .MoveAxis(-3, -2)
          .Reshape(Join({windows, window.kernel, {outputs * groups}}));
  return CallOf("overlap_add",
                {products.expr(), Shape(ToExprs(window.starts)),
                 Shape(ToExprs(window.sizes))},
                {{"strides", Shape::Of(window.strides)},
                 {"dilations", Shape::Of(window.dilations)}})
      .MoveAxis(-1, 1);
}

// Whether `ConvolveByPhases` multiplies no NaN or infinity by a zero of its own
// making. The phases must have equally many taps, with no gaps between. With
// several taps the input is padded, so the weights must be finite.
bool SuitsPhases(const Geometry& window, bool has_finite_weights) {
  const std::optional<Ints> kernel = ToInts(window.kernel);
  if (!kernel) return false;
  for (size_t d = 0; d < kernel->size(); ++d) {
    if (window.dilations[d] != 1 || (*kernel)[d] % window.strides[d] != 0)
      return false;
  }
  return kernel == window.strides || has_finite_weights;
}

// Each phase of the stride takes its own taps, so a plain convolution computes
// the phases as channels, and they are then interleaved. This stores no
// products, and so is the faster way.
Array ConvolveByPhases(const Array& x, const Array& given,
                       const Geometry& window) {
  const int64_t rank = std::ssize(window.kernel);
  const int64_t groups = window.groups;
  const Dim inputs = Simplify(FloorDiv(given.dim(0), groups));
  const Dim outputs = given.dim(1);
  Dims split = {groups, inputs, outputs};
  Dims taps;
  Dims pads;
  Ints phases_first = {0};
  Ints taps_last = {2, 1};
  for (int64_t d = 0; d < rank; ++d) {
    taps.emplace_back(FloorDiv(window.kernel[d], window.strides[d]));
    pads.emplace_back(taps[d] - 1);
    split.insert(split.end(), {taps[d], window.strides[d]});
    taps_last.push_back(3 + (2 * d));
    phases_first.push_back(4 + (2 * d));
  }
  phases_first.insert(phases_first.end(), taps_last.begin(), taps_last.end());
  const Dims phases = ToDims(window.strides);
  Array weights =
      given.Reshape(split)
          .Transpose(phases_first)
          .Reshape(Join({{Product(phases) * outputs * groups, inputs}, taps}));
  for (int64_t d = 0; d < rank; ++d) weights = weights.Flip(2 + d);
  Array y = Apply("conv",
                  {x.Pad(Join({{0, 0}, pads}), Join({{0, 0}, pads})), weights},
                  {{"groups", Index(groups)}});

  // From [batch, group, phases..., output, positions...], by way of channels
  // last.
  Ints interleaved = {0};
  Dims uncropped;
  for (int64_t d = 0; d < rank; ++d) {
    interleaved.insert(interleaved.end(), {3 + rank + d, 2 + d});
    uncropped.emplace_back(y.dim(2 + d) * phases[d]);
  }
  interleaved.insert(interleaved.end(), {1, 2 + rank});
  y = y.Reshape(Join({{x.dim(0), groups}, phases, {outputs}, y.dims(2)}))
          .Transpose(interleaved)
          .Reshape(Join({{x.dim(0)}, uncropped, {outputs * groups}}))
          .MoveAxis(-1, 1);
  for (int64_t d = 0; d < rank; ++d) {
    const Dim missing = window.starts[d] + window.sizes[d] - y.dim(2 + d);
    y = y.PadAxis(2 + d, 0, Max(Simplify(missing), 0))
            .Slice(2 + d, window.starts[d], window.sizes[d]);
  }
  return y;
}

Array ConvTranspose(const Arguments& call) {
  const Geometry window = GeometryOf(call);
  const Array weights = call[1].Widened();
  const Array x =
      call[0]
          .OfShape(Join({{call[0].dim(0), weights.dim(0)}, call[0].dims(2)}))
          .Widened();
  const Array y = SuitsPhases(window, call.Flag("finite_weights"))
                      ? ConvolveByPhases(x, weights, window)
                      : ConvolveByTaps(x, weights, window);
  return y.Cast(call.dtype(0))
      .OfShape(Join({{x.dim(0), Simplify(weights.dim(1) * window.groups)},
                     window.sizes}));
}

using enum AttributeKind;

const bool kRegistered = RegisterOps({
    Composite({.name = "conv_transpose",
               .summary = "The transpose of conv, for [N, C, spatial...] and "
                          "[C, O / groups, kernel...].",
               .operands = {{"x"},
                            {"w"},
                            {"sizes", OperandKind::kShape, Arity::kMaybe},
                            {"starts", OperandKind::kShape, Arity::kMaybe}},
               .attributes = {{"strides", kInts, Shape::Of({})},
                              {"pads", kInts, Shape::Of({})},
                              {"dilations", kInts, Shape::Of({})},
                              {"output_padding", kInts, Shape::Of({})},
                              {"groups", kInt, Index(1)},
                              {"finite_weights", kBool, Bool(false)}}},
              ConvTranspose),
});

}  // namespace
}  // namespace weft::formula
