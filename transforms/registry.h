// The passes that Weft has.

#ifndef WEFT_TRANSFORMS_REGISTRY_H_
#define WEFT_TRANSFORMS_REGISTRY_H_

#include "ir/node.h"
#include "transforms/pass.h"

namespace weft {

List<Pass> AllPasses();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REGISTRY_H_
