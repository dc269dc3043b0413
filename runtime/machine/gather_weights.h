// Puts a model's weights side by side, so that they fill huge pages.

#ifndef WEFT_RUNTIME_MACHINE_GATHER_WEIGHTS_H_
#define WEFT_RUNTIME_MACHINE_GATHER_WEIGHTS_H_

#include "runtime/machine/image.h"

namespace weft {

// Copies each tensor, and lets go of it before the next. They stay where they
// are if they are small, are bound for a device, or memory is short.
void GatherWeights(Image& image);

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_GATHER_WEIGHTS_H_
