// Puts a model's weights side by side, so that they fill huge pages.

#ifndef WEFT_RUNTIME_GATHER_TENSORS_H_
#define WEFT_RUNTIME_GATHER_TENSORS_H_

#include <vector>

#include "runtime/value.h"

namespace weft {

// Copies each tensor, and lets go of it before the next. They stay where they
// are if they are small, or memory is short.
void GatherTensors(std::vector<Value>& values);

}  // namespace weft

#endif  // WEFT_RUNTIME_GATHER_TENSORS_H_
