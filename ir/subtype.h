// The subtype test. ir/type_lattice.h has the least common supertype.

#ifndef WEFT_IR_SUBTYPE_H_
#define WEFT_IR_SUBTYPE_H_

#include "ir/nodes.h"

namespace weft {

// Whether every value of `sub` is sure to be a value of `super`.
bool IsSubtype(const Type& sub, const Type& super);

inline bool SameType(const Type& a, const Type& b) {
  return a == b || (IsSubtype(a, b) && IsSubtype(b, a));
}

}  // namespace weft

#endif  // WEFT_IR_SUBTYPE_H_
