// A module's kernels as OpenCL C, and how to launch them. It is plain data.
//
// Each `__kernel` takes the status buffer, the number of the launch, the heap
// and its size, and then the slots of Weft's kernel. A buffer is a pointer and
// an offset in bytes, an integer is a `long`, and a float is a `float` unless
// it is an `f64`.
//
// A group can be built with fewer work-items than it was scheduled for; see
// built_code.h. For that, `WEFT_EACH_TURN(items)` stands before the code of a
// work-item, and an array of its own has `WEFT_TURNS(items)` rows, of which it
// uses `WEFT_TURN`.

#ifndef WEFT_RUNTIME_OPENCL_DEVICE_CODE_H_
#define WEFT_RUNTIME_OPENCL_DEVICE_CODE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/dtype.h"
#include "runtime/numbers/operators.h"

namespace weft::opencl {

// The status buffer is this many `long` words, and then a kernel's results. The
// first holds the number of the launch that failed first, or 0. The second is
// its message, and the rest are the values that the message shows.
inline constexpr int kStatusWords = 5;
inline constexpr int kMaxResultWords = 4096;
// Each buffer on the heap starts at a multiple of this.
inline constexpr int64_t kHeapAlignment = 128;

// An `index` that follows from the slots of a call, in postfix order.
struct Term {
  enum class Form : uint8_t { kNumber, kSlot, kOperator };
  Form form;
  int64_t value;  // The number, the slot, or the BinaryOp.
};
using Formula = std::vector<Term>;

struct BufferShape {
  DType dtype;
  std::vector<Formula> dims;
};

// One launch.
struct Stage {
  std::string name;
  // The work-groups are as many as the product of these.
  std::vector<Formula> groups = {};
  int64_t items = 1;
  // What it puts on the heap. It may put more, of sizes that depend on data.
  std::vector<BufferShape> heap = {};
  bool needs_spare_heap = false;
  bool may_fail = false;
};

struct Slot {
  DType dtype;
  bool is_buffer = false;
  bool is_mutable = false;
};

struct DeviceKernel {
  std::vector<Slot> slots;
  std::vector<DType> results;
  std::vector<Stage> stages;
};

struct DeviceCode {
  std::string source;
  std::vector<DeviceKernel> kernels;
  // Each is pieces of text, with a value to go between each two.
  std::vector<std::vector<std::string>> messages;
  // What a device must have to run it.
  bool needs_subnormals = false;
  bool needs_f64 = false;
  bool needs_exact_division = false;
  int64_t parameter_bytes = 0;
};

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_DEVICE_CODE_H_
