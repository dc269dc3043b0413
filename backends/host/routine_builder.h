// Emits one routine of a host program: instructions, registers and branches. It
// folds constant words, and finds where each object dies.

#ifndef WEFT_BACKENDS_HOST_ROUTINE_BUILDER_H_
#define WEFT_BACKENDS_HOST_ROUTINE_BUILDER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "ir/nodes/node.h"
#include "ir/span.h"
#include "runtime/machine/program.h"
#include "runtime/numbers/operators.h"

namespace weft::host {

enum class Holds : uint8_t { kWord, kObject };

// Adds `item` to one of a program's tables, and gives its position.
template <class T>
uint32_t Append(std::vector<T>& table, T item) {
  table.push_back(std::move(item));
  return static_cast<uint32_t>(table.size() - 1);
}

class MessageBuilder {
 public:
  MessageBuilder& Text(std::string_view text);
  MessageBuilder& Index(Register word);
  MessageBuilder& TypeOf(Register object);

 private:
  friend class RoutineBuilder;

  Message message_ = {{{Message::Piece::Shows::kNothing, ""}}};
  std::vector<Register> shown_;
};

class RoutineBuilder {
 public:
  RoutineBuilder(Program& program, std::string name, bool is_adapter);

  Program& program() { return program_; }

  // Errors in what follows point at `span`. Gives the span that it replaces.
  Span Locate(Span span);

  // Parameters come before any other register.
  Register AddParam(Holds holds);
  Register NewRegister(Holds holds);
  uint32_t NewArena() { return routine_.arena_count++; }

  Register Word(Scalar value);
  Register Int(int64_t value) { return Word({.i = value}); }
  std::optional<int64_t> KnownInt(Register word) const;
  Register Constant(Value value);

  // Emits `instruction`, whose result is a new register.
  Register Emit(Holds result, Instruction instruction, List<Register> operands);
  // Emits `instruction`, whose result is its own `result`, or nothing.
  void EmitInto(Instruction instruction, List<Register> operands);
  // Keeps `object` alive through the next instruction, which uses its address.
  void KeepAlive(Register object);

  Register Binary(BinaryOp op, DType dtype, Register a, Register b);
  Register Compare(CompareOp op, DType dtype, Register a, Register b);
  Register ByteSize(DType dtype, List<Register> dims);

  void IfElse(Register condition, absl::FunctionRef<void()> if_true,
              absl::FunctionRef<void()> if_false);
  // What `explain` emits runs only if the condition is false.
  void Require(Register condition,
               absl::FunctionRef<void(MessageBuilder&)> explain);

  Routine Finish() &&;

 private:
  struct RegisterInfo {
    Holds holds;
    std::optional<Scalar> constant = std::nullopt;
    uint32_t dead_from = 0;  // The instruction after its last use.
  };

  // An opcode, a dtype, an immediate and the operands.
  using Computation = std::vector<uint32_t>;

  // The same as `Emit` for a word that follows from words, but once only.
  Register Compute(Instruction instruction, List<Register> operands);
  // Forgets afterwards what `emit` has computed, since that may not run.
  void Conditionally(absl::FunctionRef<void()> emit);

  uint32_t Here() const { return static_cast<uint32_t>(routine_.code.size()); }
  uint32_t CurrentPlace(Opcode opcode);
  // Emits a jump whose target `Land` sets.
  uint32_t Jump(Opcode opcode, List<Register> operands);
  void Land(uint32_t jump) { routine_.code[jump].immediate = Here(); }

  Program& program_;
  Routine routine_;
  std::vector<RegisterInfo> registers_;
  absl::flat_hash_map<int64_t, Register> words_;
  // What is sure to have been computed here, or required. The list is in order.
  absl::flat_hash_map<Computation, Register> computed_;
  std::vector<Computation> computations_;
  Span span_;
  Span placed_span_;
  uint32_t place_ = 0;
};

}  // namespace weft::host

#endif  // WEFT_BACKENDS_HOST_ROUTINE_BUILDER_H_
