#include "transforms/schedule/gpu/staged_transpose.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transforms/schedule/gpu/access_probe.h"
#include "transforms/schedule/gpu/work_items.h"

namespace weft {
namespace {

constexpr int64_t kElementsInBlock = kWarpSize * kWarpSize;

// The loops up to the one that `operand` is in order along, and the rest.
struct Transpose {
  Load operand;
  FusedLoops outer;
  FusedLoops inner;
};

// The loads that `body` always makes, at places that are known before it.
std::vector<Load> PlainLoads(const Stmt& body) {
  std::vector<Load> loads;
  Walk<Sharing::kDag>(body, [&](const Expr& expr) {
    if (const auto* load = expr.TryAs<Load>();
        load != nullptr && !load->predicate() &&
        !load->buffer().As<Var>().is_mutable() &&
        AreKnownBefore(load->indices(), body))
      loads.push_back(*load);
    return expr.Is<Conditional>() || expr.Is<Logical>() || expr.Is<Reduce>()
               ? WalkStep::kSkip
               : WalkStep::kContinue;
  });
  return loads;
}

std::optional<Transpose> FindTranspose(const LoopNest& nest, Facts& facts) {
  AccessProbe probe(facts, {nest.loops()});
  const FusedLoops all(nest.loops());
  const std::vector<Loop>& loops = all.loops();
  for (const Load& load : PlainLoads(nest.body())) {
    const Evaluate code(load);
    if (probe.StridesAlong(code, all).scattered == 0) continue;
    for (auto cut = loops.end() - 1; cut != loops.begin(); --cut) {
      const FusedLoops outer({loops.begin(), cut});
      if (probe.StridesAlong(code, outer).consecutive > 0)
        return Transpose{load, outer, FusedLoops({cut, loops.end()})};
    }
  }
  return std::nullopt;
}

}  // namespace

Stmt StageTranspose(const LoopNest& nest, const GroupLimits& limits,
                    Scheduler& scheduler) {
  const std::optional<Transpose> found = FindTranspose(nest, scheduler.facts());
  if (!found ||
      EstimateTrips(nest.loops(), kTypicalExtent) < kElementsInBlock ||
      limits.items < kWarpSize ||
      limits.local_bytes <
          2 * kElementsInBlock * ByteWidth(found->operand.dtype()))
    return {};
  ResultBlock outer = {found->outer};
  ResultBlock inner = {found->inner};
  // A short side is taken whole, and then the other is longer.
  const bool is_outer_short = outer.all.estimate() < inner.all.estimate();
  ResultBlock& minor = is_outer_short ? outer : inner;
  ResultBlock& major = is_outer_short ? inner : outer;
  minor.count = std::min(minor.all.estimate(), kWarpSize);
  major.count = kWarpSize * (kWarpSize / minor.count);
  const int64_t count = minor.count * major.count;

  // Wherever a column would return to its first bank, one word is left out.
  const DType dtype = found->operand.dtype();
  const int64_t word = ElementsInWord(dtype);
  const int64_t period = std::lcm(minor.count, kWarpSize * word);
  const Var turned =
      NewBuffer("turned", dtype, {count + (count / period * word)});
  const Expr element = (major.place * minor.count) + minor.place;
  const Load staged(turned, {element + (FloorDiv(element, period) * word)});

  const Var item = IndexVar("item");
  const int64_t items = std::bit_floor<uint64_t>(std::min(limits.items, count));
  const auto over_block = [&](const ResultBlock& slow, const ResultBlock& fast,
                              const Stmt& code) {
    const Var turn = IndexVar("turn");
    const Expr at = (turn * items) + item;
    const Stmt one = slow.At(FloorDiv(at, fast.count),
                             fast.At(FloorMod(at, fast.count), code));
    return EachItem(
        item, items,
        For(turn, CeilDiv(Index(count), items), If(Lt(at, count), one)));
  };
  const Stmt read = Store(turned, staged.indices(), found->operand);
  const Stmt write = Rewrite(nest.body(), Before{[&](const Load& load) {
                               return load == found->operand ? staged : Load();
                             }});
  return Launch({outer.Blocks(), inner.Blocks()},
                Sequence({Alloc(turned), over_block(inner, outer, read),
                          over_block(outer, inner, write)}),
                scheduler);
}

}  // namespace weft
