// Elementwise arithmetic, comparison, logic and conversion.

#include <string_view>
#include <vector>

#include "frontends/onnx/decode_tensor.h"
#include "frontends/onnx/node_importer.h"
#include "ir/ops/formulas.h"
#include "ir/ops/type_rules.h"

namespace weft::onnx_import {
namespace {

// Passes the inputs to Weft's op of the same meaning.
auto As(std::string_view op) {
  return [op](NodeImporter& node) {
    node.SetOutput(node.Apply(op, node.AllInputs()));
  };
}

auto OnBools(std::string_view op) {
  return [op](NodeImporter& node) {
    node.Check(CheckDomain(node.Input(0).dtype(), Domain::kBools));
    As(op)(node);
  };
}

Expr Combine(NodeImporter& node, std::string_view op, List<Expr> values) {
  Expr result = values[0];
  for (const Expr& value : values.subspan(1)) {
    result = node.Apply(op, {result, value});
  }
  return result;
}

auto Variadic(std::string_view op) {
  return [op](NodeImporter& node) {
    node.SetOutput(Combine(node, op, node.AllInputs()));
  };
}

void ImportMean(NodeImporter& node) {
  std::vector<Expr> values = node.AllInputs();
  const DType dtype = values[0].dtype();
  for (Expr& value : values) value = node.Widen(value);
  const Expr sum = Combine(node, "add", values);
  const Expr count =
      ScalarTensor(sum.dtype(), static_cast<double>(values.size()));
  node.SetOutput(node.Cast(node.Apply("div", {sum, count}), dtype));
}

// The result has the base's dtype. Mixed operands meet in one that holds both.
void ImportPow(NodeImporter& node) {
  const Expr base = node.Input(0);
  const Expr exponent = node.Input(1);
  DType common = base.dtype();
  if (exponent.dtype() != common) {
    common = IsInteger(common) && IsInteger(exponent.dtype()) ? DType::kI64
                                                              : DType::kF64;
  }
  const Expr power =
      node.Apply("pow", {node.Cast(base, common), node.Cast(exponent, common)});
  node.SetOutput(node.Cast(power, base.dtype()));
}

void CastInput(NodeImporter& node, DType to) {
  // These two govern only the 8-bit floats, which are refused.
  if (node.opset() >= 19) node.Flag("saturate");
  if (node.opset() >= 24) node.Text("round_mode", "up");
  node.SetOutput(node.Cast(node.Input(0), to));
}

void ImportCast(NodeImporter& node) {
  CastInput(node, node.Check(DecodeDType(node.Required<int64_t>("to"))));
}

void ImportCastLike(NodeImporter& node) {
  CastInput(node, node.Input(1).dtype());
}

const bool kRegistered = RegisterImporters({
    {"Abs", 6, As("abs")},
    {"Add", 7, As("add")},
    {"And", 7, OnBools("min")},
    {"Cast", 6, ImportCast},
    {"CastLike", 15, ImportCastLike},
    {"Ceil", 6, As("ceil")},
    {"Cos", 7, As("cos")},
    {"Div", 7, As("div")},
    {"Equal", 7, As("equal")},
    {"Erf", 9, As("erf")},
    {"Exp", 6, As("exp")},
    {"Floor", 6, As("floor")},
    {"Greater", 7, As("greater")},
    {"GreaterOrEqual", 12, As("greater_equal")},
    {"Less", 7, As("less")},
    {"LessOrEqual", 12, As("less_equal")},
    {"Log", 6, As("log")},
    {"Max", 6, Variadic("max")},
    {"Mean", 6, ImportMean},
    {"Min", 6, Variadic("min")},
    {"Mul", 7, As("mul")},
    {"Neg", 6, As("neg")},
    {"Not", 1, As("not")},
    {"Or", 7, OnBools("max")},
    {"Pow", 7, ImportPow},
    {"Reciprocal", 6, As("reciprocal")},
    {"Round", 11, As("round")},
    {"Sin", 7, As("sin")},
    {"Sqrt", 6, As("sqrt")},
    {"Sub", 7, As("sub")},
    {"Sum", 6, Variadic("add")},
    {"Where", 9, As("where")},
    {"Xor", 7, OnBools("not_equal")},
});

}  // namespace
}  // namespace weft::onnx_import
