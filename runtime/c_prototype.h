// Reads the prototype of a C function on numbers and pointers.

#ifndef WEFT_RUNTIME_C_PROTOTYPE_H_
#define WEFT_RUNTIME_C_PROTOTYPE_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/dtype.h"

namespace weft {

struct CType {
  bool is_float() const { return !is_pointer && dtype && IsFloat(*dtype); }

  // Absent for `void`, and for the `char` of a string.
  std::optional<DType> dtype;
  bool is_pointer = false;
};

struct CPrototype {
  std::string name;
  CType result;
  std::vector<CType> params;
};

// Such as "void scale(const float* x, float* y, size_t n)".
absl::StatusOr<CPrototype> ParseCPrototype(std::string_view text);

}  // namespace weft

#endif  // WEFT_RUNTIME_C_PROTOTYPE_H_
