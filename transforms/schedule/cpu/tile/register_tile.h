// Chooses the block of results that a product keeps in vector registers.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_REGISTER_TILE_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_REGISTER_TILE_H_

#include <cstdint>

#include "target/target.h"

namespace weft {

struct RegisterTile {
  int rows = 1;
  int vectors = 1;
};

// The tile that computes `rows` rows of `vectors` vectors in the fewest cycles,
// counting the work that is wasted past the edges. With `must_divide`, there is
// none past the end of a row.
RegisterTile ChooseRegisterTile(const TargetDescription& target, int64_t rows,
                                int64_t vectors, bool must_divide);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_REGISTER_TILE_H_
