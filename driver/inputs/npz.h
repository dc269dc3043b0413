// Reads NumPy's .npz format, which is a zip archive of .npy files.

#ifndef WEFT_DRIVER_INPUTS_NPZ_H_
#define WEFT_DRIVER_INPUTS_NPZ_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor.h"

namespace weft {

struct NamedTensor {
  std::string name;
  // An array that Weft cannot hold matters only if it is used.
  absl::StatusOr<Tensor> tensor;
};

// Reads what `numpy.savez` and `numpy.savez_compressed` write.
absl::StatusOr<std::vector<NamedTensor>> ReadNpz(const std::string& path);

}  // namespace weft

#endif  // WEFT_DRIVER_INPUTS_NPZ_H_
