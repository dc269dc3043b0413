#include "runtime/opencl/loaded_code.h"

#include "runtime/status_macros.h"

namespace weft::opencl {
namespace {

absl::StatusOr<BoundKernel> KernelIn(const BuiltCode& built,
                                     const Stage& stage) {
  WEFT_ASSIGN_OR_RETURN(
      OwnedKernel kernel,
      NewKernel(built.programs.at(stage.name).get(), stage.name));
  return BoundKernel(stage, std::move(kernel));
}

}  // namespace

absl::StatusOr<BoundKernel> LoadedCode::KernelFor(const Stage& stage) const {
  return KernelIn(built_, stage);
}

absl::StatusOr<BoundKernel> LoadedCode::GeneralKernelFor(
    const Stage& stage) const {
  const std::scoped_lock lock(general_mutex_);
  if (!general_) {
    DeviceCode general;
    general.source = code().general_source;
    general.kernels.push_back({{}, {}, code().general_stages});
    WEFT_ASSIGN_OR_RETURN(
        general_, BuildCode(device_, std::move(general), built_.cache_folder));
  }
  return KernelIn(*general_,
                  general_->code.kernels[0].stages[stage.general.value()]);
}

}  // namespace weft::opencl
