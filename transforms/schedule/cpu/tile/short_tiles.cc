#include "transforms/schedule/cpu/tile/short_tiles.h"

#include <optional>
#include <ranges>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/unroll.h"

namespace weft {
namespace {

// A shorter loop does not repay the tests before it.
constexpr int64_t kLeastSteps = 16;

}  // namespace

std::vector<int64_t> ShortHeights(const Expr& rows, int64_t tile_rows) {
  if (const std::optional<int64_t> known = AsInt(rows)) {
    if (*known % tile_rows == 0) return {};
    return {*known % tile_rows};
  }
  if (tile_rows < 3) return {};
  return {(tile_rows + 1) / 3, ((2 * tile_rows) + 1) / 3};
}

Stmt WithShortTiles(Stmt k_loops, List<int64_t> heights, const TileRow& tile) {
  return Rewrite(std::move(k_loops), [&](For loop) -> Stmt {
    if (Contains<For>(loop.body()) ||
        TripCount(loop).value_or(kLeastSteps) < kLeastSteps)
      return loop;
    Stmt versions = loop;
    for (const int64_t height : std::views::reverse(heights)) {
      const Stmt shorter =
          Rewrite(Instantiate(Stmt(loop)), [&](Store step) -> Stmt {
            return If(Lt(tile.row, height), std::move(step));
          });
      versions = If(Le(tile.rows_left, height), shorter, std::move(versions));
    }
    return versions;
  });
}

}  // namespace weft
