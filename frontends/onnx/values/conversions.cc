#include "frontends/onnx/values/conversions.h"

#include <cmath>
#include <vector>

#include "frontends/onnx/errors.h"
#include "frontends/onnx/values/look_up.h"

namespace weft::onnx_import {
namespace {

using enum ElementType::Form;
using enum SmallFloat::Specials;

// The finite values that are not negative, in the order of their codes.
std::vector<double> MagnitudesOf(const SmallFloat& format) {
  std::vector<double> values;
  for (int code = 0;
       code < format.sign_bit() && std::isfinite(format.ValueOf(code)); ++code)
    values.push_back(format.ValueOf(code));
  return values;
}

// `x > JustBelow(bound)` says that `x >= bound`.
double JustBelow(double bound, DType dtype) {
  return dtype == DType::kF64 ? std::nextafter(bound, 0)
                              : std::nextafter(static_cast<float>(bound), 0.0F);
}

// A magnitude's code is the number of halfway points below it. The code after
// the last finite one, which an overflow gets, is the infinity or the NaN.
Array SignedCodes(const Array& x, const SmallFloat& format, bool saturates) {
  std::vector<double> values = MagnitudesOf(format);
  const bool overflows = !saturates && format.specials != kNone;
  if (overflows)
    values.push_back((2 * values.back()) - values[values.size() - 2]);
  std::vector<double> halfway;
  for (size_t code = 1; code < values.size(); ++code) {
    const double middle = (values[code - 1] + values[code]) / 2;
    halfway.push_back(code % 2 == 0 ? JustBelow(middle, x.dtype()) : middle);
  }
  const Array magnitudes =
      CountBelow(ConstantList(x.dtype(), halfway), x.Map("abs"));
  const Expr sign = Index(format.sign_bit());
  const bool has_one_zero = format.specials == kMinusZeroIsNan;
  const Array is_negative =
      has_one_zero ? (x < 0) & (magnitudes > 0) : (x < 0) | (1 / x < 0);
  const Array codes = Where(
      is_negative, Apply("bit_or", {magnitudes, Array::Of(sign, DType::kI32)}),
      magnitudes);
  // A format with no NaN gives it the code of -0, as ONNX's reference does.
  const bool has_last_nan =
      format.specials == kLastIsNan || format.specials == kIeee;
  return Where(NotEqual(x, x), has_last_nan ? sign - 1 : sign, codes);
}

Array PowerCodes(const Array& x, const SmallFloat& format,
                 const Rounding& rounding) {
  const std::vector<double> values = MagnitudesOf(format);
  std::vector<double> bounds;
  for (size_t code = 1; code < values.size(); ++code) {
    const double first =
        rounding.mode == "down" ? values[code] : values[code] * 0.75;
    bounds.push_back(rounding.mode == "up" ? values[code - 1]
                                           : JustBelow(first, x.dtype()));
  }
  Array is_nan = NotEqual(x, x);
  if (!rounding.saturates)
    is_nan = is_nan | (x < values.front()) | (x > values.back());
  return Where(is_nan, Index(std::ssize(values)),
               CountBelow(ConstantList(x.dtype(), bounds), x));
}

// ONNX leaves ties and floats out of range open, so this follows ONNX Runtime.
Array RoundedAway(const Array& x) {
  const Array magnitude = x.Cast(DType::kF64).Map("abs");
  const Array below = magnitude.Map("floor");
  const Array rounded = Where(magnitude - below < 0.5, below, below + 1);
  return Where(magnitude < 0x1p31, Where(x < 0, 0 - rounded, rounded), 0);
}

Array Wrapped(const Array& x, const ElementType& to) {
  const Array whole =
      (IsFloat(x.dtype()) ? RoundedAway(x) : x).Cast(DType::kI64);
  const Expr half = Index(IsSigned(to.dtype) ? 1 << (to.packed_bits - 1) : 0);
  return Remainder(whole + half, Index(1 << to.packed_bits)) - half;
}

}  // namespace

Array NumbersIn(const TensorValue& x) {
  if (x.type->is_string()) Unsupported("strings as numbers");
  if (x.type->form != kSmallFloat) return x.array;
  const SmallFloat& format = x.type->format;
  std::vector<double> values;
  for (int code = 0; code < format.sign_bit() * (format.is_signed() ? 2 : 1);
       ++code)
    values.push_back(format.ValueOf(code));
  return Apply("look_up", {x.array, ConstantList(DType::kF32, values)});
}

TensorValue Converted(const TensorValue& x, const ElementType* to,
                      const Rounding& rounding) {
  if (x.type == to) return x;
  if (to->is_string()) Unsupported("numbers as strings");
  Array y = NumbersIn(x);
  if (to->form == kSmallInteger) y = Wrapped(y, *to);
  if (to->form == kSmallFloat) {
    if (y.dtype() != DType::kF64) y = y.Cast(DType::kF32);
    y = to->format.is_signed() ? SignedCodes(y, to->format, rounding.saturates)
                               : PowerCodes(y, to->format, rounding);
  }
  return {y.Cast(to->dtype), to};
}

TensorValue Saturated(const Array& codes, const ElementType* to) {
  const int count = 1 << to->packed_bits;
  return {IsSigned(to->dtype)
              ? Clamp(codes, Index(-count / 2), Index((count / 2) - 1))
              : Minimum(codes, Index(count - 1)),
          to};
}

}  // namespace weft::onnx_import
