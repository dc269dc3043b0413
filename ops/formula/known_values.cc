#include "ops/formula/known_values.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/substitute.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ops/formula/builder.h"
#include "ops/formula/errors.h"
#include "runtime/numbers/arithmetic.h"

namespace weft::formula {
namespace {

bool IsNumber(const Expr& value) {
  return value.Is<IntConst>() || value.Is<FloatConst>();
}

Scalar ValueOf(const Expr& number) {
  if (const auto* real = number.TryAs<FloatConst>())
    return {.f = real->value()};
  return {.i = number.As<IntConst>().value()};
}

// How large `value` is if each symbol in it is a usual dimension.
double UsualMagnitude(const Expr& value) {
  if (const std::optional<int64_t> number = AsInt(value))
    return std::abs(static_cast<double>(*number));
  const auto* binary = value.TryAs<Binary>();
  if (binary == nullptr) return 1024;
  const double a = UsualMagnitude(binary->lhs());
  const double b = UsualMagnitude(binary->rhs());
  if (binary->op() == BinaryOp::kMul) return a * b;
  return IsDivision(binary->op()) ? a : a + b;
}

// Evaluates the element of one op, and so recurses no deeper than that is.
class Resolver {
 public:
  // A constant, a symbolic `index`, or null.
  Expr Resolve(const Expr& expr) {
    if (IsNumber(expr)) return expr;
    if (expr.Is<Var>()) {
      const auto bound = std::ranges::find(values_.rbegin(), values_.rend(),
                                           expr, &Replacement::first);
      return bound != values_.rend() ? bound->second : expr;
    }
    if (expr.Is<Binary>() || expr.Is<Compare>()) return OfPair(expr);
    if (const auto* unary = expr.TryAs<Unary>()) return OfUnary(*unary);
    if (const auto* cast = expr.TryAs<Cast>()) return OfCast(*cast);
    if (const auto* load = expr.TryAs<Load>()) return OfLoad(*load);
    if (const auto* reduce = expr.TryAs<Reduce>()) return OfReduce(*reduce);
    if (const auto* checked = expr.TryAs<Checked>()) {
      const Expr index = Resolve(checked->index());
      return AsInt(index) >= 0 && AsInt(index) < AsInt(checked->extent())
                 ? index
                 : Expr();
    }
    if (const auto* block = expr.TryAs<Block>()) {
      for (const Stmt& stmt : StatementsOf(block->body())) {
        const Expr value = Resolve(stmt.As<Let>().value());
        if (!value) return {};
        values_.emplace_back(stmt.As<Let>().var(), value);
      }
      return Resolve(block->result());
    }
    if (!expr.Is<Select>() && !expr.Is<Conditional>() && !expr.Is<Logical>())
      return {};
    const auto part = [&](size_t i) {
      return Resolve(expr.children()[i].As<Expr>());
    };
    const std::optional<int64_t> holds = AsInt(part(0));
    if (!holds) return {};
    if (!expr.Is<Logical>()) return part(*holds != 0 ? 1 : 2);
    return (*holds != 0) == (expr.As<Logical>().op() == LogicalOp::kAnd)
               ? part(1)
               : Bool(*holds != 0);
  }

 private:
  // `scalar` is exact, while a value of `dtype` wraps. So one that may well
  // wrap, such as a hash, is left for run time, and any other is checked.
  static Expr Symbolic(const Expr& scalar, DType dtype) {
    Builder& builder = Builder::Current();
    const Expr simple = builder.Simplify(scalar);
    if (IsNumber(simple))
      return dtype == DType::kBool
                 ? simple
                 : Number(ScalarType(dtype),
                          ApplyCast(simple.dtype(), dtype, ValueOf(simple)));
    if (!IsDimension(simple) ||
        UsualMagnitude(simple) >= std::ldexp(1, BitWidth(dtype) - 1))
      return {};
    if (dtype == DType::kI32) {
      builder.Require(
          And(Ge(simple, INT32_MIN), Le(simple, INT32_MAX)),
          absl::StrCat(kRunTimeRefusal,
                       "a dimension or a count that wraps in int32"));
    }
    return builder.AsDimension(simple, /*is_extent=*/false);
  }

  Expr OfPair(const Expr& expr) {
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
    if (binary == nullptr)
      return Symbolic(Comparison(expr.As<Compare>().op(), x, y), DType::kBool);
    return Accepts(binary->op(), DType::kIndex)
               ? Symbolic(Arithmetic(binary->op(), x, y), expr.dtype())
               : Expr();
  }

  Expr OfUnary(const Unary& unary) {
    const Expr value = Resolve(unary.value());
    if (!value) return {};
    if (IsNumber(value))
      return Number(unary.type(),
                    ApplyUnary(unary.op(), unary.dtype(), ValueOf(value)));
    return Symbolic(
        unary.op() == UnaryOp::kNeg ? 0 - value : Max(value, 0 - value),
        unary.dtype());
  }

  Expr OfCast(const Cast& cast) {
    const Expr value = Resolve(cast.value());
    if (!value) return {};
    if (IsNumber(value))
      return Number(cast.type(),
                    ApplyCast(value.dtype(), cast.dtype(), ValueOf(value)));
    return IsSigned(cast.dtype()) && BitWidth(cast.dtype()) >= 32
               ? Symbolic(value, cast.dtype())
               : Expr();
  }

  Expr OfLoad(const Load& load) {
    std::vector<Expr> indices;
    for (const Expr& index : load.indices()) {
      if (!AsInt(indices.emplace_back(Resolve(index)))) return {};
    }
    const std::optional<int64_t> position =
        AsInt(FlatIndex(indices, DimsOf(load.buffer())));
    const bool is_in_range =
        position >= 0 && position < AsInt(Product(DimsOf(load.buffer())));
    return is_in_range ? KnownElement(load.buffer(), *position) : Expr();
  }

  Expr OfReduce(const Reduce& reduce) {
    const std::optional<BinaryOp> op = reduce.combiner().AsOperator();
    if (!op || reduce.condition() || reduce.axes().size() != 1) return {};
    const Axis& axis = reduce.axes()[0];
    const int64_t count = AsInt(axis.end()).value_or(INT64_MAX);
    if (AsInt(axis.begin()) != 0 || count > kMaxKnownElements) return {};
    const Var running("running", reduce.type());
    Expr total = Resolve(reduce.init());
    for (int64_t i = 0; total && i < count; ++i) {
      values_.emplace_back(axis.var(), Index(i));
      values_.emplace_back(running, total);
      total = Resolve(Binary(*op, running, reduce.source()));
    }
    return total;
  }

  std::vector<Replacement> values_;
};

// Empty if the result is not small, or cannot have a known element.
std::vector<Expr> ResolveElements(const Call& call) {
  const List<Expr> dims = DimsOf(call);
  const int64_t size = AsInt(Product(dims)).value_or(INT64_MAX);
  if (!call.op()->element || size > kMaxKnownElements) return {};
  const auto is_data = [](const Expr& arg) {
    return arg.Is<Var>() && Builder::Current().ElementsOf(arg).empty();
  };
  if (std::ranges::all_of(call.args(), is_data)) return {};
  const auto read = [&](size_t arg, List<Expr> indices) -> Expr {
    return Load(call.args()[arg], indices);
  };
  std::vector<Expr> elements(size);
  for (int64_t i = 0; i < size; ++i) {
    elements[i] = Resolver().Resolve(
        call.op()->element(OpCall(call), SplitIndex(Index(i), dims), read));
  }
  return elements;
}

}  // namespace

Expr KnownElement(const Expr& tensor, int64_t position) {
  if (const auto* constant = tensor.TryAs<Constant>())
    return Number(ScalarType(tensor.dtype()), constant->tensor().Get(position));
  if (const Call* const list = AsCallOf(tensor, "tensor_of")) {
    const Expr& value = list->args()[0].As<Shape>().dims()[position];
    return IsNumber(value) ? CastTo(tensor.dtype(), value) : value;
  }
  const List<Expr> elements = Builder::Current().ElementsOf(tensor);
  return elements.empty() ? Expr() : elements[position];
}

Expr KnownTensor(const TensorType& type, List<Expr> elements) {
  if (!std::ranges::all_of(elements, IsNumber)) {
    std::vector<Expr> values;
    for (const Expr& element : elements)
      values.push_back(CastTo(DType::kIndex, element));
    return CallOp("tensor_of", {Shape(values), TypeValue(type)});
  }
  const auto storage =
      std::make_shared<std::vector<Scalar>>(elements.size() + 1);
  Tensor tensor = Tensor::Wrap(type.dtype(), *type.static_shape(),
                               storage->data(), storage);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    tensor.Set(
        i, ApplyCast(elements[i].dtype(), type.dtype(), ValueOf(elements[i])));
  }
  return Constant(std::move(tensor));
}

Expr FoldOrBind(Call call) {
  const auto type = call.type().As<TensorType>();
  std::vector<Expr> elements = ResolveElements(call);
  const auto known = std::ranges::count_if(
      elements, [](const Expr& element) { return !!element; });
  if (known > 0 && known == std::ssize(elements))
    return KnownTensor(type, elements);
  for (size_t i = 0; i < call.args().size(); ++i) {
    call.set_child(Call::args_slot + i, Materialized(call.args()[i]));
  }
  Builder& builder = Builder::Current();
  const Var var = builder.Bind(std::move(call));
  if (known > 0) builder.SetElements(var, std::move(elements));
  return var;
}

Expr Materialized(const Expr& tensor) {
  return tensor.Is<Call>() ? Builder::Current().Bind(tensor) : tensor;
}

}  // namespace weft::formula
