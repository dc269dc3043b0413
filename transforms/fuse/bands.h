// Builds the loops that take bands of lines through a chain of layers.

#ifndef WEFT_TRANSFORMS_FUSE_BANDS_H_
#define WEFT_TRANSFORMS_FUSE_BANDS_H_

#include "target/target.h"
#include "transforms/fuse/layer.h"

namespace weft {

// Whether the tensors between the layers may be large enough to be cut.
bool MayHaveBands(List<Layer> chain, const TargetDescription& target);

// Each layer is the only reader of the one before. The last one fills `out`.
Stmt BuildBands(List<Layer> chain, const Var& out,
                const TargetDescription& target);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_BANDS_H_
