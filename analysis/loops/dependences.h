// Which executions of two accesses touch the same element.

#ifndef WEFT_ANALYSIS_LOOPS_DEPENDENCES_H_
#define WEFT_ANALYSIS_LOOPS_DEPENDENCES_H_

#include <optional>
#include <string>
#include <vector>

#include "analysis/loops/accesses.h"
#include "analysis/loops/integer_set.h"
#include "ir/substitute.h"

namespace weft {

// Whether the two could need an order: one writes, and they share storage.
inline bool MayInterfere(const Access& a, const Access& b) {
  return a.root == b.root && (a.is_write || b.is_write);
}

// The variables of the loops around both accesses, outermost first.
std::vector<Var> CommonLoops(const Access& a, const Access& b);

// The pairs of one execution of `source` and one of `sink` that touch the same
// element, in the same iteration of the first `depth` common loops. Nothing is
// said yet of their order. All three arguments must outlive it.
class Conflict {
 public:
  Conflict(const Access& source, const Access& sink, size_t depth,
           const Surroundings& around);

  const Access& source() const { return source_; }
  const Access& sink() const { return sink_; }
  // The common loops from `depth` on.
  List<Var> loops() const { return List<Var>(common_).subspan(depth_); }
  // Variables stand for their values at the source. This gives those at the
  // sink.
  Expr AtSink(const Expr& expr) const { return Substitute(expr, renamed_); }

  // These two only look at the subscripts, and so are quick.
  bool is_impossible() const { return is_impossible_; }
  bool NeedsSameIteration(const Var& loop) const;

  // The pairs for which `condition` also holds.
  IntegerSet Where(const Expr& condition) const;
  // Whether an answer about them is exact, if the set itself is.
  bool is_affine() const;

 private:
  const Access& source_;
  const Access& sink_;
  const Surroundings& around_;
  std::vector<Var> common_;
  size_t depth_;
  // How much of the two paths is one and the same execution.
  size_t shared_ = 0;
  std::vector<Replacement> renamed_;
  // Subscripts at the source and at the sink, which must be equal.
  std::vector<std::pair<Expr, Expr>> equalities_;
  bool is_impossible_ = false;
};

struct Dependence {
  const Access* source;
  const Access* sink;
  // The common loop that carries it, or null if it is within one iteration.
  Var carrier;
  size_t depth;
  // The sink's value less the source's, for each common loop.
  std::vector<Interval> distances;
  // If not, it could not be ruled out.
  bool is_certain;

  // Such as "flow dependence on a, from a[i] at f:3:5 to a[i - 1] at f:3:12,
  // carried by i at depth 1, distance (1), direction (<)".
  std::string Describe() const;
};

// The dependence among the pairs for which `condition` holds, if there may be
// one. It takes the outermost carrier.
std::optional<Dependence> FindDependence(const Conflict& conflict,
                                         const Expr& condition);

// Those from `source` to `sink`, which are in one list, at each depth.
std::vector<Dependence> DependencesBetween(const Access& source,
                                           const Access& sink,
                                           const Surroundings& around);

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_DEPENDENCES_H_
