// How a function's variables are used, and which of them hold constants.

#ifndef WEFT_ANALYSIS_USES_H_
#define WEFT_ANALYSIS_USES_H_

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/nodes.h"

namespace weft {

class UseCounts {
 public:
  UseCounts() = default;
  explicit UseCounts(const Node& root);

  // Exact for code that shares no subtree. A use inside a subtree that occurs
  // several times counts as more than one.
  int Of(const Expr& var) const {
    const auto found = counts_.find(var);
    return found == counts_.end() ? 0 : found->second;
  }

  // The uses of `alias` become uses of `value`, to which it is bound.
  void Forward(const Var& alias, const Expr& value) {
    const int added = Of(alias) - 1;
    counts_[value] += added;
  }

 private:
  absl::flat_hash_map<Expr, int> counts_;
};

// The values that depend on no input, whether or not they were folded yet.
class ConstantValues {
 public:
  ConstantValues() = default;
  explicit ConstantValues(const Node& root);

  // Bindings must be learnt in order.
  void Learn(const Let& let);
  bool Contains(const Expr& expr) const;

 private:
  absl::flat_hash_set<Var> variables_;
};

// Whether a memory plan lets tensors overwrite each other, so that no pass may
// move or reuse a binding.
bool ReusesMemory(const Function& function);

}  // namespace weft

#endif  // WEFT_ANALYSIS_USES_H_
