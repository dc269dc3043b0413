// Recursion whose depth is bounded by memory, not by the thread's stack.

#ifndef WEFT_IR_STACK_H_
#define WEFT_IR_STACK_H_

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

namespace weft {
namespace internal {

// Frames must stay above this address. It starts at the maximum, so that a
// thread's first check takes the slow path and finds the real value.
inline constinit thread_local uintptr_t stack_limit = UINTPTR_MAX;

void RunWithFreshStack(void (*function)(void*), void* argument);

template <class F>
[[gnu::noinline, gnu::cold]] auto CallWithFreshStack(F function) {
  if constexpr (std::is_void_v<std::invoke_result_t<F>>) {
    RunWithFreshStack([](void* f) { (*static_cast<F*>(f))(); }, &function);
  } else {
    std::optional<std::invoke_result_t<F>> result;
    CallWithFreshStack([&] { result.emplace(function()); });
    return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access)
  }
}

}  // namespace internal

// Whether `WithStack` would move to another segment.
[[gnu::always_inline]] inline bool StackIsLow() {
  return __builtin_expect(reinterpret_cast<uintptr_t>(__builtin_frame_address(
                              0)) <= internal::stack_limit,
                          0) != 0;
}

// Calls `function` with at least 100 KiB of stack to spare, moving to another
// segment if this one is nearly full. Exceptions pass through. Every recursion
// over IR goes through one such call per level.
template <class F>
[[gnu::always_inline]] inline auto WithStack(F function) {
  if (!StackIsLow()) return function();
  return internal::CallWithFreshStack(std::move(function));
}

}  // namespace weft

#endif  // WEFT_IR_STACK_H_
