// Checks the promise of an independent loop: that no iteration touches an
// element that another one writes. Each iteration has a time, and each element
// remembers when it was touched, so nested loops need nothing more.

#ifndef WEFT_INTERP_INDEPENDENCE_H_
#define WEFT_INTERP_INDEPENDENCE_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ir/nodes.h"

namespace weft::interp {

// When one element was read and written. Zero is before every loop.
struct Touches {
  uint64_t read = 0;
  uint64_t written = 0;
};

class IndependenceChecker {
 public:
  bool active() const { return !loops_.empty(); }

  void EnterLoop(const For& loop) {
    loops_.push_back({&loop, now_ + 1, now_ + 1});
  }
  // Whether a loop over the same axis of work-items is running.
  bool IsInsideItemsOf(const For& loop) const {
    return loop.for_kind() >= ForKind::kItemX &&
           std::ranges::any_of(loops_, [&](const RunningLoop& outer) {
             return outer.loop->for_kind() == loop.for_kind();
           });
  }
  void StartIteration() { loops_.back().iteration_start = ++now_; }
  void LeaveLoop() { loops_.pop_back(); }

  // These record an access, and return the loop whose promise it breaks, or
  // null.
  const For* Read(Touches& element) const;
  const For* Write(Touches& element) const;

 private:
  struct RunningLoop {
    const For* loop;
    uint64_t start;
    uint64_t iteration_start;
  };

  // The running loop that was in an earlier iteration at `time`, or null.
  const For* LoopPast(uint64_t time) const;

  std::vector<RunningLoop> loops_;
  uint64_t now_ = 0;
};

}  // namespace weft::interp

#endif  // WEFT_INTERP_INDEPENDENCE_H_
