// A perfect nest of loops, opened up so that they can be split, fused and
// reordered. Splitting and fusing keep the order of iterations. Whether a new
// order is legal is for the caller to know.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_LOOP_NEST_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_LOOP_NEST_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/loops/loop.h"
#include "ir/nodes.h"

namespace weft {

// What a split does when the factor does not divide the extent.
enum class Tail : uint8_t {
  // The last inner loop is shorter.
  kShorten,
  // The body is skipped past the end.
  kGuard,
  // Past the end, the statements that only fill the body's own buffers repeat
  // the last iteration, and the rest are skipped. Those statements then test
  // nothing.
  kClamp,
};

class LoopNest {
 public:
  LoopNest(std::vector<Loop> loops, Stmt body)
      : loops_(std::move(loops)), body_(std::move(body)) {}
  // Opens `root` as deep as `accept` allows and the bounds are fixed on entry.
  // `end - begin` must not overflow in any loop that is opened.
  static LoopNest Of(Stmt root, absl::FunctionRef<bool(const For&)> accept);
  static LoopNest Of(Stmt root);

  // Outermost first.
  const std::vector<Loop>& loops() const { return loops_; }
  const Loop& loop(const Var& var) const;
  void set_kind(const Var& var, ForKind kind);
  const Stmt& body() const { return body_; }
  void set_body(Stmt body) { body_ = std::move(body); }

  struct Parts {
    Var outer;
    Var inner;
  };
  Parts Split(const Var& var, int64_t factor, Tail tail);
  // The same by a positive factor that is no number. The last part is shorter.
  Parts Split(const Var& var, const Expr& factor);
  // Makes one loop of adjacent ones, given outermost first.
  Var Fuse(List<Var> vars);
  // Makes these the innermost loops, in this order. A shortened loop must stay
  // inside the loop that it was split from.
  void MoveInnermost(List<Var> vars);
  // Removes and gives the `count` outermost loops.
  std::vector<Loop> TakeOuter(size_t count);
  // Removes and gives outer loops, so that what is left runs at most `most`
  // times. One loop may be split evenly for that.
  std::vector<Loop> TakeBlocks(int64_t most);

  // Loops that run once are left out.
  Stmt Build() const;

 private:
  size_t PositionOf(const Var& var) const;
  // The body is already in terms of `outer` and `inner`.
  Parts Replace(const Var& var, const Loop& outer, const Loop& inner,
                const Expr& position);

  std::vector<Loop> loops_;
  Stmt body_;
};

std::vector<Var> VariablesOf(List<Loop> loops);

// The largest factor up to `most` that cuts `extent` into even parts.
int64_t EvenFactor(const Expr& extent, int64_t most);

// The product of the extents, with `guess` for each that is neither a number
// nor the lesser of one and something else.
int64_t EstimateTrips(List<Loop> loops, int64_t guess);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_LOOP_NEST_H_
