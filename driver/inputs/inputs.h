// Builds an entry's arguments from files, literals and a seeded generator.

#ifndef WEFT_DRIVER_INPUTS_INPUTS_H_
#define WEFT_DRIVER_INPUTS_INPUTS_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "runtime/value.h"

namespace weft {

struct NamedInput {
  // Empty if `source` is a .npz file that gives an input for each of its
  // arrays.
  std::string name;
  // A path that ends in .npy, .npz or .pb, or else a literal.
  std::string source;
};

enum class MissingInputs : uint8_t {
  kRefuse,
  // Floats are uniform in [-1, 1). Integers are 0 or 1, which suit any table.
  kSeed,
};

// Whether the axes that have one name must have one size.
enum class Names : uint8_t { kBind, kMayDiffer };

// One value for each parameter. An error about the inputs' names or types also
// lists every parameter.
absl::StatusOr<std::vector<Value>> BuildArguments(List<Var> params,
                                                  List<NamedInput> inputs,
                                                  MissingInputs missing,
                                                  Names names = Names::kBind);

// The names that `inputs` give, those in archives included.
absl::StatusOr<std::set<std::string>> NamesIn(List<NamedInput> inputs);

// Reads a .npy or a .pb file.
absl::StatusOr<Tensor> ReadTensorFile(const std::string& path);

// Files hold only tensors, and no `index`. This makes the scalar, the shape or
// the `index` tensor that `type` asks for, if `tensor` can stand for one.
Value AdaptTensor(Tensor tensor, const Type& type);

}  // namespace weft

#endif  // WEFT_DRIVER_INPUTS_INPUTS_H_
