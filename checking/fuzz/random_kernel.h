// The text of a random kernel `@main`, with every kind of control flow. It is
// well typed, and always ends.

#ifndef WEFT_CHECKING_FUZZ_RANDOM_KERNEL_H_
#define WEFT_CHECKING_FUZZ_RANDOM_KERNEL_H_

#include <string>

#include "checking/fuzz/dice.h"

namespace weft {

std::string RandomKernel(Dice& dice);

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_RANDOM_KERNEL_H_
