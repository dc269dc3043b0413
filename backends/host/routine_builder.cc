#include "backends/host/routine_builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/check.h"
#include "runtime/numbers/arithmetic.h"

namespace weft::host {
namespace {

bool NeedsPlace(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
    case kFail:
    case kMakeTuple:
    case kAllocate:
    case kClone:
    case kElement:
    case kByteSize:
    case kArena:
    case kCall:
    case kCallClosure:
    case kLoop:
    case kCallExtern:
    case kCallKernel:  // For profiles.
      return true;
    default:
      return false;
  }
}

}  // namespace

MessageBuilder& MessageBuilder::Text(std::string_view text) {
  message_.pieces.back().text += text;
  return *this;
}

MessageBuilder& MessageBuilder::Index(Register word) {
  message_.pieces.push_back({Message::Piece::Shows::kIndex, ""});
  shown_.push_back(word);
  return *this;
}

MessageBuilder& MessageBuilder::TypeOf(Register object) {
  message_.pieces.push_back({Message::Piece::Shows::kType, ""});
  shown_.push_back(object);
  return *this;
}

RoutineBuilder::RoutineBuilder(Program& program, std::string name,
                               bool is_adapter)
    : program_(program) {
  routine_.name = std::move(name);
  routine_.is_adapter = is_adapter;
  if (program_.places.empty()) program_.places.emplace_back();  // Nowhere.
}

Span RoutineBuilder::Locate(Span span) {
  return span.known() ? std::exchange(span_, span) : span_;
}

uint32_t RoutineBuilder::CurrentPlace(Opcode opcode) {
  if (!NeedsPlace(opcode) || !span_.known()) return 0;
  if (span_ != placed_span_) {
    placed_span_ = span_;
    place_ = Append(program_.places, {span_.Location(), span_.Excerpt()});
  }
  return place_;
}

Register RoutineBuilder::AddParam(Holds holds) {
  WEFT_CHECK(registers_.size() == routine_.param_count);
  ++routine_.param_count;
  return NewRegister(holds);
}

Register RoutineBuilder::NewRegister(Holds holds) {
  return Append(registers_, {holds});
}

Register RoutineBuilder::Word(Scalar value) {
  const auto [known, is_new] =
      words_.try_emplace(std::bit_cast<int64_t>(value));
  if (is_new) known->second = Append(registers_, {Holds::kWord, value});
  return known->second;
}

std::optional<int64_t> RoutineBuilder::KnownInt(Register word) const {
  const std::optional<Scalar>& constant = registers_[word].constant;
  if (!constant) return std::nullopt;
  return std::bit_cast<int64_t>(*constant);
}

Register RoutineBuilder::Constant(Value value) {
  return Emit(Holds::kObject,
              {.opcode = Opcode::kConstant,
               .immediate = Append(program_.constants, std::move(value))},
              {});
}

Register RoutineBuilder::Emit(Holds result, Instruction instruction,
                              List<Register> operands) {
  instruction.result = NewRegister(result);
  EmitInto(instruction, operands);
  // A call lets go of its last operands before its result arrives, and that
  // must not be taken for one of them.
  KeepAlive(instruction.result);
  return instruction.result;
}

void RoutineBuilder::EmitInto(Instruction instruction,
                              List<Register> operands) {
  instruction.first_operand = static_cast<uint32_t>(routine_.operands.size());
  instruction.operand_count = static_cast<uint32_t>(operands.size());
  instruction.place = CurrentPlace(instruction.opcode);
  for (const Register operand : operands) {
    routine_.operands.push_back(operand);
    KeepAlive(operand);
  }
  routine_.code.push_back(instruction);
}

void RoutineBuilder::KeepAlive(Register object) {
  registers_[object].dead_from = Here() + 1;
}

Register RoutineBuilder::Compute(Instruction instruction,
                                 List<Register> operands) {
  Computation key = {static_cast<uint32_t>(instruction.opcode),
                     static_cast<uint32_t>(instruction.dtype),
                     instruction.immediate};
  key.insert(key.end(), operands.begin(), operands.end());
  if (const auto known = computed_.find(key); known != computed_.end())
    return known->second;
  computations_.push_back(key);
  return computed_[key] = Emit(Holds::kWord, instruction, operands);
}

void RoutineBuilder::Conditionally(absl::FunctionRef<void()> emit) {
  const size_t sure = computations_.size();
  emit();
  for (; computations_.size() > sure; computations_.pop_back())
    computed_.erase(computations_.back());
}

Register RoutineBuilder::Binary(BinaryOp op, DType dtype, Register a,
                                Register b) {
  const std::optional<Scalar> left = registers_[a].constant;
  const std::optional<Scalar> right = registers_[b].constant;
  if (left && right) return Word(ApplyBinary(op, dtype, *left, *right));
  return Compute({.opcode = Opcode::kBinary,
                  .dtype = dtype,
                  .immediate = static_cast<uint32_t>(op)},
                 {a, b});
}

Register RoutineBuilder::Compare(CompareOp op, DType dtype, Register a,
                                 Register b) {
  const std::optional<Scalar> left = registers_[a].constant;
  const std::optional<Scalar> right = registers_[b].constant;
  if (left && right) return Int(ApplyCompare(op, dtype, *left, *right) ? 1 : 0);
  return Compute({.opcode = Opcode::kCompare,
                  .dtype = dtype,
                  .immediate = static_cast<uint32_t>(op)},
                 {a, b});
}

Register RoutineBuilder::ByteSize(DType dtype, List<Register> dims) {
  std::vector<int64_t> known;
  for (const Register dim : dims) known.push_back(KnownInt(dim).value_or(-1));
  if (const auto bytes = CheckedByteSize(dtype, known); bytes.ok()) {
    return Int(*bytes);
  }
  return Compute({.opcode = Opcode::kByteSize, .dtype = dtype}, dims);
}

uint32_t RoutineBuilder::Jump(Opcode opcode, List<Register> operands) {
  EmitInto({.opcode = opcode}, operands);
  return Here() - 1;
}

void RoutineBuilder::IfElse(Register condition,
                            absl::FunctionRef<void()> if_true,
                            absl::FunctionRef<void()> if_false) {
  const uint32_t to_true = Jump(Opcode::kJumpIf, {condition});
  Conditionally(if_false);
  const uint32_t to_end = Jump(Opcode::kJump, {});
  Land(to_true);
  Conditionally(if_true);
  Land(to_end);
}

void RoutineBuilder::Require(Register condition,
                             absl::FunctionRef<void(MessageBuilder&)> explain) {
  const Computation required = {static_cast<uint32_t>(Opcode::kFail),
                                condition};
  if (KnownInt(condition) == 1 ||
      !computed_.try_emplace(required, condition).second)
    return;
  computations_.push_back(required);
  const uint32_t to_end = Jump(Opcode::kJumpIf, {condition});
  MessageBuilder message;
  Conditionally([&] { explain(message); });
  EmitInto(
      {.opcode = Opcode::kFail,
       .immediate = Append(program_.messages, std::move(message.message_))},
      message.shown_);
  Land(to_end);
}

Routine RoutineBuilder::Finish() && {
  routine_.register_count = static_cast<uint32_t>(registers_.size());
  std::vector<Register>& order = routine_.release_order;
  for (Register r = 0; r < registers_.size(); ++r) {
    const RegisterInfo& info = registers_[r];
    if (info.holds == Holds::kObject) order.push_back(r);
    // A constant that only folding has seen needs no loading.
    if (info.constant && info.dead_from > 0) {
      routine_.constant_words.push_back({r, *info.constant});
    }
  }
  std::ranges::sort(order, {}, [&](Register r) {
    return std::pair(registers_[r].dead_from, r);
  });
  uint32_t dead = 0;
  for (uint32_t at = 0; at < Here(); ++at) {
    while (dead < order.size() && registers_[order[dead]].dead_from <= at) {
      ++dead;
    }
    routine_.code[at].dead_objects = dead;
  }
  return std::move(routine_);
}

}  // namespace weft::host
