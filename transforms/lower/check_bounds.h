// Makes a kernel safe to compile: each subscript is proved in range, or
// checked:
//
//   for i in 0..n { y[i] = x[at[i]] }
//   =>
//   for i in 0..n { y[i] = x[checked(at[i], m)] }

#ifndef WEFT_TRANSFORMS_LOWER_CHECK_BOUNDS_H_
#define WEFT_TRANSFORMS_LOWER_CHECK_BOUNDS_H_

#include "ir/nodes.h"
#include "transforms/pass.h"

namespace weft {

// Wraps each subscript that it cannot prove in `Checked`. It flattens realized
// buffers first, so that every subscript starts at zero.
Function CheckBounds(Function kernel, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_CHECK_BOUNDS_H_
