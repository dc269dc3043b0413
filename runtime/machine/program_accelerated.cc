#include "runtime/machine/program_accelerated.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/context.h"
#include "runtime/device_storage.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::Status Hold(const absl::StatusOr<Tensor>& tensor,
                  RegisterContents& result) {
  if (tensor.ok()) result.object = std::make_shared<Value>(*tensor);
  return tensor.status();
}

// Each item of the tuples in `value`, in order. It is null if it is no tensor.
void Flatten(Value& value, std::vector<Tensor*>& items) {
  if (auto* tuple = std::get_if<TupleValue>(&value)) {
    for (Value& item : tuple->items) Flatten(item, items);
  } else {
    items.push_back(std::get_if<Tensor>(&value));
  }
}

absl::Status FetchAll(Accelerator& accelerator, const Value& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value))
    return accelerator.Fetch(*tensor);
  if (const auto* tuple = std::get_if<TupleValue>(&value)) {
    for (const Value& item : tuple->items)
      WEFT_RETURN_IF_ERROR(FetchAll(accelerator, item));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status DeliverResults(Accelerator& accelerator,
                            absl::Span<const Value> args,
                            absl::Span<Tensor> places, Value& result) {
  const bool keeps_all =
      places.empty() && std::ranges::any_of(args, [](const Value& arg) {
        const auto* tensor = std::get_if<Tensor>(&arg);
        return tensor != nullptr && IsOnDevice(*tensor);
      });
  std::vector<Tensor*> results;
  Flatten(result, results);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] == nullptr) continue;
    Tensor& tensor = *results[i];
    if (!keeps_all && (places.empty() || !IsOnDevice(places[i]))) {
      WEFT_RETURN_IF_ERROR(accelerator.Fetch(tensor));
      continue;
    }
    const auto shares_memory = [&](const Tensor* other) {
      return other != nullptr && other != &tensor && Overlap(*other, tensor);
    };
    if (std::ranges::any_of(results, shares_memory)) {
      WEFT_ASSIGN_OR_RETURN(tensor, accelerator.Clone(tensor));
    }
    WEFT_ASSIGN_OR_RETURN(tensor, accelerator.Keep(tensor));
    if (!keeps_all) places[i] = tensor;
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
      return Hold(accelerator.Clone(operands[0].As<Tensor>()), result);
    case Opcode::kWrap: {
      // The device knows an argument or a constant only by its first address.
      const bool is_known = instruction.immediate == 0 ||
                            std::bit_cast<void*>(operands[1].word.i) ==
                                operands[0].As<Tensor>().data();
      WEFT_RETURN_IF_ERROR(on_host());
      return is_known ? absl::OkStatus()
                      : Hold(accelerator.Clone(result.As<Tensor>()), result);
    }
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
  return returned != nullptr ? Hold(accelerator.Clone(*returned), result)
                             : absl::OkStatus();
}

}  // namespace weft
