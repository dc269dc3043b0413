// A schedule by hand, which keeps a convolution's channels in vectors.

#include "runtime/status_macros.h"
#include "steps.h"
#include "transforms/hand/schedule.h"
#include "transforms/registry.h"

namespace weft {
namespace {

absl::Status TileConv(Module& module, const PassContext& context) {
  WEFT_ASSIGN_OR_RETURN(Schedule s, Schedule::Of(module, "conv_add", context));
  WEFT_RETURN_IF_ERROR(s.Reorder({"i1", "i2", "k0", "k1", "c", "i3"}));
  WEFT_RETURN_IF_ERROR(s.Vectorize("i3", 8));
  WEFT_RETURN_IF_ERROR(s.Unroll("i3"));
  WEFT_ASSIGN_OR_RETURN(module, s.Finish());
  return absl::OkStatus();
}

}  // namespace
}  // namespace weft

absl::Status RegisterTileConv() {
  return weft::RegisterPass({"tile-conv", "Schedule the second convolution",
                             weft::OnModule(weft::TileConv)});
}
