// What becomes of a call's results: their names, their summary and their files.

#ifndef WEFT_DRIVER_RESULTS_H_
#define WEFT_DRIVER_RESULTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/interface.h"
#include "runtime/value.h"

namespace weft {

struct NamedResult {
  std::string name;
  Value value;  // Never a tuple.
  // Whether it is a tensor that holds strings, as in runtime/strings.h.
  bool holds_strings = false;
};

// The names in kOutputNamesAttribute, if the function has it.
std::vector<std::string> OutputNames(const Function& function);

// Flattens `value`. A result that `names` leaves out is `output_N`, the items
// of a tuple `x` are `x_0`, `x_1`, ..., and no two names are the same.
std::vector<NamedResult> NameResults(const Value& value,
                                     List<std::string> names);

// The same, for the result of a model.
std::vector<NamedResult> NameResults(const Value& value,
                                     const Interface& interface);

// A line or two, each ended.
std::string Summarize(const NamedResult& result);

// Creates `folder`, and writes every NAME.npy or none.
absl::Status WriteResults(List<NamedResult> results, const std::string& folder);

}  // namespace weft

#endif  // WEFT_DRIVER_RESULTS_H_
