// The instructions of a host program that touch a tensor's elements, when its
// kernels run on a device.

#ifndef WEFT_RUNTIME_MACHINE_PROGRAM_ACCELERATED_H_
#define WEFT_RUNTIME_MACHINE_PROGRAM_ACCELERATED_H_

#include "runtime/machine/accelerator.h"
#include "runtime/machine/program.h"
#include "runtime/machine/program_objects.h"

namespace weft {

// As `ApplyToObjects`.
absl::Status ApplyWithAccelerator(Accelerator& accelerator,
                                  const Program& program, Heap& heap,
                                  const Instruction& instruction,
                                  Operands operands, RegisterContents& result);

// Fetches every tensor in `value`.
absl::Status FetchAll(Accelerator& accelerator, const Value& value);

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_PROGRAM_ACCELERATED_H_
