// The text of a random kernel `@main` that is made of loop nests.

#ifndef WEFT_CHECKING_FUZZ_RANDOM_LOOPS_H_
#define WEFT_CHECKING_FUZZ_RANDOM_LOOPS_H_

#include <string>

#include "checking/fuzz/dice.h"

namespace weft {

// Its bounds are numbers, and its subscripts and conditions are affine, with
// quotients, steps, triangles and views. It takes no scalar, and never fails.
std::string RandomAffineLoops(Dice& dice);

// With symbols, data in subscripts and bounds, local buffers, reductions and
// asserts too. It always ends, and is now and then out of range.
std::string RandomLoops(Dice& dice);

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_RANDOM_LOOPS_H_
