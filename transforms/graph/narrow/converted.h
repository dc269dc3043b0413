#include "ir/nodes.h"
#include "ir/type_inference.h"

#ifndef WEFT_TRANSFORMS_GRAPH_NARROW_CONVERTED_H_
#define WEFT_TRANSFORMS_GRAPH_NARROW_CONVERTED_H_

namespace weft {

// A call of the op `cast`.
inline Call Converted(const Expr& tensor, DType dtype) {
  return CallOp("cast", {tensor}, {{"to", TypeValue(ScalarType(dtype))}});
}

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_NARROW_CONVERTED_H_
