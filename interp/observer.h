// Follows the interpreter through a kernel's loops, branches and accesses, and
// may have it skip iterations.

#ifndef WEFT_INTERP_OBSERVER_H_
#define WEFT_INTERP_OBSERVER_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "interp/options.h"
#include "ir/module.h"

namespace weft {

class Observer {
 public:
  virtual ~Observer() = default;

  // `loop` is a `For`, an `Axis` of a reduction, or a `While`, whose count is
  // the greatest number.
  virtual void EnterLoop(const Node& loop, uint64_t count) = 0;
  // The number of the iteration to run next. The count ends the loop.
  virtual uint64_t NextIteration() = 0;
  // `branch` is an `If` or a `Conditional`.
  virtual void EnterArm(const Node& branch, bool condition) = 0;
  // Leaves the latest loop or arm.
  virtual void Leave() = 0;

  // One lane of a `Load` or a `Store`. `byte` counts from the start of the
  // buffer, or for a view from that of its source.
  virtual void Access(const Node& access, int lane, int64_t byte) = 0;
  // A unary or binary operator was applied to values that are no indices.
  virtual void Compute(int lanes) = 0;

  // Once iterations were skipped, what is unwritten reads as zero.
  virtual bool has_skipped() const = 0;
};

// `Interpret`, in sight of an observer.
absl::StatusOr<Value> Observe(const Module& module, std::string_view entry,
                              List<Value> args,
                              const InterpreterOptions& options,
                              Observer* observer);

}  // namespace weft

#endif  // WEFT_INTERP_OBSERVER_H_
