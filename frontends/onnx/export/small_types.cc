#include "frontends/onnx/export/small_types.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "frontends/onnx/export/operators.h"

namespace weft::onnx_export {
namespace {

using onnx_import::ElementType;
using onnx_import::SmallFloat;

// The first opset whose Cast takes the type.
int64_t OpsetOf(const ElementType& type) {
  if (type.packed_bits == 2) return 25;
  if (type.form != ElementType::Form::kSmallFloat) return 21;
  if (!type.format.is_signed()) return 24;
  return type.packed_bits == 4 ? 23 : 21;
}

Value CastPort(const Value& x, DType held, int64_t code,
               NodeAttributes attributes = {}) {
  attributes.push_back({"to", code});
  return EmitAs(held, "Cast", {x}, attributes);
}

std::vector<double> ValuesOf(const SmallFloat& format) {
  std::vector<double> values(format.sign_bit() * (format.is_signed() ? 2 : 1));
  for (int code = 0; code < std::ssize(values); ++code)
    values[code] = format.ValueOf(code);
  return values;
}

// Magnitudes grow with their codes, so a binary search finds the code.
Value CodesOf(const Value& x, const SmallFloat& format) {
  const std::vector<double> values = ValuesOf(format);
  const Value table = x.builder->Floats(values);
  const Value magnitude = Apply(UnaryOp::kAbs, x);
  Value code = x.builder->Integer(0);
  for (int bit = format.sign_bit() / 2; bit > 0; bit /= 2)
    code = Where(Gather(table, code + bit) <= magnitude, code + bit, code);
  if (format.is_signed())
    code = Where((x < 0) | (x.Like(1) / x < 0), code + format.sign_bit(), code);
  const auto nan = std::ranges::find_if(
      values, [](double each) { return std::isnan(each); });
  if (nan != values.end())
    code = Where(IsNan(x), x.builder->Integer(nan - values.begin()), code);
  return Convert(code, DType::kU8);
}

}  // namespace

Value FromPort(const Value& port, const ElementType& type) {
  if (type.is_plain()) return port;
  port.builder->NeedOpset(OpsetOf(type));
  if (type.form == ElementType::Form::kSmallInteger)
    return CastPort(port, type.dtype, ElementCode(type.dtype));
  return CodesOf(CastPort(port, DType::kF32, ElementCode(DType::kF32)),
                 type.format);
}

Value ToPort(const Value& bytes, const ElementType& type) {
  if (type.is_plain()) return bytes;
  bytes.builder->NeedOpset(OpsetOf(type));
  if (type.form == ElementType::Form::kSmallInteger)
    return CastPort(bytes, type.dtype, ElementCode(type.name));
  const Value table = bytes.builder->Floats(ValuesOf(type.format));
  return CastPort(Gather(table, Convert(bytes, DType::kI64)), type.dtype,
                  ElementCode(type.name), {{"saturate", 0}});
}

}  // namespace weft::onnx_export
