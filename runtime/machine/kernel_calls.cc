#include "runtime/machine/kernel_calls.h"

#include <cstring>
#include <string>
#include <string_view>
#include <variant>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/large_stack.h"
#include "runtime/system/memory_limit.h"
#include "runtime/tensor.h"

namespace weft {
namespace {

// For a called kernel, its parallel loop, and what they call of the C library.
constexpr size_t kCalleeStackBytes = size_t{112} << 10;

int32_t Report(KernelContext* context, const char* place,
               const absl::Status& status) {
  if (status.ok()) return 0;
  context->Fail(absl::Status(
      status.code(),
      absl::StrCat(place, *place != '\0' ? ": " : "", status.message())));
  return 1;
}

absl::StatusOr<void*> AllocateNamed(Scratch& scratch, size_t site,
                                    int64_t bytes, std::string_view name) {
  WEFT_ASSIGN_OR_RETURN(const Allocator allocator, FindAllocator(name));
  scratch.Free(site);
  void* const memory =
      allocator.allocate(allocator.state, bytes, kTensorAlignment);
  scratch.Adopt(site, {memory, [free = allocator.free, state = allocator.state](
                                   void* data) { free(state, data); }});
  return memory;
}

}  // namespace

void weft_fail(KernelContext* context, const char* place, const char* message,
               size_t size, int64_t a, int64_t b, int64_t c) {
  const int64_t numbers[] = {a, b, c};
  std::string text;
  for (size_t i = 0; i < size; ++i) {
    if (message[i] != '$' || message[++i] == '$') {
      text += message[i];
    } else {
      absl::StrAppend(&text, numbers[message[i] - '0']);
    }
  }
  Report(context, place, absl::InvalidArgumentError(text));
}

const Cancellation* weft_cancellation(KernelContext* context) {
  return &context->cancellation();
}

size_t weft_enter_scratch(KernelContext* context, size_t sites) {
  return context->scratch().Enter(sites);
}

void weft_leave_scratch(KernelContext* context, size_t frame) {
  context->scratch().Leave(frame);
}

void weft_free(KernelContext* context, size_t site) {
  context->scratch().Free(site);
}

int32_t weft_allocate(KernelContext* context, const char* place, size_t site,
                      int64_t wanted, int64_t dtype_number, const int64_t* dims,
                      size_t rank, const char* allocator, size_t allocator_size,
                      void** result) {
  Scratch& scratch = context->scratch();
  *result = nullptr;
  if (wanted == 0) {
    scratch.Free(site);
    return 0;
  }
  const auto dtype = static_cast<DType>(dtype_number);
  const absl::StatusOr<int64_t> bytes = CheckedByteSize(dtype, {dims, rank});
  if (!bytes.ok()) return Report(context, place, bytes.status());
  const absl::StatusOr<void*> memory =
      allocator == nullptr
          ? scratch.Allocate(site, *bytes)
          : AllocateNamed(scratch, site, *bytes, {allocator, allocator_size});
  if (!memory.ok()) return Report(context, place, memory.status());
  *result = *memory;
  if (*memory != nullptr || *bytes == 0) return 0;
  return Report(context, place,
                OutOfMemoryError("a buffer of type " +
                                 FormatTensorType(dtype, {dims, rank})));
}

int64_t weft_thread_count(KernelContext* context) {
  return context->thread_count();
}

int32_t weft_parallel_for(KernelContext* context, const char* /*place*/,
                          int64_t count, KernelContext::Task task,
                          void* closure) {
  return context->ParallelFor(count, task, closure) ? 0 : 1;
}

int32_t weft_call_kernel(KernelContext* context, const char* place,
                         KernelFunction kernel, KernelSlot* slots) {
  if (context->FailIfCancelled()) return 1;
  int& depth = context->call_depth();
  // The outermost kernel counts too.
  if (depth + 1 >= kMaxKernelCallDepth) {
    return Report(context, place,
                  absl::InvalidArgumentError(
                      absl::StrCat("the recursion is too deep: the limit is ",
                                   kMaxKernelCallDepth, " calls")));
  }
  ++depth;
  int32_t status = 0;
  const absl::Status started = CallWithStackRoom(kCalleeStackBytes, [&] {
    status = kernel(slots, context);
    return absl::OkStatus();
  });
  if (!started.ok()) status = Report(context, place, started);
  --depth;
  return status;
}

int32_t weft_call_extern(KernelContext* context, const char* place,
                         const char* name, size_t name_size,
                         const ExternValue* args, size_t arg_count,
                         int64_t result_tag, int64_t result_dtype,
                         KernelSlot* result) {
  if (context->FailIfCancelled()) return 1;
  ExternResultType expected = {static_cast<ExternTag>(result_tag),
                               std::nullopt};
  if (expected.tag == ExternTag::kScalar) {
    expected.dtype = static_cast<DType>(result_dtype);
  }
  const absl::StatusOr<Value> value =
      CallExtern({name, name_size}, {args, arg_count}, expected);
  if (!value.ok()) return Report(context, place, value.status());
  if (const auto* scalar = std::get_if<ScalarValue>(&*value)) {
    std::memcpy(result, &scalar->scalar, sizeof(Scalar));
  } else if (const auto* handle = std::get_if<Handle>(&*value)) {
    result->pointer = handle->pointer;
  }
  return 0;
}

}  // namespace weft
