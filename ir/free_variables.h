// The variables that a piece of IR needs from outside.

#ifndef WEFT_IR_FREE_VARIABLES_H_
#define WEFT_IR_FREE_VARIABLES_H_

#include <vector>

#include "ir/nodes/categories.h"

namespace weft {

// In order of first use, each after the symbols that its own type mentions,
// which count as free too. So they can be made parameters in this order.
std::vector<Var> FreeVariables(const Node& root);

}  // namespace weft

#endif  // WEFT_IR_FREE_VARIABLES_H_
