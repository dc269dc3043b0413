// How to mend an array that does not fit an input, for the common mistakes.

#ifndef WEFT_DRIVER_INPUTS_INPUT_REMEDY_H_
#define WEFT_DRIVER_INPUTS_INPUT_REMEDY_H_

#include <string>

#include "runtime/interface.h"
#include "runtime/tensor.h"

namespace weft {

// A clause in NumPy's terms, such as "add the batch axis with `x[None]`". Empty
// if the array fits, or if no remedy is plain.
std::string RemedyFor(const Port& input, const Tensor& given);

}  // namespace weft

#endif  // WEFT_DRIVER_INPUTS_INPUT_REMEDY_H_
