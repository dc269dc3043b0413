#include "transforms/schedule/gpu/access_probe.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {
namespace {

bool IsMultipleOf(const Expr& value, int64_t lanes, const Facts& facts) {
  const Residue residue = facts.ResidueOf(value);
  return residue.modulus % lanes == 0 && residue.remainder % lanes == 0;
}

}  // namespace

AccessProbe::AccessProbe(Facts& facts, std::initializer_list<List<Loop>> loops)
    : facts_(facts), scope_(facts) {
  for (const List<Loop> some : loops) {
    for (const Loop& loop : some)
      facts_.LearnRange(loop.var, Index(0), loop.extent);
  }
}

Stmt AccessProbe::InVector(const Stmt& code, const Loop& loop, int64_t lanes,
                           const Var& lane) {
  const Var vector = IndexVar("vector");
  facts_.LearnRange(vector, Index(0), CeilDiv(loop.extent, lanes));
  facts_.LearnRange(lane, Index(0), Index(lanes));
  return SimplifyIndices(Substitute(code, loop.var, (vector * lanes) + lane),
                         facts_);
}

Strides AccessProbe::StridesAlong(const Stmt& code, const FusedLoops& loops) {
  if (loops.estimate() <= 1) return {};
  const Facts::Scope scope(facts_);
  const Var lane = IndexVar("lane");
  return weft::StridesAlong(InVector(code, loops.loops().back(), 2, lane),
                            lane);
}

int64_t AccessProbe::AlignedLanes(const Stmt& code, const FusedLoops& loops,
                                  int64_t lanes) {
  if (loops.estimate() <= 1) return 1;
  const Loop& last = loops.loops().back();
  const auto is_wide = [&](const auto* access) {
    return access != nullptr && ByteWidth(access->buffer().dtype()) == 8 &&
           Uses(Tuple(access->indices()), last.var);
  };
  if (Any(code, [&](const Node& node) {
        return is_wide(node.TryAs<Load>()) || is_wide(node.TryAs<Store>());
      }))
    lanes = std::min(lanes, LanesFor(DType::kF64));
  if (!IsMultipleOf(last.extent, lanes, facts_)) return 1;
  const Facts::Scope scope(facts_);
  const Var lane = IndexVar("lane");
  const Stmt vector = InVector(code, last, lanes, lane);
  const auto is_misaligned = [&](const auto* access) {
    if (access == nullptr) return false;
    const Expr flat = FlatIndex(access->indices(), DimsOf(access->buffer()));
    return Uses(flat, lane) &&
           !IsMultipleOf(Substitute(flat, lane, Index(0)), lanes, facts_);
  };
  const bool suits = weft::StridesAlong(vector, lane).scattered == 0 &&
                     !Any(vector, [&](const Node& node) {
                       return is_misaligned(node.TryAs<Load>()) ||
                              is_misaligned(node.TryAs<Store>());
                     });
  return suits ? lanes : 1;
}

int64_t NarrowestLoad(const Node& code) {
  int bytes = 4;
  Walk<Sharing::kDag>(code, [&](const Load& load) {
    bytes = std::min(bytes, ByteWidth(load.dtype()));
  });
  return bytes;
}

}  // namespace weft
