// Fourier transforms, their windows, and the mel filters. All work in `f64`.

#include <numbers>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

// A real signal has 1 as its last dimension, and a complex one 2.
Array AsComplex(const Array& x) {
  Require(And(Ge(x.dim(-1), 1), Le(x.dim(-1), 2)),
          "the last dimension must be 1 or 2");
  return x.OfFloats().Cast(DType::kF64).PadAxis(-1, 0, 2 - x.dim(-1));
}

Array Conjugate(const Array& x) {
  return x * Array::ListOf({1, -1}).Cast(x.dtype());
}

// Along the last axis but one.
Array Transform(const Array& x) {
  return x.Reshape({Product(x.dims(0, -2)), x.dim(-2), 2})
      .Map("fourier")
      .Reshape(x.dims());
}

Array WithLength(const Array& x, const Dim& length) {
  return x.PadAxis(-2, 0, length - x.dim(-2))
      .OfShape(Join({x.dims(0, -2), {length, 2}}));
}

Dim OneSide(const Dim& length) { return FloorDiv(length, 2) + 1; }

// The spectrum of a real signal, from its first half.
Array Mirrored(const Array& half, const Dim& length) {
  const Array bins = Array::Iota(length);
  const Array mirrors = length - bins;
  const Array values =
      WithLength(half, OneSide(length)).Gather(Minimum(bins, mirrors), -2);
  return Where((bins > mirrors).Unsqueeze(1), Conjugate(values), values);
}

void ImportDft(NodeImporter& node) {
  const Array given = node.Input(0);
  const bool inverts = node.Flag("inverse");
  const bool is_one_sided = node.Flag("onesided");
  Dim listed = node.Since(20) ? -2 : node.Int("axis", 1);
  if (node.Since(20) && node.OptionalInput(2)) listed = node.IntegerInput(2);
  const Dim axis = AxisAmong(listed, given.rank());
  Require(Lt(axis, given.rank() - 1),
          "the last axis holds the parts of complex numbers");
  const Dims view = given.Around(axis, given.rank() - 1);
  const Array x = AsComplex(given.Reshape(Join({view, {given.dim(-1)}})))
                      .Transpose({0, 2, 1, 3});
  const Dim usual = inverts && is_one_sided ? Dim((view[1] - 1) * 2) : view[1];
  const Dim length =
      Extent(node.OptionalInput(1) ? node.IntegerInput(1) : usual);
  Require(Gt(length, 0), "the length must be positive");
  Array y;
  if (inverts) {
    y = Conjugate(Transform(Conjugate(is_one_sided ? Mirrored(x, length)
                                                   : WithLength(x, length)))) /
        length;
    if (is_one_sided) y = y.Slice(-1, 0, 1);
  } else {
    y = Transform(WithLength(x, length))
            .Slice(-2, 0, is_one_sided ? OneSide(length) : length);
  }
  Dims dims = AxisList({axis}, given.rank()).Spread({y.dim(-2)}, given.dims());
  dims.back() = y.dim(-1);
  node.SetOutput(y.Transpose({0, 2, 1, 3}).Reshape(dims).Cast(given.dtype()));
}

void ImportStft(NodeImporter& node) {
  // ONNX Runtime takes a real signal with no last axis, and exporters write
  // one.
  const Array given = node.Input(0);
  const Array signal = AsComplex(
      given.rank() == 2 ? given.Unsqueeze(2) : given.OfRank(3, "the signal"));
  const Dim step = Extent(node.IntegerInput(1));
  const Array window = node.OptionalInput(2);
  const Dim usual = window ? window.dim(0) : signal.dim(1);
  const Dim length =
      Extent(node.OptionalInput(3) ? node.IntegerInput(3) : usual);
  Require(And(Gt(step, 0), And(Gt(length, 0), Le(length, signal.dim(1)))),
          "the frames do not fit in the signal");
  const Array starts =
      Array::Iota(FloorDiv(signal.dim(1) - length, step) + 1) * step;
  Array frames = signal.Gather(starts.Unsqueeze(1) + Array::Iota(length), 1);
  if (window)
    frames = frames * window.OfShape({length}).Cast(DType::kF64).Unsqueeze(1);
  const Array y = Transform(frames).Slice(
      -2, 0, node.Flag("onesided", true) ? OneSide(length) : length);
  node.SetOutput(y.Cast(node.Input(0).dtype()));
}

// a0 - a1 cos(x) + a2 cos(2x), for x over one turn.
auto CosineWindow(double a0, double a1, double a2) {
  return [=](NodeImporter& node) {
    const Dim size = Extent(node.IntegerInput(0));
    const Array x = Array::Iota(size).Cast(DType::kF64) *
                    (2 * std::numbers::pi) /
                    (node.Flag("periodic", true) ? size : Dim(size - 1));
    const Array first = a0 - (a1 * x.Map("cos"));
    node.SetOutput(
        (first + (a2 * (x * 2).Map("cos")))
            .Cast(node.TypeAttribute("output_datatype", DType::kF32)));
  };
}

void ImportHammingWindow(NodeImporter& node) {
  if (node.Since(29)) {
    CosineWindow(node.Float("alpha", 0.54), node.Float("beta", 0.46), 0)(node);
  } else {
    CosineWindow(25.0 / 46, 21.0 / 46, 0)(node);
  }
}

// Triangles whose corners are evenly spaced in log(1 + hertz / 700).
void ImportMelWeightMatrix(NodeImporter& node) {
  const Dim bands = Extent(node.IntegerInput(0));
  const Dim length = Extent(node.IntegerInput(1));
  const auto number = [&](size_t input) {
    return node.ScalarInput(input).Cast(DType::kF64);
  };
  const Array low = (number(3) / 700).Map("log1p");
  const Array spacing = ((number(4) / 700).Map("log1p") - low) / (bands + 2);
  const Array hertz =
      ((Array::Iota(bands + 2).Cast(DType::kF64) * spacing) + low)
          .Map("expm1") *
      700;
  const Array corners = (hertz * (length + 1) / number(2)).Map("floor");
  const Array left = corners.Slice(0, 0, bands);
  const Array peak = corners.Slice(0, 1, bands);
  const Array right = corners.Slice(0, 2, bands);
  const Array bins =
      Array::Iota(OneSide(length)).Cast(DType::kF64).Unsqueeze(1);
  const Array rising = (bins - left) / (peak - left);
  const Array slope =
      Where(bins < peak, rising, (right - bins) / (right - peak));
  node.SetOutput(Where(Equal(bins, peak), 1, Maximum(slope, 0))
                     .Cast(node.TypeAttribute("output_datatype", DType::kF32)));
}

const bool kRegistered = RegisterImporters(
    "signals", {
                   {"BlackmanWindow", 17, CosineWindow(0.42, 0.5, 0.08)},
                   {"DFT", 17, ImportDft},
                   {"HammingWindow", 17, ImportHammingWindow},
                   {"HannWindow", 17, CosineWindow(0.5, 0.5, 0)},
                   {"MelWeightMatrix", 17, ImportMelWeightMatrix},
                   {"STFT", 17, ImportStft},
               });

}  // namespace

}  // namespace weft::onnx_import
