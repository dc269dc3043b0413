#include "backends/llvm/runtime_calls.h"

#include <math.h>
#include <string.h>

#include "runtime/machine/kernel_calls.h"

namespace weft::llvm_backend {
namespace {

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
      Named("weft_fail", weft_fail),
      Named("weft_cancellation", weft_cancellation),
      Named("weft_enter_scratch", weft_enter_scratch),
      Named("weft_leave_scratch", weft_leave_scratch),
      Named("weft_allocate", weft_allocate),
      Named("weft_free", weft_free),
      Named("weft_thread_count", weft_thread_count),
      Named("weft_parallel_for", weft_parallel_for),
      Named("weft_call_kernel", weft_call_kernel),
      Named("weft_call_extern", weft_call_extern),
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
