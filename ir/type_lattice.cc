#include "ir/type_lattice.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/algebra/polynomial.h"
#include "ir/nodes/stmts.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"

namespace weft {
namespace {

std::vector<Expr> CommonDims(List<Expr> a, List<Expr> b) {
  std::vector<Expr> dims(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    if (SameDimension(a[i], b[i])) dims[i] = a[i];
  }
  return dims;
}

std::optional<DType> DTypeOf(const TensorType& type) {
  return type.has_dtype() ? std::optional(type.dtype()) : std::nullopt;
}

// The dimensions of a tensor or shape type; none for other types.
List<Expr> ListedDims(const Type& type) {
  if (const auto* tensor = type.TryAs<TensorType>()) return tensor->dims();
  if (const auto* shape = type.TryAs<ShapeType>()) return shape->dims();
  return {};
}

// A tuple's type is a DAG, whose paths double with each `let t = (t, t)`.
using TypePair = std::pair<Type, Type>;

void VisitDimensionPairs(
    const Type& a, const Type& b,
    absl::FunctionRef<void(const Expr&, const Expr&)> visit,
    absl::flat_hash_set<TypePair>& seen) {
  if (a.kind() != b.kind() || a.children().size() != b.children().size()) {
    return;
  }
  if (a.Is<TupleType>() && seen.emplace(a, b).second) {
    for (size_t i = 0; i < a.children().size(); ++i) {
      WithStack([&] {
        VisitDimensionPairs(a.As<TupleType>().items()[i],
                            b.As<TupleType>().items()[i], visit, seen);
      });
    }
  }
  const List<Expr> dims = ListedDims(a);
  for (size_t i = 0; i < dims.size(); ++i) visit(dims[i], ListedDims(b)[i]);
}

// Finds the most general parameters that two functions both accept, by unifying
// their symbols. A null type says that there are none.
class CommonParameters {
 public:
  // The two have no variable of their own in common.
  CommonParameters(const FunctionType& a, const FunctionType& b) {
    symbols_.insert(a.symbols().vars().begin(), a.symbols().vars().end());
    symbols_.insert(b.symbols().vars().begin(), b.symbols().vars().end());
  }

  bool Add(const Var& a, const Var& b) {
    if (a.is_mutable() != b.is_mutable()) return false;
    const Type type = Meet(Resolve(a.type()), Resolve(b.type()));
    if (!type) return false;
    params_.push_back(a.WithType(type));
    values_.emplace_back(a, params_.back());
    values_.emplace_back(b, params_.back());
    return true;
  }

  // A part of either function's type, in terms of the common parameters.
  template <class T>
  T Resolve(const T& part) const {
    return Substitute(part, values_);
  }

  Type Signature(Level level, Purity purity, Type result) const {
    // Earlier parameters may mention symbols that later ones have settled.
    FunctionType type =
        Resolve<Type>(FunctionType(level, purity, Definitions(List<Var>()),
                                   params_, std::move(result)))
            .As<FunctionType>();
    std::vector<Var> symbols;
    for (const Expr& dim : whole_dims_) {
      if (IsSymbol(dim) && std::ranges::find(symbols, dim) == symbols.end()) {
        symbols.push_back(dim.As<Var>());
      }
    }
    type.set_symbols(Definitions(symbols));
    return type;
  }

 private:
  bool IsSymbol(const Expr& dim) const {
    return dim.Is<Var>() && symbols_.contains(dim.As<Var>());
  }

  // The greatest common subtype.
  Type Meet(const Type& a, const Type& b) {
    if (const auto found = known_.find(TypePair(a, b)); found != known_.end()) {
      return found->second;
    }
    Type met = WithStack([&] { return MeetAfresh(a, b); });
    known_.emplace(TypePair(a, b), met);
    return met;
  }

  Type MeetAfresh(const Type& a, const Type& b) {
    // Meeting a type with itself notes its symbols.
    if (IsOpaque(a, Opaque::kObject)) {
      return b.Is<OpaqueType>() ? b : Meet(b, b);
    }
    if (IsOpaque(b, Opaque::kObject)) return Meet(a, a);
    if (a.kind() != b.kind()) return {};
    if (a.Is<TensorType>()) {
      return MeetTensors(a.As<TensorType>(), b.As<TensorType>());
    }
    if (a.Is<ShapeType>()) {
      const bool a_ranked = a.As<ShapeType>().has_rank();
      const bool b_ranked = b.As<ShapeType>().has_rank();
      if (!a_ranked && !b_ranked) return a;
      const auto dims =
          MeetDims(ListedDims(a_ranked ? a : b), ListedDims(b_ranked ? b : a));
      return dims ? ShapeType(*dims) : Type();
    }
    if (!a.Is<TupleType>()) return Narrower(a, b);
    if (a.children().size() != b.children().size()) return {};
    std::vector<Type> items;
    for (size_t i = 0; i < a.children().size(); ++i) {
      items.push_back(
          Meet(a.As<TupleType>().items()[i], b.As<TupleType>().items()[i]));
      if (!items.back()) return {};
    }
    return TupleType(items);
  }

  Type MeetTensors(const TensorType& a, const TensorType& b) {
    if (a.has_dtype() && b.has_dtype() && a.dtype() != b.dtype()) return {};
    const std::optional<DType> dtype = DTypeOf(a.has_dtype() ? a : b);
    if (!a.has_rank() && !b.has_rank() &&
        (!a.shape() || !b.shape() || a.shape() == b.shape())) {
      return TensorType::Unranked(dtype, a.shape() ? a.shape() : b.shape());
    }
    const TensorType x = WithListedDims(a);
    const TensorType y = WithListedDims(b);
    const auto lists_all = [](const TensorType& type) {
      return type.has_rank() && std::ranges::count(type.dims(), Expr()) == 0;
    };
    if ((a.shape() && !lists_all(x)) || (b.shape() && !lists_all(y))) {
      return Narrower(a, b);
    }
    const auto dims =
        MeetDims((x.has_rank() ? x : y).dims(), (y.has_rank() ? y : x).dims());
    return dims ? TensorType(dtype, *dims) : Type();
  }

  std::optional<std::vector<Expr>> MeetDims(List<Expr> a, List<Expr> b) {
    if (a.size() != b.size()) return std::nullopt;
    std::vector<Expr> dims;
    for (size_t i = 0; i < a.size(); ++i) {
      if (a[i] && b[i]) {
        const Expr x = Resolve(a[i]);
        const Expr y = Resolve(b[i]);
        if (!SameDimension(x, y) && !Settle(y, x) && !Settle(x, y)) {
          return std::nullopt;
        }
      }
      dims.push_back(Resolve(a[i] ? a[i] : b[i]));
      whole_dims_.push_back(dims.back());
    }
    return dims;
  }

  // Gives `symbol`, if it is one, the value `dim`.
  bool Settle(const Expr& symbol, const Expr& dim) {
    if (!IsSymbol(symbol) || Uses(dim, symbol.As<Var>())) return false;
    // The symbol's first place may come before what `dim` mentions is bound.
    if (!IsSymbol(dim) &&
        std::ranges::find(whole_dims_, symbol) != whole_dims_.end() &&
        Any(dim, [&](const Var& var) {
          return IsSymbol(var) ||
                 std::ranges::find(params_, var) != params_.end();
        })) {
      return false;
    }
    for (auto& [var, value] : values_) {
      value = Substitute(value, symbol.As<Var>(), dim);
    }
    std::ranges::replace(whole_dims_, symbol, dim);
    values_.emplace_back(symbol.As<Var>(), dim);
    return true;
  }

  static Type Narrower(const Type& a, const Type& b) {
    const Type wider = CommonSupertype(a, b);
    if (StructuralEqual(wider, b)) return a;
    return StructuralEqual(wider, a) ? b : Type();
  }

  absl::flat_hash_set<Var> symbols_;
  std::vector<Replacement> values_;
  std::vector<Var> params_;
  // The dimensions of `params_`, in order.
  std::vector<Expr> whole_dims_;
  absl::flat_hash_map<TypePair, Type> known_;
};

Type CommonTensorType(const TensorType& a, const TensorType& b) {
  const std::optional<DType> dtype =
      DTypeOf(a) == DTypeOf(b) ? DTypeOf(a) : std::nullopt;
  if (a.shape() && a.shape() == b.shape()) {
    return TensorType::Unranked(dtype, a.shape());
  }
  const TensorType x = WithListedDims(a);
  const TensorType y = WithListedDims(b);
  if (!x.has_rank() || !y.has_rank() || x.rank() != y.rank()) {
    return TensorType::Unranked(dtype);
  }
  return TensorType(dtype, CommonDims(x.dims(), y.dims()));
}

class Joiner {
 public:
  Type Join(const Type& a, const Type& b) {
    if (a == b) return a;
    if (a.kind() != b.kind()) return OpaqueType(Opaque::kObject);
    if (!a.Is<TupleType>() && StructuralEqual(a, b)) return a;
    if (a.Is<TensorType>()) {
      return CommonTensorType(a.As<TensorType>(), b.As<TensorType>());
    }
    const bool same_size = a.children().size() == b.children().size();
    if (a.Is<ShapeType>()) {
      if (!same_size || a.tag() != b.tag()) return ShapeType::Unranked();
      return ShapeType(CommonDims(ListedDims(a), ListedDims(b)));
    }
    if (!same_size || (!a.Is<TupleType>() && !a.Is<FunctionType>())) {
      return OpaqueType(Opaque::kObject);
    }
    if (const auto found = known_.find(TypePair(a, b)); found != known_.end()) {
      return found->second;
    }
    Type common = WithStack([&] {
      return a.Is<TupleType>()
                 ? JoinTuples(a.As<TupleType>(), b.As<TupleType>())
                 : JoinFunctions(a.As<FunctionType>(),
                                 Instantiate(b).As<FunctionType>());
    });
    known_.emplace(TypePair(a, b), common);
    return common;
  }

 private:
  Type JoinTuples(const TupleType& a, const TupleType& b) {
    Type common = a;
    for (size_t i = 0; i < a.items().size(); ++i) {
      common.set_child(i, Join(a.items()[i], b.items()[i]));
    }
    return common;
  }

  Type JoinFunctions(const FunctionType& a, const FunctionType& b) {
    if (a.level() != b.level()) return OpaqueType(Opaque::kObject);
    CommonParameters common(a, b);
    for (size_t i = 0; i < a.params().size(); ++i) {
      if (!common.Add(a.params()[i], b.params()[i])) {
        return OpaqueType(Opaque::kObject);
      }
    }
    return common.Signature(
        a.level(), std::max(a.purity(), b.purity()),
        Join(common.Resolve(a.result()), common.Resolve(b.result())));
  }

  absl::flat_hash_map<TypePair, Type> known_;
};

void CollectExports(const Node& node, absl::flat_hash_set<Var>& defined) {
  if (!node || !node.info().exports) return;
  for (size_t i = 0; i < node.children().size(); ++i) {
    const Node& child = node.children()[i];
    if (node.slot_of(i).role == Role::kDefinition) {
      defined.insert(child.As<Var>());
    } else {
      WithStack([&] { CollectExports(child, defined); });
    }
  }
}

Type Erase(const Type& type, absl::FunctionRef<bool(const Var&)> is_gone,
           absl::flat_hash_map<const void*, Type>& known) {
  if (const auto found = known.find(type.address()); found != known.end()) {
    return found->second;
  }
  const auto mentions_one = [&](const Node& node) {
    return Any(node, [&](const Var& var) { return is_gone(var); });
  };
  if (const auto* function = type.TryAs<FunctionType>()) {
    // Forgetting part of a parameter's type would promise more, not less.
    for (const Var& param : function->params()) {
      if (mentions_one(param.type())) return OpaqueType(Opaque::kObject);
    }
  }
  Type erased = type;
  for (size_t i = 0; i < type.children().size(); ++i) {
    const Node& child = type.children()[i];
    if (child.Is<Type>()) {
      erased.set_child(i, WithStack([&] {
                         return Erase(child.As<Type>(), is_gone, known);
                       }));
    } else if (!type.Is<FunctionType>() && mentions_one(child)) {
      erased.set_child(i, Node());
    }
  }
  if (type.Is<TupleType>()) known.emplace(type.address(), erased);
  return erased;
}

}  // namespace

bool IsDimension(const Expr& expr) {
  if (!expr.type().IsScalar(DType::kIndex)) return false;
  if (expr.Is<IntConst>() || expr.Is<Var>()) return true;
  return !Any(expr, [](const Node& node) {
    return !node.Is<IntConst>() && !node.Is<Var>() && !node.Is<Binary>();
  });
}

TensorType WithDimsOf(const TensorType& tensor, const ShapeType& shape) {
  return shape.has_rank() ? TensorType(DTypeOf(tensor), shape.dims())
                          : TensorType::Unranked(DTypeOf(tensor));
}

TensorType WithListedDims(const TensorType& tensor) {
  if (!tensor.shape()) return tensor;
  const auto* shape = tensor.shape().type().TryAs<ShapeType>();
  return shape != nullptr && shape->has_rank() ? WithDimsOf(tensor, *shape)
                                               : tensor;
}

void ForEachDimensionPair(
    const Type& a, const Type& b,
    absl::FunctionRef<void(const Expr&, const Expr&)> visit) {
  absl::flat_hash_set<TypePair> seen;
  VisitDimensionPairs(a, b, visit, seen);
}

Type CommonSupertype(const Type& a, const Type& b) {
  return Joiner().Join(a, b);
}

Type EraseVariables(const Type& type,
                    absl::FunctionRef<bool(const Var&)> is_gone) {
  absl::flat_hash_map<const void*, Type> known;
  return Erase(type, is_gone, known);
}

Type EraseDefinitions(const Type& type, const Stmt& body) {
  if (type.children().empty() || !Contains<Var>(type)) return type;
  absl::flat_hash_set<Var> defined;
  CollectExports(body, defined);
  return EraseVariables(type,
                        [&](const Var& var) { return defined.contains(var); });
}

}  // namespace weft
