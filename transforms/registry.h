// The passes that Weft has.

#ifndef WEFT_TRANSFORMS_REGISTRY_H_
#define WEFT_TRANSFORMS_REGISTRY_H_

#include <string_view>

#include "ir/nodes/node.h"
#include "transforms/pass.h"

namespace weft {

// Valid until a pass is registered.
List<Pass> AllPasses();

// Whether it is one of Weft's own.
bool IsBuiltInPass(std::string_view name);

// Lets pipelines and the command name a pass of your own. Call it before other
// threads use Weft. What the pass's views point to must last.
absl::Status RegisterPass(Pass pass);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REGISTRY_H_
