#include "backends/host/operand.h"

#include <utility>

#include "ir/stack.h"

namespace weft::host {

Operand InRegister(Register where, const Type& type) {
  if (HoldsOf(type) == Holds::kWord) return InWord{where, type.dtype()};
  return InObject{where};
}

Register OperandConverter::Word(const Operand& scalar) {
  if (const auto* in_word = std::get_if<InWord>(&scalar)) return in_word->word;
  return builder_.Emit(Holds::kWord, {Opcode::kUnbox}, {Object(scalar)});
}

Register OperandConverter::Object(const Operand& value) {
  if (const auto* held = std::get_if<InObject>(&value)) return held->object;
  if (const auto* scalar = std::get_if<InWord>(&value)) {
    return builder_.Emit(Holds::kObject, {Opcode::kBox, scalar->dtype},
                         {scalar->word});
  }
  std::vector<Register> parts;
  if (const auto* placed = std::get_if<InArena>(&value)) {
    parts = {placed->arena, placed->address};
    parts.insert(parts.end(), placed->dims.begin(), placed->dims.end());
    return builder_.Emit(Holds::kObject, {Opcode::kWrap, placed->dtype}, parts);
  }
  for (const Operand& item : *std::get<AsItems>(value).items) {
    parts.push_back(WithStack([&] { return Object(item); }));
  }
  if (parts.empty()) return builder_.Constant(TupleValue());
  return builder_.Emit(Holds::kObject, {Opcode::kMakeTuple}, parts);
}

Register OperandConverter::ToRegister(const Operand& value, const Type& type) {
  return HoldsOf(type) == Holds::kWord ? Word(value) : Object(value);
}

Register OperandConverter::Address(const Operand& value) {
  if (const auto* placed = std::get_if<InArena>(&value)) return placed->address;
  return builder_.Emit(Holds::kWord, {Opcode::kAddress}, {Object(value)});
}

Register OperandConverter::Dim(const Operand& value, size_t axis) {
  const auto* placed = std::get_if<InArena>(&value);
  // With too few dimensions, a check has failed and this is never reached.
  if (placed != nullptr && axis < placed->dims.size()) {
    return placed->dims[axis];
  }
  return builder_.Emit(
      Holds::kWord,
      {.opcode = Opcode::kDim, .immediate = static_cast<uint32_t>(axis)},
      {Object(value)});
}

Operand OperandConverter::Tuple(std::vector<Operand> items) {
  return AsItems{&tuples_.emplace_back(std::move(items))};
}

Operand OperandConverter::Item(const Operand& tuple, size_t index) {
  const auto* known = std::get_if<AsItems>(&tuple);
  if (known != nullptr && index < known->items->size()) {
    return (*known->items)[index];
  }
  return InObject{builder_.Emit(
      Holds::kObject,
      {.opcode = Opcode::kItem, .immediate = static_cast<uint32_t>(index)},
      {Object(tuple)})};
}

}  // namespace weft::host
