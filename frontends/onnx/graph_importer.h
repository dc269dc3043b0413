// Imports the nodes of a graph in order, with its subgraphs and the functions
// that it calls. It goes on past what it cannot import, so as to find every
// unsupported feature in one run.

#ifndef WEFT_FRONTENDS_ONNX_GRAPH_IMPORTER_H_
#define WEFT_FRONTENDS_ONNX_GRAPH_IMPORTER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "frontends/onnx/assumptions.h"
#include "frontends/onnx/file/model.h"
#include "frontends/onnx/random_keys.h"
#include "frontends/onnx/values/graph_value.h"

namespace weft::onnx_import {

class GraphImporter {
 public:
  GraphImporter(const Model& model, Assumptions& assumptions,
                RandomKeys& random_keys)
      : model_(model), assumptions_(assumptions), random_keys_(random_keys) {}

  // An input or an output that could not be imported is null.
  GraphValues ImportMain(
      const absl::flat_hash_map<std::string, GraphValue>& inputs);

  // Does `work`, and notes what makes it give up.
  void Try(const std::string& place, absl::FunctionRef<void()> work);
  // The first fault, or else the list of unsupported features.
  absl::Status status() const;
  // Whether all that stopped it is what the inputs of a call may settle.
  bool needs_call() const {
    return first_error_.ok() && !unsupported_.empty() && !lacks_feature_;
  }

 private:
  struct Scope {
    // That of the graph around a subgraph.
    const Scope* outer = nullptr;
    const ModelGraph& graph;
    std::optional<int64_t> opset;
    // Those of the call, in a function.
    const std::vector<ModelAttribute>* attributes = nullptr;
    std::string place = {};
    // Whether a product outside the graph depends on its outputs.
    bool feeds_product = false;
    // The step of each loop that the graph is in.
    Dims steps = {};
    // The values on which a product depends.
    absl::flat_hash_set<std::string> before_products = {};
    // Empty where import failed; null for an argument that is left out.
    absl::flat_hash_map<std::string, std::optional<GraphValue>> values = {};
    // Whether a product depends on an output of `node`.
    bool Feeds(const ModelNode& node) const;
  };

  static void Define(Scope& scope, const std::string& name,
                     const std::optional<GraphValue>& value);
  std::optional<GraphValue> ValueNamed(const Scope& scope,
                                       const std::string& name) const;
  void FindWhatFeedsProducts(Scope& scope) const;
  void ImportBody(Scope& scope);
  GraphValues ImportNode(const Scope& scope, const ModelNode& node,
                         const std::string& place);
  GraphValues InputsOf(const Scope& scope, const ModelNode& node) const;
  GraphValues CallFunction(const Scope& caller, const ModelFunction& function,
                           const ModelNode& node, const std::string& place);
  GraphValues ImportNested(Scope scope, const GraphValues& args);
  void NoteUnsupported(std::string feature, const std::string& place);

  const Model& model_;
  Assumptions& assumptions_;
  RandomKeys& random_keys_;
  int depth_ = 0;
  int64_t nested_nodes_ = 0;
  // Each feature, and the places that need it.
  std::map<std::string, std::vector<std::string>> unsupported_;
  bool lacks_feature_ = false;
  absl::Status first_error_;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_GRAPH_IMPORTER_H_
