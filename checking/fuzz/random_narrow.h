// The text of a small random `@main` that is quantised, or has 16-bit floats.

#ifndef WEFT_CHECKING_FUZZ_RANDOM_NARROW_H_
#define WEFT_CHECKING_FUZZ_RANDOM_NARROW_H_

#include <string>

#include "checking/fuzz/dice.h"

namespace weft {

// Its batch, height and width may be symbols.
std::string RandomNarrowNetwork(Dice& dice);

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_RANDOM_NARROW_H_
