#include "ir/subtype.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/algebra/polynomial.h"
#include "ir/stack.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"

namespace weft {
namespace {

bool DimsFit(List<Expr> sub, List<Expr> super) {
  return std::ranges::equal(sub, super, [](const Expr& have, const Expr& want) {
    return !want || SameDimension(have, want);
  });
}

bool TensorFits(const TensorType& sub, const TensorType& super) {
  if (super.has_dtype() && (!sub.has_dtype() || sub.dtype() != super.dtype())) {
    return false;
  }
  if (super.shape() && super.shape() == sub.shape()) return true;
  const TensorType have = WithListedDims(sub);
  const TensorType want = WithListedDims(super);
  if (super.shape()) {
    return want.has_rank() && have.has_rank() &&
           SameDimensions(have.dims(), want.dims());
  }
  return !want.has_rank() ||
         (have.has_rank() && DimsFit(have.dims(), want.dims()));
}

// Types are DAGs. One misfit ends the whole test, so any pair that is met again
// has fitted.
using SeenPairs = absl::flat_hash_set<std::pair<Type, Type>>;

bool Fits(const Type& sub, const Type& super, SeenPairs& seen);

// `sub` must accept all that `super` accepts, and return no more than it does.
bool FunctionFits(const FunctionType& sub, const FunctionType& super,
                  SeenPairs& seen) {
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
    ForEachDimensionPair(taken.type(), given.type(),
                         [&](const Expr& dim, const Expr& given_dim) {
                           if (given_dim && is_open(dim)) {
                             bound.emplace_back(dim.As<Var>(), given_dim);
                           }
                         });
    if (taken.is_mutable() != given.is_mutable() ||
        !Fits(given.type(), Substitute(taken.type(), bound), seen)) {
      return false;
    }
    bound.emplace_back(taken, given);
  }
  return Fits(Substitute(sub.result(), bound), super.result(), seen);
}

bool Fits(const Type& sub, const Type& super, SeenPairs& seen) {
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
      return !seen.emplace(sub, super).second || WithStack([&] {
        return std::ranges::equal(
            sub.As<TupleType>().items(), super.As<TupleType>().items(),
            [&](const Type& a, const Type& b) { return Fits(a, b, seen); });
      });
    case Kind::kFunctionType:
      return !seen.emplace(sub, super).second || WithStack([&] {
        return FunctionFits(sub.As<FunctionType>(), super.As<FunctionType>(),
                            seen);
      });
    default:
      return sub.tag() == super.tag() && sub.children().empty();
  }
}

}  // namespace

bool IsSubtype(const Type& sub, const Type& super) {
  SeenPairs seen;
  return Fits(sub, super, seen);
}

}  // namespace weft
