// The bindings in scope whose values could be evaluated again, with the same
// result, at the place that a rewrite has reached.

#ifndef WEFT_TRANSFORMS_REWRITE_KNOWN_VALUES_H_
#define WEFT_TRANSFORMS_REWRITE_KNOWN_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/nodes.h"

namespace weft {

// Whether what one child of `parent` defines is visible in the next.
inline bool KeepsDefinitions(const Node& parent) {
  return parent &&
         (parent.info().exports || parent.Is<Block>() || parent.Is<Cfg>());
}

class KnownValues {
 public:
  // It starts with room for this many bindings.
  explicit KnownValues(size_t lets = 0);

  // Bindings must be learnt in order.
  void Learn(const Let& let, Level level);
  // Null if there is none.
  const Expr* Find(const Expr& var) const { return ValueAt(PositionOf(var)); }
  // The same, for a place that uses `var`.
  const Expr* Use(const Expr& var) {
    const uint32_t at = PositionOf(var);
    if (at != kNone && !bindings_[at].is_used) {
      bindings_[at].is_used = true;
      ++used_;
    }
    return ValueAt(at);
  }
  // How many of all the bindings that were learnt have had a use.
  size_t used() const { return used_; }

  // Lives while the children of `node` are rewritten.
  class Inside {
   public:
    Inside(KnownValues& values, const Node& node, const Node& parent);
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;
    ~Inside();

   private:
    KnownValues& values_;
    size_t mark_;
    uint32_t block_;
    bool exports_;
  };

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Binding {
    Let let;
    // The binding before it in its bucket.
    uint32_t previous;
    // The dataflow block whose variables the value mentions, or 0.
    uint32_t block : 30;
    bool is_repeatable : 1;
    bool is_used : 1;
  };

  // Variables that are made one after another lie side by side. Unlike a hash,
  // this keeps them so, and a long function does not miss the cache at each.
  size_t BucketOf(const Node& var) const {
    return (reinterpret_cast<uintptr_t>(var.address()) / 64) &
           (latest_.size() - 1);
  }
  uint32_t PositionOf(const Node& var) const {
    uint32_t at = latest_[BucketOf(var)];
    while (at != kNone && bindings_[at].let.var() != var) {
      at = bindings_[at].previous;
    }
    return at;
  }
  const Expr* ValueAt(uint32_t at) const {
    if (at == kNone) return nullptr;
    const Binding& binding = bindings_[at];
    return binding.is_repeatable &&
                   (binding.block == 0 || binding.block == block_)
               ? &binding.let.value()
               : nullptr;
  }
  void Link(uint32_t at);

  std::vector<Binding> bindings_;
  // The last binding in each bucket. The size is a power of two.
  std::vector<uint32_t> latest_;
  size_t used_ = 0;
  uint32_t block_ = 0;
  uint32_t blocks_seen_ = 0;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_KNOWN_VALUES_H_
