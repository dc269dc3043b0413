#include "backends/host/result_places.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/stack.h"

namespace weft {
namespace {

uint32_t LeafCount(const Type& type) {
  const auto* tuple = type.TryAs<TupleType>();
  if (tuple == nullptr) return 1;
  uint32_t count = 0;
  for (const Type& item : tuple->items())
    count += WithStack([&] { return LeafCount(item); });
  return count;
}

class ResultTracer {
 public:
  ResultTracer(Program& program, Routine& routine)
      : program_(program), routine_(routine) {}

  // With two ways out, one allocation could be a different result on each.
  void TraceReturn(const Type& type) {
    size_t furthest_target = 0;
    for (size_t i = 0; i < routine_.code.size(); ++i) {
      Instruction& instruction = routine_.code[i];
      using enum Opcode;
      switch (instruction.opcode) {
        case kJump:
        case kJumpIf:
          furthest_target =
              std::max<size_t>(furthest_target, instruction.immediate);
          break;
        case kAllocate:
        case kClone:
        case kMakeTuple:
        case kCall:
          definitions_[instruction.result] = &instruction;
          break;
        case kLoop:
          definitions_.erase(instruction.result);
          break;
        case kReturn:
          if (furthest_target <= i)
            Trace(routine_.operands[instruction.first_operand], type, 0);
          return;
        default:
          break;
      }
    }
  }

 private:
  void Trace(Register value, const Type& type, uint32_t first) {
    const auto found = definitions_.find(value);
    if (found == definitions_.end()) return;
    Instruction& definition = *found->second;
    if (definition.opcode == Opcode::kCall) {
      if (routine_.is_adapter)
        ResultTracer(program_, program_.routines[definition.immediate])
            .TraceReturn(type);
    } else if (definition.opcode != Opcode::kMakeTuple) {
      if (definition.immediate == 0) definition.immediate = first + 1;
    } else if (const auto* tuple = type.TryAs<TupleType>()) {
      uint32_t operand = definition.first_operand;
      for (const Type& item : tuple->items()) {
        WithStack([&] { Trace(routine_.operands[operand++], item, first); });
        first += LeafCount(item);
      }
    }
  }

  Program& program_;
  Routine& routine_;
  absl::flat_hash_map<Register, Instruction*> definitions_;
};

}  // namespace

void MarkResultPlaces(Program& program, const Type& results) {
  ResultTracer(program, program.routines.front()).TraceReturn(results);
}

Type TypeOfResults(const FunctionType& signature) {
  if (signature.level() == Level::kGraph) return signature.result();
  std::vector<Type> types;
  if (!IsVoid(signature.result())) types.push_back(signature.result());
  for (const Var& param : signature.params()) {
    if (param.is_mutable()) types.push_back(param.type());
  }
  return types.size() == 1 ? types[0] : TupleType(types);
}

}  // namespace weft
