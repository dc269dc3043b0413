#include "runtime/value.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <vector>

namespace weft {

std::vector<Tensor> TensorsIn(const Value& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return {*tensor};
  if (const auto* scalar = std::get_if<ScalarValue>(&value)) {
    const auto storage = std::make_shared<Scalar>();
    Tensor tensor = Tensor::Wrap(scalar->dtype, {}, storage.get(), storage);
    tensor.Set(0, scalar->scalar);
    return {tensor};
  }
  std::vector<Tensor> all;
  if (const auto* tuple = std::get_if<TupleValue>(&value)) {
    for (const Value& item : tuple->items)
      std::ranges::copy(TensorsIn(item), std::back_inserter(all));
  }
  return all;
}

}  // namespace weft
