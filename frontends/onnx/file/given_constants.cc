#include "frontends/onnx/file/given_constants.h"

#include <memory>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "frontends/onnx/errors.h"
#include "runtime/status_macros.h"

namespace weft::onnx_import {
namespace {

using Constants = std::map<std::string, Tensor>;

// `old` is null if it could not be read, as external data that is absent.
absl::StatusOr<StoredTensor> Replacement(const Constants::value_type& constant,
                                         const StoredTensor* stored) {
  const auto& [name, given] = constant;
  if (stored != nullptr && !stored->type->is_plain())
    return Lacking("replacing the initializer ", Quote(name), ", which holds ",
                   stored->type->name);
  const Tensor* const old = stored != nullptr ? &stored->data : nullptr;
  if (old == nullptr ||
      (old->dtype() == given.dtype() && old->shape() == given.shape())) {
    WEFT_ASSIGN_OR_RETURN(const Tensor copy, given.Clone());
    return StoredTensor::Plain(copy);
  }
  return Invalid("the initializer ", Quote(name), " is ",
                 FormatTensorType(old->dtype(), old->shape()),
                 ", but is given as ",
                 FormatTensorType(given.dtype(), given.shape()));
}

absl::Status ReplaceWeights(const Constants& constants, ModelGraph& graph) {
  for (auto& [name, tensor] : graph.initializers) {
    const auto found = constants.find(name);
    if (found == constants.end()) continue;
    WEFT_ASSIGN_OR_RETURN(
        tensor, Replacement(*found, tensor.ok() ? &*tensor : nullptr));
  }
  for (ModelNode& node : graph.nodes) {
    const bool is_constant = node.op_type == "Constant" &&
                             node.domain.empty() && node.outputs.size() == 1;
    const auto found =
        is_constant ? constants.find(node.outputs[0]) : constants.end();
    for (ModelAttribute& attribute : node.attributes) {
      if (found != constants.end()) {
        attribute.name = "value";
        WEFT_ASSIGN_OR_RETURN(
            attribute.value,
            Replacement(*found, std::get_if<StoredTensor>(&attribute.value)));
      } else if (const auto* subgraph =
                     std::get_if<Subgraph>(&attribute.value)) {
        auto changed = std::make_shared<ModelGraph>(**subgraph);
        WEFT_RETURN_IF_ERROR(ReplaceWeights(constants, *changed));
        attribute.value = Subgraph(std::move(changed));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SetConstants(const Constants& constants, ModelGraph& graph) {
  if (constants.empty()) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(ReplaceWeights(constants, graph));
  absl::flat_hash_set<std::string> initialized;
  for (const ModelInitializer& initializer : graph.initializers)
    initialized.insert(initializer.name);
  for (const ModelPort& input : graph.inputs) {
    const auto found = constants.find(input.name);
    if (found != constants.end() && !initialized.contains(input.name))
      graph.initializers.push_back({input.name, Replacement(*found, nullptr)});
  }
  return absl::OkStatus();
}

}  // namespace weft::onnx_import
