// Giving a name to another op, for ops that users define. ir/op.cc has the
// registry.

#ifndef WEFT_IR_OP_REPLACEMENT_H_
#define WEFT_IR_OP_REPLACEMENT_H_

#include "ir/op.h"

namespace weft::internal {

// Registers the op, in place of any of its name. That one stays in memory,
// since calls point to it.
void ReplaceOp(OpDefinition definition);

}  // namespace weft::internal

#endif  // WEFT_IR_OP_REPLACEMENT_H_
