// The text of a random func `@main` over tensors with symbolic shapes. It has
// tuples, closures, calls, casts of shapes, branches and dataflow blocks.

#ifndef WEFT_CHECKING_FUZZ_RANDOM_GRAPH_H_
#define WEFT_CHECKING_FUZZ_RANDOM_GRAPH_H_

#include <string>

#include "checking/fuzz/dice.h"

namespace weft {

std::string RandomGraph(Dice& dice);

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_RANDOM_GRAPH_H_
