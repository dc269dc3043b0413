#include <cstddef>

#include "absl/strings/str_replace.h"
#include "backends/llvm/function_emitter.h"
#include "backends/llvm/operators.h"
#include "ir/kernel_ops.h"
#include "ir/stack.h"
#include "llvm/IR/Module.h"
#include "runtime/externs.h"
#include "runtime/machine/kernel_context.h"

namespace weft::llvm_backend {
namespace {

// The dtype in which a slot holds a scalar.
DType SlotDType(DType dtype) {
  return IsFloat(dtype) ? DType::kF64 : DType::kI64;
}

// A user's name, fit for the message of FunctionBuilder::Require.
std::string Literal(const std::string& name) {
  return absl::StrReplaceAll(name, {{"$", "$$"}});
}

}  // namespace

llvm::Function* DeclareKernel(llvm::Module& module, const std::string& symbol) {
  llvm::Type* pointer = llvm::PointerType::getUnqual(module.getContext());
  llvm::Type* status = llvm::Type::getInt32Ty(module.getContext());
  return llvm::cast<llvm::Function>(
      module.getOrInsertFunction(symbol, status, pointer, pointer).getCallee());
}

int64_t FunctionEmitter::SlotCount(const Type& type) {
  if (!type.Is<TupleType>()) return type.lanes();
  int64_t count = 0;
  for (const Type& item : type.As<TupleType>().items()) {
    Grow(1);
    count += WithStack([&] { return SlotCount(item); });
  }
  return count;
}

llvm::Value* FunctionEmitter::ReadSlots(const Type& type, llvm::Value*& slot) {
  llvm::Value* address = slot;
  if (const auto* tuple = type.TryAs<TupleType>()) {
    llvm::Value* result = llvm::Constant::getNullValue(TypeOf(type));
    for (unsigned i = 0; i < tuple->items().size(); ++i) {
      llvm::Value* item =
          WithStack([&] { return ReadSlots(tuple->items()[i], slot); });
      result = b_.CreateInsertValue(result, item, i);
    }
    return result;
  }
  slot = b_.ByteOffset(slot, type.lanes() * sizeof(KernelSlot));
  if (!type.Is<ScalarType>()) return b_.CreateLoad(b_.getPtrTy(), address);
  const DType dtype = type.dtype();
  llvm::Value* held =
      b_.CreateAlignedLoad(RegisterType(b_, SlotDType(dtype), type.lanes()),
                           address, llvm::Align(alignof(KernelSlot)));
  return IsFloat(dtype) ? b_.CreateFPCast(held, TypeOf(type))
                        : b_.CreateTrunc(held, TypeOf(type));
}

void FunctionEmitter::WriteSlots(const Type& type, llvm::Value* value,
                                 llvm::Value*& slot) {
  if (const auto* tuple = type.TryAs<TupleType>()) {
    for (unsigned i = 0; i < tuple->items().size(); ++i) {
      WithStack([&] {
        WriteSlots(tuple->items()[i], b_.CreateExtractValue(value, i), slot);
      });
    }
    return;
  }
  if (type.Is<ScalarType>()) {
    value = EmitCast(b_, type.dtype(), SlotDType(type.dtype()), value);
  }
  b_.CreateAlignedStore(value, slot, llvm::Align(alignof(KernelSlot)));
  slot = b_.ByteOffset(slot, type.lanes() * sizeof(KernelSlot));
}

void FunctionEmitter::BindParameters() {
  llvm::Value* slot = b_.function()->getArg(0);
  for (const Var& symbol : state_.kernel.symbols().vars()) {
    Bind(symbol, {ReadSlots(symbol.type(), slot)});
  }
  for (const Var& param : state_.kernel.params()) {
    Grow(1);
    llvm::Value* value = ReadSlots(param.type(), slot);
    if (param.type().Is<TensorType>()) {
      BindBuffer(param, {.dtype = param.dtype(),
                         .dims = DimsOf(param),
                         .data = value,
                         .alias_tag = AliasTag(b_, state_.alias_tags++)});
    } else {
      Bind(param, {value});
    }
  }
  result_slot_ = slot;
}

// Returns the values of the signature's symbols.
LlvmValues FunctionEmitter::CheckArguments(const std::string& name,
                                           const FunctionType& signature,
                                           List<Binding> args) {
  // In a recursive call, the signature's variables are also the caller's.
  const size_t mark = bindings_.Mark();
  Memo callers_memo = std::exchange(memo_, {});
  const List<Var> symbols = signature.symbols().vars();
  LlvmValues values;
  for (size_t i = 0; i < args.size(); ++i) {
    const Var& param = signature.params()[i];
    bindings_.Bind(param, args[i]);
    const Buffer* buffer = args[i].buffer;
    if (buffer == nullptr) continue;
    const List<Expr> dims = weft::DimsOf(param);
    for (size_t d = 0; d < dims.size(); ++d) {
      if (values.size() < symbols.size() && dims[d] == symbols[values.size()]) {
        Bind(symbols[values.size()], {buffer->dims[d]});
        values.push_back(buffer->dims[d]);
      }
    }
  }
  for (size_t i = 0; i < args.size(); ++i) {
    const Buffer* buffer = args[i].buffer;
    if (buffer == nullptr) continue;
    const Var& param = signature.params()[i];
    const std::string what = absl::StrCat("argument `", Literal(param.name()),
                                          "` of @", Literal(name));
    if (buffer->condition != nullptr) {
      b_.Require(buffer->condition,
                 absl::StrCat("out of range: ", what, " was not allocated"));
    }
    const LlvmValues expected = DimsOf(param);
    for (size_t d = 0; d < expected.size(); ++d) {
      if (expected[d] == nullptr || expected[d] == buffer->dims[d]) continue;
      b_.Require(b_.CreateICmpEQ(expected[d], buffer->dims[d]),
                 absl::StrCat("shape mismatch: dimension ", d, " of ", what,
                              " is $0, expected $1"),
                 {buffer->dims[d], expected[d]});
    }
  }
  memo_ = std::move(callers_memo);
  bindings_.Restore(mark);
  return values;
}

// Only views of one buffer can overlap where either is written.
void FunctionEmitter::CheckOverlaps(const std::string& name, List<Var> params,
                                    List<Binding> args) {
  absl::flat_hash_map<llvm::MDNode*, std::vector<size_t>> earlier;
  for (size_t i = 0; i < args.size(); ++i) {
    if (args[i].buffer == nullptr) continue;
    std::vector<size_t>& relatives = earlier[args[i].buffer->alias_tag];
    for (const size_t j : relatives) {
      Grow(1);
      if (!params[i].is_mutable() && !params[j].is_mutable()) continue;
      b_.Require(b_.CreateNot(Overlap(b_, *args[j].buffer, *args[i].buffer)),
                 absl::StrCat("argument `", Literal(params[j].name()), "` of @",
                              Literal(name), " overlaps `",
                              Literal(params[i].name()), "`, and one is mut"));
    }
    relatives.push_back(i);
  }
}

llvm::Value* FunctionEmitter::CallKernel(const Global& callee,
                                         List<Binding> args) {
  const FunctionType& signature = callee.signature();
  const LlvmValues symbols = CheckArguments(callee.name(), signature, args);
  CheckOverlaps(callee.name(), signature.params(), args);

  int64_t count =
      static_cast<int64_t>(symbols.size()) + SlotCount(signature.result());
  for (const Var& param : signature.params()) count += SlotCount(param.type());
  llvm::Value* slots = b_.CallArea(count * sizeof(KernelSlot));
  llvm::Value* slot = slots;
  for (llvm::Value* symbol : symbols) WriteSlots(IndexType(), symbol, slot);
  for (size_t i = 0; i < args.size(); ++i) {
    WriteSlots(signature.params()[i].type(),
               args[i].buffer != nullptr ? args[i].buffer->data
                                         : args[i].operand.value,
               slot);
  }
  b_.CallFallible("weft_call_kernel",
                  {DeclareKernel(*b_.function()->getParent(),
                                 state_.directory.Get(callee.name()).symbol),
                   slots});
  return ReadSlots(signature.result(), slot);
}

// The call area holds a slot for the result, the ExternValues, and their
// shapes. One more value follows the arguments: the positions that are `mut`.
llvm::Value* FunctionEmitter::CallExtern(const Extern& callee, const Call& call,
                                         List<Binding> args) {
  CheckArguments(callee.name(), callee.signature(), args);
  CheckOverlaps(callee.name(), callee.signature().params(), args);
  const auto tag_of = [&](const Type& type) {
    if (IsVoid(type)) return ExternTag::kNone;
    if (type.Is<TensorType>()) return ExternTag::kTensor;
    if (IsOpaque(type, Opaque::kString)) return ExternTag::kString;
    if (IsOpaque(type, Opaque::kHandle)) return ExternTag::kHandle;
    if (type.Is<ScalarType>() && type.lanes() == 1) return ExternTag::kScalar;
    throw Refusal{UnsupportedAt(
        b_.span(), "an extern cannot take or return a vector or a tuple")};
  };
  const auto dtype_of = [](const Type& type) {
    return type.Is<OpaqueType>() ? 0 : static_cast<int>(type.dtype());
  };

  int64_t used = sizeof(KernelSlot) + (args.size() + 1) * sizeof(ExternValue);
  llvm::Value* result = b_.CallArea(used);
  llvm::Value* values = b_.ByteOffset(result, sizeof(KernelSlot));
  const auto field = [&](size_t i, size_t offset) {
    return b_.ByteOffset(values, i * sizeof(ExternValue) + offset);
  };
  const auto store_head = [&](size_t i, ExternTag tag, int dtype, size_t length,
                              const LlvmValues& dims) {
    llvm::Value* shape = llvm::Constant::getNullValue(b_.getPtrTy());
    if (tag == ExternTag::kTensor || tag == ExternTag::kShape) {
      shape = b_.ByteOffset(b_.CallArea(used + length * sizeof(int64_t)), used);
      used += length * sizeof(int64_t);
      StoreDims(b_, dims, shape);
    }
    b_.CreateStore(b_.getInt32(static_cast<int>(tag)),
                   field(i, offsetof(ExternValue, tag)));
    b_.CreateStore(b_.getInt32(dtype), field(i, offsetof(ExternValue, dtype)));
    b_.CreateStore(b_.getInt64(length),
                   field(i, offsetof(ExternValue, length)));
    b_.CreateStore(shape, field(i, offsetof(ExternValue, shape)));
  };
  LlvmValues mutable_positions;
  for (size_t i = 0; i < args.size(); ++i) {
    const Type& type = call.args()[i].type();
    const Buffer* buffer = args[i].buffer;
    const auto* text = call.args()[i].TryAs<String>();
    const LlvmValues dims = buffer != nullptr ? buffer->dims : LlvmValues();
    store_head(i, tag_of(type), dtype_of(type),
               text != nullptr ? text->value().size() : dims.size(), dims);
    llvm::Value* slot = field(i, offsetof(ExternValue, i));
    WriteSlots(type, buffer != nullptr ? buffer->data : args[i].operand.value,
               slot);
    if (callee.signature().params()[i].is_mutable())
      mutable_positions.push_back(b_.getInt64(i));
  }
  store_head(args.size(), ExternTag::kShape, 0, mutable_positions.size(),
             mutable_positions);
  b_.CallFallible("weft_call_extern",
                  {b_.Text(callee.name()), b_.getInt64(callee.name().size()),
                   values, b_.getInt64(args.size()),
                   b_.getInt64(static_cast<int>(tag_of(call.type()))),
                   b_.getInt64(dtype_of(call.type())), result});
  return ReadSlots(call.type(), result);
}

Emitted FunctionEmitter::EmitExpr(const Call& call) {
  if (IsThreadCount(call))
    return {b_.CallRuntime("weft_thread_count", b_.getInt64Ty(), {})};
  std::vector<Binding> args;
  for (const Expr& arg : call.args()) {
    if (arg.type().Is<TensorType>()) {
      args.push_back({.buffer = &BufferOf(arg)});
    } else if (const auto* text = arg.TryAs<String>()) {
      args.push_back({.operand = {b_.Text(text->value())}});
    } else {
      args.push_back({.operand = {ValueOf(arg)}});
    }
  }
  ++calls_;
  memo_.until_write.clear();
  if (const auto* kernel = call.callee().TryAs<Global>()) {
    return {CallKernel(*kernel, args)};
  }
  if (!call.callee().Is<Extern>()) RefuseKind(call.callee());
  return {CallExtern(call.callee().As<Extern>(), call, args)};
}

}  // namespace weft::llvm_backend
