#include "analysis/verify/slots.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "ir/stack.h"
#include "runtime/status_macros.h"

namespace weft::verify {
namespace {

// Of a type, or of the type of an expression.
struct Extent {
  int depth = 1;
  int64_t size = 1;
};

// Whether there is nothing to check inside `node`, as for most.
bool IsSimple(const Node& node) {
  return node.Is<ScalarType>() ||
         (node.children().empty() && node.type_node().Is<ScalarType>());
}

// Whether `node` is a T with no other owner, whose slots accept their children.
// The slots are known here, so that takes no indirect call.
template <class T>
bool IsSoundLone(const Node& node) {
  static_assert(T::kSlots.size() == 2);
  return node.Is<T>() && node.unique() &&
         T::kSlots[0].accepts(node.children()[0]) &&
         T::kSlots[1].accepts(node.children()[1]);
}

// Whether a glance shows `node` to be right: a leaf, an operator on leaves, or
// a `let` of either. Most of a kernel is that.
bool IsPlainlySound(const Node& node) {
  const bool binds = IsSoundLone<Let>(node) && IsSimple(node.children()[1]);
  const Node& value = binds ? node.children()[0] : node;
  return IsSimple(value) ||
         (IsSoundLone<Binary>(value) && value.type_node().Is<ScalarType>() &&
          IsSimple(value.children()[0]) && IsSimple(value.children()[1]));
}

class SlotChecker {
 public:
  absl::Status Check(const Node& node, Extent& extent) {
    const bool is_shared = !node.unique();
    if (is_shared) {
      if (const auto known = checked_.find(node.address());
          known != checked_.end()) {
        extent = known->second;
        return absl::OkStatus();
      }
    }
    const absl::Status status =
        WithStack([&] { return CheckParts(node, extent); });
    if (!status.ok()) return Locate(status, node.span());
    if (is_shared) checked_[node.address()] = extent;
    return absl::OkStatus();
  }

 private:
  absl::Status CheckParts(const Node& node, Extent& extent) {
    const KindInfo& info = node.info();
    const List<Node> children = node.children();
    for (size_t i = 0; i < children.size(); ++i) {
      const Node& child = children[i];
      const Slot& slot = info.SlotOf(i, children.size());
      if (!slot.accepts(child)) {
        return ErrorAt(node.span(), "the slot `", slot.name, "` of a ",
                       node.info().name, " cannot hold ",
                       child ? "a " : "nothing",
                       child ? child.info().name : "");
      }
      if (!child) continue;
      Extent inner;
      if (!IsPlainlySound(child)) WEFT_RETURN_IF_ERROR(Check(child, inner));
      if (node.Is<TupleType>() || node.Is<FunctionType>()) {
        extent.depth = std::max(extent.depth, inner.depth + 1);
        extent.size += inner.size;
      }
    }
    if (extent.depth > kMaxTypeDepth || extent.size > kMaxTypeSize) {
      return ErrorAt(node.span(), "this type is too large: types may nest ",
                     kMaxTypeDepth, " deep and have ", kMaxTypeSize, " parts");
    }
    if (!node.Is<Expr>() || node.type_node().Is<ScalarType>())
      return absl::OkStatus();
    if (!node.type_node().Is<Type>()) {
      return ErrorAt(node.span(), "a ", node.info().name, " has no type");
    }
    return Check(node.type_node(), extent);
  }

  absl::flat_hash_map<const void*, Extent> checked_;
};

}  // namespace

absl::Status CheckSlots(const Function& function) {
  Extent unused;
  return SlotChecker().Check(function, unused);
}

}  // namespace weft::verify
