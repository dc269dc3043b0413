// The values that functions take and return, however they are run.

#ifndef WEFT_RUNTIME_VALUE_H_
#define WEFT_RUNTIME_VALUE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/dtype.h"
#include "runtime/scalar.h"
#include "runtime/tensor.h"

namespace weft {

struct Value;

struct ScalarValue {
  DType dtype;
  Scalar scalar;
};
struct ShapeValue {
  std::vector<int64_t> dims;
};
// Empty for a function that returns nothing.
struct TupleValue {
  std::vector<Value> items;
};
// A type as a value, held as its text.
struct TypeName {
  std::string text;
};
struct Handle {
  void* pointer = nullptr;
};
// A function as a value. Only the executor that made it can call it.
struct Closure {
  std::shared_ptr<const void> state;
};

struct Value : std::variant<TupleValue, ScalarValue, Tensor, ShapeValue,
                            std::string, TypeName, Handle, Closure> {
  using variant::variant;
};

// The tensors in a value, in order, with each scalar as one of rank 0.
std::vector<Tensor> TensorsIn(const Value& value);

// One function, ready to be called: interpreted, or compiled for some target.
class Executable {
 public:
  virtual ~Executable() = default;

  // Checks the arguments, and leaves them unchanged. For a kernel, the result
  // is its return value, if any, then the final contents of each `mut` buffer,
  // as a tuple unless there is exactly one. Several threads may call it at
  // once.
  virtual absl::StatusOr<Value> Run(absl::Span<const Value> args) = 0;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_VALUE_H_
