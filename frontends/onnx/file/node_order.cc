#include "frontends/onnx/file/node_order.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace weft::onnx_import {
namespace {

using Producers = absl::flat_hash_map<std::string, size_t>;

std::vector<std::string> CapturesOf(const ModelGraph& graph,
                                    const Producers& producers) {
  std::set<std::string> names;
  const auto read = [&](std::string_view name) {
    if (!name.empty() && !producers.contains(name)) names.emplace(name);
  };
  for (const ModelNode& node : graph.nodes)
    std::ranges::for_each(ValuesReadBy(node), read);
  for (const ModelPort& port : graph.outputs) read(port.name);
  for (const ModelPort& port : graph.inputs) names.erase(port.name);
  for (const ModelInitializer& each : graph.initializers)
    names.erase(each.name);
  return {names.begin(), names.end()};
}

// A cycle is cut where it is met, and the importer then reports it.
std::vector<size_t> DepthFirstOrder(const std::vector<ModelNode>& nodes,
                                    const Producers& producers) {
  struct Visit {
    size_t node;
    std::vector<std::string_view> unread;
  };
  std::vector<size_t> order;
  std::vector<Visit> stack;
  std::vector<bool> is_met(nodes.size());
  const auto meet = [&](size_t node) {
    if (!is_met[node]) stack.push_back({node, ValuesReadBy(nodes[node])});
    is_met[node] = true;
  };
  for (size_t root = 0; root < nodes.size(); ++root) {
    for (meet(root); !stack.empty();) {
      auto& [node, unread] = stack.back();
      if (unread.empty()) {
        order.push_back(node);
        stack.pop_back();
        continue;
      }
      const auto producer = producers.find(unread.back());
      unread.pop_back();
      if (producer != producers.end()) meet(producer->second);
    }
  }
  return order;
}

}  // namespace

std::vector<std::string_view> ValuesReadBy(const ModelNode& node) {
  std::vector<std::string_view> names(node.inputs.begin(), node.inputs.end());
  for (const ModelAttribute& attribute : node.attributes) {
    if (const auto* graph = std::get_if<Subgraph>(&attribute.value))
      names.insert(names.end(), (*graph)->captures.begin(),
                   (*graph)->captures.end());
  }
  return names;
}

void SortNodes(ModelGraph& graph) {
  Producers producers;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    graph.nodes[i].position = i;
    for (const std::string& name : graph.nodes[i].outputs)
      producers.try_emplace(name, i);
  }
  producers.erase("");
  graph.captures = CapturesOf(graph, producers);
  std::vector<ModelNode> sorted;
  for (const size_t i : DepthFirstOrder(graph.nodes, producers))
    sorted.push_back(std::move(graph.nodes[i]));
  graph.nodes = std::move(sorted);
}

}  // namespace weft::onnx_import
