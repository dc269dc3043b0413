// All that compiling makes of a model, as plain data: what a library embeds and
// the cache keeps. Only the build of Weft that wrote an image reads it.

#ifndef WEFT_RUNTIME_MACHINE_IMAGE_H_
#define WEFT_RUNTIME_MACHINE_IMAGE_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/interface.h"
#include "runtime/machine/program.h"
#include "runtime/machine/program_context.h"
#include "runtime/model.h"
#include "runtime/opencl/device_code.h"
#include "runtime/system/processor.h"

namespace weft {

struct MachineCode {
  InstructionSet needs;
  std::vector<std::string> symbols;  // In the order of `Program::kernels`.
  std::vector<std::string> objects;  // ELF files.
};

struct Image {
  Interface interface;
  Program program;
  // The kernels are in one of these.
  MachineCode machine_code;
  std::optional<opencl::DeviceCode> device_code;
};

// The bytes of an image, which borrow its tensors.
class EncodedImage {
 public:
  explicit EncodedImage(const Image& image);

  std::vector<std::string_view> pieces() const;
  size_t size() const { return size_; }

 private:
  class Writer;
  struct Piece {
    std::string text;
    std::string_view tensor;
  };

  std::vector<Piece> pieces_;
  size_t size_ = 0;
};

// The tensors lie in `bytes`, which `owner` keeps alive. They are aligned to
// `kTensorAlignment` if `bytes` is.
absl::StatusOr<Image> DecodeImage(std::string_view bytes,
                                  std::shared_ptr<const void> owner);

Model MakeModel(std::shared_ptr<const Image> image, LinkedKernels kernels);

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_IMAGE_H_
