#include "backends/host/intrinsics.h"

#include <utility>
#include <vector>

#include "ir/op.h"

namespace weft::host {
namespace {

Register Sum(RoutineBuilder& builder, Register a, Register b) {
  if (builder.KnownInt(a) == 0) return b;
  return builder.Binary(BinaryOp::kAdd, DType::kIndex, a, b);
}

Register AtMost(RoutineBuilder& builder, Register a, Register b) {
  return builder.Compare(CompareOp::kLe, DType::kIndex, a, b);
}

Operand Allocate(RoutineBuilder& builder, DType dtype, List<Register> dims) {
  return InObject{
      builder.Emit(Holds::kObject, {Opcode::kAllocate, dtype}, dims)};
}

Operand EmitPlace(Emitter& emitter, const Call& call) {
  RoutineBuilder& builder = emitter.builder();
  const Operand storage = emitter.Emit(call.args()[0]);
  const Register offset = emitter.EmitWord(call.args()[1]);
  std::vector<Register> dims = emitter.EmitWords(DimsOf(call));
  const Register size = builder.ByteSize(call.dtype(), dims);
  const auto* arena = std::get_if<InArena>(&storage);
  const Register room = arena != nullptr
                            ? arena->size
                            : builder.Emit(Holds::kWord, {Opcode::kSizeOf},
                                           {emitter.convert().Object(storage)});
  const auto explain = [&](MessageBuilder& message) {
    message.Text("a placed tensor does not fit: ").Index(size);
    message.Text(" bytes from offset ").Index(offset);
    message.Text(" are out of range for storage of ")
        .Index(room)
        .Text(" bytes");
  };
  const Register last =
      builder.Binary(BinaryOp::kSub, DType::kIndex, room, size);
  builder.Require(AtMost(builder, builder.Int(0), offset), explain);
  builder.Require(AtMost(builder, offset, last), explain);
  // Other storage may be an argument or a constant, which must stay unchanged.
  if (arena == nullptr) return Allocate(builder, call.dtype(), dims);
  return InArena{.arena = arena->arena,
                 .address = Sum(builder, offset, arena->address),
                 .offset = Sum(builder, arena->offset, offset),
                 .size = size,
                 .dtype = call.dtype(),
                 .dims = std::move(dims)};
}

}  // namespace

absl::StatusOr<Operand> EmitIntrinsic(Emitter& emitter, const Call& call) {
  const std::string_view name = call.op()->name;
  if (name == "empty") {
    return Allocate(emitter.builder(), call.dtype(),
                    emitter.EmitWords(DimsOf(call)));
  }
  if (name == "place") return EmitPlace(emitter, call);
  if (name == "shape_of") {
    const Register tensor =
        emitter.convert().Object(emitter.Emit(call.args()[0]));
    return InObject{
        emitter.builder().Emit(Holds::kObject, {Opcode::kShapeOf}, {tensor})};
  }
  return ErrorAt(call.span(), "the op ", name,
                 " has not been lowered to a kernel");
}

Operand EmitArena(Emitter& emitter, const Call& empty) {
  RoutineBuilder& builder = emitter.builder();
  std::vector<Register> dims = emitter.EmitWords(DimsOf(empty));
  const Register size = builder.ByteSize(empty.dtype(), dims);
  const Register arena = builder.Emit(
      Holds::kObject,
      {.opcode = Opcode::kArena, .immediate = builder.NewArena()}, {size});
  return InArena{.arena = arena,
                 .address = emitter.convert().Address(InObject{arena}),
                 .offset = builder.Int(0),
                 .size = size,
                 .dtype = empty.dtype(),
                 .dims = std::move(dims)};
}

bool IsFreshTensor(const Expr& expr) {
  return AsCallOf(expr, "empty") != nullptr ||
         AsCallOf(expr, "place") != nullptr;
}

void RequireDisjoint(Emitter& emitter, const Operand& a, const Operand& b,
                     absl::FunctionRef<void(MessageBuilder&)> explain) {
  const auto* first = std::get_if<InArena>(&a);
  const auto* second = std::get_if<InArena>(&b);
  if (first == nullptr || second == nullptr || first->arena != second->arena) {
    return;
  }
  RoutineBuilder& builder = emitter.builder();
  const Register first_end = Sum(builder, first->offset, first->size);
  const Register second_end = Sum(builder, second->offset, second->size);
  const Register end =
      builder.Binary(BinaryOp::kMin, DType::kIndex, first_end, second_end);
  const Register begin = builder.Binary(BinaryOp::kMax, DType::kIndex,
                                        first->offset, second->offset);
  builder.Require(AtMost(builder, end, begin), explain);
}

}  // namespace weft::host
