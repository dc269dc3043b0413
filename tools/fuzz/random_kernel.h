// The text of a random kernel `@main`, with every kind of control flow. It is
// well typed, and always ends.

#ifndef WEFT_TOOLS_FUZZ_RANDOM_KERNEL_H_
#define WEFT_TOOLS_FUZZ_RANDOM_KERNEL_H_

#include <string>

#include "tools/fuzz/dice.h"

namespace weft {

std::string RandomKernel(Dice& dice);

}  // namespace weft

#endif  // WEFT_TOOLS_FUZZ_RANDOM_KERNEL_H_
