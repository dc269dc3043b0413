// One caller's memory and threads for running a model.

#ifndef WEFT_RUNTIME_CONTEXT_H_
#define WEFT_RUNTIME_CONTEXT_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/status_macros.h"
#include "runtime/value.h"

namespace weft {

// Serves one call at a time. It keeps its memory between calls.
class Context : public Executable {
 public:
  absl::StatusOr<Value> Run(absl::Span<const Value> args) final {
    Value result;
    WEFT_RETURN_IF_ERROR(RunInto(args, {}, result));
    return result;
  }

  // Told of each kernel's run, with its position in `Program::kernels`, that of
  // the call's place in `Program::places`, and when it began and ended.
  using Clock = std::chrono::steady_clock;
  using Observer =
      std::function<void(uint32_t kernel, uint32_t place,
                         Clock::time_point begin, Clock::time_point end)>;
  virtual void Observe(Observer observer) { observer_ = std::move(observer); }

  // Later calls draw their random numbers from `seed`. With none, each call has
  // a new one.
  virtual void SetSeed(std::optional<uint64_t> /*seed*/) {}

  // `places` has an entry for each result, with tuples flattened, or none. A
  // defined entry offers memory, and an undefined one may be set to new memory
  // that only that result uses. Any result may also lie elsewhere.
  virtual absl::Status RunInto(absl::Span<const Value> args,
                               absl::Span<Tensor> places, Value& result) = 0;

  // Makes the call that is under way end soon, with the code kCancelled unless
  // it was about to end anyway. Gives false if there is none that it can stop.
  // Any thread may call this, as may a signal handler.
  virtual bool Cancel() = 0;

 protected:
  const Observer& observer() const { return observer_; }

 private:
  Observer observer_;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_CONTEXT_H_
