#include "runtime/machine/program_objects.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/check.h"
#include "runtime/status_macros.h"
#include "runtime/value_text.h"

namespace weft {
namespace {

// Closures may capture each other in a chain of any length, so they are
// destroyed in a loop. The deleter's type also tells them from other closures.
struct ClosureDeleter {
  void operator()(ProgramClosure* closure) const {
    static thread_local std::vector<ProgramClosure*>* doomed = nullptr;
    if (doomed != nullptr) return doomed->push_back(closure);
    std::vector<ProgramClosure*> pending;
    doomed = &pending;
    delete closure;
    while (!pending.empty()) {
      const ProgramClosure* next = pending.back();
      pending.pop_back();
      delete next;
    }
    doomed = nullptr;
  }
};

bool IsBorrowed(const Object& object) {
  return object != nullptr && object.use_count() == 0;
}

template <class T>
absl::Status Store(absl::StatusOr<T> value, Heap& heap,
                   RegisterContents& result) {
  if (!value.ok()) return value.status();
  result.object = heap.objects.Own(*std::move(value));
  return absl::OkStatus();
}

absl::InlinedVector<int64_t, kUsualRank> Words(Operands operands) {
  absl::InlinedVector<int64_t, kUsualRank> words(operands.size());
  for (size_t i = 0; i < words.size(); ++i) words[i] = operands[i].word.i;
  return words;
}

Extents Dims(const Value& value) {
  const auto* tensor = std::get_if<Tensor>(&value);
  return tensor != nullptr ? tensor->shape()
                           : Extents(std::get<ShapeValue>(value).dims);
}

void MakeShape(Extents dims, Heap& heap, RegisterContents& result) {
  heap.objects.Make<ShapeValue>(result.object)
      .dims.assign(dims.begin(), dims.end());
}

bool Matches(const Program& program, const ValuePattern& pattern,
             const Value& value) {
  const auto has_dtype = [&](DType dtype) {
    return pattern.dtype.value_or(dtype) == dtype;
  };
  const auto has_length = [&](size_t length) {
    return pattern.length.value_or(length) == length;
  };
  using enum ValuePattern::Form;
  switch (pattern.form) {
    case kTuple: {
      const auto* tuple = std::get_if<TupleValue>(&value);
      return tuple != nullptr && has_length(tuple->items.size());
    }
    case kScalar: {
      const auto* scalar = std::get_if<ScalarValue>(&value);
      return scalar != nullptr && has_dtype(scalar->dtype);
    }
    case kTensor: {
      const auto* tensor = std::get_if<Tensor>(&value);
      return tensor != nullptr && tensor->defined() &&
             has_dtype(tensor->dtype()) && has_length(tensor->rank());
    }
    case kShape: {
      const auto* shape = std::get_if<ShapeValue>(&value);
      return shape != nullptr && has_length(shape->dims.size());
    }
    case kString:
      return std::holds_alternative<std::string>(value);
    case kType:
      return std::holds_alternative<TypeName>(value);
    case kHandle:
      return std::holds_alternative<Handle>(value);
    case kFunction:
      break;
  }
  const ProgramClosure* closure = AsClosureOf(program, value);
  return closure != nullptr &&
         std::ranges::binary_search(pattern.adapters, closure->adapter);
}

bool FitsTupleLimits(const Value& value, int depth, int64_t& items) {
  if (++items > kMaxTupleItems) return false;
  const auto* tuple = std::get_if<TupleValue>(&value);
  if (tuple == nullptr) return true;
  if (depth == kMaxTupleDepth) return false;
  for (const Value& item : tuple->items) {
    if (!FitsTupleLimits(item, depth + 1, items)) return false;
  }
  return true;
}

absl::Status MakeTuple(Operands items, TupleValue& tuple) {
  tuple.items.reserve(items.size());
  int64_t count = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!FitsTupleLimits(*items[i].object, 1, count)) {
      return absl::ResourceExhaustedError(
          absl::StrCat("a tuple may nest ", kMaxTupleDepth, " deep and hold ",
                       kMaxTupleItems, " items in all"));
    }
    tuple.items.push_back(*items[i].object);
  }
  return absl::OkStatus();
}

absl::StatusOr<Scalar> ReadElement(const Tensor& tensor, Operands subscripts) {
  int64_t flat = 0;
  for (size_t axis = 0; axis < subscripts.size(); ++axis) {
    const int64_t subscript = subscripts[axis].word.i;
    if (subscript < 0 || subscript >= tensor.shape()[axis]) {
      return absl::InvalidArgumentError(
          absl::StrCat("the element [", absl::StrJoin(Words(subscripts), ", "),
                       "] is out of range for ",
                       FormatTensorType(tensor.dtype(), tensor.shape())));
    }
    flat = flat * tensor.shape()[axis] + subscript;
  }
  return tensor.Get(flat);
}

absl::Status Failure(const Message& message, Operands shown) {
  using enum Message::Piece::Shows;
  std::string text;
  size_t next = 0;
  for (const Message::Piece& piece : message.pieces) {
    if (piece.shows == kIndex) absl::StrAppend(&text, shown[next++].word.i);
    if (piece.shows == kType) text += FormatValueType(*shown[next++].object);
    text += piece.text;
  }
  return absl::InvalidArgumentError(text);
}

// The last operand is no argument. It stays behind them, and lists the
// positions that are `mut`.
absl::StatusOr<Value> CallPacked(const Program::Extern& callee, Operands args) {
  absl::InlinedVector<ExternValue, 8> packed(args.size());
  for (size_t i = 0; i < args.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(packed[i], ToExternValue(*args[i].object));
  }
  return CallExtern(callee.name, {packed.data(), packed.size() - 1},
                    callee.result);
}

}  // namespace

Object MakeClosure(std::shared_ptr<const Program> program, uint32_t adapter,
                   Operands captures) {
  std::shared_ptr<ProgramClosure> closure(
      new ProgramClosure{std::move(program), adapter, {}}, ClosureDeleter());
  for (size_t i = 0; i < captures.size(); ++i) {
    Object& object = closure->captures.emplace_back(captures[i]).object;
    // The closure may outlive this call, and so its arguments.
    if (IsBorrowed(object)) object = std::make_shared<Value>(*object);
  }
  return std::make_shared<Value>(Closure{std::move(closure)});
}

const ProgramClosure* AsClosureOf(const Program& program, const Value& value) {
  const auto* function = std::get_if<Closure>(&value);
  if (function == nullptr ||
      std::get_deleter<ClosureDeleter>(function->state) == nullptr) {
    return nullptr;
  }
  const auto* closure =
      static_cast<const ProgramClosure*>(function->state.get());
  return closure->program.get() == &program ? closure : nullptr;
}

bool FillsPlace(const Tensor& place, const Instruction& instruction,
                Operands operands) {
  if (instruction.opcode == Opcode::kClone) {
    const auto& source = operands[0].As<Tensor>();
    if (source.dtype() != place.dtype() || source.shape() != place.shape())
      return false;
    std::copy_n(source.data_as<char>(), source.byte_size(),
                place.data_as<char>());
    return true;
  }
  return instruction.dtype == place.dtype() &&
         Extents(Words(operands)) == place.shape();
}

absl::Status ApplyToObjects(const Program& program, Heap& heap,
                            const Instruction& instruction, Operands operands,
                            RegisterContents& result) {
  const DType dtype = instruction.dtype;
  const uint32_t x = instruction.immediate;
  using enum Opcode;
  switch (instruction.opcode) {
    case kFail:
      return Failure(program.messages[x], operands);
    case kBox:
      heap.objects.Make<ScalarValue>(result.object) = {dtype, operands[0].word};
      break;
    case kUnbox:
      result.word = operands[0].As<ScalarValue>().scalar;
      break;
    case kMatches:
      result.word.i =
          Matches(program, program.patterns[x], *operands[0].object);
      break;
    case kDim:
      result.word.i = Dims(*operands[0].object)[x];
      break;
    case kShapeOf:
      MakeShape(Dims(*operands[0].object), heap, result);
      break;
    case kHasShape:
      result.word.i = Dims(*operands[0].object) == Dims(*operands[1].object);
      break;
    case kMakeShape:
      MakeShape(Words(operands), heap, result);
      break;
    case kMakeTuple:
      return MakeTuple(operands, heap.objects.Make<TupleValue>(result.object));
    case kItem: {
      // A copy of its own lets the other items go with the tuple.
      const Value& item = operands[0].As<TupleValue>().items[x];
      result.object = IsBorrowed(operands[0].object) ? Borrow(item)
                                                     : heap.objects.Own(item);
      break;
    }
    case kAllocate:
      return Store(heap.tensors.Allocate(dtype, Words(operands)), heap, result);
    case kClone:
      return Store(heap.tensors.Clone(operands[0].As<Tensor>()), heap, result);
    case kElement: {
      WEFT_ASSIGN_OR_RETURN(
          result.word, ReadElement(operands[0].As<Tensor>(), operands.From(1)));
      break;
    }
    case kByteSize: {
      WEFT_ASSIGN_OR_RETURN(result.word.i,
                            CheckedByteSize(dtype, Words(operands)));
      break;
    }
    case kSizeOf:
      result.word.i = operands[0].As<Tensor>().byte_size();
      break;
    case kWrap:
      heap.objects.Make<Tensor>(result.object) =
          Tensor::Wrap(dtype, Words(operands.From(2)),
                       std::bit_cast<void*>(operands[1].word.i),
                       operands[0].As<Tensor>().owner());
      break;
    case kCapture:
      result = AsClosureOf(program, *operands[0].object)->captures[x];
      break;
    case kCallExtern:
      return Store(CallPacked(program.externs[x], operands), heap, result);
    default:
      WEFT_UNREACHABLE();
  }
  return absl::OkStatus();
}

}  // namespace weft
