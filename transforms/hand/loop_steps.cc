#include "transforms/hand/loop_steps.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/unroll.h"

namespace weft::hand {
namespace {

// `nest`, with another name for one of its loops.
LoopNest Renamed(const LoopNest& nest, const Var& old,
                 const std::string& name) {
  const Var var = IndexVar(name);
  std::vector<Loop> loops = nest.loops();
  std::ranges::find(loops, old, &Loop::var)->var = var;
  return {std::move(loops), Substitute(nest.body(), old, var)};
}

// `loop`, with the guards between the `depth` outermost loops inside them all.
For WithGuardsInside(For loop, size_t depth, const Guards& outer = {}) {
  Stmt body = outer.Around(loop.body());
  if (depth > 1) {
    Stmt next = body;
    const Guards guards = Guards::TakeFrom(next);
    if (next.Is<For>())
      body = WithGuardsInside(next.As<For>(), depth - 1, guards);
  }
  loop.set_body(std::move(body));
  return loop;
}

// A loop of at most a few iterations, such as a tile's edge leaves, as one of
// that many with a guard. Null if there is no such bound.
Stmt WithFixedCount(const For& loop, Site& site) {
  const Band band(loop, 1, Triangles::kStop, site);
  const Loop& own = band.nest().loops()[0];
  const int64_t most =
      site.Reached(IndexData::kMayWrap).RangeOf(site.Pin(own.extent)).max;
  if (most > kMaxLanes) return {};
  return band.Finish(For(own.var, Index(std::max<int64_t>(most, 0)),
                         If(Lt(own.var, own.extent), band.nest().body()),
                         own.kind));
}

}  // namespace

absl::Status Split(Draft& draft, std::string_view loop, int64_t factor,
                   const std::string& outer, const std::string& inner) {
  if (factor < 1 || factor > kMaxLoopStep)
    return Refusal("a factor must be from 1 to ", kMaxLoopStep);
  if (outer == inner) return Refusal("the two parts need different names");
  WEFT_RETURN_IF_ERROR(draft.Open(loop));
  for (const std::string& name : {outer, inner}) {
    if (name != loop) WEFT_RETURN_IF_ERROR(draft.Claim(name));
  }
  return draft.EditLoops(
      loop, [&](const For& whole, Site& site) -> absl::StatusOr<Stmt> {
        if (site.facts().Bounds(whole.step()).max > kMaxLoopStep)
          return Refusal("the step of ", loop, " may be over ", kMaxLoopStep);
        const Band band(whole, 1, Triangles::kStop, site);
        Loop own = band.nest().loops()[0];
        own.extent = Unclamped(own.extent, site.facts());
        LoopNest nest({own}, band.nest().body());
        const LoopNest::Parts parts =
            nest.Split(whole.var(), factor, Tail::kGuard);
        // Threads stay outside, and lanes and copies inside.
        nest.set_kind(
            whole.for_kind() == ForKind::kParallel ? parts.inner : parts.outer,
            ForKind::kSerial);
        return band.Finish(BuildEveryLoop(
            Renamed(Renamed(nest, parts.outer, outer), parts.inner, inner)));
      });
}

absl::Status Fuse(Draft& draft, List<std::string> loops,
                  const std::string& fused) {
  if (loops.size() < 2) return Refusal("it takes two loops or more");
  for (const std::string& loop : loops) WEFT_RETURN_IF_ERROR(draft.Open(loop));
  WEFT_RETURN_IF_ERROR(draft.Claim(fused));
  return draft.EditLoops(
      loops[0], [&](const For& root, Site& site) -> absl::StatusOr<Stmt> {
        const Band band(WithGuardsInside(root, loops.size()), loops.size(),
                        Triangles::kStop, site);
        LoopNest nest = band.nest();
        // The divisors, which the test shows not to be zero.
        Expr has_points = Bool(true);
        for (size_t i = 0; i < loops.size(); ++i) {
          if (i >= band.depth() || nest.loops()[i].var.name() != loops[i]) {
            return Refusal("the loop over ", loops[i],
                           " must be the whole body of the one over ",
                           loops[i - 1],
                           ", with bounds that do not depend on it");
          }
          const Expr& extent = nest.loops()[i].extent;
          if (site.facts().IsData(extent))
            return Refusal("the bounds of ", loops[i], " come from data");
          if (i > 0) has_points = And(std::move(has_points), Gt(extent, 0));
        }
        const Var var = nest.Fuse(band.vars());
        return band.Finish(
            If(has_points, BuildEveryLoop(Renamed(nest, var, fused))));
      });
}

absl::Status Mark(Draft& draft, std::string_view loop, ForKind kind) {
  WEFT_RETURN_IF_ERROR(draft.Open(loop));
  // Lanes can share a loop, but not a `reduce`.
  std::vector<std::string> axes;
  Walk(draft.kernel(), [&](const For& each) {
    if (kind == ForKind::kVectorized && IsLoopNamed(each, loop))
      Walk(each.body(),
           [&](const Axis& axis) { axes.push_back(axis.var().name()); });
  });
  for (const std::string& axis : axes) {
    if (HasAxisNamed(draft.kernel(), axis))
      WEFT_RETURN_IF_ERROR(draft.Open(axis));
  }
  return draft.EditLoops(
      loop, [&](For marked, Site& site) -> absl::StatusOr<Stmt> {
        marked.set_for_kind(kind);
        if (kind == ForKind::kParallel || TripCount(marked)) return marked;
        if (Stmt fixed = WithFixedCount(marked, site)) return fixed;
        return Refusal("the count of ", loop, " is no number; split it first");
      });
}

}  // namespace weft::hand
