#include "frontends/onnx/random_keys.h"

#include <xxhash.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weft::onnx_import {

Array RandomKeys::For(std::string_view place, std::optional<double> seed,
                      const Dims& steps) {
  if (!seed && !seed_of_call_)
    seed_of_call_ = Var("random_seed", TensorType::Static(DType::kU64, {}));
  Array key = seed ? Array::Of(std::bit_cast<int64_t>(*seed), DType::kU64)
                   : Array(seed_of_call_);
  const uint32_t stream = seed ? 0 : XXH32(place.data(), place.size(), 0);
  for (const Dim& number : Join({{stream}, steps}))
    key = Apply("split_key", {key, Array::Of(number)});
  return key;
}

}  // namespace weft::onnx_import
