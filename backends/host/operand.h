// Where the compiler has a value. Scalars, tuples and placed tensors stay in
// words for as long as they can, since making an object allocates.

#ifndef WEFT_BACKENDS_HOST_OPERAND_H_
#define WEFT_BACKENDS_HOST_OPERAND_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "backends/host/routine_builder.h"
#include "ir/nodes.h"

namespace weft::host {

struct InWord {
  Register word;
  DType dtype;
};

struct InObject {
  Register object;
  // If it is a closure whose function is known, the routine of that.
  std::optional<uint32_t> routine = std::nullopt;
};

// A tensor that is `size` bytes of an arena, from `offset` on.
struct InArena {
  Register arena;
  Register address;
  Register offset;
  Register size;
  DType dtype;
  std::vector<Register> dims;
};

struct Operand;
struct AsItems {
  const std::vector<Operand>* items;
};

struct Operand : std::variant<InWord, InObject, InArena, AsItems> {
  using variant::variant;
};

// How a value of this type passes between routines.
inline Holds HoldsOf(const Type& type) {
  return type.Is<ScalarType>() ? Holds::kWord : Holds::kObject;
}

// A value of `type` in a register that holds `HoldsOf(type)`.
Operand InRegister(Register where, const Type& type);

// Emits the conversions between the forms of a value.
class OperandConverter {
 public:
  explicit OperandConverter(RoutineBuilder& builder) : builder_(builder) {}

  Register Word(const Operand& scalar);
  Register Object(const Operand& value);
  Register ToRegister(const Operand& value, const Type& type);
  // The data of a tensor, or the pointer of a handle.
  Register Address(const Operand& value);
  // One dimension of a tensor or a shape.
  Register Dim(const Operand& value, size_t axis);

  Operand Tuple(std::vector<Operand> items);
  Operand Item(const Operand& tuple, size_t index);

 private:
  RoutineBuilder& builder_;
  std::deque<std::vector<Operand>> tuples_;
};

}  // namespace weft::host

#endif  // WEFT_BACKENDS_HOST_OPERAND_H_
