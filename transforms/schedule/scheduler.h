// The steps that the schedules share, and what they know about the kernel.

#ifndef WEFT_TRANSFORMS_SCHEDULE_SCHEDULER_H_
#define WEFT_TRANSFORMS_SCHEDULE_SCHEDULER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/facts.h"
#include "ir/nodes.h"
#include "target/target.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/loop/primitives/site.h"
#include "transforms/pass.h"

namespace weft {

// An extent that is a symbol is taken to be this, which every tile divides.
inline constexpr int64_t kTypicalExtent = 768;

class Scheduler {
 public:
  Scheduler(const Function& kernel, Site& site);

  const PassContext& context() const { return site_.context(); }
  const TargetDescription& target() const { return *context().target; }
  bool is_generated() const { return is_generated_; }
  Site& site() { return site_; }
  Facts& facts() { return site_.facts(); }
  // The variable of the loop around the nest at hand, or null. A nest that has
  // one is likely small.
  const Var& outer() const { return outer_; }
  void set_outer(Var outer) { outer_ = std::move(outer); }
  // Whether `buffer` is a parameter that is always passed a constant, or is
  // made from one.
  bool IsConstant(const Expr& buffer) const;
  // See `kMildAttribute`.
  bool IsMild(const Expr& buffer) const;
  void AddConstant(Var buffer) { constants_.push_back(std::move(buffer)); }
  // Makes `Flatten` treat a new buffer as it does the parameters.
  void AddBuffer(Var buffer) { buffers_.push_back(std::move(buffer)); }
  // How many elements `loops` cover, for deciding whether to wake the threads.
  // Outside any loop, a symbolic extent is taken to be large.
  int64_t EstimateElements(List<Loop> loops) const;
  // Whether a tensor of this size is likely to have left the second-level cache
  // by the time that a nest gets to it.
  bool IsWorthPrefetching(int64_t elements, DType dtype) const {
    return elements > target().l2_bytes / 2 / ByteWidth(dtype);
  }

  // How many of the widest values that `body` loads or stores fill a vector.
  int LanesFor(const Node& body) const;

  // Whether the bound of a reduction in `nest` uses data from outside `root`,
  // which it was opened from.
  bool HasDataBounds(const LoopNest& nest, const Stmt& root);

  // Simplifies the extents, and the body under them.
  void Simplify(LoopNest& nest);
  // Whether that many vector operations repay the waking of the threads.
  bool IsWorthThreads(int64_t operations) const;

  // Makes one parallel loop of as many of the first `available` loops as it
  // takes to give the threads even shares. Every other loop becomes serial.
  static void ShareAmongThreads(LoopNest& nest, size_t available);

  // The same, if `operations` is worth it. Otherwise all loops become serial.
  void Parallelize(LoopNest& nest, size_t available, int64_t operations) const {
    ShareAmongThreads(nest, IsWorthThreads(operations) ? available : 0);
  }

  // Runs what `schedule` gives once for each iteration of `blocks`. The threads
  // share the blocks if there are several, and otherwise the nests in the one.
  Stmt InBlocks(std::vector<Loop> blocks, int64_t operations,
                absl::FunctionRef<Stmt()> schedule);
  // The same where only the call tells whether there are several. A block must
  // start by allocating a buffer.
  Stmt InOneOrManyBlocks(const Loop& blocks,
                         absl::FunctionRef<Stmt()> schedule);
  // The loops of such a call, while it lasts.
  List<Loop> blocks() const { return blocks_; }
  // Binds the size of a block that is chosen in each call, from 1 to `most`.
  Let BindFactor(const Expr& value, int64_t most);
  // Allocates a buffer and fills it with what `schedule` gives, before any
  // block.
  void AddStage(const Alloc& storage, absl::FunctionRef<Stmt()> schedule);

  // Flattens and simplifies the subscripts of `stmt`. A dimension that is a
  // number away from one of `extents` is written with its variable.
  Stmt Flatten(Stmt stmt, List<Let> extents = {});
  // Vectorizes the loops that are marked for it, where that is possible.
  Stmt VectorizeMarked(Stmt stmt) const;

 private:
  Site& site_;
  bool is_generated_;
  Var outer_;
  std::vector<Var> buffers_;
  std::vector<Var> constants_;
  std::vector<Var> mild_;
  std::vector<Loop> blocks_;
  bool may_be_one_block_ = false;
  std::vector<Stmt> stages_;
};

// Whether `body` is lets and then one store, all in plain scalar code.
bool ComputesOneElement(const Stmt& body);

// Whether the subscripts of an access in `body` can be computed ahead of it.
bool AreKnownBefore(List<Expr> subscripts, const Stmt& body);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_SCHEDULER_H_
