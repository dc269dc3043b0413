#include "transforms/pass.h"

#include <memory>

#include "target/target.h"

namespace weft {

std::shared_ptr<const TargetDescription> TypicalTarget() {
  return std::make_shared<const TargetDescription>();
}

}  // namespace weft
