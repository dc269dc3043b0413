// One caller's memory and threads for running a model.

#ifndef WEFT_RUNTIME_CONTEXT_H_
#define WEFT_RUNTIME_CONTEXT_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <variant>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/rehearsal.h"
#include "runtime/status_macros.h"
#include "runtime/value.h"

namespace weft {

inline bool Overlap(const Tensor& a, const Tensor& b) {
  const auto begin = [](const Tensor& t) {
    return reinterpret_cast<uintptr_t>(t.data());
  };
  return a.size() > 0 && b.size() > 0 && begin(a) < begin(b) + b.byte_size() &&
         begin(b) < begin(a) + a.byte_size();
}

// The position of the argument whose memory `place` is, if there is one.
inline std::optional<size_t> DonorOf(const Tensor& place,
                                     absl::Span<const Value> args) {
  for (size_t i = 0; place.size() > 0 && i < args.size(); ++i) {
    const auto* tensor = std::get_if<Tensor>(&args[i]);
    if (tensor != nullptr && tensor->data() == place.data() &&
        tensor->size() > 0)
      return i;
  }
  return std::nullopt;
}

// For a call that must leave its arguments as they are.
inline void WithdrawDonations(absl::Span<Tensor> places,
                              absl::Span<const Value> args) {
  for (Tensor& place : places) {
    if (DonorOf(place, args)) place = Tensor();
  }
}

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
  // Later calls are that rehearsal, until it is set to null.
  virtual void Rehearse(const Rehearsal* /*rehearsal*/) {}

  // Later calls draw their random numbers from `seed`. With none, each call has
  // a new one.
  virtual void SetSeed(std::optional<uint64_t> /*seed*/) {}

  // `places` has an entry for each result, with tuples flattened, or none. A
  // defined entry offers memory, and an undefined one may be set to new memory
  // that only that result uses. Any result may also lie elsewhere. An entry
  // that is an argument's own memory donates it, so the call may change it.
  virtual absl::Status RunInto(absl::Span<const Value> args,
                               absl::Span<Tensor> places, Value& result) = 0;

  // Makes the call that is under way end soon, with the code kCancelled unless
  // it was about to end anyway. Gives false if there is none that it can stop.
  // Any thread may call this, as may a signal handler.
  virtual bool Cancel() = 0;

  // The positions that the state holds, and keeping only the first `length` of
  // them. See runtime/state.h.
  virtual int64_t StateLength() const { return 0; }
  virtual absl::Status Rewind(int64_t /*length*/) {
    return absl::InvalidArgumentError("the model keeps no state");
  }

 protected:
  const Observer& observer() const { return observer_; }

 private:
  Observer observer_;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_CONTEXT_H_
