#include "runtime/state.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runtime/device_storage.h"
#include "runtime/status_macros.h"
#include "runtime/system/pages.h"
#include "runtime/tensor_forms.h"

namespace weft {
namespace {

using enum StatePort::Update;

// Room that is never written takes no memory, so only the copies count.
constexpr int64_t kLeastGrowth = 256;

// `tensor` with `extent` positions along `axis`, of which the first `kept` are
// its own.
absl::StatusOr<Tensor> Resized(const Tensor& tensor, int64_t axis, int64_t kept,
                               int64_t extent) {
  std::vector<int64_t> shape(tensor.shape().begin(), tensor.shape().end());
  const int64_t old_extent = std::exchange(shape[axis], extent);
  WEFT_ASSIGN_OR_RETURN(Tensor resized,
                        Tensor::Allocate(tensor.dtype(), shape));
  if (kept == 0 || resized.size() == 0) return resized;
  int64_t lists = 1;
  for (int64_t d = 0; d < axis; ++d) lists *= shape[d];
  const int64_t row = resized.byte_size() / lists / extent;
  for (int64_t i = 0; i < lists; ++i)
    std::memcpy(resized.data_as<char>() + (i * extent * row),
                tensor.data_as<char>() + (i * old_extent * row), kept * row);
  return resized;
}

class StatefulContext final : public Context {
 public:
  StatefulContext(std::shared_ptr<const Model> model, TensorCaller caller)
      : model_(std::move(model)),
        ports_(model_->interface),
        caller_(std::move(caller)),
        input_count_(ports_.inputs.size() - CountStatePorts(ports_.state)),
        output_count_(ports_.outputs.size() - CountStatePorts(ports_.state)) {}

  absl::Status RunInto(absl::Span<const Value> args, absl::Span<Tensor> places,
                       Value& result) override {
    if (args.size() != input_count_)
      return absl::InvalidArgumentError(absl::StrCat(
          "the model has ", input_count_, " inputs, but got ", args.size()));
    const absl::Cleanup forget = [&] {
      inputs_.clear();
      outputs_.clear();
    };
    // A call that needs more room starts again.
    WithdrawDonations(places, args);
    for (const Value& arg : args) {
      WEFT_ASSIGN_OR_RETURN(inputs_.emplace_back(), ToTensorForm(arg));
    }
    const bool is_first = parts_.empty();
    absl::Status status = is_first ? Start() : absl::OkStatus();
    if (status.ok()) status = Step(places);
    if (!status.ok()) {
      if (is_first) parts_.clear();
      return status;
    }
    if (!std::holds_alternative<TupleValue>(result)) result = TupleValue();
    std::get<TupleValue>(result).items.assign(
        outputs_.begin(),
        outputs_.begin() + static_cast<ptrdiff_t>(output_count_));
    std::copy_n(outputs_.begin(), places.size(), places.begin());
    return absl::OkStatus();
  }

  int64_t StateLength() const override {
    int64_t length = 0;
    for (const Part& part : parts_) length = std::max(length, part.length);
    return length;
  }

  absl::Status Rewind(int64_t length) override {
    if (length == 0) {
      parts_.clear();
      return absl::OkStatus();
    }
    if (length < 0 || length > StateLength())
      return absl::InvalidArgumentError(
          absl::StrCat("cannot rewind to ", length,
                       ", since the state has a length of ", StateLength()));
    if (length == StateLength()) return absl::OkStatus();
    // One that is computed anew may have dropped or moved its first positions.
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (ports_.state[i].update != kAppend ||
          parts_[i].length != StateLength())
        return absl::InvalidArgumentError(
            absl::StrCat("the state `", PortOf(i).name,
                         "` is not known to hold each position, so it can be "
                         "rewound only to 0"));
    }
    for (Part& part : parts_) part.length = length;
    return absl::OkStatus();
  }

  bool Cancel() override { return caller_.Cancel(); }
  void Observe(Observer observer) override {
    caller_.Observe(std::move(observer));
  }
  void Rehearse(const Rehearsal* rehearsal) override {
    caller_.Rehearse(rehearsal);
  }
  void SetSeed(std::optional<uint64_t> seed) override { caller_.SetSeed(seed); }

 private:
  struct Part {
    Tensor tensor;
    // The positions that are in use along an axis that grows.
    int64_t length = 0;
  };

  const Port& PortOf(size_t part) const {
    return ports_.inputs[input_count_ + part];
  }

  // The size that the call gives a symbol. It is 0 if an input has the wrong
  // rank, which the model then reports.
  int64_t SizeOf(const std::string& symbol) const {
    for (size_t i = 0; i < input_count_; ++i) {
      const auto& dims = ports_.inputs[i].dims;
      if (!dims || std::ssize(*dims) != inputs_[i].rank()) continue;
      const auto found = std::ranges::find(*dims, symbol, &Port::Dim::name);
      if (found != dims->end())
        return inputs_[i].shape()[found - dims->begin()];
    }
    return 0;
  }

  absl::Status Start() {
    for (size_t i = 0; i < ports_.state.size(); ++i) {
      std::vector<int64_t> shape;
      for (const Port::Dim& dim :
           PortOf(i).dims.value_or(std::vector<Port::Dim>())) {
        const bool grows = std::ssize(shape) == ports_.state[i].axis;
        shape.push_back(grows ? 0
                              : (dim.size >= 0 ? dim.size : SizeOf(dim.name)));
      }
      WEFT_ASSIGN_OR_RETURN(Tensor zeros,
                            Tensor::Allocate(PortOf(i).dtype, shape));
      std::memset(zeros.data(), 0, zeros.byte_size());
      parts_.push_back({OnDevice(std::move(zeros))});
    }
    return absl::OkStatus();
  }

  absl::Status Step(absl::Span<const Tensor> places) {
    absl::Status status = Call(places);
    const bool appends = CountStatePorts(ports_.state) > parts_.size();
    while (appends && absl::StrContains(status.message(), kStateNeedsRoom)) {
      inputs_.resize(input_count_);
      outputs_.clear();
      WEFT_RETURN_IF_ERROR(Grow());
      status = Call(places);
    }
    WEFT_RETURN_IF_ERROR(status);
    const Tensor* next = &outputs_[output_count_];
    const Tensor* next_length = next + parts_.size();
    for (size_t i = 0; i < parts_.size(); ++i) {
      const auto& [update, axis] = ports_.state[i];
      parts_[i].tensor = *next++;
      if (axis >= 0)
        parts_[i].length = update == kAppend ? next_length++->shape()[0]
                                             : parts_[i].tensor.shape()[axis];
    }
    return absl::OkStatus();
  }

  absl::Status Call(absl::Span<const Tensor> places) {
    outputs_.assign(places.begin(), places.end());
    outputs_.resize(output_count_);
    for (size_t i = 0; i < parts_.size(); ++i) {
      inputs_.push_back(parts_[i].tensor);
      outputs_.push_back(ports_.state[i].update == kReplace ? on_device_
                                                            : parts_[i].tensor);
    }
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (ports_.state[i].update != kAppend) continue;
      inputs_.push_back(Tensor::Wrap(DType::kBool, {parts_[i].length, 0},
                                     parts_[i].tensor.data(), nullptr));
      outputs_.emplace_back();
    }
    return caller_.Run(inputs_, absl::MakeSpan(outputs_));
  }

  // One at a time, so that only one is ever held twice.
  absl::Status Grow() {
    for (size_t i = 0; i < parts_.size(); ++i) {
      const auto& [update, axis] = ports_.state[i];
      if (update != kAppend) continue;
      Part& part = parts_[i];
      const int64_t room = part.tensor.shape()[axis];
      const Tensor old = part.tensor;
      WEFT_RETURN_IF_ERROR(FetchIfOnDevice(old));
      WEFT_ASSIGN_OR_RETURN(Tensor grown,
                            Resized(old, axis, part.length,
                                    room + std::max(room / 4, kLeastGrowth)));
      part.tensor = OnDevice(std::move(grown));
      // malloc would keep these pages, and hand them out as room that is not
      // yet used.
      if (old.owner().use_count() == 1)
        ForgetPages(
            {old.data_as<char>(), static_cast<size_t>(old.byte_size())});
    }
    return absl::OkStatus();
  }

  const std::shared_ptr<const Model> model_;
  const Interface& ports_;
  TensorCaller caller_;
  // The ports that callers see.
  const size_t input_count_;
  const size_t output_count_;
  const Tensor on_device_ = PlaceOnDevice();
  // Empty until the first call. They stay where the kernels run.
  std::vector<Part> parts_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

}  // namespace

size_t CountStatePorts(const std::vector<StatePort>& state) {
  return state.size() + std::ranges::count(state, kAppend, &StatePort::update);
}

Interface WithoutStatePorts(Interface interface) {
  const size_t hidden = CountStatePorts(interface.state);
  interface.inputs.resize(interface.inputs.size() - hidden);
  interface.outputs.resize(interface.outputs.size() - hidden);
  if (hidden > 0) interface.output_names.resize(interface.outputs.size());
  return interface;
}

Model WithState(Model model) {
  if (model.interface.state.empty()) return model;
  const auto inner = std::make_shared<const Model>(model);
  model.interface = WithoutStatePorts(std::move(model.interface));
  model.new_context = [inner](int threads) {
    // A model with state has only tensors for ports, so this cannot fail.
    return std::make_unique<StatefulContext>(
        inner, *TensorCaller::Make(inner, threads));
  };
  return model;
}

}  // namespace weft
