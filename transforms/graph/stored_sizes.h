// How much room constants take beside the literals that they are computed from.
// Weights that are stored narrow must stay so: what decodes them is not folded,
// and is fused into its users instead.

#ifndef WEFT_TRANSFORMS_GRAPH_STORED_SIZES_H_
#define WEFT_TRANSFORMS_GRAPH_STORED_SIZES_H_

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "ir/nodes.h"

namespace weft {

class StoredSizes {
 public:
  StoredSizes() = default;
  explicit StoredSizes(const Node& root);

  // Bindings must be learnt in order.
  void Learn(const Let& let);

  // Whether `value` is a constant that takes more than `free_bytes`, and about
  // twice the room of its literals or more.
  bool Expands(const Expr& value, int64_t free_bytes = kFreeBytes) const;
  // Whether, besides, most of those literals have elements of 8 or 16 bits.
  bool Widens(const Expr& value, int64_t free_bytes = kFreeBytes) const;

  // Biases, scales and the like may be widened.
  static constexpr int64_t kFreeBytes = 16 << 10;

 private:
  struct Literals {
    double bytes = 0;
    double narrow_bytes = 0;
  };

  // Nothing unless `value` is a constant.
  std::optional<Literals> Behind(const Expr& value) const;

  absl::flat_hash_map<Expr, Literals> constants_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_STORED_SIZES_H_
