#include "transforms/graph/embedding.h"

#include <algorithm>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"

namespace weft {
namespace {

Embedding::Box Whole(const Expr& tensor) {
  const List<Expr> dims = DimsOf(tensor);
  return {std::vector<Expr>(dims.size(), Index(0)), {dims.begin(), dims.end()}};
}

Embedding OfConcat(const Call& call) {
  const auto rank = std::ssize(DimsOf(call));
  const int64_t axis = (OpCall(call).Int("axis") + rank) % rank;
  Embedding embedding;
  Expr start = Index(0);
  for (const Expr& operand : call.args()) {
    embedding.parts.push_back(Whole(operand));
    embedding.parts.back().origin[axis] = start;
    start = CanonicalDimension(start + DimsOf(operand)[axis]);
  }
  return embedding;
}

// Each axis in turn has its two slabs taken off what is left.
std::optional<Embedding> OfPad(const Call& call) {
  const std::vector<int64_t> pads = OpCall(call).Ints("pads");
  if (OpCall(call).Text("mode") != "constant" ||
      std::ranges::any_of(pads, [](int64_t pad) { return pad < 0; }))
    return std::nullopt;
  const List<Expr> inner = DimsOf(call.args()[0]);
  Embedding embedding;
  Embedding::Box left = Whole(call);
  for (size_t axis = 0; axis < inner.size(); ++axis) {
    const auto take_slab = [&](const Expr& start, int64_t thickness) {
      if (thickness == 0) return;
      Embedding::Box& slab = embedding.border.emplace_back(left);
      slab.origin[axis] = start;
      slab.extents[axis] = Index(thickness);
    };
    take_slab(Index(0), pads[axis]);
    take_slab(CanonicalDimension(inner[axis] + pads[axis]),
              pads[inner.size() + axis]);
    left.origin[axis] = Index(pads[axis]);
    left.extents[axis] = inner[axis];
  }
  embedding.parts = {left};
  if (call.args().size() > 1) embedding.filler = call.args()[1];
  return embedding;
}

}  // namespace

std::optional<Embedding> Embedding::Of(const Call& call) {
  if (AsCallOf(call, "concat") != nullptr) return OfConcat(call);
  if (AsCallOf(call, "pad") != nullptr) return OfPad(call);
  return std::nullopt;
}

}  // namespace weft
