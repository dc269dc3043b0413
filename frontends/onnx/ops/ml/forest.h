// Decision trees as ONNX describes them, and their layout for the op
// `walk_trees`, which knows only the test `x <= threshold`.

#ifndef WEFT_FRONTENDS_ONNX_OPS_ML_FOREST_H_
#define WEFT_FRONTENDS_ONNX_OPS_ML_FOREST_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "frontends/onnx/language.h"

namespace weft::onnx_import {

struct TreeNode {
  // In the order of their numbers in TreeEnsemble.
  enum class Test : uint8_t { kLe, kLt, kGe, kGt, kEq, kNe, kMember, kLeaf };
  struct Vote {
    int64_t target;
    double weight;
  };

  Test test = Test::kLeaf;
  int64_t feature = 0;
  // The threshold, or the members of the set.
  std::vector<double> values = {};
  bool holds_if_missing = false;
  // Positions among the nodes.
  size_t if_true = 0;
  size_t if_false = 0;
  std::vector<Vote> votes = {};
};

struct Forest {
  // For each row of `x` and each target, the sum of the votes, or with "min" or
  // "max" that extreme, as `f64`. With no vote it is the operator's identity.
  Array Votes(const Array& x, std::string_view with) const;

  std::vector<TreeNode> nodes;
  std::vector<size_t> roots;
  int64_t targets = 1;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_ML_FOREST_H_
