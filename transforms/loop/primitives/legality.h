// Whether the iterations of a nest may run in another order. Each answer is the
// reason why not, or nothing.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_LEGALITY_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_LEGALITY_H_

#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "analysis/loops/dependences.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

using Obstacle = std::optional<std::string>;

// How a new order mixes the bodies of iterations that it does not tell apart.
enum class Mixing : uint8_t {
  kNone,        // Each runs whole, in the old order.
  kStatements,  // They go through inner loops together, as when jammed.
  kAccesses,    // They make each access together, as lanes do.
};

class Legality {
 public:
  // About the `depth` outermost loops of `nest`, which are perfectly nested.
  Legality(const For& nest, size_t depth, Site& site);

  const Accesses& accesses() const { return accesses_; }

  // The stores that accumulate, in any order, into one element that all the
  // iterations share.
  std::vector<Store> Reductions() const;
  // Disregards the order of an accumulation's own reads and writes.
  void Waive(const Store& accumulation) { waived_.insert(accumulation); }

  // Of iterations that differ in one of `vars`, at once.
  Obstacle AgainstParallel(List<Var> vars) const;
  // Sorted by `keys`, which are functions of the loops' variables.
  Obstacle AgainstOrder(List<Expr> keys, Mixing mixing) const;
  // The outermost loop as two, of which the second starts at this statement.
  Obstacle AgainstSplitting(size_t part) const;

  // The first dependence for which `is_broken` holds. That is told the accesses
  // in both orders, and may give null for none.
  Obstacle Find(absl::FunctionRef<Expr(const Conflict&)> is_broken) const;

 private:
  bool IsWaived(const Access& access) const;
  // Where the sink's iteration comes after the source's, or null if never.
  Expr IsLater(const Conflict& conflict) const;

  For nest_;
  size_t depth_;
  Site& site_;
  Accesses accesses_;
  absl::flat_hash_set<Stmt> waived_;
  // Queries of isl that are left.
  mutable int budget_ = 4096;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_LEGALITY_H_
