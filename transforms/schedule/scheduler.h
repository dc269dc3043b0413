// The steps that the schedules share, and what they know about the kernel.

#ifndef WEFT_TRANSFORMS_SCHEDULE_SCHEDULER_H_
#define WEFT_TRANSFORMS_SCHEDULE_SCHEDULER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "analysis/facts.h"
#include "ir/nodes.h"
#include "transforms/loop/loop_nest.h"
#include "transforms/loop/site.h"
#include "transforms/pass.h"

namespace weft {

// An extent that is a symbol is taken to be this, which every tile divides.
inline constexpr int64_t kTypicalExtent = 768;

class Scheduler {
 public:
  Scheduler(const Function& kernel, Site& site);

  const PassContext& context() const { return site_.context(); }
  const TargetDescription& target() const { return context().target; }
  Site& site() { return site_; }
  Facts& facts() { return site_.facts(); }
  // The variable of the loop around the nest at hand, or null. A nest that has
  // one is likely small.
  const Var& outer() const { return outer_; }
  void set_outer(Var outer) { outer_ = std::move(outer); }
  // Whether `buffer` is a parameter that is always passed a constant.
  bool IsConstant(const Expr& buffer) const;
  // How many of the widest values that `body` loads or stores fill a vector.
  int LanesFor(const Stmt& body) const;

  // Whether the bound of a reduction in `nest` uses data from outside `root`,
  // which it was opened from.
  bool HasDataBounds(const LoopNest& nest, const Stmt& root);

  // Simplifies the extents, and the body under them.
  void Simplify(LoopNest& nest);
  // Makes one parallel loop of as many of the first `available` loops as it
  // takes to give the threads even shares, if `operations` is worth their
  // waking. Every other parallel loop becomes serial.
  void Parallelize(LoopNest& nest, size_t available, int64_t operations) const;
  // Flattens and simplifies the subscripts of `stmt`.
  Stmt Flatten(Stmt stmt);
  // Vectorizes the loops that are marked for it, where that is possible.
  Stmt VectorizeMarked(Stmt stmt) const;

 private:
  Site& site_;
  Var outer_;
  std::vector<Var> buffers_;
  std::vector<Var> constants_;
};

// Whether `body` is lets and then one store, all in plain scalar code.
bool ComputesOneElement(const Stmt& body);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_SCHEDULER_H_
