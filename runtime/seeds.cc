#include "runtime/seeds.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace weft {
namespace {

class SeededContext final : public Context {
 public:
  SeededContext(std::unique_ptr<Context> inner, size_t input_count)
      : inner_(std::move(inner)), input_count_(input_count) {}

  absl::Status RunInto(absl::Span<const Value> args, absl::Span<Tensor> places,
                       Value& result) override {
    // A file test or a validation passes the seed itself.
    if (args.size() != input_count_)
      return inner_->RunInto(args, places, result);
    // The system is asked each time, so that a forked child has seeds of its
    // own.
    uint64_t seed = given_.value_or(0);
    if (!given_ && syscall(SYS_getrandom, &seed, sizeof(seed), 0) < 0)
      return absl::InvalidArgumentError(
          "the system gives no random numbers; set a seed");
    args_.assign(args.begin(), args.end());
    args_.emplace_back(Tensor::Wrap(DType::kU64, {}, &seed, nullptr));
    const absl::Status status = inner_->RunInto(args_, places, result);
    args_.clear();
    return status;
  }

  bool Cancel() override { return inner_->Cancel(); }
  void Observe(Observer observer) override {
    inner_->Observe(std::move(observer));
  }
  void Rehearse(const Rehearsal* rehearsal) override {
    inner_->Rehearse(rehearsal);
  }
  void SetSeed(std::optional<uint64_t> seed) override { given_ = seed; }

 private:
  const std::unique_ptr<Context> inner_;
  const size_t input_count_;
  std::optional<uint64_t> given_;
  std::vector<Value> args_;
};

}  // namespace

Model WithSeeds(Model model) {
  if (!model.interface.takes_seed) return model;
  model.new_context = [make = std::move(model.new_context),
                       count = model.interface.inputs.size()](int threads) {
    return std::make_unique<SeededContext>(make(threads), count);
  };
  return model;
}

}  // namespace weft
