#include "transforms/graph/bind_symbols.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/verifier.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/subtype.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/rewrite/fold.h"
#include "transforms/simplify/control_flow.h"

namespace weft {
namespace {

absl::Status UnknownDim(const std::string& name, const std::string& entry,
                        List<Var> symbols) {
  const auto append = [](std::string* out, const Var& v) { *out += v.name(); };
  return absl::InvalidArgumentError(
      absl::StrCat("@", entry, " has no dimension `", name, "`; it has ",
                   symbols.empty() ? "none that is symbolic"
                                   : absl::StrJoin(symbols, ", ", append)));
}

// Moves the module's own uses of `entry` to a copy of it.
void DetachCallers(Module& module, const std::string& entry) {
  const auto is_entry = [&](const Global& use) { return use.name() == entry; };
  Function original = *module.Find(entry);
  if (!original.self() &&
      std::ranges::none_of(module.entries(), [&](const Module::Entry& caller) {
        return Any(caller.function, is_entry);
      })) {
    return;
  }
  const Global general =
      module.Add(entry, Function(original.signature(), original.body(),
                                 PrivateAttribute(), original.self()));
  if (const Var self = original.self()) {
    original.set_self(Var());
    module.Set(entry,
               Substitute(std::move(original), self, general).As<Function>());
  }
  for (size_t i = 0; i < module.size(); ++i) {
    RewriteInPlace(module.function(i),
                   [&](Global use) { return is_entry(use) ? general : use; });
  }
}

// A dimension such as `2 * n` becomes a number, and a branch that only other
// sizes take goes, since it may not fit these.
Node Decided(Node node) {
  Node simpler;
  if (IsOperator(node)) simpler = Fold(node.As<Expr>());
  if (node.Is<Logical>() &&
      AsInt(node.As<Logical>().lhs()) ==
          (node.As<Logical>().op() == LogicalOp::kOr ? 1 : 0)) {
    simpler = node.As<Logical>().lhs();
  }
  if (node.Is<If>() || node.Is<Conditional>()) simpler = TakenArm(node);
  const bool fits =
      simpler && (node.Is<Stmt>() ||
                  SameType(simpler.As<Expr>().type(), node.As<Expr>().type()));
  return fits ? simpler : node;
}

absl::Status Bind(Module& module, const std::string& entry,
                  const DimValues& dims) {
  if (dims.empty()) return absl::OkStatus();
  const Definitions symbols = module.Find(entry)->symbols();
  for (const auto& [name, value] : dims) {
    if (std::ranges::count(symbols.vars(), name, &Var::name) == 0) {
      return UnknownDim(name, entry, symbols.vars());
    }
  }
  std::vector<Var> kept;
  std::vector<Replacement> fixed;
  for (const Var& symbol : symbols.vars()) {
    if (dims.contains(symbol.name())) {
      fixed.emplace_back(symbol, Index(dims.at(symbol.name())));
    } else {
      kept.push_back(symbol);
    }
  }
  DetachCallers(module, entry);
  Function function = *module.Find(entry);
  function.set_symbols(Definitions(kept));
  module.Set(entry,
             Rewrite(Substitute(std::move(function), fixed), [](Node node) {
               return Decided(std::move(node));
             }).As<Function>());
  return absl::OkStatus();
}

}  // namespace

absl::Status BindSymbols(Module& module, const std::string& entry,
                         const DimValues& dims) {
  WEFT_RETURN_IF_ERROR(Bind(module, entry, dims));
  return dims.empty() ? absl::OkStatus() : Verify(module);
}

absl::Status BindSymbolsPass(Module& module, const PassContext& /*context*/,
                             const PassOptions& options) {
  for (const auto& [name, values] : options) {
    if (values.size() != 1 || values[0] < 0) {
      return ErrorAt(Span(), "the dimension `", name,
                     "` needs one number that is not negative");
    }
    bool is_known = false;
    for (size_t i = 0, count = module.size(); i < count; ++i) {
      const auto [entry, function] = module.entries()[i];
      if (IsPrivate(function) || std::ranges::count(function.symbols().vars(),
                                                    name, &Var::name) == 0) {
        continue;
      }
      is_known = true;
      WEFT_RETURN_IF_ERROR(Bind(module, entry, {{name, values[0]}}));
    }
    if (!is_known) {
      return ErrorAt(Span(), "no public function has the dimension `", name,
                     "`");
    }
  }
  return Verify(module);
}

}  // namespace weft
