#include "runtime/model.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/device_storage.h"
#include "runtime/machine/object_pool.h"
#include "runtime/status_macros.h"
#include "runtime/tensor_forms.h"
#include "runtime/value_text.h"

namespace weft {
namespace {

// Whether a result is copied to this output, or else takes its place.
bool IsToBeFilled(const Tensor& output) {
  return output.defined() && !IsOnDevice(output);
}

absl::Status CheckCount(size_t expected, size_t actual, const char* noun) {
  if (expected == actual) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the model has ", expected, " ", noun,
                   expected == 1 ? "" : "s", ", but got ", actual));
}

}  // namespace

absl::Status CheckPortCounts(const Interface& interface, size_t inputs,
                             size_t outputs) {
  WEFT_RETURN_IF_ERROR(CheckCount(interface.inputs.size(), inputs, "input"));
  return CheckCount(interface.outputs.size(), outputs, "output");
}

std::string DescribeTwoSizes(const Interface& interface,
                             absl::Span<const Tensor> inputs) {
  std::map<std::string, int64_t> sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<std::vector<Port::Dim>>& dims =
        interface.inputs[i].dims;
    if (!dims || std::ssize(*dims) != inputs[i].rank()) continue;
    for (size_t axis = 0; axis < dims->size(); ++axis) {
      const std::string& name = (*dims)[axis].name;
      const int64_t size = inputs[i].shape()[axis];
      const int64_t first = sizes.try_emplace(name, size).first->second;
      if (!name.empty() && size != first)
        return absl::StrCat("the call gives `", name, "` the sizes ", first,
                            " and ", size);
    }
  }
  return "";
}

absl::StatusOr<TensorCaller> TensorCaller::Make(
    std::shared_ptr<const Model> model, int threads) {
  if (!model->interface.obstacle.empty())
    return absl::InvalidArgumentError(model->interface.obstacle);
  return TensorCaller(std::move(model), threads);
}

TensorCaller::TensorCaller(std::shared_ptr<const Model> model, int threads)
    : model_(std::move(model)),
      context_(model_->new_context(threads)),
      args_(model_->interface.inputs.size()),
      places_(model_->interface.outputs.size()),
      results_(places_.size()) {}

absl::Status TensorCaller::Run(absl::Span<const Tensor> inputs,
                               absl::Span<Tensor> outputs) {
  WEFT_RETURN_IF_ERROR(
      CheckPortCounts(model_->interface, inputs.size(), outputs.size()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (model_->interface.inputs[i].form != Port::Form::kTensor)
      WEFT_RETURN_IF_ERROR(FetchIfOnDevice(inputs[i]));
  }
  WEFT_RETURN_IF_ERROR(OfferPlaces(inputs, outputs));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = model_->interface.inputs[i];
    args_[i] = FromTensorForm(inputs[i], port.form, port.dtype);
  }
  absl::Status status =
      context_->RunInto(args_, absl::MakeSpan(places_), result_);
  size_t next = 0;
  if (status.ok()) status = Collect(result_, outputs, next);
  if (status.ok()) Deliver(outputs);
  // The caller may free its tensors as soon as this returns.
  Clear(result_);
  for (Value& arg : args_) Clear(arg);
  for (Tensor& place : places_) place = Tensor();
  for (Tensor& each : results_) each = Tensor();
  return status;
}

absl::Status TensorCaller::OfferPlaces(absl::Span<const Tensor> inputs,
                                       absl::Span<const Tensor> outputs) {
  const Interface& interface = model_->interface;
  donated_.clear();
  for (size_t i = 0; i < outputs.size(); ++i) {
    for (size_t j = 0; outputs[i].defined() && j < inputs.size() + i; ++j) {
      const bool is_input = j < inputs.size();
      if (!Overlap(outputs[i],
                   is_input ? inputs[j] : outputs[j - inputs.size()]))
        continue;
      if (is_input && (donated_.empty() || donated_.back() != i) &&
          outputs[i].data() == inputs[j].data() &&
          outputs[i].byte_size() == inputs[j].byte_size()) {
        donated_.push_back(i);
        continue;
      }
      return absl::InvalidArgumentError(
          absl::StrCat("the output `", interface.outputs[i].name,
                       "` overlaps the ", is_input ? "input `" : "output `",
                       (is_input ? interface.inputs[j]
                                 : interface.outputs[j - inputs.size()])
                           .name,
                       "`"));
    }
  }
  std::ranges::copy(outputs, places_.begin());
  return absl::OkStatus();
}

// Nothing is written to an output until all results are known to fit.
absl::Status TensorCaller::Collect(const Value& result,
                                   absl::Span<const Tensor> outputs,
                                   size_t& next) {
  if (const auto* tuple = std::get_if<TupleValue>(&result)) {
    for (const Value& item : tuple->items)
      WEFT_RETURN_IF_ERROR(Collect(item, outputs, next));
    return absl::OkStatus();
  }
  const size_t i = next++;
  const Tensor& output = outputs[i];
  Tensor& tensor = results_[i];
  WEFT_ASSIGN_OR_RETURN(tensor, ToTensorForm(result));
  if (IsOnDevice(output) && output.size() > 0 &&
      output.data() == tensor.data()) {
    // It was donated, and has been updated in place.
    tensor = output;
    return absl::OkStatus();
  }
  if (IsToBeFilled(output) &&
      (output.dtype() != tensor.dtype() || output.shape() != tensor.shape())) {
    return absl::InvalidArgumentError(
        absl::StrCat("the output `", model_->interface.outputs[i].name, "` is ",
                     FormatValueType(tensor), ", but its buffer is ",
                     FormatValueType(output)));
  }
  // Another result may be about to overwrite a donated input.
  const auto lies_in = [&](size_t donated) {
    return Overlap(tensor, outputs[donated]);
  };
  const bool needs_copy =
      IsToBeFilled(output)
          ? output.data() != tensor.data() &&
                std::ranges::any_of(donated_, lies_in)
          : !places_[i].defined() || places_[i].data() != tensor.data();
  if (needs_copy) {
    WEFT_ASSIGN_OR_RETURN(tensor, tensor.Clone());
  }
  return absl::OkStatus();
}

void TensorCaller::Deliver(absl::Span<Tensor> outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!IsToBeFilled(outputs[i])) {
      outputs[i] = std::move(results_[i]);
    } else if (outputs[i].data() != results_[i].data() &&
               outputs[i].size() > 0) {
      std::memcpy(outputs[i].data(), results_[i].data(),
                  outputs[i].byte_size());
    }
  }
}

}  // namespace weft
