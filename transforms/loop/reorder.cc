#include "transforms/loop/reorder.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/str_join.h"
#include "analysis/loops/regions.h"
#include "ir/arithmetic.h"
#include "runtime/status_macros.h"
#include "target/target.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/legality.h"
#include "transforms/loop/primitives/strides.h"

namespace weft {
namespace {

constexpr int64_t kMaxTileSize = int64_t{1} << 30;
constexpr size_t kMaxBandDepth = 8;

Obstacle AgainstOrder(const Band& band, List<Expr> keys, Site& site) {
  Legality legality(band.AsLoops(), band.depth(), site);
  for (const Store& store : legality.Reductions()) legality.Waive(store);
  return legality.AgainstOrder(keys, Mixing::kNone);
}

LoopNest Tiled(const Band& band, List<int64_t> sizes) {
  LoopNest nest = band.nest();
  std::vector<Var> inner;
  for (const Var& var : band.vars())
    inner.push_back(nest.Split(var, sizes[inner.size()], Tail::kShorten).inner);
  nest.MoveInnermost(inner);
  return nest;
}

// The largest cube, with a power of two for its side, whose data fits the
// cache.
std::vector<int64_t> SizesForCache(const Band& band, Site& site) {
  constexpr int64_t kLeastSide = 4;
  int64_t side = 1024;
  for (; side > kLeastSide; side /= 2) {
    std::vector<Loop> tile = band.nest().loops();
    for (Loop& loop : tile) loop.extent = Min(loop.extent, side);
    const std::optional<int64_t> bytes = Footprint(
        CollectAccesses(LoopNest(tile, band.nest().body()).Build(), site),
        site);
    if (!bytes) return std::vector<int64_t>(band.depth(), 32);
    if (*bytes <= site.context().target->l1_bytes) break;
  }
  return std::vector<int64_t>(band.depth(), side);
}

Stmt Tile(const For& loop, std::vector<int64_t> sizes, Site& site) {
  const Band band(loop, sizes.empty() ? kMaxBandDepth : sizes.size(),
                  Triangles::kGuard, site);
  if (sizes.empty() && band.depth() == 1)
    return site.Remark(loop, "is not tiled: alone, it has nothing to gain");
  if (sizes.empty()) sizes = SizesForCache(band, site);
  sizes.resize(band.depth());
  std::vector<Expr> tiles;
  for (const Var& var : band.vars())
    tiles.push_back(FloorDiv(var, sizes[tiles.size()]));
  // One loop keeps its order.
  if (const Obstacle obstacle =
          band.depth() > 1 ? AgainstOrder(band, tiles, site) : std::nullopt) {
    site.Remark(loop, "is not tiled: ", *obstacle);
    return {};
  }
  site.Remark(loop, "is tiled, by ", absl::StrJoin(sizes, ", "), " over ",
              band.Names());
  return band.Finish(Tiled(band, sizes).Build());
}

std::vector<int64_t> OrderByStrides(const Band& band) {
  std::vector<int64_t> order(band.depth());
  std::iota(order.begin(), order.end(), 0);
  const auto best = std::ranges::min_element(order, {}, [&](int64_t at) {
    const Strides strides =
        StridesAlong(band.nest().body(), band.nest().loops()[at].var);
    return std::tuple(strides.scattered, -strides.consecutive, -at);
  });
  std::rotate(best, best + 1, order.end());
  return order;
}

Stmt Interchange(const For& loop, std::vector<int64_t> order, Site& site) {
  const Band band(loop, order.empty() ? kMaxBandDepth : order.size(),
                  Triangles::kGuard, site);
  if (band.depth() < order.size()) {
    return site.Remark(loop,
                       "is not interchanged: it starts no perfect nest of ",
                       order.size());
  }
  if (order.empty()) order = OrderByStrides(band);
  if (std::ranges::is_sorted(order)) return loop;
  std::vector<Var> vars;
  for (const int64_t at : order) vars.push_back(band.nest().loops()[at].var);
  if (const Obstacle obstacle = AgainstOrder(
          band, std::vector<Expr>(vars.begin(), vars.end()), site)) {
    return site.Remark(loop, "is not interchanged: ", *obstacle);
  }
  site.Remark(loop, "is interchanged, to the order ",
              absl::StrJoin(order, ", "), " of ", band.Names());
  LoopNest nest = band.nest();
  nest.MoveInnermost(vars);
  return band.Finish(nest.Build());
}

}  // namespace

absl::StatusOr<Stmt> TileLoops(const Stmt& body, Site& site,
                               const PassOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes,
                        ListOption(options, "sizes", 1, kMaxTileSize));
  return site.TopDown(body,
                      [&](const For& loop) { return Tile(loop, sizes, site); });
}

absl::StatusOr<Stmt> InterchangeLoops(const Stmt& body, Site& site,
                                      const PassOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> order,
                        ListOption(options, "order", 0, kMaxRank));
  for (int64_t at = 0; at < std::ssize(order); ++at) {
    if (std::ranges::count(order, at) != 1) {
      return ErrorAt(Span(),
                     "the option `order` must have each number from 0 to ",
                     order.size() - 1, " once");
    }
  }
  return site.TopDown(
      body, [&](const For& loop) { return Interchange(loop, order, site); });
}

Stmt MarkParallel(const Stmt& body, Site& site) {
  return site.BottomUp(body, [&](For loop) -> Stmt {
    if (loop.for_kind() != ForKind::kSerial) return {};
    if (const Obstacle obstacle =
            Legality(loop, 1, site).AgainstParallel({loop.var()})) {
      return site.Remark(loop, "stays serial: ", *obstacle);
    }
    site.Remark(loop, "is parallel");
    loop.set_for_kind(ForKind::kParallel);
    return loop;
  });
}

}  // namespace weft
