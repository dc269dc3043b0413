// Lets a program make its results in memory that the caller supplies.

#ifndef WEFT_BACKENDS_HOST_RESULT_PLACES_H_
#define WEFT_BACKENDS_HOST_RESULT_PLACES_H_

#include "ir/nodes.h"
#include "runtime/machine/program.h"

namespace weft {

// Marks each allocation that is sure to become one result of the entry, whose
// calls have the type `results`.
void MarkResultPlaces(Program& program, const Type& results);

// Of a call from outside: for a kernel, its `mut` buffers are among them.
Type TypeOfResults(const FunctionType& signature);

}  // namespace weft

#endif  // WEFT_BACKENDS_HOST_RESULT_PLACES_H_
