#include "driver/variants/variants.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "driver/variants/call_shapes.h"
#include "ir/stack.h"
#include "runtime/cancellation.h"
#include "runtime/device_storage.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// Each has its own packed weights.
constexpr size_t kMostVariants = 8;

using Outcomes = std::map<std::string, bool>;

struct Variant {
  bool Serves(const DeclaredShapes& wanted, const Outcomes& learned) const {
    return shapes == wanted &&
           std::ranges::all_of(learned, [&](const auto& outcome) {
             const auto own = assumed.find(outcome.first);
             return (own != assumed.end() && own->second) == outcome.second;
           });
  }

  DeclaredShapes shapes;
  Outcomes assumed;
  // It makes no contexts if these shapes leave too much open.
  std::shared_ptr<const Model> model;
};

// Puts `found` first in a list that is in the order of use.
template <class Item>
Item& UseFirst(std::list<Item>& items,
               typename std::list<Item>::iterator found) {
  items.splice(items.begin(), items, found);
  if (items.size() > kMostVariants) items.pop_back();
  return items.front();
}

// Any thread may use it.
class Variants {
 public:
  Variants(std::shared_ptr<const Model> first,
           std::shared_ptr<const KeptSource> source, CompileVariant compile)
      : first_{ShapesOf(first->interface), source->assumed(), std::move(first)},
        source_(std::move(source)),
        compile_(std::move(compile)) {}

  const std::shared_ptr<const Model>& first() const { return first_.model; }
  const Interface& interface() const { return first()->interface; }

  // `learned` is what other variants have found out about this call.
  absl::StatusOr<std::shared_ptr<const Model>> For(
      const DeclaredShapes& shapes, const Outcomes& learned,
      absl::Span<const Tensor> inputs) {
    if (auto model = Find(shapes, learned)) return model;
    const std::scoped_lock lock(compiling_);
    if (auto model = Find(shapes, learned)) return model;
    Variant variant = {shapes, learned, nullptr};
    WEFT_RETURN_IF_ERROR(WithStack([&] {
      return source_->Use(
          [&](OnnxSource source, const BeforeReading& before_reading) {
            return Compile(std::move(source), before_reading, inputs, variant);
          });
    }));
    const std::scoped_lock listed(listing_);
    return UseFirst(others_, others_.insert(others_.end(), std::move(variant)))
        .model;
  }

 private:
  std::shared_ptr<const Model> Find(const DeclaredShapes& shapes,
                                    const Outcomes& learned) {
    const std::scoped_lock lock(listing_);
    const auto found = std::ranges::find_if(others_, [&](const Variant& each) {
      return each.Serves(shapes, learned);
    });
    if (found != others_.end()) return UseFirst(others_, found).model;
    return first()->new_context && first_.Serves(shapes, learned) ? first()
                                                                  : nullptr;
  }

  absl::Status Compile(OnnxSource source, const BeforeReading& before_reading,
                       absl::Span<const Tensor> inputs,
                       Variant& variant) const {
    source.dims.clear();
    source.shapes = variant.shapes;
    // Those with an initializer among the ports are fed.
    for (const Port& port : interface().inputs) source.fed.insert(port.name);
    source.assumed = variant.assumed;
    if (source.assumed.empty()) {
      WEFT_ASSIGN_OR_RETURN(variant.model, compile_(source, before_reading));
      if (variant.model->new_context) return absl::OkStatus();
    }
    for (const Tensor& input : inputs)
      WEFT_RETURN_IF_ERROR(FetchIfOnDevice(input));
    WEFT_RETURN_IF_ERROR(
        AssumeAsIn(interface(), inputs, source, before_reading));
    variant.assumed = source.assumed;
    WEFT_ASSIGN_OR_RETURN(variant.model, compile_(source, before_reading));
    if (variant.model->new_context ||
        variant.shapes != ExactShapes(interface(), inputs))
      return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(const ImportedOnnx imported,
                          ImportOnnxFrom(source, before_reading));
    return imported.needs_call;
  }

  const Variant first_;
  const std::shared_ptr<const KeptSource> source_;
  const CompileVariant compile_;
  std::mutex compiling_;
  std::mutex listing_;
  std::list<Variant> others_;
};

class VaryingContext final : public Context {
 public:
  VaryingContext(std::shared_ptr<Variants> variants, int threads)
      : variants_(std::move(variants)),
        threads_(threads),
        tries_first_(variants_->first()->new_context != nullptr) {}

  absl::Status RunInto(absl::Span<const Value> args, absl::Span<Tensor> places,
                       Value& result) override {
    const Cancellation::Call call(cancellation_);
    const auto run = [&](const std::shared_ptr<const Model>& model) {
      return Attempt(model, args, places, result);
    };
    absl::Status status;
    if (tries_first_) {
      status = run(variants_->first());
      if (status.ok() || absl::IsCancelled(status)) return status;
      // Wrong shapes fail at once, but a refusal may come late in the call.
      tries_first_ = !IsRunTimeRefusal(status);
    }
    const Interface& interface = variants_->interface();
    const std::vector<Tensor> inputs =
        TensorsIn(TupleValue{{args.begin(), args.end()}});
    WEFT_RETURN_IF_ERROR(
        CheckPortCounts(interface, inputs.size(), interface.outputs.size()));
    const absl::StatusOr<DeclaredShapes> shapes = ShapesFor(interface, inputs);
    if (!shapes.ok()) return status.ok() ? shapes.status() : status;
    if (tries_first_ && *shapes == ShapesOf(interface)) return status;

    status = Search(*shapes, inputs, run);
    const std::string conflict =
        status.ok() ? "" : DescribeTwoSizes(interface, inputs);
    return conflict.empty()
               ? status
               : absl::Status(
                     status.code(),
                     absl::StrCat(conflict, ", and then: ", status.message()));
  }

  bool Cancel() override {
    const bool is_under_way = cancellation_.Request();
    Context* const running = running_.load();
    return running != nullptr ? running->Cancel() : is_under_way;
  }

  void SetSeed(std::optional<uint64_t> seed) override { seed_ = seed; }

 private:
  struct Opened {
    std::shared_ptr<const Model> model;
    std::unique_ptr<Context> context;
  };

  // A failed assumption is learned, and any other refusal fixes the sizes. Each
  // can happen only once, so this ends.
  absl::Status Search(
      DeclaredShapes shapes, absl::Span<const Tensor> inputs,
      absl::FunctionRef<absl::Status(const std::shared_ptr<const Model>&)>
          run) {
    Outcomes learned;
    while (true) {
      WEFT_ASSIGN_OR_RETURN(const auto model,
                            variants_->For(shapes, learned, inputs));
      absl::Status status =
          absl::UnimplementedError("the sizes do not settle the model");
      if (model->new_context) {
        status = run(model);
        if (!IsRunTimeRefusal(status)) return status;
      }
      if (const auto needed = AssumptionNeeded(status)) {
        if (!learned.insert(*needed).second) return status;
      } else {
        const DeclaredShapes exact =
            ExactShapes(variants_->interface(), inputs);
        if (std::exchange(shapes, exact) == exact) return status;
      }
    }
  }

  absl::Status Attempt(const std::shared_ptr<const Model>& model,
                       absl::Span<const Value> args, absl::Span<Tensor> places,
                       Value& result) {
    if (model->interface.outputs.size() !=
        variants_->interface().outputs.size())
      return absl::InvalidArgumentError(
          "an output that is no tensor must declare its type");
    auto found = std::ranges::find(opened_, model, &Opened::model);
    if (found == opened_.end())
      found = opened_.insert(found, {model, model->new_context(threads_)});
    Context& context = *UseFirst(opened_, found).context;
    context.SetSeed(seed_);
    // After a refusal, the call starts again with another variant.
    if (model->interface.may_refuse) WithdrawDonations(places, args);
    running_ = &context;
    const absl::Cleanup end = [&] { running_ = nullptr; };
    return cancellation_.is_requested() ? Cancellation::Error()
                                        : context.RunInto(args, places, result);
  }

  const std::shared_ptr<Variants> variants_;
  const int threads_;
  bool tries_first_;
  std::optional<uint64_t> seed_;
  std::list<Opened> opened_;
  Cancellation cancellation_;
  std::atomic<Context*> running_ = nullptr;
};

}  // namespace

bool MayNeedVariants(const Model& first) {
  const Interface& interface = first.interface;
  std::set<std::string> names;
  for (const Port& port : interface.inputs) {
    for (const Port::Dim& dim : port.dims.value_or(std::vector<Port::Dim>())) {
      if (!dim.name.empty() && !names.insert(dim.name).second) return true;
    }
  }
  return !first.new_context || interface.may_refuse ||
         !interface.defaults.empty() || !interface.input_groups.empty();
}

std::shared_ptr<const Model> WithVariants(
    std::shared_ptr<const Model> first,
    std::shared_ptr<const KeptSource> source, CompileVariant compile) {
  Model model = *first;
  model.new_context = [variants = std::make_shared<Variants>(
                           std::move(first), source, compile)](int threads) {
    return std::make_unique<VaryingContext>(variants, threads);
  };
  model.with_inputs = [source, compile](const std::vector<std::string>& names)
      -> absl::StatusOr<std::shared_ptr<const Model>> {
    std::shared_ptr<const Model> fed;
    WEFT_RETURN_IF_ERROR(
        source->Use([&](OnnxSource kept,
                        const BeforeReading& before_reading) -> absl::Status {
          kept.fed.insert(names.begin(), names.end());
          WEFT_ASSIGN_OR_RETURN(fed, compile(kept, before_reading));
          return absl::OkStatus();
        }));
    return WithVariants(std::move(fed), source, compile);
  };
  return std::make_shared<const Model>(std::move(model));
}

}  // namespace weft
