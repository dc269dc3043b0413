#include "analysis/loops/reduction_nest.h"

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "ir/rewrite.h"
#include "ir/walk.h"

namespace weft {

namespace {

// Nothing unless `body` has `count` reductions, of which the first holds the
// rest.
std::optional<ReductionNest> AroundFirstOf(size_t count,
                                           std::vector<Loop> loops,
                                           const Stmt& body) {
  std::vector<Reduce> all;
  Walk<Sharing::kDag>(body,
                      [&](const Reduce& reduce) { all.push_back(reduce); });
  if (all.size() != count || (count > 1 && !Contains<Reduce>(all[0].source())))
    return std::nullopt;
  const Reduce& reduce = all[0];
  const bool is_stuck = Any(body, [&](const Node& node) {
    for (size_t i = 0; i < node.children().size(); ++i) {
      const Role role = node.slot_of(i).role;
      const Node& child = node.children()[i];
      if (role == Role::kRegion &&
          Any(child, [&](const Reduce& each) { return each == reduce; }))
        return true;
      if (role == Role::kDefinition && node.Is<Stmt>() &&
          Uses(reduce, child.As<Var>()) &&
          !Any(reduce, [&](const Definition& own) { return own == child; })) {
        return true;
      }
    }
    return false;
  });
  if (is_stuck || !reduce.type().Is<ScalarType>() || reduce.lanes() > 1)
    return std::nullopt;
  const Var total("total", reduce.type());
  return ReductionNest(
      std::move(loops), total, reduce,
      Rewrite(body, Before{[&](const Reduce&) { return total; }}));
}

}  // namespace

std::optional<ReductionNest> ReductionNest::Of(std::vector<Loop> loops,
                                               const Stmt& body) {
  return AroundFirstOf(1, std::move(loops), body);
}

std::optional<ReductionNest> ReductionNest::OfBlocks(std::vector<Loop> loops,
                                                     const Stmt& body) {
  std::optional<ReductionNest> nest = AroundFirstOf(2, std::move(loops), body);
  if (nest)
    nest->contraction = Contraction::OfBlocks(nest->loops, nest->reduce);
  return nest && nest->contraction ? nest : std::nullopt;
}

ReductionNest::ReductionNest(std::vector<Loop> loops, Var result, Reduce reduce,
                             Stmt epilogue)
    : loops(std::move(loops)),
      result(std::move(result)),
      reduce(std::move(reduce)),
      epilogue(std::move(epilogue)),
      contraction(Contraction::Of(this->loops, this->reduce)) {}

}  // namespace weft
