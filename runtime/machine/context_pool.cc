#include "runtime/machine/context_pool.h"

#include <mutex>
#include <utility>
#include <vector>

#include "runtime/device_storage.h"

namespace weft {
namespace {

using Context = std::unique_ptr<Executable>;

class ContextPool final : public DeviceExecutable {
 public:
  explicit ContextPool(std::function<Context()> make_context)
      : make_context_(std::move(make_context)) {
    idle_.push_back(make_context_());
  }

  absl::StatusOr<Value> Run(absl::Span<const Value> args) override {
    Context context = Take();
    absl::StatusOr<Value> result = context->Run(args);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(context));
    return result;
  }

 private:
  // The one used last, whose memory is the likeliest to be in a cache.
  Context Take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return make_context_();
    Context context = std::move(idle_.back());
    idle_.pop_back();
    return context;
  }

  const std::function<Context()> make_context_;
  std::mutex mutex_;
  std::vector<Context> idle_;
};

}  // namespace

std::unique_ptr<Executable> MakeContextPool(
    std::function<std::unique_ptr<Executable>()> make_context) {
  return std::make_unique<ContextPool>(std::move(make_context));
}

}  // namespace weft
