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

class SlotChecker {
 public:
  absl::Status Check(const Node& node, Extent& extent) {
    if (node.Is<ScalarType>()) return absl::OkStatus();
    const bool is_shared =
        !node.unique() &&
        !(node.children().empty() && node.type_node().Is<ScalarType>());
    if (is_shared) {
      if (const auto known = checked_.find(node.address());
          known != checked_.end()) {
        extent = known->second;
        return absl::OkStatus();
      }
    }
    WEFT_RETURN_IF_ERROR(Locate(
        WithStack([&] { return CheckParts(node, extent); }), node.span()));
    if (is_shared) checked_[node.address()] = extent;
    return absl::OkStatus();
  }

 private:
  absl::Status CheckParts(const Node& node, Extent& extent) {
    for (size_t i = 0; i < node.children().size(); ++i) {
      const Node& child = node.children()[i];
      const Slot& slot = node.slot_of(i);
      if (!slot.accepts(child)) {
        return ErrorAt(node.span(), "the slot `", slot.name, "` of a ",
                       node.info().name, " cannot hold ",
                       child ? "a " : "nothing",
                       child ? child.info().name : "");
      }
      if (!child) continue;
      Extent inner;
      WEFT_RETURN_IF_ERROR(Check(child, inner));
      if (node.Is<TupleType>() || node.Is<FunctionType>()) {
        extent.depth = std::max(extent.depth, inner.depth + 1);
        extent.size += inner.size;
      }
    }
    if (extent.depth > kMaxTypeDepth || extent.size > kMaxTypeSize) {
      return ErrorAt(node.span(), "this type is too large: types may nest ",
                     kMaxTypeDepth, " deep and have ", kMaxTypeSize, " parts");
    }
    if (!node.Is<Expr>()) return absl::OkStatus();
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
