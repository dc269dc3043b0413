#include "driver/symbol_bindings.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "ir/free_variables.h"
#include "ir/match.h"
#include "ir/stack.h"
#include "ir/text/printer.h"
#include "runtime/numbers/arithmetic.h"

namespace weft {

bool SymbolBindings::Fits(const Value& value, const Type& type) {
  return Match(
      type,
      [&](const ScalarType& wanted) {
        const auto* scalar = std::get_if<ScalarValue>(&value);
        return scalar != nullptr && wanted.IsScalar(scalar->dtype);
      },
      [&](const TensorType& wanted) {
        const auto* tensor = std::get_if<Tensor>(&value);
        return tensor != nullptr &&
               (!wanted.has_dtype() || wanted.dtype() == tensor->dtype()) &&
               (!wanted.has_rank() || DimsFit(tensor->shape(), wanted.dims()));
      },
      [&](const ShapeType& wanted) {
        const auto* shape = std::get_if<ShapeValue>(&value);
        return shape != nullptr &&
               (!wanted.has_rank() || DimsFit(shape->dims, wanted.dims()));
      },
      [&](const TupleType& wanted) {
        const auto* tuple = std::get_if<TupleValue>(&value);
        const auto fits = [&](const Value& item, const Type& item_type) {
          return WithStack([&] { return Fits(item, item_type); });
        };
        return tuple != nullptr &&
               std::ranges::equal(tuple->items, wanted.items(), fits);
      },
      [&](const FunctionType&) {
        return std::holds_alternative<Closure>(value);
      },
      [&](const Type& opaque) {
        return IsOpaque(opaque, Opaque::kObject) ||
               (std::holds_alternative<std::string>(value) &&
                IsOpaque(opaque, Opaque::kString)) ||
               (std::holds_alternative<TypeName>(value) &&
                IsOpaque(opaque, Opaque::kType)) ||
               (std::holds_alternative<Handle>(value) &&
                IsOpaque(opaque, Opaque::kHandle));
      });
}

bool SymbolBindings::Accept(const Value& value, const Var& param) {
  if (!Fits(value, param.type())) return false;
  if (param.type().IsScalar(DType::kIndex)) {
    values_.emplace(param, std::get<ScalarValue>(value).scalar.i);
  }
  return true;
}

bool SymbolBindings::DimsFit(List<int64_t> actual, List<Expr> dims) {
  return std::ranges::equal(actual, dims, [&](int64_t extent, const Expr& dim) {
    if (const auto* symbol = dim.TryAs<Var>()) values_.emplace(*symbol, extent);
    return Evaluate(dim).value_or(extent) == extent;
  });
}

std::optional<int64_t> SymbolBindings::Evaluate(const Expr& dim) const {
  if (const auto* symbol = dim.TryAs<Var>()) {
    const auto found = values_.find(*symbol);
    return found != values_.end() ? std::optional(found->second) : std::nullopt;
  }
  const auto* binary = dim.TryAs<Binary>();
  if (binary == nullptr) return AsInt(dim);
  return WithStack([&]() -> std::optional<int64_t> {
    const std::optional<int64_t> a = Evaluate(binary->lhs());
    const std::optional<int64_t> b = Evaluate(binary->rhs());
    if (!a || !b) return std::nullopt;
    return ApplyBinary(binary->op(), DType::kIndex, {.i = *a}, {.i = *b}).i;
  });
}

std::string SymbolBindings::Describe(const Type& type) const {
  std::string text = Print(type);
  const char* separator = " with ";
  for (const Var& symbol : FreeVariables(type)) {
    if (const std::optional<int64_t> value = Evaluate(symbol)) {
      absl::StrAppend(&text, std::exchange(separator, ", "), symbol.name(),
                      " = ", *value);
    }
  }
  return text;
}

}  // namespace weft
