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

// An input or an output of an ONNX model, which passes as so many ports in a
// row. docs/onnx.md gives the ports of each type.
struct PortGroup {
  std::string name;
  std::string type;  // As ONNX Runtime writes it, such as "seq(tensor(float))".
  size_t port_count = 1;
};

// An input and an output that stay inside a context. See runtime/state.h.
struct StatePort {
  enum class Update : uint8_t {
    kReplace,  // The output is the next input.
    kDonate,   // It also has the input's type, and may be made in its memory.
    kAppend,   // That memory has room to spare, and a length passes beside it.
  };

  Update update = Update::kReplace;
  // The axis that starts empty and grows, or -1.
  int64_t axis = -1;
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
  // Each is empty if all of its ports are plain tensors.
  std::vector<PortGroup> input_groups;
  std::vector<PortGroup> output_groups;
  // Inputs that have a default, and no port. See `Model::with_inputs`.
  std::vector<std::string> defaults;
  // Whether the entry has one more parameter, which a context fills with a
  // seed.
  bool takes_seed = false;
  // Whether a call that fits the ports may still need another compilation.
  bool may_refuse = false;
  // In an image, these are the last inputs and outputs, and after them the
  // lengths of those that are appended to. A loaded model has no such ports.
  std::vector<StatePort> state;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_INTERFACE_H_
