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

// In bytes.
Register SizeOf(Emitter& emitter, const Operand& tensor) {
  if (const auto* placed = std::get_if<InArena>(&tensor)) return placed->size;
  return emitter.builder().Emit(Holds::kWord, {Opcode::kSizeOf},
                                {emitter.convert().Object(tensor)});
}

InArena Within(RoutineBuilder& builder, const InArena& outer, Register offset,
               Register size, DType dtype, std::vector<Register> dims) {
  return {.arena = outer.arena,
          .address = Sum(builder, offset, outer.address),
          .offset = Sum(builder, outer.offset, offset),
          .size = size,
          .dtype = dtype,
          .dims = std::move(dims)};
}

Operand EmitPlace(Emitter& emitter, const Call& call) {
  RoutineBuilder& builder = emitter.builder();
  const Operand storage = emitter.Emit(call.args()[0]);
  const Register offset = emitter.EmitWord(call.args()[1]);
  std::vector<Register> dims = emitter.EmitWords(DimsOf(call));
  const Register size = builder.ByteSize(call.dtype(), dims);
  const auto* arena = std::get_if<InArena>(&storage);
  const Register room = SizeOf(emitter, storage);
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
  return Within(builder, *arena, offset, size, call.dtype(), std::move(dims));
}

Operand EmitAlias(Emitter& emitter, const Call& call) {
  RoutineBuilder& builder = emitter.builder();
  const Operand source = emitter.Emit(call.args()[0]);
  const Register first = emitter.EmitWord(call.args()[1]);
  std::vector<Register> dims = emitter.EmitWords(DimsOf(call));
  const Register size = builder.ByteSize(call.dtype(), dims);
  const Register width = builder.Int(ByteWidth(call.dtype()));
  const Register room = SizeOf(emitter, source);
  const auto elements = [&](Register bytes) {
    return builder.Binary(BinaryOp::kFloorDiv, DType::kIndex, bytes, width);
  };
  const auto explain = [&](MessageBuilder& message) {
    message.Text("the view is out of range: ")
        .Index(elements(size))
        .Text(" elements at offset ");
    message.Index(first).Text(" do not fit in ").Index(elements(room));
  };
  builder.Require(AtMost(builder, builder.Int(0), first), explain);
  builder.Require(AtMost(builder, first,
                         elements(builder.Binary(BinaryOp::kSub, DType::kIndex,
                                                 room, size))),
                  explain);

  const Register offset =
      builder.Binary(BinaryOp::kMul, DType::kIndex, first, width);
  if (const auto* arena = std::get_if<InArena>(&source))
    return Within(builder, *arena, offset, size, call.dtype(), std::move(dims));
  dims.insert(dims.begin(),
              {emitter.convert().Object(source),
               Sum(builder, offset, emitter.convert().Address(source))});
  return InObject{builder.Emit(
      Holds::kObject,
      {.opcode = Opcode::kWrap, .dtype = call.dtype(), .immediate = 1}, dims)};
}

Operand EmitLoop(Emitter& emitter, const Call& call) {
  const Register body = emitter.convert().Object(emitter.Emit(call.args()[0]));
  const Register carried =
      emitter.convert().Object(emitter.Emit(Tuple(call.args().subspan(1))));
  emitter.builder().EmitInto({.opcode = Opcode::kLoop, .result = carried},
                             {body});
  emitter.builder().KeepAlive(carried);
  return InObject{carried};
}

}  // namespace

absl::StatusOr<Operand> EmitIntrinsic(Emitter& emitter, const Call& call) {
  const std::string_view name = call.op()->name;
  if (name == "empty") {
    return Allocate(emitter.builder(), call.dtype(),
                    emitter.EmitWords(DimsOf(call)));
  }
  if (name == "place") return EmitPlace(emitter, call);
  if (name == "alias") return EmitAlias(emitter, call);
  if (name == "loop") return EmitLoop(emitter, call);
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
