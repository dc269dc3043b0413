#include "transforms/fuse/fuse_layers.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/uses.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "transforms/fuse/bands.h"
#include "transforms/fuse/layer.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/outline.h"

namespace weft {
namespace {

// Each layer that overlaps makes the bands of all before it taller.
constexpr size_t kMostLayers = 3;

struct Chain {
  std::vector<Layer> layers;
  std::vector<size_t> positions;
};

int64_t ChannelsOf(const Expr& tensor) {
  const List<Expr> dims = DimsOf(tensor);
  return dims.empty() ? 0 : AsInt(dims.back()).value_or(0);
}

class LayerFuser {
 public:
  LayerFuser(const Function& function, const Module& module,
             const PassContext& context, PrivateFunctions& kernels)
      : uses_(function),
        constants_(function),
        module_(module),
        context_(context),
        kernels_(kernels) {}

  Stmt Fuse(Seq seq) {
    std::vector<Stmt> stmts(seq.stmts().begin(), seq.stmts().end());
    bool changed = false;
    for (const Chain& chain : FindChains(stmts)) {
      if (chain.layers.size() < 2) continue;
      Let last = stmts[chain.positions.back()].As<Let>();
      context_.Remark(last.value().span(), chain.layers.size(),
                      " layers run depth-first");
      last.set_value(WithSpan(Merge(chain.layers), last.value().span()));
      for (const size_t position : chain.positions) stmts[position] = Stmt();
      stmts[chain.positions.back()] = std::move(last);
      changed = true;
    }
    return changed ? Sequence(stmts) : std::move(seq);
  }

 private:
  // Widest tensors first, so that chains end at the bottlenecks.
  std::vector<Chain> FindChains(List<Stmt> stmts) const {
    std::vector<Chain> chains;
    absl::flat_hash_map<Expr, size_t> chain_ending_in;
    for (size_t i = 0; i < stmts.size(); ++i) {
      std::optional<Layer> layer = Layer::Of(stmts[i], module_, context_);
      if (layer && !constants_.Contains(layer->call.result))
        chains.push_back({{*std::move(layer)}, {i}});
    }
    std::ranges::sort(chains, {}, [](const Chain& chain) {
      return std::pair(-ChannelsOf(chain.layers[0].input), chain.positions[0]);
    });
    for (size_t i = 0; i < chains.size(); ++i)
      chain_ending_in[chains[i].layers[0].call.result] = i;
    for (Chain& next : chains) {
      const auto found = chain_ending_in.find(next.layers[0].input);
      if (found == chain_ending_in.end()) continue;
      const size_t place = found->second;
      Chain joined = chains[place];
      std::ranges::copy(next.layers, std::back_inserter(joined.layers));
      std::ranges::copy(next.positions, std::back_inserter(joined.positions));
      if (uses_.Of(next.layers[0].input) != 1 || !Pays(joined.layers)) continue;
      chain_ending_in[joined.layers.back().call.result] = place;
      chains[place] = std::move(joined);
      next = Chain();
    }
    return chains;
  }

  bool Pays(List<Layer> chain) const {
    const List<Layer> readers = chain.subspan(1);
    int64_t widest = 0;
    for (const Layer& layer : readers)
      widest = std::max(widest, ChannelsOf(layer.input));
    // Windows that overlap need tall bands, in which a wider tensor would leave
    // the cache.
    const auto can_follow = [&](const Layer& layer) {
      const std::optional<Reach> reach = layer.ReachInto(layer.input);
      return reach && (reach->span <= reach->stride ||
                       ChannelsOf(layer.input) == widest);
    };
    return chain.size() <= kMostLayers &&
           std::ranges::all_of(readers, can_follow) &&
           MayHaveBands(chain, *context_.target);
  }

  Call Merge(List<Layer> chain) {
    absl::flat_hash_map<Var, Expr> literals;
    for (const Layer& layer : chain)
      literals.insert(layer.call.literals.begin(), layer.call.literals.end());
    const Var out("out", chain.back().call.result.type(), VarKind::kMutable);
    return kernels_.CallToFill("layers", out,
                               BuildBands(chain, out, *context_.target),
                               literals, constants_);
  }

  UseCounts uses_;
  ConstantValues constants_;
  const Module& module_;
  const PassContext& context_;
  PrivateFunctions& kernels_;
};

}  // namespace

void FuseLayers(Module& module, const PassContext& context) {
  if (!context.target->has_scratch_memory) return;
  PrivateFunctions kernels(module);
  for (size_t i = 0, count = module.size(); i < count; ++i) {
    Function function = module.function(i);
    if (function.is_kernel() || ReusesMemory(function)) continue;
    LayerFuser fuser(function, module, context, kernels);
    RewriteInPlace(function,
                   [&](Seq seq) { return fuser.Fuse(std::move(seq)); });
    module.function(i) = std::move(function);
  }
  KeepReachable(module, [](const Module::Entry& entry) {
    return !IsGenerated(entry.function) || !IsPrivate(entry.function);
  });
}

}  // namespace weft
