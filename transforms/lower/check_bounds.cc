#include "transforms/lower/check_bounds.h"

#include <utility>

#include "transforms/loop/primitives/site.h"
#include "transforms/loop/primitives/subscript_checks.h"
#include "transforms/lower/check_overflows.h"
#include "transforms/lower/flatten_storage.h"

namespace weft {

Function CheckBounds(Function kernel, const PassContext& context) {
  kernel = FlattenStorage(std::move(kernel));
  Site site(kernel, context);
  const Stmt checked = CheckSubscripts(
      CheckOverflows(kernel), site, [](const Var& /*buffer*/) { return true; },
      /*explains=*/true);
  Stmt body = HoistChecks(checked, site);
  if (body != kernel.body()) kernel.set_body(std::move(body));
  return kernel;
}

}  // namespace weft
