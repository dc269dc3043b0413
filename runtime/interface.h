// What a compiled model takes and gives, for callers that have no IR.

#ifndef WEFT_RUNTIME_INTERFACE_H_
#define WEFT_RUNTIME_INTERFACE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/dtype.h"

namespace weft {

// An input or an output, as a tensor.
struct Port {
  // A scalar passes as a tensor of rank 0, and a shape as one of `i64`.
  enum class Form : uint8_t { kTensor, kScalar, kShape };
  struct Dim {
    int64_t size = -1;  // If only a call decides it.
    std::string name;   // Its symbol or formula, if it has one.
  };

  std::string name;
  Form form = Form::kTensor;
  DType dtype = DType::kF32;             // `index` passes as `i64`.
  std::optional<std::vector<Dim>> dims;  // Absent if the rank is unknown.
};

struct Interface {
  // A function in the text format that has the entry's parameters.
  std::string signature;
  // As the entry gives them: a tuple has one name, and some may be missing.
  std::vector<std::string> output_names;
  std::vector<Port> inputs;
  // Tuples are flattened.
  std::vector<Port> outputs;
  // If some port cannot pass as a tensor, why. Only its name is then of use.
  std::string obstacle;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_INTERFACE_H_
