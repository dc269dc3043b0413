#include "analysis/expanded_size.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "ir/stack.h"

namespace weft {
namespace {

class Sizer {
 public:
  // Stops counting just past the limit.
  int64_t SizeOf(const Node& node) {
    if (!node) return 0;
    if (node.children().empty()) return 1;
    if (const auto known = sizes_.find(node.address()); known != sizes_.end()) {
      return known->second;
    }
    // Dimensions are evaluated too: those of a call, and of what is defined.
    int64_t size = 1;
    const auto add = [&](const Node& part) {
      size = std::min(size + WithStack([&] { return SizeOf(part); }),
                      kMaxExpandedSize + 1);
    };
    if (node.Is<Call>()) add(node.type_node());
    for (size_t i = 0; i < node.children().size(); ++i) {
      const Node& child = node.children()[i];
      const bool defines = child && node.slot_of(i).role == Role::kDefinition;
      add(defines ? child.type_node() : child);
    }
    if (!node.unique()) sizes_[node.address()] = size;
    return size;
  }

 private:
  absl::flat_hash_map<const void*, int64_t> sizes_;
};

}  // namespace

absl::Status CheckExpandedSize(const Module& module) {
  Sizer sizer;
  int64_t total = 0;
  for (const auto& [name, function] : module.entries()) {
    total += sizer.SizeOf(function);
    if (total > kMaxExpandedSize) {
      return ErrorAt(
          function.span(), "@", name,
          " makes the program too large: with shared nodes counted at "
          "each use, the limit is ",
          kMaxExpandedSize, " nodes");
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
