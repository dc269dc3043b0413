#include "runtime/machine/gather_weights.h"

#include <cstdint>
#include <cstring>
#include <memory>
#include <variant>
#include <vector>

namespace weft {
namespace {

constexpr int64_t kLeastBytesToGather = int64_t{4} << 20;

int64_t RoomFor(const Tensor& tensor) {
  return (tensor.byte_size() + kTensorAlignment - 1) / kTensorAlignment *
         kTensorAlignment;
}

}  // namespace

void GatherWeights(Image& image) {
  if (image.device_code) return;
  std::vector<Tensor*> tensors;
  int64_t bytes = 0;
  for (Value& value : image.program.constants) {
    auto* const tensor = std::get_if<Tensor>(&value);
    if (tensor == nullptr || tensor->size() == 0) continue;
    tensors.push_back(tensor);
    bytes += RoomFor(*tensor);
  }
  if (bytes < kLeastBytesToGather) return;
  const absl::StatusOr<Tensor> whole = Tensor::Allocate(DType::kU8, {bytes});
  if (!whole.ok()) return;
  const auto owner = std::make_shared<Tensor>(*whole);
  char* next = whole->data_as<char>();
  for (Tensor* const tensor : tensors) {
    std::memcpy(next, tensor->data(), tensor->byte_size());
    *tensor = Tensor::Wrap(tensor->dtype(), tensor->shape(), next, owner);
    next += RoomFor(*tensor);
  }
}

}  // namespace weft
