#include "driver/kernel_origins.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/statistics.h"
#include "driver/symbol_bindings.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/graph/outline.h"

namespace weft {
namespace {

using Bindings = absl::flat_hash_map<Var, Expr>;

Bindings CallsIn(const Module& module) {
  Bindings calls;
  for (const auto& [name, function] : module.entries()) {
    if (function.is_kernel()) continue;
    Walk<Sharing::kDag>(function, [&](const Let& let) {
      if (let.value().Is<Call>()) calls[let.var()] = let.value();
    });
  }
  return calls;
}

// `result`, and then the values that fusion has removed and that its kernel
// computes on the way.
std::vector<Var> CoveredBy(const Var& result, const Bindings& before,
                           const Bindings& after) {
  std::vector<Var> covered;
  std::vector<Var> pending = {result};
  absl::flat_hash_set<Var> seen;
  while (!pending.empty()) {
    const auto found = before.find(pending.back());
    pending.pop_back();
    if (found == before.end()) continue;
    covered.push_back(found->first);
    for (const Expr& arg : found->second.As<Call>().args()) {
      const auto* var = arg.TryAs<Var>();
      if (var != nullptr && !after.contains(*var) && seen.insert(*var).second)
        pending.push_back(*var);
    }
  }
  return covered;
}

std::vector<std::string> SourcesOf(List<Var> covered, const Bindings& before) {
  std::vector<std::string> sources;
  for (const Var& var : covered) {
    const std::string place = before.at(var).span().Location();
    if (!place.empty() && std::ranges::count(sources, place) == 0)
      sources.insert(sources.begin(), place);
  }
  return sources;
}

// In the caller's symbols.
Expr FlopsOf(const Function& kernel, List<Expr> args) {
  const Expr flops = CollectStatistics(kernel).flops;
  const auto symbols = BindParameters(kernel, args);
  return flops && symbols ? Substitute(flops, *symbols) : Expr();
}

}  // namespace

// Sources are taken before anything is fused, and work is counted in loops.
void KernelOrigins::AfterPass(std::string_view pass, const Module& module) {
  if (pass == "lower-ops" || pass == "fuse-rows" || pass == "fuse-layers") {
    RecordSites(module);
    is_lowered_ = true;
  } else if (is_lowered_) {
    // It holds the weights as they were before packing.
    if (pass == "split-constant-stages" || pass == "plan-memory")
      unfused_ = Module();
    for (const auto& [var, value] : CallsIn(module)) {
      const auto* callee = value.As<Call>().callee().TryAs<Global>();
      if (callee != nullptr && sites_.contains(var))
        sites_[var].kernel = callee->name();
    }
  } else if (pass == "decompose-ops" || pass == "fold-small-constants") {
    unfused_ = module;
  }
}

void KernelOrigins::RecordSites(const Module& lowered) {
  const auto unmerged = std::exchange(sites_, {});
  by_location_.clear();
  const Function& entry = *lowered.Find(entry_);
  params_.assign(entry.params().begin(), entry.params().end());
  if (entry.is_kernel()) entry_flops_ = CollectStatistics(entry).flops;
  const Bindings before = CallsIn(unfused_);
  const Bindings after = CallsIn(lowered);
  for (const auto& [var, value] : after) {
    const auto* callee = value.As<Call>().callee().TryAs<Global>();
    if (callee == nullptr || !lowered.Find(callee->name())->is_kernel())
      continue;
    const std::vector<Var> covered = CoveredBy(var, before, after);
    // Kernels that were merged do the work that they did apart.
    Expr flops;
    for (const Var& each : covered) {
      const auto part = unmerged.find(each);
      if (part != unmerged.end() && part->second.flops)
        flops = flops ? flops + part->second.flops : part->second.flops;
    }
    if (!unmerged.contains(var))
      flops = FlopsOf(*lowered.Find(callee->name()), value.As<Call>().args());
    sites_[var] = {callee->name(), SourcesOf(covered, before), flops};
    by_location_.emplace(value.span().Location(), var);
  }
}

KernelOrigins::Origin KernelOrigins::Of(const std::string& kernel,
                                        const std::string& location,
                                        absl::Span<const Value> args) const {
  SymbolBindings symbols;
  // A seed is the last parameter, and no caller passes it.
  for (size_t i = 0; i < std::min(params_.size(), args.size()); ++i)
    symbols.Accept(args[i], params_[i]);
  Origin origin = {{}, symbols.Evaluate(entry_flops_)};
  for (auto [each, end] = by_location_.equal_range(location); each != end;
       ++each) {
    const Site& site = sites_.at(each->second);
    if (site.kernel == kernel)
      origin = {site.sources, symbols.Evaluate(site.flops)};
  }
  if (origin.sources.empty() && !location.empty()) origin.sources = {location};
  return origin;
}

}  // namespace weft
