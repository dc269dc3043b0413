// What a host program's registers hold, and the instructions that make and
// inspect objects.

#ifndef WEFT_RUNTIME_MACHINE_PROGRAM_OBJECTS_H_
#define WEFT_RUNTIME_MACHINE_PROGRAM_OBJECTS_H_

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/machine/object_pool.h"
#include "runtime/machine/program.h"
#include "runtime/machine/tensor_recycler.h"
#include "runtime/value.h"

namespace weft {

// Tuples are copied whole, so recursion could otherwise build one that is too
// deep to destroy or too large to copy.
inline constexpr int kMaxTupleDepth = 1000;
inline constexpr int64_t kMaxTupleItems = int64_t{1} << 22;

// What one context keeps from call to call.
struct Heap {
  ObjectPool objects;
  TensorRecycler tensors;
};

struct RegisterContents {
  Scalar word = {};
  Object object;

  template <class T>
  const T& As() const {
    return std::get<T>(*object);
  }
};

// One instruction's operands.
class Operands {
 public:
  Operands(const RegisterContents* frame, absl::Span<const Register> registers)
      : frame_(frame), registers_(registers) {}

  size_t size() const { return registers_.size(); }
  const RegisterContents& operator[](size_t i) const {
    return frame_[registers_[i]];
  }
  Operands From(size_t first) const {
    return {frame_, registers_.subspan(first)};
  }

 private:
  const RegisterContents* frame_;
  absl::Span<const Register> registers_;
};

struct ProgramClosure {
  std::shared_ptr<const Program> program;
  uint32_t adapter = 0;
  std::vector<RegisterContents> captures;
};

Object MakeClosure(std::shared_ptr<const Program> program, uint32_t adapter,
                   Operands captures);
// Null unless `value` is a closure of this program.
const ProgramClosure* AsClosureOf(const Program& program, const Value& value);

// Makes `place` the result of a kAllocate or a kClone, if it has the type.
bool FillsPlace(const Tensor& place, const Instruction& instruction,
                Operands operands);

// Runs an instruction that needs nothing of the machine but its operands.
absl::Status ApplyToObjects(const Program& program, Heap& heap,
                            const Instruction& instruction, Operands operands,
                            RegisterContents& result);

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_PROGRAM_OBJECTS_H_
