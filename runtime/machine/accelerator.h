// What a host program needs of a device that runs its kernels. Each tensor has
// an address on the host, by which the device finds its own copy.

#ifndef WEFT_RUNTIME_MACHINE_ACCELERATOR_H_
#define WEFT_RUNTIME_MACHINE_ACCELERATOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/machine/kernel_context.h"
#include "runtime/value.h"

namespace weft {

// Serves one call at a time.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  virtual absl::Status Begin(absl::Span<const Value> args) = 0;
  // Waits for the device, and gives the first error of a kernel, if any.
  virtual absl::Status Finish() = 0;

  // An unwritten tensor. Only an arena stays on the device after the call.
  virtual absl::StatusOr<Tensor> Allocate(DType dtype, Extents shape,
                                          bool is_arena) = 0;
  virtual absl::StatusOr<Tensor> Clone(const Tensor& tensor) = 0;
  // The result `tensor`, which overlaps no other, as one that stays on the
  // device. See runtime/device_storage.h.
  virtual absl::StatusOr<Tensor> Keep(const Tensor& tensor) = 0;
  // Queues `Program::kernels[kernel]`. It waits only if that returns a value.
  virtual absl::Status Launch(uint32_t kernel,
                              absl::Span<KernelSlot> slots) = 0;
  // Until what is queued has run.
  virtual absl::Status Wait() = 0;

  // These come before the host reads a tensor, and after it writes one.
  virtual absl::Status Fetch(const Tensor& tensor) = 0;
  virtual absl::Status Publish(const Tensor& tensor) = 0;
};

using MakeAccelerator = std::function<std::unique_ptr<Accelerator>()>;

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_ACCELERATOR_H_
