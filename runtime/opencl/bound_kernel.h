// A `cl_kernel` that remembers its arguments, so that only those that change
// are passed again.

#ifndef WEFT_RUNTIME_OPENCL_BOUND_KERNEL_H_
#define WEFT_RUNTIME_OPENCL_BOUND_KERNEL_H_

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/device_code.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

// The bytes of one argument.
struct ArgumentBytes {
  template <class T>
  static ArgumentBytes Of(T value) {
    static_assert(sizeof(value) <= sizeof(bits));
    ArgumentBytes bytes = {.size = sizeof(value)};
    std::memcpy(&bytes.bits, &value, sizeof(value));
    return bytes;
  }
  static ArgumentBytes Of(cl_mem buffer);

  friend bool operator==(const ArgumentBytes&, const ArgumentBytes&) = default;

  uint64_t bits = 0;
  uint32_t size = 0;
  // A new buffer may get the handle of one that was released.
  uint32_t generation = 0;
};

class BoundKernel {
 public:
  // The stage outlives it.
  BoundKernel(const Stage& stage, OwnedKernel kernel)
      : stage_(&stage), kernel_(std::move(kernel)) {}

  const Stage& stage() const { return *stage_; }
  cl_kernel get() const { return kernel_.get(); }

  absl::Status Pass(size_t position, ArgumentBytes argument);
  // A buffer with these words, which lasts until they are different.
  absl::StatusOr<cl_mem> TableOf(const Device& device,
                                 std::vector<uint64_t> words);

 private:
  const Stage* stage_;
  OwnedKernel kernel_;
  std::vector<ArgumentBytes> passed_;
  std::vector<uint64_t> words_;
  OwnedBuffer table_;
};

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_BOUND_KERNEL_H_
