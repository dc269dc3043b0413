#include "transforms/schedule/cpu/tile/register_tile.h"

#include <algorithm>
#include <limits>

namespace weft {
namespace {

// Each row needs a general register for its address.
constexpr int kMaxRows = 8;
constexpr int kMaxVectors = 8;

// One step of the reduction on a core that starts two loads and two
// multiply-adds a cycle, and finishes a multiply-add in four. Loads are never
// quite free, and whole vectors cost more than broadcasts, since they come from
// further away.
double CyclesPerStep(const RegisterTile& tile) {
  const double limit = std::max(
      {tile.rows * tile.vectors / 2.0, (tile.rows + tile.vectors) / 2.0, 4.0});
  return limit + (0.05 * tile.rows) + (0.2 * tile.vectors);
}

// One vector of each column is held for all the rows, and one broadcast at a
// time.
int RegistersNeeded(const RegisterTile& tile) {
  return (tile.rows * tile.vectors) + (tile.rows > 1 ? tile.vectors : 0) + 1;
}

}  // namespace

RegisterTile ChooseRegisterTile(const TargetDescription& target, int64_t rows,
                                int64_t vectors, bool must_divide) {
  RegisterTile best;
  double least = std::numeric_limits<double>::infinity();
  for (RegisterTile tile; tile.rows <= kMaxRows; ++tile.rows) {
    for (tile.vectors = 1; tile.vectors <= kMaxVectors; ++tile.vectors) {
      if (RegistersNeeded(tile) > target.vector_registers) break;
      if (must_divide && vectors % tile.vectors != 0) continue;
      const int64_t tiles = ((rows + tile.rows - 1) / tile.rows) *
                            ((vectors + tile.vectors - 1) / tile.vectors);
      const double cycles = static_cast<double>(tiles) * CyclesPerStep(tile);
      if (cycles < least) {
        least = cycles;
        best = tile;
      }
    }
  }
  return best;
}

}  // namespace weft
