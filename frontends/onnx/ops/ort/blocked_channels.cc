#include "frontends/onnx/ops/ort/blocked_channels.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/ort/fused_activation.h"
#include "runtime/system/processor.h"

namespace weft::onnx_import {
namespace {

constexpr std::string_view kDomain = "com.microsoft.nchwc";
constexpr auto kIndifferent = std::to_array<std::string_view>(
    {"Add", "BiasGelu", "Concat", "FastGelu", "Gelu", "HardSigmoid",
     "HardSwish", "Mul", "QuickGelu", "Relu", "Sigmoid", "Sum", "Tanh"});

// The file does not say. ONNX Runtime takes that of the processor that it is
// on.
int64_t BlockSize() {
  const InstructionSet host = HostInstructionSet();
  return host.architecture == "x86_64" &&
                 std::ranges::count(host.extensions, "avx512f") == 0
             ? 8
             : 16;
}

Dim RoundedUp(const Dim& channels) {
  return CeilDiv(channels, BlockSize()) * BlockSize();
}

void RequireSameBlocks(const Expr& condition) {
  Require(
      condition,
      "ONNX Runtime optimised this file for a processor with other vectors; "
      "use the original, or save it at the level ORT_ENABLE_EXTENDED");
}

void ImportReorderInput(NodeImporter& node) {
  const Array x = node.Flag("channels_last") ? node.Input(0).MoveAxis(-1, 1)
                                             : node.Input(0);
  node.SetOutput(x.PadAxis(1, 0, RoundedUp(x.dim(1)) - x.dim(1)));
}

void ImportReorderOutput(NodeImporter& node) {
  const int64_t channels = node.Positive("channels");
  RequireSameBlocks(Eq(node.Input(0).dim(1), RoundedUp(channels)));
  const Array y = node.Input(0).Slice(1, 0, channels);
  node.SetOutput(node.Flag("channels_last") ? y.MoveAxis(1, -1) : y);
}

// The outputs are in blocks, and so are the inputs if they fill one.
void ImportConv(NodeImporter& node) {
  const Array stored = node.Input(1).OfRank(4, "the weights");
  const int64_t outer = BlockSize();
  const int64_t inner = AsInt(stored.dim(1)) < outer ? 1 : outer;
  RequireSameBlocks(And(Eq(FloorMod(stored.dim(0), outer), 0),
                        Eq(FloorMod(stored.dim(1), inner), 0)));
  const Array weights =
      stored
          .Reshape({FloorDiv(stored.dim(0), outer),
                    FloorDiv(stored.dim(1), inner), stored.dim(2),
                    stored.dim(3), inner, outer})
          .Transpose({0, 5, 1, 4, 2, 3})
          .Reshape(stored.dims());
  node.SetOutput(FusedConvolution(node, weights));
}

auto Pool(std::string_view op_type) {
  return [op_type](NodeImporter& node) {
    node.SetOutput(node.Delegate(op_type, 19, {node.Input(0)}));
  };
}

void ImportUpsample(NodeImporter& node) {
  const Array x = node.Input(0).OfRank(4, "the input");
  const Ints scales = node.PerAxis("scales", 4, 1);
  const auto text = [&](std::string_view name,
                        std::initializer_list<std::string_view> choices) {
    return String(std::string(node.Choice(name, choices)));
  };
  node.SetOutput(CallOf(
      "resize",
      {x.expr(),
       Shape({Extent(x.dim(2) * scales[2]), Extent(x.dim(3) * scales[3])})},
      {{"mode", text("mode", {"nearest", "linear"})},
       {"coordinates", text("coordinate_transformation_mode",
                            {"asymmetric", "half_pixel", "align_corners"})},
       {"rounding", String("floor")}}));
}

// It only shows the blocks, or hides them again, so that two images broadcast.
void ImportReshape(NodeImporter& node) {
  node.Input(1);
  node.Flag("allowzero");
  node.SetOutput(node.Input(0));
}

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's blocked convolutions",
    {
        {"com.microsoft.nchwc.AveragePool", 0, Pool("AveragePool")},
        {"com.microsoft.nchwc.Conv", 0, ImportConv},
        {"com.microsoft.nchwc.GlobalAveragePool", 0, Pool("GlobalAveragePool")},
        {"com.microsoft.nchwc.GlobalMaxPool", 0, Pool("GlobalMaxPool")},
        {"com.microsoft.nchwc.MaxPool", 0, Pool("MaxPool")},
        {"com.microsoft.nchwc.ReorderInput", 0, ImportReorderInput},
        {"com.microsoft.nchwc.ReorderOutput", 0, ImportReorderOutput},
        {"com.microsoft.nchwc.Reshape", 0, ImportReshape},
        {"com.microsoft.nchwc.Upsample", 0, ImportUpsample},
    });

bool HasBlockedChannels(const ModelGraph& graph) {
  return std::ranges::any_of(graph.nodes, [](const ModelNode& node) {
    return node.domain == kDomain ||
           std::ranges::any_of(
               node.attributes, [](const ModelAttribute& attribute) {
                 const auto* inner = std::get_if<Subgraph>(&attribute.value);
                 return inner != nullptr && HasBlockedChannels(**inner);
               });
  });
}

}  // namespace

void MarkUsersOfBlockedChannels(ModelGraph& graph) {
  if (!HasBlockedChannels(graph)) return;
  absl::flat_hash_set<std::string> blocked;
  const auto is_blocked = [&](const std::string& name) {
    return blocked.contains(name);
  };
  for (ModelNode& node : graph.nodes) {
    for (ModelAttribute& attribute : node.attributes) {
      if (auto* inner = std::get_if<Subgraph>(&attribute.value)) {
        auto marked = std::make_shared<ModelGraph>(**inner);
        MarkUsersOfBlockedChannels(*marked);
        *inner = std::move(marked);
      }
    }
    if (node.domain != kDomain && std::ranges::none_of(node.inputs, is_blocked))
      continue;
    if (std::ranges::count(kIndifferent, node.op_type) == 0)
      node.domain = kDomain;
    if (node.op_type != "ReorderOutput")
      blocked.insert(node.outputs.begin(), node.outputs.end());
  }
}

}  // namespace weft::onnx_import
