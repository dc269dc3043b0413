#include "transforms/lower/flatten_storage.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/arithmetic.h"
#include "ir/mutator.h"

namespace weft {
namespace {

// `index - origin`, as a ramp or a broadcast if `index` is one.
Expr Shifted(const Expr& index, const Expr& origin) {
  if (const auto* ramp = index.TryAs<Ramp>()) {
    return Ramp(ramp->base() - origin, ramp->stride(), index.lanes());
  }
  if (const auto* broadcast = index.TryAs<Broadcast>()) {
    return Broadcast(broadcast->value() - origin, index.lanes());
  }
  return index - origin;
}

class StorageFlattener : public Mutator<StorageFlattener> {
 public:
  static constexpr Sharing kSharing = Sharing::kDag;

  Stmt Visit(const Realize& realize) {
    std::vector<Stmt> stmts;
    std::vector<Expr> origins;
    for (const Expr& written : realize.origins()) {
      const Expr origin = Mutate(written);
      if (origin.children().empty()) {
        origins.push_back(origin);
        continue;
      }
      const Var once = IndexVar("origin");
      stmts.push_back(WithSpan(Let(once, origin), realize.span()));
      origins.push_back(once);
    }
    // Sibling scopes may realize one variable at different origins.
    const Var buffer = MutateDefinition(realize.buffer()).Fresh();
    Remap(realize.buffer(), buffer);
    origins_[buffer] = std::move(origins);
    stmts.push_back(WithSpan(Alloc(buffer), realize.span()));
    return Sequence(stmts);
  }

  Expr Leave(Load load) { return ShiftSubscripts(std::move(load)); }
  Stmt Leave(Store store) { return ShiftSubscripts(std::move(store)); }
  Stmt Leave(Prefetch hint) { return ShiftSubscripts(std::move(hint)); }

  Stmt Leave(Annotate region) {
    const Attributes kept =
        region.attributes().With("produce", Expr()).With("consume", Expr());
    if (!kept) return Scope(region.take_body());
    if (kept.all().size() != region.attributes().all().size()) {
      region.set_attributes(kept);
    }
    return region;
  }

 private:
  template <class Access>
  Access ShiftSubscripts(Access access) {
    const auto origins = origins_.find(access.buffer());
    if (origins == origins_.end()) return access;
    for (size_t i = 0; i < origins->second.size(); ++i) {
      access.set_child(Access::indices_slot + i,
                       Shifted(access.indices()[i], origins->second[i]));
    }
    return access;
  }

  absl::flat_hash_map<Expr, std::vector<Expr>> origins_;
};

}  // namespace

Function FlattenStorage(Function kernel) {
  StorageFlattener().Apply(kernel);
  return kernel;
}

}  // namespace weft
