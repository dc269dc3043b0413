// Tells an observer, if there is one, of a loop or an arm while it runs.

#ifndef WEFT_INTERP_OBSERVED_H_
#define WEFT_INTERP_OBSERVED_H_

#include <cstdint>

#include "interp/observer.h"

namespace weft::interp {

class Observed {
 public:
  static Observed Loop(Observer* observer, const Node& loop, uint64_t count) {
    if (observer != nullptr) observer->EnterLoop(loop, count);
    return Observed(observer);
  }
  static Observed Arm(Observer* observer, const Node& branch, bool condition) {
    if (observer != nullptr) observer->EnterArm(branch, condition);
    return Observed(observer);
  }
  Observed(const Observed&) = delete;
  Observed& operator=(const Observed&) = delete;
  ~Observed() {
    if (observer_ != nullptr) observer_->Leave();
  }

  uint64_t NextIteration() {
    return observer_ != nullptr ? observer_->NextIteration() : next_++;
  }

 private:
  explicit Observed(Observer* observer) : observer_(observer) {}

  Observer* observer_;
  uint64_t next_ = 0;
};

// The iterations of a loop, which may be more than a signed number holds.
struct Iterations {
  Iterations(int64_t begin, int64_t end, int64_t step)
      : begin(begin),
        step(step),
        count(begin < end ? ((end - this->begin - 1) / this->step) + 1 : 0) {}

  int64_t operator[](uint64_t number) const {
    return static_cast<int64_t>(begin + (number * step));
  }

  uint64_t begin;
  uint64_t step;
  uint64_t count;
};

}  // namespace weft::interp

#endif  // WEFT_INTERP_OBSERVED_H_
