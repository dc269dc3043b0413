// The patterns of `recognize-ops`, and the tests that they share.

#ifndef WEFT_TRANSFORMS_GRAPH_RECOGNIZE_PATTERNS_H_
#define WEFT_TRANSFORMS_GRAPH_RECOGNIZE_PATTERNS_H_

#include <optional>
#include <string_view>
#include <utility>

#include "ir/nodes.h"
#include "ir/type_inference.h"
#include "transforms/rewrite/pattern.h"

namespace weft {

Pattern AttentionPattern();
// Drops the repeats of keys and values in front of a call of `attention`.
Pattern SharedHeadsPattern();
Patterns NormPatterns();
Pattern RotaryPattern();

// Whether a composite op computes in the dtype of `tensor`, and not a wider
// one.
inline bool HoldsWideFloats(const Expr& tensor) {
  return IsFloat(tensor.dtype()) && BitWidth(tensor.dtype()) >= 32;
}

// The value of a constant that holds one float.
inline std::optional<double> NumberIn(const Expr& tensor,
                                      const Rewriter& rewriter) {
  const auto* constant = rewriter.ValueOf(tensor).TryAs<Constant>();
  if (constant == nullptr || constant->tensor().size() != 1 ||
      !IsFloat(tensor.dtype()))
    return std::nullopt;
  return constant->tensor().Get(0).f;
}

// Null if the operands do not suit the op.
inline Expr CallIfValid(std::string_view op, List<Expr> args,
                        List<Attribute> attributes = {}) {
  absl::StatusOr<Call> call = MakeOpCall(op, args, attributes);
  return call.ok() ? *std::move(call) : Call();
}

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_RECOGNIZE_PATTERNS_H_
