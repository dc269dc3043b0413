// Queues the stages of one context's kernels. For each it chooses the code
// whose assumptions hold, makes room on the heap, and passes the arguments.

#ifndef WEFT_RUNTIME_OPENCL_DISPATCHER_H_
#define WEFT_RUNTIME_OPENCL_DISPATCHER_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/machine/kernel_context.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/bound_kernel.h"
#include "runtime/opencl/loaded_code.h"
#include "runtime/opencl/memory.h"
#include "runtime/opencl/terms.h"

namespace weft::opencl {

class Dispatcher {
 public:
  // All four outlive it.
  Dispatcher(const LoadedCode& loaded, cl_command_queue queue, cl_mem status,
             DeviceMemory& memory);

  void BeginCall();
  absl::Status Enqueue(uint32_t index, absl::Span<const KernelSlot> slots);
  // Whether a stage that can fail was queued since this was last asked.
  bool TakeMayHaveFailed() { return std::exchange(may_have_failed_, false); }

 private:
  // A stage, as it was last launched from one site.
  struct Launch {
    std::vector<TermRange> ranges;
    bool keeps_assumptions = false;
    int64_t groups = 0;
    std::optional<BoundKernel> kernel;
    std::optional<BoundKernel> general_kernel;
  };
  // The n-th use of a kernel in a call. The next call most likely gives it the
  // same arguments.
  struct Site {
    // The slots from which the rest follows, with zeros for tensors.
    std::vector<int64_t> scalars;
    std::vector<Launch> launches;
    int64_t heap_bytes = 0;
  };
  struct Sites {
    std::vector<Site> all;
    size_t next = 0;
  };
  // It only grows.
  struct Scratch {
    OwnedBuffer buffer;
    int64_t bytes = 0;
  };
  // A tensor that is in the pack while a stage runs.
  struct Packed {
    DeviceMemory::Place home;
    int64_t offset = 0;
    int64_t bytes = 0;
    bool is_mutable = false;
  };

  Site& NextSite(uint32_t index, absl::Span<const KernelSlot> slots);
  absl::Status Grow(Scratch& scratch, int64_t bytes);
  absl::Status EnqueueStage(const DeviceKernel& kernel, const Stage& stage,
                            Launch& launch, absl::Span<const KernelSlot> slots);
  // Fills `places_`, and gives whether they are aligned as the stage assumes.
  absl::StatusOr<bool> FindPlaces(const DeviceKernel& kernel,
                                  const Stage& stage,
                                  absl::Span<const KernelSlot> slots);
  absl::Status Run(const DeviceKernel& kernel, BoundKernel& code,
                   absl::Span<const TermRange> ranges,
                   absl::Span<const KernelSlot> slots, int64_t groups);
  absl::StatusOr<std::vector<Packed>> Pack(const DeviceKernel& kernel,
                                           const Stage& stage,
                                           absl::Span<const TermRange> ranges);
  absl::Status Copy(DeviceMemory::Place from, DeviceMemory::Place to,
                    int64_t bytes);

  const LoadedCode& loaded_;
  cl_command_queue queue_;
  cl_mem status_;
  DeviceMemory& memory_;
  std::vector<Sites> sites_;  // For each kernel.
  // By slot, for the tensors of the stage at hand.
  std::vector<DeviceMemory::Place> places_;
  Scratch heap_;
  Scratch pack_;
  cl_int launches_ = 0;
  bool may_have_failed_ = false;
};

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_DISPATCHER_H_
