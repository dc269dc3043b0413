// The text of a small random network `@main`.

#ifndef WEFT_CHECKING_FUZZ_RANDOM_NETWORK_H_
#define WEFT_CHECKING_FUZZ_RANDOM_NETWORK_H_

#include <string>

#include "checking/fuzz/dice.h"

namespace weft {

// Of convolutions. Its batch, height and width may be symbols.
std::string RandomNetwork(Dice& dice);

// Convolutions in a row, on an image of symbolic size.
std::string RandomConvolutions(Dice& dice);

// Of the layers of a transformer. Any dimension may be a symbol.
std::string RandomTransformer(Dice& dice);

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_RANDOM_NETWORK_H_
