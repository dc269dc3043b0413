// Elementwise arithmetic, comparison, logic and conversion.

#include <cmath>
#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/values/conversions.h"
#include "ops/type_rules.h"

namespace weft::onnx_import {
namespace {

// Before opset 7 only the second operand broadcasts, if asked to, and `axis`
// says where its own axes start.
Arrays Operands(NodeImporter& node) {
  const Array a = node.Input(0);
  Array b = node.Input(1);
  if (node.Since(7)) return {a, b};
  const int64_t axis = node.Int("axis", a.rank() - b.rank());
  if (!node.Flag("broadcast")) return {a, b.OfShape(a.dims())};
  if (axis < 0 || axis > a.rank() - b.rank())
    Fail("cannot broadcast ", Format(b.dims()), " to ", Format(a.dims()),
         " from axis ", axis);
  return {a, b.Reshape(Join({b.dims(), Dims(a.rank() - b.rank() - axis, 1)}))
                 .BroadcastTo(a.dims())};
}

// These pass the inputs to Weft's op of the same meaning.
auto Unary(std::string_view op) {
  return [op](NodeImporter& node) { node.SetOutput(node.Input(0).Map(op)); };
}

auto Binary(std::string_view op, Domain domain = Domain::kAny) {
  return [=](NodeImporter& node) {
    Check(CheckDomain(node.Input(0).dtype(), domain));
    node.SetOutput(Apply(op, Operands(node)));
  };
}

Array Combine(std::string_view op, const Arrays& values) {
  Array result = values[0];
  for (size_t i = 1; i < values.size(); ++i)
    result = Apply(op, {result, values[i]});
  return result;
}

auto Variadic(std::string_view op) {
  return [op](NodeImporter& node) {
    node.SetOutput(Combine(op, node.InputsFrom(0)));
  };
}

Array WideSum(NodeImporter& node) {
  Arrays values = node.InputsFrom(0);
  const DType dtype = values[0].dtype();
  for (Array& value : values) {
    if (value.dtype() != dtype) Fail("the inputs differ in type");
    value = value.Widened();
  }
  return Combine("add", values);
}

void ImportSum(NodeImporter& node) {
  node.SetOutput(WideSum(node).Cast(node.Input(0).dtype()));
}

void ImportMean(NodeImporter& node) {
  const auto count = static_cast<double>(node.InputsFrom(0).size());
  node.SetOutput((WideSum(node) / count).Cast(node.Input(0).dtype()));
}

// The result has the base's dtype. Mixed operands meet in one that holds both.
void ImportPow(NodeImporter& node) {
  const Arrays operands = Operands(node);
  const Array& base = operands[0];
  const Array& exponent = operands[1];
  // Normalisations square, and GELU cubes.
  if (IsFloat(base.dtype()) && exponent.rank() <= base.rank() &&
      AsInt(exponent.size()) == 1 && exponent.expr().Is<Constant>()) {
    const double power = ScalarToDouble(
        exponent.dtype(), exponent.expr().As<Constant>().tensor().Get(0));
    if (power == 2 || power == 3) {
      node.SetOutput(
          Combine("mul", Arrays(static_cast<size_t>(power), base.Widened()))
              .Cast(base.dtype()));
      return;
    }
  }
  DType common = base.dtype();
  if (exponent.dtype() != common)
    common = IsInteger(common) && IsInteger(exponent.dtype()) ? DType::kI64
                                                              : DType::kF64;
  node.SetOutput(Apply("pow", {base.Cast(common), exponent.Cast(common)})
                     .Cast(base.dtype()));
}

// The remainder of floats with the sign of `b`, even where it is 0.
Array FloatRemainder(const Array& a, const Array& b) {
  const Array rest = Apply("mod", {a, b});
  const Array zero = Where(b < 0, Array::Of(-0.0, b.dtype()), 0.0);
  return Where(Equal(rest, 0), zero,
               Where(Equal(rest < 0, b < 0), rest, rest + b));
}

void ImportMod(NodeImporter& node) {
  const Arrays operands = Operands(node);
  if (node.Flag("fmod")) {
    node.SetOutput(Apply("mod", operands));
  } else if (node.Since(28) && IsFloat(operands[0].dtype())) {
    node.SetOutput(FloatRemainder(operands[0], operands[1]));
  } else {
    node.SetOutput(Apply("floormod", operands));
  }
}

void ImportSign(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(Where(x > 0, 1, Where(x < 0, -1, x)));
}

void ImportIsNan(NodeImporter& node) {
  const Array x = NumbersIn(node.TensorInput(0)).OfFloats();
  node.SetOutput(NotEqual(x, x));
}

void ImportIsInf(NodeImporter& node) {
  const Array x = NumbersIn(node.TensorInput(0)).OfFloats();
  // Nothing equals NaN.
  const double low = node.Flag("detect_negative", true) ? -INFINITY : NAN;
  const double high = node.Flag("detect_positive", true) ? INFINITY : NAN;
  node.SetOutput(Equal(x, low) | Equal(x, high));
}

void ImportBitShift(NodeImporter& node) {
  node.Required<std::string>("direction");
  const Array x = node.Input(0);
  const Array count = node.Input(1);
  if (IsSigned(x.dtype()) && !node.Since(28))
    Fail("expected unsigned integers before opset 28");
  const bool goes_left = node.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  if (goes_left || !IsSigned(x.dtype())) {
    node.SetOutput(Apply(goes_left ? "shift_left" : "shift_right", {x, count}));
    return;
  }
  // A negative number is inverted around the shift, so that ones come in.
  const Array sign = -(x < 0).Cast(x.dtype());
  const Array shifted =
      Apply("shift_right", {Apply("bit_xor", {x, sign}), count});
  node.SetOutput(Apply("bit_xor", {shifted, sign}));
}

void ImportBitwiseNot(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(Apply("bit_xor", {x, Array::Of(Dim(-1), x.dtype())}));
}

void ImportBitCast(NodeImporter& node) {
  const Array x = node.Input(0);
  const DType to = Check(DecodeDType(node.Required<int64_t>("to")));
  if (ByteWidth(to) != ByteWidth(x.dtype()))
    Fail(DTypeName(to), " and ", DTypeName(x.dtype()), " differ in width");
  if (to != x.dtype() && (IsFloat(to) || IsFloat(x.dtype())))
    Unsupported("BitCast to or from floats");
  node.SetOutput(x.Cast(to));
}

void CastInput(NodeImporter& node, const ElementType* to) {
  Rounding rounding;
  if (node.Since(19)) rounding.saturates = node.Flag("saturate", true);
  if (node.Since(24))
    rounding.mode = node.Choice("round_mode", {"up", "down", "nearest"});
  node.SetOutput(Converted(node.TensorInput(0), to, rounding));
}

void ImportCast(NodeImporter& node) {
  CastInput(node, Check(ElementTypeNumbered(node.Required<int64_t>("to"))));
}

void ImportCastLike(NodeImporter& node) {
  CastInput(node, node.TensorInput(1).type);
}

void ImportEqual(NodeImporter& node) {
  std::vector<TensorValue> sides = {node.TensorInput(0), node.TensorInput(1)};
  if (!sides[0].strings) return Binary("equal")(node);
  ShareStrings(sides);
  node.SetOutput(
      Equal(sides[0].ToPort(), sides[1].ToPort()).Reduce("min", {-1}, false));
}

void ImportWhere(NodeImporter& node) {
  node.SetOutput(Where(node.Input(0), node.Input(1), node.Input(2)));
}

const bool kRegistered = RegisterImporters(
    "arithmetic", {
                      {"Abs", 6, Unary("abs")},
                      {"Acos", 7, Unary("acos")},
                      {"Acosh", 9, Unary("acosh")},
                      {"Add", 6, Binary("add")},
                      {"And", 1, Binary("min", Domain::kBools)},
                      {"Asin", 7, Unary("asin")},
                      {"Asinh", 9, Unary("asinh")},
                      {"Atan", 7, Unary("atan")},
                      {"Atanh", 9, Unary("atanh")},
                      {"BitCast", 26, ImportBitCast},
                      {"BitShift", 11, ImportBitShift},
                      {"BitwiseAnd", 18, Binary("bit_and")},
                      {"BitwiseNot", 18, ImportBitwiseNot},
                      {"BitwiseOr", 18, Binary("bit_or")},
                      {"BitwiseXor", 18, Binary("bit_xor")},
                      {"Cast", 6, ImportCast},
                      {"CastLike", 15, ImportCastLike},
                      {"Ceil", 6, Unary("ceil")},
                      {"Cos", 7, Unary("cos")},
                      {"Cosh", 9, Unary("cosh")},
                      {"Div", 6, Binary("div")},
                      {"Equal", 1, ImportEqual},
                      {"Erf", 9, Unary("erf")},
                      {"Exp", 6, Unary("exp")},
                      {"Expm1", 29, Unary("expm1")},
                      {"Floor", 6, Unary("floor")},
                      {"Greater", 1, Binary("greater")},
                      {"GreaterOrEqual", 12, Binary("greater_equal")},
                      {"IsInf", 10, ImportIsInf},
                      {"IsNaN", 9, ImportIsNan},
                      {"Less", 1, Binary("less")},
                      {"LessOrEqual", 12, Binary("less_equal")},
                      {"Log", 6, Unary("log")},
                      {"Log1p", 29, Unary("log1p")},
                      {"Max", 6, Variadic("max")},
                      {"Mean", 6, ImportMean},
                      {"Min", 6, Variadic("min")},
                      {"Mod", 10, ImportMod},
                      {"Mul", 6, Binary("mul")},
                      {"Neg", 6, Unary("neg")},
                      {"Not", 1, Unary("not")},
                      {"Or", 1, Binary("max", Domain::kBools)},
                      {"Pow", 1, ImportPow},
                      {"Reciprocal", 6, Unary("reciprocal")},
                      {"Round", 11, Unary("round")},
                      {"Sign", 9, ImportSign},
                      {"Sin", 7, Unary("sin")},
                      {"Sinh", 9, Unary("sinh")},
                      {"Sqrt", 6, Unary("sqrt")},
                      {"Sub", 6, Binary("sub")},
                      {"Sum", 6, ImportSum},
                      {"Tan", 7, Unary("tan")},
                      {"Where", 9, ImportWhere},
                      {"Xor", 1, Binary("not_equal", Domain::kBools)},
                  });

}  // namespace

}  // namespace weft::onnx_import
