// What the driver asks of a back end, so that nothing above this folder needs
// to know which one it has.

#ifndef WEFT_BACKENDS_BACKEND_H_
#define WEFT_BACKENDS_BACKEND_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/stage.h"
#include "ir/module.h"
#include "runtime/machine/image.h"
#include "runtime/machine/program_context.h"
#include "target/group_limits.h"
#include "target/target.h"

namespace weft {

class Backend {
 public:
  virtual ~Backend() = default;

  // What the schedules are to know.
  virtual absl::StatusOr<TargetDescription> Describe() const = 0;
  // The limits of a work-group, if kernels run in those.
  virtual absl::StatusOr<std::optional<GroupLimits>> Groups() const = 0;
  // Differs wherever the generated code may differ.
  virtual absl::StatusOr<std::string> Fingerprint() const = 0;

  // Every back end has the stages up to `kLoops`. This is for the later ones.
  virtual bool HasStage(Stage stage) const = 0;

  // These two take a module that has been through the passes. `Generate` adds
  // to `image` the code of the kernels that its program calls.
  virtual absl::StatusOr<std::string> Print(const Module& module,
                                            Stage stage) const = 0;
  virtual absl::Status Generate(const Module& module, Image& image) const = 0;

  virtual absl::StatusOr<LinkedKernels> Load(const Image& image) const = 0;

  // Tries `image`, if its device is at hand. Gives true if that lowered this
  // back end's limits, so that the module is to be compiled again.
  virtual absl::StatusOr<bool> Tighten(const Image& image) = 0;
};

inline std::vector<std::string> KernelNamesOf(const Program& program) {
  std::vector<std::string> names;
  for (const Program::Kernel& kernel : program.kernels)
    names.push_back(kernel.name);
  return names;
}

}  // namespace weft

#endif  // WEFT_BACKENDS_BACKEND_H_
