// A product of two activations copies its right operand into panels, which one
// row cannot repay. A decoder's step has one row and a long cache, and the same
// kernel serves its prompt. Such a kernel gets a version for each case.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_SINGLE_ROW_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_SINGLE_ROW_H_

#include "ir/nodes.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// The symbol that counts the rows, if `kernel` is worth two versions. Or null.
Var RowsWorthOwnVersion(const Function& kernel, const Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_SINGLE_ROW_H_
