#include "driver/kernel_origins.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/statistics.h"
#include "driver/symbol_bindings.h"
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

// A value that fusion has removed is computed by the kernel that needed it.
std::vector<std::string> SourcesOf(const Var& result, const Bindings& before,
                                   const Bindings& after) {
  std::vector<std::string> sources;
  std::vector<Var> pending = {result};
  absl::flat_hash_set<Var> seen;
  while (!pending.empty()) {
    const auto found = before.find(pending.back());
    pending.pop_back();
    if (found == before.end()) continue;
    const std::string place = found->second.span().Location();
    if (!place.empty() && std::ranges::count(sources, place) == 0)
      sources.insert(sources.begin(), place);
    for (const Expr& arg : found->second.As<Call>().args()) {
      const auto* var = arg.TryAs<Var>();
      if (var != nullptr && !after.contains(*var) && seen.insert(*var).second)
        pending.push_back(*var);
    }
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

// Sources are taken before anything is fused, and work is counted after all is.
void KernelOrigins::AfterPass(std::string_view pass, const Module& module) {
  if (pass == "lower-ops" || pass == "fuse-rows") {
    RecordSites(module);
    is_lowered_ = true;
  } else if (is_lowered_) {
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
  sites_.clear();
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
    sites_[var] = {
        callee->name(), SourcesOf(var, before, after),
        FlopsOf(*lowered.Find(callee->name()), value.As<Call>().args())};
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
