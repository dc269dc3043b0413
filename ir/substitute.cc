#include "ir/substitute.h"

#include <optional>

#include "absl/container/flat_hash_set.h"
#include "ir/mutator.h"
#include "ir/walk.h"

namespace weft {
namespace {

class Substituter : public Mutator<Substituter> {
 public:
  static constexpr Sharing kSharing = Sharing::kDag;

  Substituter(List<Replacement> replacements, bool refresh_all)
      : replacements_(replacements), refresh_all_(refresh_all) {
    for (const auto& [var, value] : replacements) Remap(var, value);
  }

  Var VisitDefinition(Var var) {
    return refresh_all_ || Mentioned().contains(var) ? var.Fresh()
                                                     : std::move(var);
  }

 private:
  // Found at the first definition, since most expressions have none.
  const absl::flat_hash_set<Var>& Mentioned() {
    if (mentioned_) return *mentioned_;
    absl::flat_hash_set<Var>& vars = mentioned_.emplace();
    for (const auto& [var, value] : replacements_) {
      Walk<Sharing::kDag>(value, [&](const Var& use) { vars.insert(use); });
      Walk<Sharing::kDag>(
          value, [&](const Definition& def) { vars.insert(def.var()); });
    }
    return vars;
  }

  List<Replacement> replacements_;
  bool refresh_all_;
  std::optional<absl::flat_hash_set<Var>> mentioned_;
};

}  // namespace

Node internal::Substitute(Node root, List<Replacement> replacements,
                          bool refresh_all) {
  Substituter(replacements, refresh_all).Apply(root);
  return root;
}

}  // namespace weft
