// The kernel of an op that is defined by one.

#ifndef WEFT_IR_TEXT_OP_KERNEL_H_
#define WEFT_IR_TEXT_OP_KERNEL_H_

#include "ir/nodes.h"

namespace weft {

// Every node in it has the place of `call`.
Function KernelOf(const Call& call);

}  // namespace weft

#endif  // WEFT_IR_TEXT_OP_KERNEL_H_
