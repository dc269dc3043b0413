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
#include "frontends/onnx/language.h"
#include "frontends/onnx/model.h"

namespace weft::onnx_import {

class GraphImporter {
 public:
  explicit GraphImporter(const Model& model) : model_(model) {}

  // An input or an output that could not be imported is null.
  Arrays ImportMain(const absl::flat_hash_map<std::string, Array>& inputs);

  // Does `work`, and notes what makes it give up.
  void Try(const std::string& place, absl::FunctionRef<void()> work);
  // The first fault, or else the list of unsupported features.
  absl::Status status() const;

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
    // The values on which a product depends.
    absl::flat_hash_set<std::string> before_products = {};
    // Empty where import failed; null for an argument that is left out.
    absl::flat_hash_map<std::string, std::optional<Array>> values = {};

    // The values of int4 and uint4.
    absl::flat_hash_set<std::string> four_bits = {};

    bool HoldsFourBits(const std::string& name) const;
    // Whether a product depends on an output of `node`.
    bool Feeds(const ModelNode& node) const;
  };

  static void Define(Scope& scope, const std::string& name,
                     const std::optional<Array>& value);
  std::optional<Array> ValueNamed(const Scope& scope,
                                  const std::string& name) const;
  void FindWhatFeedsProducts(Scope& scope) const;
  void ImportBody(Scope& scope);
  Arrays ImportNode(Scope& scope, const ModelNode& node,
                    const std::string& place);
  Arrays InputsOf(const Scope& scope, const ModelNode& node) const;
  Arrays CallFunction(const Scope& caller, const ModelFunction& function,
                      const ModelNode& node, const std::string& place);
  Arrays ImportNested(Scope scope, const Arrays& args);

  const Model& model_;
  int depth_ = 0;
  int64_t nested_nodes_ = 0;
  // Each feature, and the places that need it.
  std::map<std::string, std::vector<std::string>> unsupported_;
  absl::Status first_error_;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_GRAPH_IMPORTER_H_
