#include "ir/type_lattice.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/nodes.h"
#include "ir/polynomial.h"
#include "ir/stack.h"
#include "ir/structural.h"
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

Type CommonTensorType(const TensorType& a, const TensorType& b) {
  std::optional<DType> dtype;
  if (a.has_dtype() && b.has_dtype() && a.dtype() == b.dtype()) {
    dtype = a.dtype();
  }
  if (a.has_rank() && b.has_rank() && a.rank() == b.rank()) {
    return TensorType(dtype, CommonDims(a.dims(), b.dims()));
  }
  return TensorType::Unranked(dtype,
                              a.shape() == b.shape() ? a.shape() : Var());
}

// Functions with the same parameters have a supertype short of `object`.
Type CommonFunctionType(const FunctionType& a, const FunctionType& b) {
  const auto with = [&](const FunctionType& type, Type result) {
    return FunctionType(type.level(), std::max(a.purity(), b.purity()),
                        type.symbols(), type.params(), std::move(result));
  };
  if (StructuralEqual(with(a, a.result()), with(b, b.result()))) {
    return with(a, a.result());
  }
  if (!StructuralEqual(with(a, VoidType()), with(b, VoidType()))) {
    return OpaqueType(Opaque::kObject);
  }
  return with(a, CommonSupertype(a.result(), b.result()));
}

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

}  // namespace

bool IsDimension(const Expr& expr) {
  if (!expr.type().IsScalar(DType::kIndex)) return false;
  if (expr.Is<IntConst>() || expr.Is<Var>()) return true;
  return !Any(expr, [](const Node& node) {
    return !node.Is<IntConst>() && !node.Is<Var>() && !node.Is<Binary>();
  });
}

Type CommonSupertype(const Type& a, const Type& b) {
  if (StructuralEqual(a, b)) return a;
  if (a.kind() != b.kind()) return OpaqueType(Opaque::kObject);
  const bool same_size = a.children().size() == b.children().size();
  if (a.Is<TensorType>()) {
    return CommonTensorType(a.As<TensorType>(), b.As<TensorType>());
  }
  if (a.Is<ShapeType>()) {
    if (!same_size || a.tag() != b.tag()) return ShapeType::Unranked();
    return ShapeType(
        CommonDims(a.As<ShapeType>().dims(), b.As<ShapeType>().dims()));
  }
  if (a.Is<TupleType>() && same_size) {
    std::vector<Type> items;
    for (size_t i = 0; i < a.children().size(); ++i) {
      items.push_back(WithStack([&] {
        return CommonSupertype(a.As<TupleType>().items()[i],
                               b.As<TupleType>().items()[i]);
      }));
    }
    return TupleType(items);
  }
  if (a.Is<FunctionType>()) {
    return WithStack([&] {
      return CommonFunctionType(a.As<FunctionType>(), b.As<FunctionType>());
    });
  }
  return OpaqueType(Opaque::kObject);
}

Type EraseVariables(const Type& type,
                    absl::FunctionRef<bool(const Var&)> is_gone) {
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
                         return EraseVariables(child.As<Type>(), is_gone);
                       }));
    } else if (!type.Is<FunctionType>() && mentions_one(child)) {
      erased.set_child(i, Node());
    }
  }
  return erased;
}

Type EraseDefinitions(const Type& type, const Stmt& body) {
  if (type.children().empty() || !Contains<Var>(type)) return type;
  absl::flat_hash_set<Var> defined;
  CollectExports(body, defined);
  return EraseVariables(type,
                        [&](const Var& var) { return defined.contains(var); });
}

}  // namespace weft
