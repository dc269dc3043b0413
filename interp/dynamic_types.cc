// Checking values against types while the program runs, which binds symbols.

#include <algorithm>

#include "absl/strings/str_join.h"
#include "interp/activation.h"
#include "interp/fault.h"
#include "ir/free_variables.h"
#include "ir/match.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/substitute.h"
#include "ir/subtype.h"
#include "ir/text/printer.h"

namespace weft::interp {
namespace {

// The dimensions of a tensor or a shape, or null.
const std::vector<int64_t>* ActualDims(const Datum& value) {
  if (const auto* buffer = std::get_if<BufferRef>(&value)) {
    return &(*buffer)->shape();
  }
  const auto* shape = std::get_if<ShapeValue>(&value);
  return shape != nullptr ? &shape->dims : nullptr;
}

bool IsOf(Opaque which, const Datum& value) {
  switch (which) {
    case Opaque::kObject:
      return true;
    case Opaque::kString:
      return std::holds_alternative<std::string>(value);
    case Opaque::kType:
      return std::holds_alternative<TypeName>(value);
    case Opaque::kHandle:
      return std::holds_alternative<Handle>(value);
    case Opaque::kLabel:
      return false;
  }
  WEFT_UNREACHABLE();
}

}  // namespace

void Activation::ExecuteMatchCast(const MatchCast& cast) {
  Datum value = Evaluate(cast.value());
  const Type& type = cast.var().type();
  if (!BindSymbols(type, value) || !Conforms(value, type)) {
    Fail(cast.span(), "match_cast failed: `", cast.var().name(), "` expects ",
         DescribeExpected(type), ", but got ", Describe(value));
  }
  frame_.Bind(cast.var(), std::move(value));
}

void Activation::BindParameters(const Callable& callee, List<Datum> args,
                                Span span) {
  const List<Var> params = callee.code.type().As<FunctionType>().params();
  const auto refuse = [&](size_t i) {
    Fail(span, "parameter `", params[i].name(), "` of ", callee.name,
         " expects ", DescribeExpected(params[i].type()), ", but got ",
         Describe(args[i]));
  };
  // Symbols come first, since `f32[n + 1]` may stand before `f32[n]`.
  for (size_t i = 0; i < params.size(); ++i) {
    const bool is_scalar = params[i].type().Is<ScalarType>();
    if (is_scalar ? !Conforms(args[i], params[i].type())
                  : !BindSymbols(params[i].type(), args[i])) {
      refuse(i);
    }
    frame_.Bind(params[i], args[i]);
  }
  for (size_t i = 0; i < params.size(); ++i) {
    if (!Conforms(args[i], params[i].type())) refuse(i);
  }
}

bool Activation::BindSymbols(const Type& type, const Datum& value) {
  const auto bind = [&](List<Expr> dims) {
    if (dims.empty()) return true;
    const std::vector<int64_t>* const actual = ActualDims(value);
    if (actual == nullptr || actual->size() != dims.size()) return false;
    for (size_t i = 0; i < dims.size(); ++i) {
      const auto* symbol = dims[i].TryAs<Var>();
      if (symbol != nullptr && frame_.Find(*symbol) == nullptr) {
        BindIndex(*symbol, (*actual)[i]);
      }
    }
    return true;
  };
  return Match(
      type, [&](const TensorType& tensor) { return bind(tensor.dims()); },
      [&](const ShapeType& shape) { return bind(shape.dims()); },
      [&](const TupleType& tuple) {
        const auto* actual = std::get_if<TupleRef>(&value);
        return actual != nullptr &&
               std::ranges::equal(
                   tuple.items(), (*actual)->items(),
                   [&](const Type& item, const Datum& datum) {
                     return WithStack([&] { return BindSymbols(item, datum); });
                   });
      },
      [](const Type&) { return true; });
}

bool Activation::DimsConform(List<int64_t> actual, List<Expr> dims) {
  return std::ranges::equal(actual, dims, [&](int64_t extent, const Expr& dim) {
    return !dim || EvaluateIndex(dim) == extent;
  });
}

bool Activation::Conforms(const Datum& value, const Type& type) {
  return Match(
      type,
      [&](const ScalarType& scalar) {
        const auto* actual = std::get_if<ScalarDatum>(&value);
        return actual != nullptr && scalar.IsScalar(actual->dtype);
      },
      [&](const TensorType& tensor) {
        const auto* actual = std::get_if<BufferRef>(&value);
        if (actual == nullptr) return false;
        const Buffer& buffer = **actual;
        if (tensor.has_dtype() && tensor.dtype() != buffer.dtype()) {
          return false;
        }
        if (tensor.shape()) {
          return std::get<ShapeValue>(frame_.Get(tensor.shape())).dims ==
                 buffer.shape();
        }
        return !tensor.has_rank() || DimsConform(buffer.shape(), tensor.dims());
      },
      [&](const ShapeType& shape) {
        const auto* actual = std::get_if<ShapeValue>(&value);
        return actual != nullptr &&
               (!shape.has_rank() || DimsConform(actual->dims, shape.dims()));
      },
      [&](const TupleType& tuple) {
        const auto* actual = std::get_if<TupleRef>(&value);
        return actual != nullptr &&
               std::ranges::equal(
                   (*actual)->items(), tuple.items(),
                   [&](const Datum& datum, const Type& item) {
                     return WithStack([&] { return Conforms(datum, item); });
                   });
      },
      [&](const FunctionType& function) {
        const auto* actual = std::get_if<CallableRef>(&value);
        if (actual == nullptr) return false;
        Activation home(run_, depth_);
        home.BindCaptures(*actual);
        return IsSubtype(home.Concrete((*actual)->code.type()),
                         Concrete(function));
      },
      [&](const OpaqueType& opaque) { return IsOf(opaque.which(), value); },
      [](const Type& other) -> bool {
        throw Fault{UnsupportedAt(other.span(),
                                  "the interpreter cannot check a ",
                                  other.info().name, " type")};
      });
}

Type Activation::Concrete(const Type& type) {
  std::vector<Replacement> values;
  for (const Var& var : FreeVariables(type)) {
    if (var.type().IsScalar(DType::kIndex)) {
      values.emplace_back(var, Index(EvaluateIndex(var)));
    }
  }
  return Rewrite(
      Substitute(type, values),
      [&](Binary dim) -> Expr {
        if (!dim.lhs().Is<IntConst>() || !dim.rhs().Is<IntConst>()) return dim;
        return Index(EvaluateIndex(dim));
      },
      [&](TensorType tensor) -> Type {
        const Datum* shape =
            tensor.shape() ? frame_.Find(tensor.shape()) : nullptr;
        if (shape == nullptr) return tensor;
        const Shape dims = Shape::Of(std::get<ShapeValue>(*shape).dims);
        return TensorType(
            tensor.has_dtype() ? std::optional(tensor.dtype()) : std::nullopt,
            dims.dims());
      });
}

std::string Activation::DescribeExpected(const Type& type) const {
  std::vector<std::string> values;
  for (const Var& var : FreeVariables(type)) {
    const Datum* const value = frame_.Find(var);
    if (const auto* scalar = std::get_if<ScalarDatum>(value)) {
      values.push_back(absl::StrCat(var.name(), " = ", scalar->lane.value.i));
    } else if (value != nullptr) {
      values.push_back(absl::StrCat(var.name(), " = ", Describe(*value)));
    }
  }
  return absl::StrCat(Print(type), values.empty() ? "" : " with ",
                      absl::StrJoin(values, ", "));
}

}  // namespace weft::interp
