#include "backends/llvm/runtime_calls.h"

#include <math.h>
#include <string.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "ir/stack.h"
#include "runtime/externs.h"
#include "runtime/kernel_context.h"
#include "runtime/status_macros.h"
#include "runtime/tensor.h"

namespace weft::llvm_backend {
namespace {

// Each function that can fail takes the `place` to report, which may be empty,
// and returns as a kernel does.
int32_t Report(KernelContext* context, const char* place,
               const absl::Status& status) {
  if (status.ok()) return 0;
  context->Fail(absl::Status(
      status.code(),
      absl::StrCat(place, *place != '\0' ? ": " : "", status.message())));
  return 1;
}

void Fail(KernelContext* context, const char* place, const char* message,
          size_t size, int64_t a, int64_t b, int64_t c) {
  Report(context, place,
         absl::InvalidArgumentError(
             absl::Substitute(std::string_view(message, size), a, b, c)));
}

size_t EnterScratch(KernelContext* context, size_t sites) {
  return context->scratch().Enter(sites);
}

void LeaveScratch(KernelContext* context, size_t frame) {
  context->scratch().Leave(frame);
}

void Free(KernelContext* context, size_t site) {
  context->scratch().Free(site);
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

// `allocator` may be null.
int32_t Allocate(KernelContext* context, const char* place, size_t site,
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
  return Report(
      context, place,
      absl::ResourceExhaustedError("out of memory for a buffer of type " +
                                   FormatTensorType(dtype, {dims, rank})));
}

int32_t ParallelFor(KernelContext* context, const char* /*place*/,
                    int64_t count, KernelContext::Task task, void* closure) {
  return context->ParallelFor(count, task, closure) ? 0 : 1;
}

int32_t CallKernel(KernelContext* context, const char* place,
                   KernelFunction kernel, KernelSlot* slots) {
  int& depth = context->call_depth();
  // The outermost kernel counts too.
  if (depth + 1 >= kMaxCallDepth) {
    return Report(context, place,
                  absl::InvalidArgumentError(
                      absl::StrCat("the recursion is too deep: the limit is ",
                                   kMaxCallDepth, " calls")));
  }
  ++depth;
  const int32_t status = WithStack([&] { return kernel(slots, context); });
  --depth;
  return status;
}

int32_t CallHostFunction(KernelContext* context, const char* place,
                         const char* name, size_t name_size,
                         const ExternValue* args, size_t arg_count,
                         int64_t result_tag, int64_t result_dtype,
                         KernelSlot* result) {
  ExternResultType expected = {static_cast<ExternTag>(result_tag),
                               std::nullopt};
  if (expected.tag == ExternTag::kScalar) {
    expected.dtype = static_cast<DType>(result_dtype);
  }
  const absl::StatusOr<Value> value =
      CallExtern({name, name_size}, {args, arg_count}, expected);
  if (!value.ok()) return Report(context, place, value.status());
  if (const auto* scalar = std::get_if<ScalarValue>(&*value)) {
    memcpy(result, &scalar->scalar, sizeof(Scalar));
  } else if (const auto* handle = std::get_if<Handle>(&*value)) {
    result->pointer = handle->pointer;
  }
  return 0;
}

template <class Signature>
RuntimeCall Named(const char* name, Signature* function) {
  return {name, reinterpret_cast<void*>(function)};
}

}  // namespace

#define WEFT_UNARY_LIBM(name) \
  Named<double(double)>(#name, name), Named(#name "f", name##f)
#define WEFT_BINARY_LIBM(name) \
  Named<double(double, double)>(#name, name), Named(#name "f", name##f)

std::vector<RuntimeCall> RuntimeCalls() {
  return {
      Named("weft_fail", Fail),
      Named("weft_enter_scratch", EnterScratch),
      Named("weft_leave_scratch", LeaveScratch),
      Named("weft_allocate", Allocate),
      Named("weft_free", Free),
      Named("weft_parallel_for", ParallelFor),
      Named("weft_call_kernel", CallKernel),
      Named("weft_call_extern", CallHostFunction),
      WEFT_UNARY_LIBM(exp),
      WEFT_UNARY_LIBM(expm1),
      WEFT_UNARY_LIBM(tan),
      WEFT_UNARY_LIBM(asin),
      WEFT_UNARY_LIBM(acos),
      WEFT_UNARY_LIBM(atan),
      WEFT_UNARY_LIBM(sinh),
      WEFT_UNARY_LIBM(cosh),
      WEFT_UNARY_LIBM(asinh),
      WEFT_UNARY_LIBM(acosh),
      WEFT_UNARY_LIBM(atanh),
      WEFT_UNARY_LIBM(log),
      WEFT_UNARY_LIBM(log1p),
      WEFT_UNARY_LIBM(sin),
      WEFT_UNARY_LIBM(cos),
      WEFT_UNARY_LIBM(tanh),
      WEFT_UNARY_LIBM(erf),
      WEFT_BINARY_LIBM(pow),
      WEFT_BINARY_LIBM(fmod),
      // LLVM calls the rest where the processor has no instruction.
      WEFT_UNARY_LIBM(floor),
      WEFT_UNARY_LIBM(ceil),
      WEFT_UNARY_LIBM(trunc),
      WEFT_UNARY_LIBM(roundeven),
      Named("memcpy", memcpy),
      Named("memmove", memmove),
      Named("memset", memset),
  };
}

#undef WEFT_UNARY_LIBM
#undef WEFT_BINARY_LIBM

}  // namespace weft::llvm_backend
