// Lets a graph pattern match inside the hook of a graph mutator.

#ifndef WEFT_PYTHON_NATIVE_BUILDER_REWRITER_H_
#define WEFT_PYTHON_NATIVE_BUILDER_REWRITER_H_

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "analysis/uses.h"
#include "ir/block_builder.h"
#include "ir/module.h"
#include "transforms/rewrite/graph_pattern.h"

namespace weft::python {

// What holds in a module before it is rewritten.
struct GraphSurvey {
  explicit GraphSurvey(const Module& module);

  absl::flat_hash_map<Expr, int> uses;
  ConstantValues constants;
};

// A variable that the survey has not seen counts as shared, and as no constant.
std::optional<Captures> MatchInBuilder(const GraphPattern& pattern,
                                       const Expr& expr, BlockBuilder& builder,
                                       const GraphSurvey& survey);

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_BUILDER_REWRITER_H_
