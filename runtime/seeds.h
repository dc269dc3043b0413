// A model with random ops is a pure function of its inputs and of a seed. Its
// contexts supply the seed, so that callers need not know of it.

#ifndef WEFT_RUNTIME_SEEDS_H_
#define WEFT_RUNTIME_SEEDS_H_

#include "runtime/model.h"

namespace weft {

// Changes nothing unless the interface takes a seed.
Model WithSeeds(Model model);

}  // namespace weft

#endif  // WEFT_RUNTIME_SEEDS_H_
