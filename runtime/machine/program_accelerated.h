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

// Keeps on the device the tensors in `result` whose places are there, and
// fetches the rest. With no places, it keeps them all if an argument is there.
absl::Status DeliverResults(Accelerator& accelerator,
                            absl::Span<const Value> args,
                            absl::Span<Tensor> places, Value& result);

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_PROGRAM_ACCELERATED_H_
