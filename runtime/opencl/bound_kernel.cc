#include "runtime/opencl/bound_kernel.h"

#include "runtime/opencl/memory.h"
#include "runtime/status_macros.h"

namespace weft::opencl {

ArgumentBytes ArgumentBytes::Of(cl_mem buffer) {
  return {reinterpret_cast<uintptr_t>(buffer), sizeof(cl_mem),
          GenerationOf(buffer)};
}

absl::Status BoundKernel::Pass(size_t position, ArgumentBytes argument) {
  if (position >= passed_.size()) passed_.resize(position + 1);
  if (passed_[position] == argument) return absl::OkStatus();
  passed_[position] = {};
  WEFT_RETURN_IF_ERROR(StatusOf(
      Loader().clSetKernelArg(get(), position, argument.size, &argument.bits),
      "pass a kernel its arguments"));
  passed_[position] = argument;
  return absl::OkStatus();
}

// A launch that is still queued keeps the old table alive.
absl::StatusOr<cl_mem> BoundKernel::TableOf(const Device& device,
                                            std::vector<uint64_t> words) {
  if (words != words_) {
    WEFT_ASSIGN_OR_RETURN(
        table_,
        NewBuffer(device, words.size() * sizeof(uint64_t), words.data()));
    words_ = std::move(words);
  }
  return table_.get();
}

}  // namespace weft::opencl
