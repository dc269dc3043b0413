#include "transforms/schedule/cpu/map_schedule.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/partition.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/schedule/cpu/interleaved_map.h"
#include "transforms/schedule/cpu/lanes_schedule.h"
#include "transforms/schedule/cpu/transposed_map.h"

namespace weft {
namespace {

constexpr size_t kMostPieces = 64;

int CountDivisions(const Stmt& stmt) {
  int count = 0;
  Walk(stmt, [&](const Binary& binary) {
    count +=
        binary.op() == BinaryOp::kFloorDiv || binary.op() == BinaryOp::kFloorMod
            ? 1
            : 0;
  });
  return count;
}

// A reshape that joins symbolic axes, such as [n, h, c] to [n * h, c], reads at
// a quotient and a remainder by a symbol. Makes those axes loops again.
void SplitAtSymbols(LoopNest& nest, Scheduler& scheduler) {
  for (size_t i = 0; i < nest.loops().size(); ++i) {
    const Loop whole = nest.loops()[i];
    if (whole.extent.Is<IntConst>()) continue;
    const Stmt flat = scheduler.Flatten(nest.Build());
    Expr divisor;
    std::optional<Polynomial> quotient;
    Walk<Sharing::kDag>(flat, [&](const BinaryOf<BinaryOp::kFloorDiv>& each) {
      if (quotient || each.lhs() != whole.var || each.rhs().Is<IntConst>())
        return;
      divisor = each.rhs();
      quotient = Polynomial::Of(whole.extent)
                     .ExactlyDividedBy(Polynomial::Of(divisor));
    });
    if (!quotient || !scheduler.facts().ProveLessOrEqual(Index(0), divisor))
      continue;
    std::vector<Loop> loops = nest.loops();
    const Loop outer = {IndexVar(whole.var.name() + "o"), quotient->ToExpr(),
                        whole.kind};
    const Loop inner = {IndexVar(whole.var.name() + "i"), divisor, whole.kind};
    loops[i] = inner;
    loops.insert(loops.begin() + static_cast<ptrdiff_t>(i), outer);
    LoopNest split(loops, Substitute(nest.body(), whole.var,
                                     (outer.var * divisor) + inner.var));
    scheduler.Simplify(split);
    if (CountDivisions(scheduler.Flatten(split.Build())) < CountDivisions(flat))
      nest = std::move(split);
  }
}

// Fuses neighbouring loops wherever the subscripts recombine. Outer ones matter
// only to a map that transposes, whose tiles they make whole.
void FuseConsecutive(LoopNest& nest, Scheduler& scheduler) {
  const int divisions = CountDivisions(scheduler.Flatten(nest.Build()));
  const bool transposes =
      StridesAlong(nest.body(), nest.loops().back().var).scattered > 0;
  for (size_t inner = nest.loops().size() - 1; inner > 0; --inner) {
    LoopNest fused = nest;
    fused.Fuse({nest.loops()[inner - 1].var, nest.loops()[inner].var});
    if (CountDivisions(scheduler.Flatten(fused.Build())) <= divisions) {
      nest = std::move(fused);
    } else if (!transposes) {
      return;
    }
  }
}

// A reshape or a shuffle reads at a quotient and a remainder. Splitting the
// last loop by the divisor makes loops of both.
void SplitAtDivisor(LoopNest& nest, Scheduler& scheduler) {
  const Loop last = nest.loops().back();
  for (const int64_t divisor :
       DivisorsOf(scheduler.Flatten(nest.Build()), last.var)) {
    if (AsInt(last.extent) == divisor ||
        !Polynomial::Of(last.extent).ExactlyDividedBy(Polynomial(divisor)))
      continue;
    LoopNest split = nest;
    const Var inner = split.Split(last.var, divisor, Tail::kGuard).inner;
    scheduler.Simplify(split);
    if (!DivisorsOf(scheduler.Flatten(split.Build()), inner).empty()) continue;
    nest = std::move(split);
    return;
  }
}

Stmt SchedulePiece(const LoopNest& nest, Scheduler& scheduler) {
  LoopNest split = nest;
  SplitAtDivisor(split, scheduler);
  if (Stmt woven = ScheduleInterleavedMap(split, scheduler)) return woven;
  if (Stmt tiles = ScheduleTransposedMap(split, scheduler)) return tiles;
  // A pixel shuffle into planes leaves too short a loop for a tile.
  if (split.loops().size() > nest.loops().size()) {
    if (Stmt tiles = ScheduleTransposedMap(nest, scheduler)) return tiles;
  }
  return ScheduleLanes(std::move(split), scheduler);
}

Stmt SchedulePieces(const LoopNest& nest, Scheduler& scheduler) {
  std::vector<LoopNest> pieces = PartitionAtConditions(nest, kMostPieces);
  for (LoopNest& piece : pieces) scheduler.Simplify(piece);
  if (pieces.size() == 1) return SchedulePiece(pieces[0], scheduler);
  if (std::ranges::all_of(pieces, [&](const LoopNest& piece) {
        return !HasLongRun(piece, scheduler) &&
               StridesAlong(piece.body(), piece.loops().back().var).scattered ==
                   0;
      }))
    return ScheduleLanesTogether(pieces, scheduler);
  std::vector<Stmt> nests;
  nests.reserve(pieces.size());
  for (const LoopNest& piece : pieces)
    nests.push_back(Scope(SchedulePiece(piece, scheduler)));
  return Sequence(nests);
}

}  // namespace

Stmt ScheduleMap(LoopNest nest, Scheduler& scheduler) {
  if (nest.loops().empty()) return nest.Build();
  if (CountDivisions(nest.body()) > 0) SplitAtSymbols(nest, scheduler);
  // Fused subscripts recombine only where the extents are known to be positive.
  Facts& facts = scheduler.facts();
  const Facts::Scope scope(facts);
  Expr has_elements = Bool(true);
  for (const Loop& loop : List<Loop>(nest.loops()).subspan(1)) {
    if (facts.ProveLess(Index(0), loop.extent)) continue;
    has_elements = And(std::move(has_elements), Gt(loop.extent, 0));
    facts.Assume(Gt(loop.extent, 0));
  }
  FuseConsecutive(nest, scheduler);
  scheduler.Simplify(nest);
  const Stmt loops = SchedulePieces(nest, scheduler);
  return AsInt(has_elements) == 1 ? loops : If(has_elements, loops);
}

}  // namespace weft
