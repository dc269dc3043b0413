// The parameters of one `__kernel`. They are collected while its body is
// written, and then fitted into the room that the device has for arguments.

#ifndef WEFT_BACKENDS_OPENCL_PARAMETERS_H_
#define WEFT_BACKENDS_OPENCL_PARAMETERS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/opencl/device_code.h"

namespace weft::opencl {

// Every device starts its buffers at a multiple of this many bytes.
inline constexpr int64_t kGlobalAlignment = 64;

// A driver may pad each argument to this size.
inline constexpr int64_t kArgumentBytes = 8;

struct Signature {
  std::vector<std::string> parameters;
  // Lines that define the names which are not themselves parameters.
  std::string prologue;
};

class Parameters {
 public:
  void AddShared(Argument::Form form, std::string declaration);
  void AddScalar(Argument argument, std::string type, std::string name);
  // The body knows it as `name`, a pointer to `element`.
  void AddTensor(int32_t slot, std::string name, std::string element,
                 bool is_mutable);
  void AssumeAligned(int32_t slot, int32_t bytes);

  // Fills the stage's arguments, table and pack. With `shares_stores`, a
  // work-item may see what another stores, which `restrict` would deny.
  Signature Finish(int64_t most_bytes, bool shares_stores,
                   absl::FunctionRef<BufferShape(int32_t slot)> shape_of,
                   Stage& stage) const;

 private:
  struct ScalarParameter {
    Argument argument;
    std::string type;
    std::string name;
  };
  struct TensorParameter {
    std::string name;
    std::string element;
    bool is_mutable = false;
    int32_t alignment = 1;
  };

  std::vector<std::pair<Argument::Form, std::string>> shared_;
  std::vector<ScalarParameter> scalars_;
  std::map<int32_t, TensorParameter> tensors_;
};

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_PARAMETERS_H_
