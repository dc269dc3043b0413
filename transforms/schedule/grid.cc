#include "transforms/schedule/grid.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/loop/primitives/band.h"

namespace weft {
namespace {

constexpr int64_t kMaxBytesOfAnItem = int64_t{256} << 10;

}  // namespace

std::optional<int64_t> FixedBytes(const Var& buffer) {
  const std::optional<std::vector<int64_t>> shape =
      buffer.type().As<TensorType>().static_shape();
  if (!shape) return std::nullopt;
  const absl::StatusOr<int64_t> bytes = CheckedByteSize(buffer.dtype(), *shape);
  return bytes.ok() ? std::optional(*bytes) : std::nullopt;
}

bool CanRunOnWorkItems(const Stmt& body) {
  int64_t bytes = 0;
  return !Any(body, [&](const Node& node) {
    if (const auto* alloc = node.TryAs<Alloc>())
      bytes += FixedBytes(alloc->buffer()).value_or(kMaxTensorBytes);
    return bytes > kMaxBytesOfAnItem || node.Is<Call>();
  });
}

Stmt OnWorkItems(LoopNest nest, int64_t items) {
  if (nest.loops().empty()) return nest.Build();
  const std::vector<Var> vars = VariablesOf(nest.loops());
  items = std::min<int64_t>(
      items, std::bit_ceil<uint64_t>(EstimateTrips(nest.loops(), items)));
  const auto [group, item] = nest.Split(nest.Fuse(vars), items, Tail::kGuard);
  const Stmt each =
      LoopNest({{item, Index(items), ForKind::kItemX}}, nest.body()).Build();
  return OnWorkGroups(LoopNest({nest.loop(group)}, each));
}

// A loop that runs once stays, since it says where the launch is.
Stmt OnWorkGroups(const LoopNest& nest) {
  if (nest.loops().empty())
    return For(IndexVar("group"), Index(1), nest.body(), ForKind::kGroupX);
  Stmt loops = nest.body();
  for (size_t i = nest.loops().size(); i-- > 0;)
    loops = For(nest.loops()[i].var, nest.loops()[i].extent, std::move(loops),
                ForKind::kGroupX);
  return loops;
}

Stmt MapOutsideLoops(const Stmt& body, Site& site, Site::Rule rule) {
  return site.MapStatements(body, [&](const Stmt& stmt) -> Stmt {
    if (const Stmt replaced = rule(stmt))
      return replaced.Is<Seq>() && stmt != body ? Scope(replaced) : replaced;
    if (!stmt.Is<Scope>() && !stmt.Is<If>()) return stmt;
    return site.MapBodies(stmt, [&](const Stmt& inner) {
      return MapOutsideLoops(inner, site, rule);
    });
  });
}

LoopNest ParallelNestAt(const Stmt& root, Site& site) {
  size_t depth = 0;
  return LoopNest::Of(root, [&](const For& loop) {
    // Splitting and fusing do arithmetic on the bounds, which must not wrap.
    return loop.for_kind() == ForKind::kParallel && ++depth <= kMaxRank &&
           AsInt(loop.step()) <= kMaxLoopStep &&
           !site.facts().IsData(loop.end() - loop.begin());
  });
}

absl::StatusOr<Stmt> BindToGrid(const Stmt& body, Site& site,
                                const PassOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const int64_t items,
                        NumberOption(options, "items", 64, 1, 4096));
  return MapOutsideLoops(body, site, [&](const Stmt& stmt) -> Stmt {
    LoopNest nest = ParallelNestAt(stmt, site);
    if (nest.loops().empty()) return {};
    if (Any(nest.body(), [](const For& loop) { return IsItemLoop(loop); }) ||
        !CanRunOnWorkItems(nest.body()))
      return site.Remark(stmt.As<For>(), "stays on one work-item");
    return site.Tidy(OnWorkItems(std::move(nest), items));
  });
}

}  // namespace weft
