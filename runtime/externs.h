// The C functions and allocators that a host program offers to Weft programs,
// and the one convention by which the interpreter, host programs and compiled
// kernels all call them. Everything here may be used from any thread.

#ifndef WEFT_RUNTIME_EXTERNS_H_
#define WEFT_RUNTIME_EXTERNS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/dtype.h"
#include "runtime/scalar.h"
#include "runtime/value.h"

namespace weft {

enum class ExternTag : int32_t {
  kNone,    // The result of a function that returns nothing.
  kScalar,  // `dtype`, and `i` or `f` as `Scalar` holds them.
  kTensor,  // `dtype`, row-major data at `pointer`, `length` dims at `shape`.
  kShape,   // `length` dims at `shape`.
  kString,  // `length` bytes at `pointer`. In an argument, a zero follows them.
  kHandle,  // `pointer`, which Weft never follows.
};

// An argument or a result. It borrows whatever it points to. Generated code
// fills it in as {i32, i32, i64, i64, ptr}.
struct ExternValue {
  ExternTag tag = ExternTag::kNone;
  int32_t dtype = 0;  // A DType.
  union {
    int64_t i = 0;
    double f;
    void* pointer;
  };
  int64_t length = 0;
  const int64_t* shape = nullptr;

  static ExternValue OfScalar(DType dtype, Scalar scalar);
  static ExternValue OfTensor(DType dtype, absl::Span<const int64_t> shape,
                              void* data);
  static ExternValue OfString(std::string_view text);
  static ExternValue OfHandle(void* pointer);
};
static_assert(sizeof(ExternValue) == 32);

struct ExternCall {
  // A function may write to a tensor only if its parameter is declared `mut`.
  const ExternValue* args = nullptr;
  int64_t arg_count = 0;
  // As given to RegisterExtern.
  void* state = nullptr;

  // Weft copies what the result points to, and then calls `release(owner)` if
  // the function has set it.
  ExternValue result;
  void (*release)(void* owner) = nullptr;
  void* owner = nullptr;
  // Why the call failed, as a C string.
  char error[256] = {};
};

// Returns 0 on success. Parallel loops call it from several threads at once.
using ExternFunction = int32_t (*)(ExternCall* call);

// A result's declared type, but for dimensions, which the caller checks.
struct ExternResultType {
  std::optional<ExternTag> tag;  // Absent if any value will do.
  std::optional<DType> dtype;    // Absent if any will do, or there is none.
};

struct RegisteredExtern {
  ExternFunction function = nullptr;
  void* state = nullptr;
};

// Serves the `alloc` statements that name it.
struct Allocator {
  // Returns null if it cannot.
  void* (*allocate)(void* state, size_t bytes, size_t alignment) = nullptr;
  void (*free)(void* state, void* memory) = nullptr;
  void* state = nullptr;
};

// Registering replaces any earlier entry of that name. `state` must outlive
// every program that uses the entry.
void RegisterExtern(std::string_view name, ExternFunction function,
                    void* state = nullptr);
void RegisterAllocator(std::string_view name, Allocator allocator);

// These fail with kNotFound and a message that names what is missing.
absl::StatusOr<RegisteredExtern> FindExtern(std::string_view name);
absl::StatusOr<Allocator> FindAllocator(std::string_view name);

// Borrows from `value`. A type is passed as its text. Fails for a closure and
// for a tuple that is not empty.
absl::StatusOr<ExternValue> ToExternValue(const Value& value);

// Finds the function, calls it, and checks its result against `expected`. No
// result gives the empty tuple. Errors name the function, but have no place.
absl::StatusOr<Value> CallExtern(std::string_view name,
                                 absl::Span<const ExternValue> args,
                                 const ExternResultType& expected);

}  // namespace weft

#endif  // WEFT_RUNTIME_EXTERNS_H_
