// Which nodes and which types of value may stand where: in a func or a kernel,
// in a dataflow block, in a graph of blocks, or in an attribute.

#ifndef WEFT_ANALYSIS_VERIFY_PLACEMENT_H_
#define WEFT_ANALYSIS_VERIFY_PLACEMENT_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "ir/nodes.h"

namespace weft::verify {

// All that the rules need to know of what encloses a node.
struct alignas(8) Place {
  // The statements that the sequence at hand may hold.
  enum class Holder : uint8_t { kOther, kDataflow, kBlock, kBasicBlock };

  // Types and attributes describe code, and are under no level's rules.
  bool is_description = false;
  bool in_dataflow = false;
  bool in_block_expression = false;
  bool in_special_loop = false;
  Holder holder = Holder::kOther;

  // The place of a child of `parent`, which is here.
  Place Inside(const Node& parent, const Node& child, Role role) const;

  friend bool operator==(const Place&, const Place&) = default;
  template <class H>
  friend H AbslHashValue(H state, const Place& place) {
    return H::combine(std::move(state), place.is_description, place.in_dataflow,
                      place.in_block_expression, place.in_special_loop,
                      place.holder);
  }
};

inline Place Place::Inside(const Node& parent, const Node& child,
                           Role role) const {
  if (is_description || child.Is<Type>() || role == Role::kAttribute) {
    return {.is_description = true};
  }
  if (parent.Is<Function>()) return {};
  if (parent.Is<Seq>()) return *this;
  Place inner = *this;
  inner.holder = Holder::kOther;
  if (parent.Is<Dataflow>()) {
    inner.in_dataflow = true;
    inner.holder = Holder::kDataflow;
  } else if (parent.Is<Block>()) {
    inner.in_block_expression = true;
    inner.holder = Holder::kBlock;
  } else if (parent.Is<BasicBlock>()) {
    inner.holder = Holder::kBasicBlock;
  } else if (const auto* loop = parent.TryAs<For>()) {
    inner.in_special_loop |= loop->for_kind() != ForKind::kSerial;
  }
  return inner;
}

// Whether both checks below are sure to pass `child` in a kernel, as they do
// its `let`s and its arithmetic, which are most of it.
inline bool SuitsAnyKernel(const Node& parent, const Node& child) {
  if (parent.Is<Call>() || parent.Is<Function>()) return false;
  if (child.Is<Let>()) return true;
  if (!child.type_node().Is<ScalarType>()) return false;
  if (const auto* var = child.TryAs<Var>()) {
    return var->var_kind() == VarKind::kPlain;
  }
  return child.Is<Binary>() || child.Is<Load>() || child.Is<IntConst>() ||
         child.Is<FloatConst>();
}

// Checks that `parent`, which stands at `place`, may define `var`. The error
// has no place.
absl::Status CheckDefinition(const Node& parent, const Var& var,
                             const Place& place, Level level);

// Checks that any other child, which is present, may be in its slot of
// `parent`. The child stands at `place` in `function`. The error has no place.
absl::Status CheckPlacement(const Node& parent, size_t child,
                            const Place& place, const Function& function);

}  // namespace weft::verify

#endif  // WEFT_ANALYSIS_VERIFY_PLACEMENT_H_
