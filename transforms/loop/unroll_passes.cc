#include "transforms/loop/unroll_passes.h"

#include <utility>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/jam.h"
#include "transforms/loop/primitives/legality.h"
#include "transforms/loop/primitives/unroll.h"

namespace weft {
namespace {

constexpr int64_t kMaxFactor = 1024;
constexpr int64_t kMaxUnrolledNodes = 1 << 16;

bool GrowsTooLarge(const For& loop, int64_t copies) {
  int64_t nodes = 0;
  Walk(loop.body(), [&](const Node& /*node*/) { ++nodes; });
  return copies > kMaxUnrolledNodes / nodes;
}

// Runs the band's one loop in groups of `factor`, as `expand` writes the loop
// over one group, and then what is left.
Stmt InGroups(const Band& band, int64_t factor,
              absl::FunctionRef<Stmt(const For&)> expand) {
  const Loop& loop = band.nest().loops()[0];
  const Expr groups = FloorDiv(loop.extent, factor);
  const Var group = IndexVar(loop.var.name() + "o");
  const Var member = IndexVar(loop.var.name() + "i");
  const Stmt body =
      Instantiate(band.nest().body(), {{loop.var, (group * factor) + member}});
  const Stmt whole =
      For(group, groups, expand(For(member, Index(factor), body)), loop.kind);
  const Stmt rest = For(loop.var, groups * factor, loop.extent, Index(1),
                        band.nest().body(), loop.kind);
  return band.Finish(
      Sequence({AsInt(groups) == 0 ? Stmt() : whole,
                AsInt(FloorMod(loop.extent, factor)) == 0 ? Stmt() : rest}));
}

Stmt UnrollFully(const For& loop, Site& site) {
  const std::optional<int64_t> trips = TripCount(loop);
  if (!trips)
    return site.Remark(loop, "is not unrolled: its count is no number");
  if (GrowsTooLarge(loop, *trips))
    return site.Remark(loop, "is not unrolled: it would grow too large");
  site.Remark(loop, "is unrolled in full");
  return site.Tidy(Unroll(loop));
}

Stmt UnrollBy(const For& loop, int64_t factor, Site& site) {
  if (Contains<For>(loop.body())) return {};
  if (GrowsTooLarge(loop, factor))
    return site.Remark(loop, "is not unrolled: it would grow too large");
  site.Remark(loop, "is unrolled by ", factor);
  return InGroups(Band(loop, 1, Triangles::kStop, site), factor, Unroll);
}

Stmt UnrollAndJam(const For& loop, int64_t factor, Site& site) {
  if (!Contains<For>(loop.body())) return {};
  if (GrowsTooLarge(loop, factor))
    return site.Remark(loop, "is not jammed: it would grow too large");
  const Band band(loop, 1, Triangles::kStop, site);
  Legality legality(band.AsLoops(), 1, site);
  for (const Store& store : legality.Reductions()) legality.Waive(store);
  if (const Obstacle obstacle = legality.AgainstOrder(
          {FloorDiv(loop.var(), factor)}, Mixing::kStatements)) {
    return site.Remark(loop, "is not jammed: ", *obstacle);
  }
  site.Remark(loop, "is unrolled by ", factor, " and jammed");
  return InGroups(band, factor, [&](const For& group) {
    // An inner loop's promise was about one iteration of this one.
    const Stmt jammed = Jam(group, Index(factor), [&](const Stmt& inner) {
      return loop.is_independent() || !inner.Is<For>() ||
             !inner.As<For>().is_independent();
    });
    return Rewrite(jammed, [&](For part) -> Stmt {
      return part.var() == group.var() ? Unroll(std::move(part))
                                       : std::move(part);
    });
  });
}

}  // namespace

absl::StatusOr<Stmt> UnrollLoops(const Stmt& body, Site& site,
                                 const PassOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const int64_t factor,
                        NumberOption(options, "factor", 0, 1, kMaxFactor));
  if (factor == 0)
    return site.BottomUp(
        body, [&](const For& loop) { return UnrollFully(loop, site); });
  if (factor == 1) return body;
  return site.TopDown(
      body, [&](const For& loop) { return UnrollBy(loop, factor, site); });
}

absl::StatusOr<Stmt> UnrollAndJamLoops(const Stmt& body, Site& site,
                                       const PassOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const int64_t factor,
                        NumberOption(options, "factor", 4, 1, kMaxFactor));
  if (factor == 1) return body;
  return site.TopDown(
      body, [&](const For& loop) { return UnrollAndJam(loop, factor, site); });
}

}  // namespace weft
