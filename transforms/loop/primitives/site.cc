#include "transforms/loop/primitives/site.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "analysis/loops/accesses.h"
#include "ir/algebra/affine_map.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/lower/flatten_storage.h"
#include "transforms/lower/lower_affine.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {
namespace {

// To enter a `cfg` is to analyse its jumps, which takes long.
bool IsCfgWithoutFor(const Stmt& stmt) {
  return stmt.Is<Cfg>() && !Contains<For>(stmt);
}

}  // namespace

Stmt Site::MapStatements(const Stmt& body, Rule rule) {
  std::vector<Stmt> stmts;
  for (const Stmt& stmt : StatementsOf(body)) {
    const Stmt mapped = rule(stmt);
    for (const Stmt& each :
         StatementsOf(stmts.emplace_back(mapped ? mapped : stmt)))
      Learn(each);
  }
  return List<Stmt>(stmts) == StatementsOf(body) ? body : Sequence(stmts);
}

Stmt Site::MapBodies(const Stmt& stmt, Rule rule) {
  const auto mapped = [&](const Stmt& body) {
    const Stmt result = WithStack([&] { return rule(body); });
    return result ? result : body;
  };
  Stmt result = stmt;
  if (const auto* cfg = stmt.TryAs<Cfg>()) {
    ForEachBlock(*cfg, [&](size_t at) {
      BasicBlock block = cfg->blocks()[at];
      block.set_body(mapped(block.body()));
      result.set_child(Cfg::blocks_slot + at, std::move(block));
    });
    return result;
  }
  if (stmt.Is<Branch>() || stmt.kind() >= Kind::kFirstRegistered ||
      std::ranges::none_of(stmt.children(), &Node::Is<Stmt>)) {
    return stmt;
  }
  ForEachSlot(stmt, [&](size_t slot) {
    const auto [first, count] = ChildrenInSlot(stmt, slot);
    for (size_t i = first; i < first + count; ++i) {
      const Node& child = stmt.children()[i];
      if (child.Is<Stmt>()) result.set_child(i, mapped(child.As<Stmt>()));
    }
  });
  return result;
}

Stmt Site::Offer(const Stmt& stmt, LoopRule rule) {
  const auto* loop = stmt.TryAs<For>();
  if (loop == nullptr) return {};
  if (!IsSmallNest(*loop)) return Remark(*loop, "is too large to analyse");
  const Scope scope(*this);
  const Stmt result = rule(*loop);
  if (!result || result == stmt) return result;
  const bool defines =
      std::ranges::any_of(StatementsOf(result),
                          [](const Stmt& each) { return each.info().exports; });
  return defines ? weft::Scope(result) : result;
}

Stmt Site::TopDown(const Stmt& body, LoopRule rule) {
  return MapStatements(body, [&](const Stmt& stmt) {
    if (IsCfgWithoutFor(stmt)) return stmt;
    if (Stmt replacement = Offer(stmt, rule)) return replacement;
    return MapBodies(stmt,
                     [&](const Stmt& inner) { return TopDown(inner, rule); });
  });
}

Stmt Site::BottomUp(const Stmt& body, LoopRule rule) {
  return MapStatements(body, [&](const Stmt& stmt) {
    if (IsCfgWithoutFor(stmt)) return stmt;
    const Stmt mapped = MapBodies(
        stmt, [&](const Stmt& inner) { return BottomUp(inner, rule); });
    const Stmt replacement = Offer(mapped, rule);
    return replacement ? replacement : mapped;
  });
}

Stmt Site::Tidy(Stmt stmt) { return SimplifyIndices(std::move(stmt), facts()); }

Pass::Run OnKernels(LoopPass pass) {
  return [pass = std::move(pass)](Module& module, const PassContext& context,
                                  const PassOptions& options) {
    absl::flat_hash_set<std::string> called;
    for (const Module::Entry& entry : module.entries()) {
      Walk<Sharing::kDag>(entry.function, [&](const Global& global) {
        called.insert(global.name());
      });
    }
    for (size_t i = 0; i < module.size(); ++i) {
      const auto& [name, function] = module.entries()[i];
      if (!function.is_kernel() || AsAffineMap(function)) continue;
      Function kernel = FlattenStorage(ExpandAffineMaps(function, module));
      Site site(kernel, context, called.contains(name));
      WEFT_ASSIGN_OR_RETURN(Stmt body, pass(kernel.body(), site, options));
      if (StructuralEqual(body, kernel.body())) continue;
      kernel.set_body(std::move(body));
      module.function(i) = std::move(kernel);
    }
    return absl::OkStatus();
  };
}

Pass::Run OnKernels(Stmt (*pass)(const Stmt& body, Site&)) {
  return OnKernels(
      [pass](const Stmt& body, Site& site,
             const PassOptions& /*options*/) -> absl::StatusOr<Stmt> {
        return pass(body, site);
      });
}

absl::StatusOr<std::vector<int64_t>> ListOption(const PassOptions& options,
                                                std::string_view name,
                                                int64_t least, int64_t most) {
  const auto found = options.find(name);
  if (found == options.end()) return std::vector<int64_t>();
  for (const int64_t value : found->second) {
    if (value < least || value > most) {
      return ErrorAt(Span(), "the option `", name, "` takes numbers from ",
                     least, " to ", most, ", not ", value);
    }
  }
  if (found->second.empty())
    return ErrorAt(Span(), "the option `", name, "` is empty");
  return found->second;
}

absl::StatusOr<int64_t> NumberOption(const PassOptions& options,
                                     std::string_view name, int64_t otherwise,
                                     int64_t least, int64_t most) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<int64_t> values,
                        ListOption(options, name, least, most));
  if (values.size() > 1)
    return ErrorAt(Span(), "the option `", name, "` takes one number");
  return values.empty() ? otherwise : values[0];
}

}  // namespace weft
