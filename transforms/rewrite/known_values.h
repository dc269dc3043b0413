// The bindings in scope whose values could be evaluated again, with the same
// result, at the place that a rewrite has reached.

#ifndef WEFT_TRANSFORMS_REWRITE_KNOWN_VALUES_H_
#define WEFT_TRANSFORMS_REWRITE_KNOWN_VALUES_H_

#include <cstddef>
#include <utility>

#include "ir/functors/scoped_map.h"
#include "ir/nodes.h"

namespace weft {

// Whether what one child of `parent` defines is visible in the next.
inline bool KeepsDefinitions(const Node& parent) {
  return parent &&
         (parent.info().exports || parent.Is<Block>() || parent.Is<Cfg>());
}

class KnownValues {
 public:
  // Bindings must be learnt in order.
  void Learn(const Let& let, Level level);
  // Null if there is none. `Learn` invalidates it.
  const Expr* Find(const Expr& var) const {
    const Binding* const binding = bindings_.Find(var);
    return binding != nullptr &&
                   (binding->block == 0 || binding->block == block_)
               ? &binding->value
               : nullptr;
  }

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
    size_t block_;
    bool exports_;
  };

 private:
  struct Binding {
    Expr value;
    // The dataflow block whose variables the value mentions, or 0.
    size_t block;
  };

  ScopedMap<Binding> bindings_;
  size_t block_ = 0;
  size_t blocks_seen_ = 0;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_KNOWN_VALUES_H_
