#include "runtime/machine/program_accelerated.h"

#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::StatusOr<Tensor> CopyOf(Accelerator& accelerator, const Tensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(
      const Tensor copy,
      accelerator.Allocate(tensor.dtype(), tensor.shape(), /*is_arena=*/false));
  if (copy.size() > 0)
    std::memcpy(copy.data(), tensor.data(), tensor.byte_size());
  WEFT_RETURN_IF_ERROR(accelerator.Publish(copy));
  return copy;
}

absl::Status Hold(const absl::StatusOr<Tensor>& tensor,
                  RegisterContents& result) {
  if (tensor.ok()) result.object = std::make_shared<Value>(*tensor);
  return tensor.status();
}

}  // namespace

absl::Status FetchAll(Accelerator& accelerator, const Value& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value))
    return accelerator.Fetch(*tensor);
  if (const auto* tuple = std::get_if<TupleValue>(&value)) {
    for (const Value& item : tuple->items)
      WEFT_RETURN_IF_ERROR(FetchAll(accelerator, item));
  }
  return absl::OkStatus();
}

absl::Status ApplyWithAccelerator(Accelerator& accelerator,
                                  const Program& program, Heap& heap,
                                  const Instruction& instruction,
                                  Operands operands, RegisterContents& result) {
  const auto on_host = [&] {
    return ApplyToObjects(program, heap, instruction, operands, result);
  };
  switch (instruction.opcode) {
    case Opcode::kAllocate: {
      std::vector<int64_t> shape(operands.size());
      for (size_t i = 0; i < shape.size(); ++i) shape[i] = operands[i].word.i;
      return Hold(accelerator.Allocate(instruction.dtype, shape,
                                       /*is_arena=*/false),
                  result);
    }
    case Opcode::kClone:
      WEFT_RETURN_IF_ERROR(accelerator.Fetch(operands[0].As<Tensor>()));
      return Hold(CopyOf(accelerator, operands[0].As<Tensor>()), result);
    case Opcode::kWrap:
      // The device knows an argument or a constant only by its first address.
      WEFT_RETURN_IF_ERROR(on_host());
      if (instruction.immediate == 0) return absl::OkStatus();
      WEFT_RETURN_IF_ERROR(accelerator.Fetch(result.As<Tensor>()));
      return Hold(CopyOf(accelerator, result.As<Tensor>()), result);
    case Opcode::kElement:
      WEFT_RETURN_IF_ERROR(accelerator.Fetch(operands[0].As<Tensor>()));
      return on_host();
    case Opcode::kCallExtern:
      break;
    default:
      return on_host();
  }
  // An effect must not follow a kernel that failed, so this waits in any case.
  WEFT_RETURN_IF_ERROR(accelerator.Fetch(Tensor()));
  for (size_t i = 0; i < operands.size(); ++i)
    WEFT_RETURN_IF_ERROR(FetchAll(accelerator, *operands[i].object));
  WEFT_RETURN_IF_ERROR(on_host());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (const auto* tensor = std::get_if<Tensor>(operands[i].object.get()))
      WEFT_RETURN_IF_ERROR(accelerator.Publish(*tensor));
  }
  const auto* returned = std::get_if<Tensor>(result.object.get());
  return returned != nullptr ? Hold(CopyOf(accelerator, *returned), result)
                             : absl::OkStatus();
}

}  // namespace weft
