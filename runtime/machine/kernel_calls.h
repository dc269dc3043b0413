// The functions of Weft's that generated code calls. Each that can fail takes
// the `place` to report, which may be empty, and returns as a kernel does.

#ifndef WEFT_RUNTIME_MACHINE_KERNEL_CALLS_H_
#define WEFT_RUNTIME_MACHINE_KERNEL_CALLS_H_

#include <cstddef>
#include <cstdint>

#include "runtime/externs.h"
#include "runtime/machine/kernel_context.h"

namespace weft {

// The most calls between kernels that may be in progress at once.
inline constexpr int kMaxKernelCallDepth = 20'000;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// `$0`, `$1` and `$2` in the message stand for the numbers, and `$$` for `$`.
void weft_fail(KernelContext* context, const char* place, const char* message,
               size_t size, int64_t a, int64_t b, int64_t c);

// What long loops poll.
const Cancellation* weft_cancellation(KernelContext* context);

size_t weft_enter_scratch(KernelContext* context, size_t sites);
void weft_leave_scratch(KernelContext* context, size_t frame);
// `allocator` may be null.
int32_t weft_allocate(KernelContext* context, const char* place, size_t site,
                      int64_t wanted, int64_t dtype_number, const int64_t* dims,
                      size_t rank, const char* allocator, size_t allocator_size,
                      void** result);
void weft_free(KernelContext* context, size_t site);

int64_t weft_thread_count(KernelContext* context);
int32_t weft_parallel_for(KernelContext* context, const char* place,
                          int64_t count, KernelContext::Task task,
                          void* closure);
int32_t weft_call_kernel(KernelContext* context, const char* place,
                         KernelFunction kernel, KernelSlot* slots);
int32_t weft_call_extern(KernelContext* context, const char* place,
                         const char* name, size_t name_size,
                         const ExternValue* args, size_t arg_count,
                         int64_t result_tag, int64_t result_dtype,
                         KernelSlot* result);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_KERNEL_CALLS_H_
