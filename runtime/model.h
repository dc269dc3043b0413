// A model that is ready to run, and calls to it that pass only tensors.

#ifndef WEFT_RUNTIME_MODEL_H_
#define WEFT_RUNTIME_MODEL_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/context.h"
#include "runtime/interface.h"

namespace weft {

struct Image;

// Any thread may use it.
struct Model {
  Interface interface;
  std::function<std::unique_ptr<Context>(int threads)> new_context;
  // What it was loaded from. Null if it is interpreted, is a library, or is
  // compiled only when it is called.
  std::shared_ptr<const Image> image;
  // Compiles the model in which these of `interface.defaults` are inputs too.
  // Null if it cannot be compiled again.
  std::function<absl::StatusOr<std::shared_ptr<const Model>>(
      const std::vector<std::string>& names)>
      with_inputs = nullptr;
};

// Such as "the call gives `n` the sizes 2 and 3". Empty if it does no such
// thing.
std::string DescribeTwoSizes(const Interface& interface,
                             absl::Span<const Tensor> inputs);

absl::Status CheckPortCounts(const Interface& interface, size_t inputs,
                             size_t outputs);

// Serves one call at a time.
class TensorCaller {
 public:
  // Fails if the model takes or gives what is no tensor.
  static absl::StatusOr<TensorCaller> Make(std::shared_ptr<const Model> model,
                                           int threads);

  // There is a tensor for each port. An output that is defined is filled, and
  // must have the result's type. Any other is set to a tensor that shares no
  // memory with an input, a weight or another output. An output may be the very
  // memory of one input, which donates it. One that is on a device is replaced,
  // and not filled; see device_storage.h.
  absl::Status Run(absl::Span<const Tensor> inputs, absl::Span<Tensor> outputs);

  // See `Context::Cancel`.
  bool Cancel() { return context_->Cancel(); }
  void SetSeed(std::optional<uint64_t> seed) { context_->SetSeed(seed); }
  int64_t StateLength() const { return context_->StateLength(); }
  absl::Status Rewind(int64_t length) { return context_->Rewind(length); }
  void Rehearse(const Rehearsal* rehearsal) { context_->Rehearse(rehearsal); }
  void Observe(Context::Observer observer) {
    context_->Observe(std::move(observer));
  }

 private:
  TensorCaller(std::shared_ptr<const Model> model, int threads);

  absl::Status OfferPlaces(absl::Span<const Tensor> inputs,
                           absl::Span<const Tensor> outputs);
  absl::Status Collect(const Value& result, absl::Span<const Tensor> outputs,
                       size_t& next);
  void Deliver(absl::Span<Tensor> outputs);

  std::shared_ptr<const Model> model_;
  std::unique_ptr<Context> context_;
  std::vector<Value> args_;
  std::vector<Tensor> places_;
  Value result_;
  // The result as a tensor for each output, and the outputs that are donated
  // inputs.
  std::vector<Tensor> results_;
  std::vector<size_t> donated_;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_MODEL_H_
