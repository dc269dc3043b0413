// A module's kernels as OpenCL C, and how to launch them. It is plain data.
//
// A group can be built with fewer work-items than it was scheduled for; see
// built_code.h. For that, `WEFT_EACH_TURN(items)` stands before the code of a
// work-item, and an array of its own has `WEFT_TURNS(items)` rows, of which it
// uses `WEFT_TURN`.

#ifndef WEFT_RUNTIME_OPENCL_DEVICE_CODE_H_
#define WEFT_RUNTIME_OPENCL_DEVICE_CODE_H_

#include <cstdint>
#include <optional>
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
// Each buffer on the heap or in the pack starts at a multiple of this.
inline constexpr int64_t kHeapAlignment = 128;

// A position in `Stage::terms`.
using TermId = int32_t;

// An `index` whose range the host works out from the slots of a call. The range
// is a single value unless the term depends on a loop.
struct Term {
  enum class Form : uint8_t {
    kConstant,  // From the number `first` to the number `second`.
    kSlot,      // The slot `first`.
    kOperator,  // `op` of the earlier terms `first` and `second`.
    kBetween,   // From the least of term `first` to the greatest of `second`.
  };
  // What the code takes for granted of it.
  enum class Assumption : uint8_t { kNone, kFitsInt, kIsPositiveInt };

  Form form = Form::kConstant;
  int64_t first = 0;
  int64_t second = 0;
  BinaryOp op = BinaryOp::kAdd;
  Assumption assumption = Assumption::kNone;
};

struct BufferShape {
  DType dtype;
  std::vector<TermId> dims;
};

// One parameter of a `__kernel`.
struct Argument {
  enum class Form : uint8_t {
    kStatus,
    // An `int` that tells this launch from the others of the call.
    kLaunch,
    kHeap,
    kHeapBytes,
    kTable,
    kPack,
    // These take a slot. A tensor is a buffer and a `long` offset in bytes. An
    // integer is a `long`, and a float is a `float` unless it is an `f64`.
    kBuffer,
    kOffset,
    kScalar,
    // These take a term, and pass an `int` or its `Reciprocal`.
    kInt,
    kReciprocal,
  };

  Form form = Form::kStatus;
  int32_t source = 0;  // The slot or the term.
  // The code takes an offset for a multiple of this.
  int32_t alignment = 1;
};

struct PackedSlot {
  int32_t slot = 0;
  BufferShape shape;
};

// One launch.
struct Stage {
  std::string name;
  std::vector<Term> terms = {};
  // The work-groups are as many as the product of these.
  std::vector<TermId> groups = {};
  int64_t items = 1;
  // What it puts on the heap. It may put more, of sizes that depend on data.
  std::vector<BufferShape> heap = {};
  bool needs_spare_heap = false;
  bool may_fail = false;

  std::vector<Argument> arguments = {};
  // Where a device allows too few arguments, the scalars are `long` words in a
  // table, and the tensors that are left over are copied into one pack.
  std::vector<Argument> table = {};
  std::vector<PackedSlot> pack = {};

  // The position in `DeviceCode::general_stages` of what runs in its place when
  // one of its assumptions about terms and offsets is false.
  std::optional<int32_t> general = std::nullopt;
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
  // A second program, of stages that assume nothing. Few calls need it.
  std::string general_source;
  std::vector<Stage> general_stages;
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
