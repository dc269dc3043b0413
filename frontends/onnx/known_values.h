// Small tensors whose elements are known at import, as numbers or in terms of
// shape symbols. Exporters compute shapes, axes and pads with ordinary ops on
// such tensors, so the importer must run those ops.
//
// Such a tensor is a `Constant`, or an unbound call of `tensor_of`, which is
// bound only if something reads it at run time.

#ifndef WEFT_FRONTENDS_ONNX_KNOWN_VALUES_H_
#define WEFT_FRONTENDS_ONNX_KNOWN_VALUES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/nodes.h"

namespace weft::onnx_import {

// Enough for the pads of a tensor of any rank.
inline constexpr int64_t kMaxKnownElements = 2 * kMaxRank;

// The elements of a known tensor, in row-major order. Each is a constant, or a
// symbolic `index`.
std::optional<std::vector<Expr>> KnownElements(const Expr& tensor);
// The reverse. `type` has numbers for dimensions.
Expr KnownTensor(const TensorType& type, List<Expr> elements);

// The result of `call` as a known tensor if it is one, and otherwise `call`.
// This works from the op's own definition, so it covers every op that is
// elementwise or injective.
Expr FoldIfKnown(const Call& call);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_KNOWN_VALUES_H_
