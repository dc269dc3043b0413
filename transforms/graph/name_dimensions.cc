#include "transforms/graph/name_dimensions.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"

namespace weft {
namespace {

bool Holds(const Expr& whole, const Expr& part) {
  return Any(whole,
             [&](const Expr& each) { return StructuralEqual(each, part); });
}

// The atoms of `dims` that no other one is a part of.
std::vector<Expr> InnermostAtoms(List<Expr> dims) {
  std::vector<Expr> atoms;
  for (const Expr& dim : dims) {
    const Polynomial sum = Polynomial::Of(dim);
    for (const Polynomial::Term& term : sum.terms()) {
      for (const Expr& atom : term.atoms) {
        if (std::ranges::any_of(
                atoms, [&](const Expr& known) { return Holds(atom, known); }))
          continue;
        std::erase_if(atoms,
                      [&](const Expr& known) { return Holds(known, atom); });
        atoms.push_back(atom);
      }
    }
  }
  return atoms;
}

// The least of `dims` that is a number away from `atom`, or else `atom`.
Expr LeastDimensionOf(const Expr& atom, List<Expr> dims) {
  std::optional<int64_t> least;
  for (const Expr& dim : dims) {
    if (const std::optional<int64_t> gap =
            AsInt(CanonicalDimension(dim - atom)))
      least = std::min(*gap, least.value_or(*gap));
  }
  return CanonicalDimension(atom + least.value_or(0));
}

template <class T>
T Replaced(T code, const Expr& atom, const Expr& value, const Var& name) {
  return Rewrite(std::move(code), Before{[&](const Binary& binary) {
                   return StructuralEqual(binary, atom) ? value : Expr();
                 }},
                 [&](Binary binary) -> Expr {
                   return IsDimension(binary) && Uses(binary, name)
                              ? CanonicalDimension(binary)
                              : std::move(binary);
                 });
}

}  // namespace

NamedDimensions NameDimensions(Stmt code, const Var& out) {
  std::vector<Var> tensors = FreeVariables(Sequence({code, Evaluate(out)}));
  std::erase_if(tensors,
                [](const Var& var) { return !var.type().Is<TensorType>(); });
  std::vector<Expr> dims;
  for (const Var& tensor : tensors)
    dims.insert(dims.end(), DimsOf(tensor).begin(), DimsOf(tensor).end());

  NamedDimensions named = {std::move(code), out, {}};
  Shape new_dims(dims);
  for (const Expr& atom : InnermostAtoms(dims)) {
    if (!atom.Is<Binary>()) continue;
    const Var name = IndexVar("extent");
    const Expr formula = LeastDimensionOf(atom, dims);
    const Expr value = CanonicalDimension(name - (formula - atom));
    const Shape replaced =
        Replaced<Expr>(new_dims, atom, value, name).As<Shape>();
    // A proof of bounds may need to know how two dimensions follow from one
    // symbol.
    if (Any(atom, [&](const Var& symbol) { return Uses(replaced, symbol); }))
      continue;
    new_dims = replaced;
    named.code = Replaced(std::move(named.code), atom, value, name);
    named.originals[name] = formula;
  }
  if (named.originals.empty()) return named;

  std::vector<Replacement> retyped;
  List<Expr> rest = new_dims.dims();
  for (const Var& tensor : tensors) {
    const size_t rank = DimsOf(tensor).size();
    const Var own =
        tensor.WithType(TensorType(tensor.dtype(), rest.first(rank)));
    rest.remove_prefix(rank);
    retyped.emplace_back(tensor, own);
    named.originals[own] = tensor;
    if (tensor == out) named.out = own;
  }
  named.code = Substitute(std::move(named.code), retyped);
  return named;
}

}  // namespace weft
