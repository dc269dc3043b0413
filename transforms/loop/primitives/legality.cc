#include "transforms/loop/primitives/legality.h"

#include <algorithm>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/accumulation.h"

namespace weft {
namespace {

size_t CountLoops(const Access& access) {
  return std::ranges::count(access.path, true, &Enclosure::is_loop);
}

// Whether `keys` at one end of the conflict come before those at the other, in
// the order of a dictionary. `tie` decides between equal ones.
Expr Precedes(const Conflict& conflict, List<Expr> keys, bool source_is_first,
              bool tie) {
  Expr precedes = Bool(tie);
  for (size_t i = keys.size(); i-- > 0;) {
    const bool is_same = !Any(keys[i], [&](const Var& var) {
      return std::ranges::count(conflict.loops(), var) > 0 &&
             !conflict.NeedsSameIteration(var);
    });
    if (is_same) continue;
    const Expr there = conflict.AtSink(keys[i]);
    precedes = Or(source_is_first ? Lt(keys[i], there) : Lt(there, keys[i]),
                  And(Eq(keys[i], there), precedes));
  }
  return precedes;
}

}  // namespace

Legality::Legality(const For& nest, size_t depth, Site& site)
    : nest_(nest),
      depth_(depth),
      site_(site),
      accesses_(CollectAccesses(nest_, site)) {}

std::vector<Store> Legality::Reductions() const {
  std::vector<Store> stores;
  for (const Access& access : accesses_.list) {
    const std::optional<Accumulation> fold =
        access.node.Is<Store>() ? AsAccumulation(access.statement)
                                : std::nullopt;
    if (fold &&
        MayReorder(fold->op, fold->term.dtype(), site_.context().strict_fp) &&
        !Any(nest_, [&](const Definition& inner) {
          return Uses(fold->running, inner.var());
        })) {
      stores.push_back(access.node.As<Store>());
    }
  }
  return stores;
}

bool Legality::IsWaived(const Access& access) const {
  if (!waived_.contains(access.statement)) return false;
  const std::optional<Accumulation> fold = AsAccumulation(access.statement);
  return fold &&
         (access.node == access.statement || access.node == fold->running);
}

Obstacle Legality::Find(
    absl::FunctionRef<Expr(const Conflict&)> is_broken) const {
  if (accesses_.may_return) return "it may return";
  if (!accesses_.is_complete) return "its accesses cannot all be followed";
  for (const Access& source : accesses_.list) {
    for (const Access& sink : accesses_.list) {
      // The outermost bounds are evaluated first in any order.
      if (!MayInterfere(source, sink) || CountLoops(source) < depth_ ||
          CountLoops(sink) < depth_ ||
          (source.statement == sink.statement && IsWaived(source) &&
           IsWaived(sink))) {
        continue;
      }
      const Conflict conflict(source, sink, 0, site_);
      const Expr condition =
          conflict.is_impossible() ? Expr() : is_broken(conflict);
      if (!condition || AsInt(condition) == 0) continue;
      if (--budget_ < 0) return "it has too many dependences to decide";
      if (!site_.context().on_remark) {
        if (conflict.Where(condition).HasPoint() != false) return "";
      } else if (const std::optional<Dependence> dependence =
                     FindDependence(conflict, condition)) {
        return dependence->Describe();
      }
    }
  }
  return std::nullopt;
}

Expr Legality::IsLater(const Conflict& conflict) const {
  const List<Var> band = conflict.loops().first(depth_);
  return Precedes(conflict, std::vector<Expr>(band.begin(), band.end()), true,
                  false);
}

Obstacle Legality::AgainstParallel(List<Var> vars) const {
  return Find([&](const Conflict& conflict) {
    return Precedes(conflict, std::vector<Expr>(vars.begin(), vars.end()), true,
                    false);
  });
}

Obstacle Legality::AgainstOrder(List<Expr> keys, Mixing mixing) const {
  return Find([&](const Conflict& conflict) {
    std::vector<Expr> order(keys.begin(), keys.end());
    bool sink_is_first = false;
    if (mixing != Mixing::kNone) {
      order.insert(order.end(), conflict.loops().begin() + depth_,
                   conflict.loops().end());
      sink_is_first = mixing == Mixing::kAccesses
                          ? &conflict.sink() < &conflict.source()
                          : conflict.sink().run < conflict.source().run;
    }
    return And(IsLater(conflict),
               Precedes(conflict, order, false, sink_is_first));
  });
}

Obstacle Legality::AgainstSplitting(size_t part) const {
  return Find([&](const Conflict& conflict) {
    return conflict.source().part >= part && conflict.sink().part < part
               ? IsLater(conflict)
               : Expr();
  });
}

}  // namespace weft
