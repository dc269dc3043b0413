#include "backends/host/calls.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/host/intrinsics.h"
#include "backends/host/type_checks.h"
#include "ir/stack.h"
#include "ir/walk.h"

namespace weft::host {
namespace {

// A kernel's return value, whose scalars are in the registers from `next` on.
Operand Unflatten(OperandConverter& convert, const Type& type, Register& next) {
  const auto* tuple = type.TryAs<TupleType>();
  if (tuple == nullptr) return InWord{next++, type.dtype()};
  std::vector<Operand> items;
  for (const Type& item : tuple->items()) {
    items.push_back(WithStack([&] { return Unflatten(convert, item, next); }));
  }
  return convert.Tuple(std::move(items));
}

class CallEmitter {
 public:
  CallEmitter(Emitter& emitter, const Callee& callee,
              std::vector<TypedOperand> args)
      : emitter_(emitter),
        builder_(emitter.builder()),
        convert_(emitter.convert()),
        callee_(callee),
        params_(callee.signature.params()),
        args_(std::move(args)),
        checks_(emitter, callee.signature.symbols().vars()) {}

  Operand Emit() {
    for (size_t i = 0; i < params_.size(); ++i) {
      checks_.Expect(args_[i], params_[i].type(), Subject(i));
      checks_.Name(params_[i], args_[i]);
    }
    checks_.Finish();
    if (callee_.form == Callee::Form::kRoutine) return CallRoutine();

    std::vector<Operand> results = SeparateMutableArguments();
    Operand returned =
        callee_.form == Callee::Form::kKernel ? CallKernel() : CallExternal();
    if (!IsVoid(callee_.signature.result())) {
      results.insert(results.begin(), std::move(returned));
    }
    return results.size() == 1 ? results[0]
                               : convert_.Tuple(std::move(results));
  }

 private:
  std::string Subject(size_t param) const {
    return absl::StrCat("the parameter `", params_[param].name(), "` of ",
                        callee_.name);
  }

  // Gives each `mut` argument memory of its own, and returns them all.
  std::vector<Operand> SeparateMutableArguments() {
    std::vector<Operand> buffers;
    for (size_t i = 0; i < params_.size(); ++i) {
      if (!params_[i].is_mutable()) continue;
      Operand& buffer = args_[i].operand;
      if (!IsFreshTensor(args_[i].source)) {
        buffer = InObject{builder_.Emit(Holds::kObject, {Opcode::kClone},
                                        {convert_.Object(buffer)})};
      }
      buffers.push_back(buffer);
    }
    for (size_t i = 0; i < params_.size(); ++i) {
      if (!params_[i].is_mutable()) continue;
      for (size_t j = 0; j < params_.size(); ++j) {
        if (j <= i && params_[j].is_mutable()) continue;
        RequireDisjoint(
            emitter_, args_[i].operand, args_[j].operand,
            [&](MessageBuilder& message) {
              message.Text(Subject(i)).Text(" is `mut`, but overlaps `");
              message.Text(params_[j].name()).Text("`");
            });
      }
    }
    return buffers;
  }

  void AppendSymbols(std::vector<Register>& operands) {
    for (const Var& symbol : callee_.signature.symbols().vars()) {
      operands.push_back(checks_.ValueOf(symbol));
    }
  }

  Operand CallRoutine() {
    std::vector<Register> operands;
    if (callee_.closure) operands.push_back(*callee_.closure);
    AppendSymbols(operands);
    for (size_t i = 0; i < params_.size(); ++i) {
      operands.push_back(
          convert_.ToRegister(args_[i].operand, params_[i].type()));
    }
    const Type& type = callee_.signature.result();
    return InRegister(
        builder_.Emit(HoldsOf(type),
                      {.opcode = Opcode::kCall, .immediate = callee_.index},
                      operands),
        type);
  }

  Operand CallKernel() {
    std::vector<Register> slots;
    std::vector<Register> owners;
    AppendSymbols(slots);
    for (size_t i = 0; i < params_.size(); ++i) {
      const Operand& arg = args_[i].operand;
      if (params_[i].type().Is<ScalarType>()) {
        slots.push_back(convert_.Word(arg));
      } else if (const auto* placed = std::get_if<InArena>(&arg)) {
        owners.push_back(placed->arena);
        slots.push_back(placed->address);
      } else {
        owners.push_back(convert_.Object(arg));
        slots.push_back(convert_.Address(InObject{owners.back()}));
      }
    }
    for (const Register owner : owners) builder_.KeepAlive(owner);
    Register first_result = 0;
    const uint32_t count =
        builder_.program().kernels[callee_.index].result_count;
    for (uint32_t i = 0; i < count; ++i) {
      first_result = builder_.NewRegister(Holds::kWord) - i;
    }
    builder_.EmitInto({.opcode = Opcode::kCallKernel,
                       .result = first_result,
                       .immediate = callee_.index},
                      slots);
    return Unflatten(convert_, callee_.signature.result(), first_result);
  }

  Operand CallExternal() {
    std::vector<Register> objects;
    ShapeValue mutable_positions;
    for (int64_t i = 0; i < std::ssize(args_); ++i) {
      objects.push_back(convert_.Object(args_[i].operand));
      if (params_[i].is_mutable()) mutable_positions.dims.push_back(i);
    }
    objects.push_back(builder_.Constant(std::move(mutable_positions)));
    const Operand result = InObject{builder_.Emit(
        Holds::kObject,
        {.opcode = Opcode::kCallExtern, .immediate = callee_.index}, objects)};
    checks_.Expect({result, OpaqueType(Opaque::kObject)},
                   callee_.signature.result(),
                   absl::StrCat("the result of ", callee_.name));
    checks_.Finish();
    return result;
  }

  Emitter& emitter_;
  RoutineBuilder& builder_;
  OperandConverter& convert_;
  const Callee& callee_;
  List<Var> params_;
  std::vector<TypedOperand> args_;
  TypeChecks checks_;
};

}  // namespace

Operand EmitCall(Emitter& emitter, const Callee& callee,
                 std::vector<TypedOperand> args) {
  return CallEmitter(emitter, callee, std::move(args)).Emit();
}

Operand EmitClosureCall(Emitter& emitter, const Operand& closure,
                        List<TypedOperand> args, const Type& result) {
  std::vector<Register> objects = {emitter.convert().Object(closure)};
  for (const TypedOperand& arg : args) {
    objects.push_back(emitter.convert().Object(arg.operand));
  }
  const Operand value = InObject{
      emitter.builder().Emit(Holds::kObject, {Opcode::kCallClosure}, objects)};
  // A `match_cast` to a function type may have left extents unchecked.
  TypeChecks checks(emitter, {});
  checks.Expect({value, OpaqueType(Opaque::kObject)}, result,
                "the result of this call");
  checks.Finish();
  return value;
}

Program::Kernel DescribeKernel(std::string name,
                               const FunctionType& signature) {
  Program::Kernel kernel = {std::move(name)};
  Walk(signature.result(), [&](const ScalarType&) { ++kernel.result_count; });
  return kernel;
}

Program::Extern DescribeExtern(std::string name,
                               const FunctionType& signature) {
  const Type& type = signature.result();
  ExternResultType result;
  // The call's own checks cover every other type.
  if (IsVoid(type)) result = {ExternTag::kNone, std::nullopt};
  if (type.Is<ScalarType>()) result = {ExternTag::kScalar, type.dtype()};
  return {std::move(name), result};
}

}  // namespace weft::host
