// Writes down what is known of the signs in a division by a symbol:
//
//   floordiv(i, n)   =>   floordiv(max(i, 0), max(n, 0))
//
// That changes no value. A back end cannot tell that a loop's variable or an
// extent is never negative, and would take three times the instructions.

#ifndef WEFT_TRANSFORMS_LOWER_MARK_SIGNS_H_
#define WEFT_TRANSFORMS_LOWER_MARK_SIGNS_H_

#include "ir/nodes.h"

namespace weft {

Function MarkSigns(Function kernel);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_MARK_SIGNS_H_
