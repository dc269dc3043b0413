#include "ir/subtype.h"

#include <algorithm>
#include <vector>

#include "ir/polynomial.h"
#include "ir/stack.h"
#include "ir/substitute.h"

namespace weft {
namespace {

bool DimsFit(List<Expr> sub, List<Expr> super) {
  return std::ranges::equal(sub, super, [](const Expr& have, const Expr& want) {
    return !want || SameDimension(have, want);
  });
}

// A shape variable whose own type lists its dimensions says as much as a list.
TensorType Resolved(const TensorType& type) {
  if (!type.shape()) return type;
  const auto* shape = type.shape().type().TryAs<ShapeType>();
  if (shape == nullptr || !shape->has_rank()) return type;
  return {type.has_dtype() ? std::optional(type.dtype()) : std::nullopt,
          shape->dims()};
}

bool TensorFits(const TensorType& sub, const TensorType& super) {
  if (super.has_dtype() && (!sub.has_dtype() || sub.dtype() != super.dtype())) {
    return false;
  }
  if (super.shape() && super.shape() == sub.shape()) return true;
  const TensorType have = Resolved(sub);
  const TensorType want = Resolved(super);
  if (super.shape()) {
    return want.has_rank() && have.has_rank() &&
           SameDimensions(have.dims(), want.dims());
  }
  return !want.has_rank() ||
         (have.has_rank() && DimsFit(have.dims(), want.dims()));
}

// `sub` must accept all that `super` accepts, and return no more than it does.
bool FunctionFits(const FunctionType& sub, const FunctionType& super) {
  if (sub.level() != super.level() || sub.purity() > super.purity() ||
      sub.params().size() != super.params().size()) {
    return false;
  }
  std::vector<Replacement> bound;
  const List<Var> symbols = sub.symbols().vars();
  const auto is_open = [&](const Expr& dim) {
    return std::ranges::find(symbols, dim) != symbols.end() &&
           std::ranges::find(bound, dim, &Replacement::first) == bound.end();
  };
  for (size_t i = 0; i < sub.params().size(); ++i) {
    const Var& taken = sub.params()[i];
    const Var& given = super.params()[i];
    const List<Node> dims = taken.type().children();
    const List<Node> given_dims = given.type().children();
    for (size_t d = 0; d < std::min(dims.size(), given_dims.size()); ++d) {
      if (dims[d].Is<Var>() && given_dims[d].Is<Expr>() &&
          is_open(dims[d].As<Expr>())) {
        bound.emplace_back(dims[d].As<Var>(), given_dims[d].As<Expr>());
      }
    }
    if (taken.is_mutable() != given.is_mutable() ||
        !IsSubtype(given.type(), Substitute(taken.type(), bound))) {
      return false;
    }
    bound.emplace_back(taken, given);
  }
  return IsSubtype(Substitute(sub.result(), bound), super.result());
}

}  // namespace

bool IsSubtype(const Type& sub, const Type& super) {
  if (sub == super || IsOpaque(super, Opaque::kObject)) return true;
  if (sub.kind() != super.kind()) return false;
  switch (sub.kind()) {
    case Kind::kTensorType:
      return TensorFits(sub.As<TensorType>(), super.As<TensorType>());
    case Kind::kShapeType: {
      const auto& have = sub.As<ShapeType>();
      const auto& want = super.As<ShapeType>();
      return !want.has_rank() ||
             (have.has_rank() && DimsFit(have.dims(), want.dims()));
    }
    case Kind::kTupleType:
      return WithStack([&] {
        return std::ranges::equal(sub.As<TupleType>().items(),
                                  super.As<TupleType>().items(), IsSubtype);
      });
    case Kind::kFunctionType:
      return WithStack([&] {
        return FunctionFits(sub.As<FunctionType>(), super.As<FunctionType>());
      });
    default:
      return sub.tag() == super.tag() && sub.children().empty();
  }
}

}  // namespace weft
