// Python's callables as the hooks of a visitor or a mutator.

#ifndef WEFT_PYTHON_NATIVE_HOOKS_H_
#define WEFT_PYTHON_NATIVE_HOOKS_H_

#include <algorithm>
#include <array>
#include <thread>

#include "ir/mutator.h"
#include "ir/stack.h"
#include "python/native/node_object.h"

namespace weft::python {

// Python 3.12 and 3.13 count nested native calls against a fixed limit, which
// stands for the size of the stack. Each hook gets a stack of its own, so while
// this lives, the count allows for that.
class NativeRecursionAllowance {
#if PY_VERSION_HEX >= 0x030C0000 && PY_VERSION_HEX < 0x030E0000
 public:
  NativeRecursionAllowance() {
    remaining_ = std::max(remaining_, kCallsInAHook);
  }
  NativeRecursionAllowance(const NativeRecursionAllowance&) = delete;
  NativeRecursionAllowance& operator=(const NativeRecursionAllowance&) = delete;
  ~NativeRecursionAllowance() { remaining_ = before_; }

 private:
  static constexpr int kCallsInAHook = 1000;
  int& remaining_ = PyThreadState_Get()->c_recursion_remaining;
  const int before_ = remaining_;
#endif
};

// Calls into Python with more stack than the IR keeps in reserve, since what it
// runs does not check.
template <class... Args>
py::object CallPython(const py::object& callable, const Args&... args) {
  constexpr uintptr_t kPythonStackBytes = uintptr_t{1} << 20;
  [[maybe_unused]] const NativeRecursionAllowance allowance;
  const auto call = [&]() -> py::object { return callable(args...); };
  return WithStack([&] {
    const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    return here - internal::stack_limit > kPythonStackBytes
               ? call()
               : internal::CallWithFreshStack(call);
  });
}

// A null entry leaves its kind to C++.
struct PythonHooks {
  class ByKind {
   public:
    explicit ByKind(const py::dict& by_class);
    const py::object& operator[](Kind kind) const {
      return hooks_[static_cast<size_t>(kind)];
    }

   private:
    std::array<py::object, kMaxKinds> hooks_;
  };

  // From a `weft.ir._hooks.Hooks`.
  explicit PythonHooks(py::handle hooks);

  // A traversal's scopes must nest, so it cannot serve two threads.
  void RequireOwnThread() const;

  ByKind visit;
  ByKind leave;
  // By the kind of the value.
  ByKind binding;
  py::object definition;
  py::object span;
  Sharing sharing;
  std::thread::id owner = std::this_thread::get_id();
};

// These check what `hook` returned, and name it in the error.
Node ExpectReplacement(py::handle result, const Node& replaced,
                       py::handle hook);
[[noreturn]] void RaiseWrongResult(py::handle hook, std::string_view expected,
                                   py::handle result);

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_HOOKS_H_
