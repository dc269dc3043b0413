#include "transforms/loop/distribute.h"

#include <vector>

#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/legality.h"

namespace weft {
namespace {

// Whether a statement from `at` on needs what an earlier one defines.
bool SharesDefinitions(List<Stmt> stmts, size_t at) {
  const Stmt rest = Sequence(stmts.subspan(at));
  return std::ranges::any_of(stmts.first(at), [&](const Stmt& stmt) {
    return stmt.info().exports && Any(stmt, [&](const Definition& own) {
             return Uses(rest, own.var());
           });
  });
}

}  // namespace

Stmt Distribute(const For& loop, Site& site) {
  constexpr size_t kMaxStatements = 64;
  std::vector<Stmt> result;
  For whole = WithFixedBounds(loop, result);
  whole.set_body(WithoutLeadingLets(whole.body()));
  const List<Stmt> stmts = StatementsOf(whole.body());
  if (stmts.size() < 2) return {};
  if (stmts.size() > kMaxStatements)
    return site.Remark(loop, "is not distributed: it has too many statements");
  const Legality legality(whole, 1, site);
  int loops = 0;
  for (size_t first = 0, at = 1; at <= stmts.size(); ++at) {
    if (at < stmts.size()) {
      const Obstacle obstacle = SharesDefinitions(stmts, at)
                                    ? "a variable spans the cut"
                                    : legality.AgainstSplitting(at);
      if (obstacle) {
        site.Remark(loop, "is not cut before statement ", at + 1, ": ",
                    *obstacle);
        continue;
      }
    }
    For part = whole;
    part.set_body(Sequence(stmts.subspan(first, at - first)));
    result.push_back(Instantiate(part));
    first = at;
    ++loops;
  }
  if (loops == 1) return {};
  site.Remark(loop, "is distributed into ", loops, " loops");
  return Sequence(result);
}

Stmt DistributeLoops(const Stmt& body, Site& site) {
  return site.BottomUp(body,
                       [&](const For& loop) { return Distribute(loop, site); });
}

}  // namespace weft
