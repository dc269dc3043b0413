#include "frontends/onnx/known_values.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/polynomial.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "runtime/arithmetic.h"

namespace weft::onnx_import {
namespace {

// A longer symbolic element is no shape, and is left to run time.
constexpr int kMaxElementNodes = 256;

bool IsNumber(const Expr& value) {
  return value.Is<IntConst>() || value.Is<FloatConst>();
}

Scalar ValueOf(const Expr& number) {
  if (const auto* real = number.TryAs<FloatConst>()) {
    return {.f = real->value()};
  }
  return {.i = number.As<IntConst>().value()};
}

bool IsShort(const Expr& value) {
  int nodes = 0;
  return !Any(value, [&](const Node&) { return ++nodes > kMaxElementNodes; });
}

bool IsKnown(const Expr& tensor) {
  if (const auto* constant = tensor.TryAs<Constant>()) {
    return constant->tensor().size() <= kMaxKnownElements;
  }
  return AsCallOf(tensor, "tensor_of") != nullptr;
}

Expr ElementAt(const Expr& known, int64_t position) {
  const ScalarType type(known.dtype());
  if (const auto* constant = known.TryAs<Constant>()) {
    return Number(type, constant->tensor().Get(position));
  }
  const Expr& value = known.As<Call>().args()[0].As<Shape>().dims()[position];
  return IsNumber(value) ? CastTo(type.dtype(), value) : value;
}

Expr SymbolicArithmetic(BinaryOp op, const Expr& a, const Expr& b) {
  if (op == BinaryOp::kDiv) {
    const auto quotient = Polynomial::Of(a).ExactlyDividedBy(Polynomial::Of(b));
    if (quotient && IsNumber(b)) return quotient->ToExpr();
  }
  Expr result = CanonicalDimension(Arithmetic(op, a, b));
  return IsShort(result) ? result : Expr();
}

// Exporters compare a shape with -1 to find the entries that are left open.
Expr SymbolicComparison(CompareOp op, const Expr& a, const Expr& b) {
  if (op != CompareOp::kEq) return {};
  if (SameDimension(a, b)) return Bool(true);
  return a.Is<Var>() && AsInt(b).value_or(0) < 0 ? Bool(false) : Expr();
}

Expr Resolve(const Expr& expr);

Expr ResolvePair(const Expr& expr) {
  const Expr a = Resolve(expr.children()[0].As<Expr>());
  const Expr b = Resolve(expr.children()[1].As<Expr>());
  if (!a || !b) return {};
  const auto* binary = expr.TryAs<Binary>();
  if (IsNumber(a) && IsNumber(b)) {
    return binary != nullptr
               ? Number(expr.type(), ApplyBinary(binary->op(), expr.dtype(),
                                                 ValueOf(a), ValueOf(b)))
               : Bool(ApplyCompare(expr.As<Compare>().op(), a.dtype(),
                                   ValueOf(a), ValueOf(b)));
  }
  const Expr x = CastTo(DType::kIndex, a);
  const Expr y = CastTo(DType::kIndex, b);
  return binary != nullptr ? SymbolicArithmetic(binary->op(), x, y)
                           : SymbolicComparison(expr.As<Compare>().op(), x, y);
}

Expr ResolveCast(const Cast& cast) {
  const Expr value = Resolve(cast.value());
  if (IsNumber(value)) {
    return Number(cast.type(),
                  ApplyCast(value.dtype(), cast.dtype(), ValueOf(value)));
  }
  // A model that keeps its dimensions in i32 relies on their fitting.
  const bool keeps = cast.dtype() == DType::kI64 || cast.dtype() == DType::kI32;
  return keeps ? value : Expr();
}

// A constant or a symbolic `index`; null if `expr` is neither. The depth is
// that of one op's definition.
Expr Resolve(const Expr& expr) {
  if (IsNumber(expr)) return expr;
  if (expr.Is<Binary>() || expr.Is<Compare>()) return ResolvePair(expr);
  if (const auto* cast = expr.TryAs<Cast>()) return ResolveCast(*cast);
  if (const auto* load = expr.TryAs<Load>()) {
    const std::optional<int64_t> position =
        AsInt(FlatIndex(load->indices(), DimsOf(load->buffer())));
    return position ? ElementAt(load->buffer(), *position) : Expr();
  }
  if (const auto* unary = expr.TryAs<Unary>()) {
    const Expr value = Resolve(unary->value());
    if (!IsNumber(value)) return {};
    return Number(expr.type(),
                  ApplyUnary(unary->op(), expr.dtype(), ValueOf(value)));
  }
  if (expr.Is<Select>() || expr.Is<Conditional>()) {
    const List<Node> parts = expr.children();
    const std::optional<int64_t> holds = AsInt(Resolve(parts[0].As<Expr>()));
    return holds ? Resolve(parts[*holds != 0 ? 1 : 2].As<Expr>()) : Expr();
  }
  return {};
}

}  // namespace

std::optional<std::vector<Expr>> KnownElements(const Expr& tensor) {
  if (!IsKnown(tensor)) return std::nullopt;
  std::vector<Expr> elements(*AsInt(Product(DimsOf(tensor))));
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    elements[i] = ElementAt(tensor, i);
  }
  return elements;
}

Expr KnownTensor(const TensorType& type, List<Expr> elements) {
  if (!std::ranges::all_of(elements, IsNumber)) {
    std::vector<Expr> values;
    for (const Expr& e : elements) values.push_back(CastTo(DType::kIndex, e));
    return CallOp("tensor_of", {Shape(values), TypeValue(type)});
  }
  const auto storage =
      std::make_shared<std::vector<Scalar>>(elements.size() + 1);
  Tensor tensor = Tensor::Wrap(type.dtype(), *type.static_shape(),
                               storage->data(), storage);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    tensor.Set(i, ValueOf(elements[i]));
  }
  return Constant(std::move(tensor));
}

Expr FoldIfKnown(const Call& call) {
  const auto& type = call.type().As<TensorType>();
  const std::optional<int64_t> size = AsInt(Product(type.dims()));
  const auto is_known = [](const Expr& arg) {
    return IsKnown(arg) || (arg.Is<Shape>() && arg.As<Shape>().constants());
  };
  if (call.op()->pattern > OpPattern::kInjective || !size ||
      *size > kMaxKnownElements || !type.static_shape() ||
      !std::ranges::all_of(call.args(), is_known)) {
    return call;
  }
  const auto read = [&](size_t arg, List<Expr> indices) -> Expr {
    return Load(call.args()[arg], indices);
  };
  std::vector<Expr> elements;
  for (int64_t i = 0; i < *size; ++i) {
    elements.push_back(Resolve(call.op()->element(
        OpCall(call), SplitIndex(Index(i), type.dims()), read)));
    if (!elements.back()) return call;
  }
  return KnownTensor(type, elements);
}

}  // namespace weft::onnx_import
