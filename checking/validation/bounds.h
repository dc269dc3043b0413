// Runs a program together with the radius of each element: how far a correct
// optimised build may be from it, by that element's own terms and path.

#ifndef WEFT_CHECKING_VALIDATION_BOUNDS_H_
#define WEFT_CHECKING_VALIDATION_BOUNDS_H_

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "checking/validation/bounded_value.h"
#include "checking/validation/kernel_runner.h"

namespace weft::validation {

class Bounds {
 public:
  // `lowered` calls no ops.
  Bounds(const Module& lowered, const CompileOptions& options);

  // One kernel. `radii` has one tensor for each argument, which is undefined
  // where that is exact. It is empty if all are.
  absl::StatusOr<BoundedValue> OfKernel(std::string_view name, List<Value> args,
                                        List<Tensor> radii = {});

  // A call of any function. `held` are tensors that the optimised program
  // computed on the way; see following.h. The error kAborted means that
  // rounding could change what a func does, so that there are no bounds.
  absl::StatusOr<BoundedValue> OfCall(std::string_view entry, List<Value> args,
                                      List<Tensor> held);

  // Radii that are measured: how far `expected`, the result of that call, moves
  // when every kernel's results move by their own radii. Those of `OfCall` grow
  // faster than errors do, and these do not, but a few are small by chance.
  absl::StatusOr<BoundedValue> Measure(std::string_view entry, List<Value> args,
                                       const Value& expected);

 private:
  absl::StatusOr<Value> RunWithNoise(std::string_view entry, List<Value> args,
                                     int run);
  absl::StatusOr<KernelRunner*> RunnerFor(std::string_view name,
                                          const std::vector<bool>& has_radius);
  bool FuncMayRead(const Tensor& tensor) const;

  CompileOptions options_;
  KernelRunner plain_;
  std::map<std::pair<std::string, std::vector<bool>>, KernelRunner> bounded_;
  // Of the tensors that funcs look into, or pass to external functions.
  std::vector<Type> types_read_;
};

// Whether any value in the module is a float.
bool HasFloats(const Module& module);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_BOUNDS_H_
