// The keys of a model's random ops. Each node has a key of its own in each step
// of the loops around it, so no result depends on the order in which they run.

#ifndef WEFT_FRONTENDS_ONNX_RANDOM_KEYS_H_
#define WEFT_FRONTENDS_ONNX_RANDOM_KEYS_H_

#include <optional>
#include <string_view>

#include "frontends/onnx/language.h"

namespace weft::onnx_import {

class RandomKeys {
 public:
  // `seed` is the node's own, if it has one.
  Array For(std::string_view place, std::optional<double> seed,
            const Dims& steps);

  // The parameter that gives the seed of a call. Null if no node needs it.
  const Var& seed_of_call() const { return seed_of_call_; }

 private:
  Var seed_of_call_;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_RANDOM_KEYS_H_
