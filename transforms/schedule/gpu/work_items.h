// The pieces that every schedule for a GPU is built from.

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_WORK_ITEMS_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_WORK_ITEMS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/loops/loop.h"
#include "ir/nodes.h"
#include "ir/substitute.h"
#include "transforms/loop/primitives/blocked_sums.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Four floats are the widest access of most GPUs.
inline constexpr int64_t kGridLanes = 4;
// So many work-items run in lockstep, and local memory has as many banks.
inline constexpr int64_t kWarpSize = 32;
// Global memory is read in aligned pieces of this size.
inline constexpr int64_t kSectorBytes = 32;

// The most lanes of a vector. A GPU would split a longer one of 8-byte
// elements.
inline int64_t LanesFor(DType dtype) {
  return ByteWidth(dtype) == 8 ? kGridLanes / 2 : kGridLanes;
}
// How many elements, each in a bank of its own, local memory serves at once.
inline int64_t BanksFor(DType dtype) {
  return ByteWidth(dtype) == 8 ? kWarpSize / 2 : kWarpSize;
}
// How many neighbouring elements share a bank.
inline int64_t ElementsInWord(DType dtype) {
  return ByteWidth(dtype) < 4 ? 4 / ByteWidth(dtype) : 1;
}

// Some loops, counted as one.
class FusedLoops {
 public:
  FusedLoops() = default;
  explicit FusedLoops(std::vector<Loop> loops);

  const std::vector<Loop>& loops() const { return loops_; }
  // The length of the innermost loop must be a multiple of `lanes`.
  Expr extent(int64_t lanes = 1) const;
  int64_t estimate() const { return EstimateTrips(loops_, kTypicalExtent); }

  // A copy of `code` for one of the iterations.
  template <class T>
  auto At(const Expr& position, const T& code) const {
    return At(position, 1, Index(0), code);
  }
  // The same for a lane of a vector of iterations. Vectors count as `extent`
  // does.
  template <class T>
  auto At(const Expr& vector, int64_t lanes, const Expr& lane,
          const T& code) const {
    return Instantiate(code, Indices(vector, lanes, lane));
  }

 private:
  std::vector<Expr> Extents(int64_t lanes) const;
  std::vector<Replacement> Indices(const Expr& vector, int64_t lanes,
                                   const Expr& lane) const;

  std::vector<Loop> loops_;
};

// The results that one work-group computes: `count` neighbours out of `all`.
struct ResultBlock {
  Loop Blocks() const { return {block, CeilDiv(all.extent(), count)}; }
  // Runs `code` for the result that is `where` in the block, if that exists.
  Stmt At(const Expr& where, const Stmt& code) const;

  FusedLoops all;
  int64_t count = 1;
  // In code for one result, this stands for its place in the block.
  Var place = IndexVar("place");
  Var block = IndexVar("block");
};

Var NewBuffer(std::string name, DType dtype, List<int64_t> dims);

Stmt EachItem(const Var& item, int64_t items, Stmt body);
Stmt EachLane(const Var& lane, int64_t lanes, Stmt body);
Stmt Unrolled(const Var& var, int64_t count, Stmt body);

// These two take a buffer that has a row for each work-item, and so lives in
// registers. This one sets the row of `item` to a number.
Stmt FillRow(const Var& buffer, const Var& item, const Expr& number);
// Runs `round`, which adds up to `terms` terms to each element of the buffer
// that it is given, for each of `rounds`. The sums end up in `totals`.
Stmt AddInRounds(const Loop& rounds, int64_t terms, SumOrder order,
                 const Var& totals, const Var& item,
                 absl::FunctionRef<Stmt(const Var&)> round);
// How many buffers like `totals` that takes, with `totals` itself.
int64_t BuffersToAddIn(int64_t rounds, int64_t terms, SumOrder order,
                       DType dtype);

// A distance of at least `length` between rows of local memory, at which a warp
// that is spread over `rows` rows meets each bank once.
int64_t PitchFor(int64_t length, int64_t rows, DType dtype);

// Makes a launch of `body`, and carries out the marks on its loops.
Stmt Launch(std::vector<Loop> groups, Stmt body, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_WORK_ITEMS_H_
