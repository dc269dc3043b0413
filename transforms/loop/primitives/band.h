// Written loops that are perfectly nested, as a `LoopNest` that the loop
// utilities can split and reorder.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_BAND_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_BAND_H_

#include <string>

#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// With a larger step, a loop that ends could span more than an `index` holds.
inline constexpr int64_t kMaxLoopStep = int64_t{1} << 24;

// What becomes of an inner loop whose bounds use an outer one's variable.
enum class Triangles : uint8_t {
  kStop,
  // It runs over the hull of its ranges, and the body tests for the real one.
  kGuard,
};

class Band {
 public:
  // Opens `root`, and up to `most` loops in all. Lets of `index` arithmetic
  // between them are no obstacle.
  Band(const For& root, size_t most, Triangles triangles, Site& site);

  size_t depth() const { return nest_.loops().size(); }
  // Its loops run from 0 in steps of 1. Only those keep a promise of
  // independence that would keep it in any order.
  const LoopNest& nest() const { return nest_; }
  std::vector<Var> vars() const;
  // Such as "i, j".
  std::string Names() const;

  // All the loops, in their order, for finding dependences.
  For AsLoops() const;
  // The root's replacement, given the transformed nest.
  Stmt Finish(Stmt transformed) const;

 private:
  bool Open(const For& loop, Triangles triangles);

  Site& site_;
  Span span_;
  // Evaluates the root's bounds, and checks its step.
  Stmt prelude_;
  // If false, inner loops must not be entered: their bounds may overflow, or be
  // huge.
  Expr is_entered_;
  // The root as written, if its step may be too large for anything else.
  For fallback_;
  // Picks the real iterations from the hull.
  Expr guard_;
  LoopNest nest_;
};

// `loop`, with its bounds and step in variables unless they can be evaluated
// again at will. The lets go to `lets`.
For WithFixedBounds(For loop, std::vector<Stmt>& lets);

// `body`, with its leading lets of `index` arithmetic substituted.
Stmt WithoutLeadingLets(Stmt body);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_BAND_H_
