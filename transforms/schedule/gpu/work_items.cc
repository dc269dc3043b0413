#include "transforms/schedule/gpu/work_items.h"

#include <algorithm>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/type_lattice.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/schedule/grid.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {
namespace {

// `body` for each element in the row of a buffer, a vector at a time.
Stmt OverRow(const Var& buffer, absl::FunctionRef<Stmt(const Expr&)> body) {
  const int64_t length = *AsInt(DimsOf(buffer)[1]);
  const int64_t lanes = std::gcd(length, kGridLanes);
  const Var vector = IndexVar("vector");
  const Var lane = IndexVar("lane");
  return Unrolled(vector, length / lanes,
                  EachLane(lane, lanes, body((vector * lanes) + lane)));
}

}  // namespace

// A loop that runs once must not stand in the way of a vector.
FusedLoops::FusedLoops(std::vector<Loop> loops) {
  for (Loop& loop : loops)
    loops_.insert(AsInt(loop.extent) == 1 ? loops_.begin() : loops_.end(),
                  std::move(loop));
}

std::vector<Expr> FusedLoops::Extents(int64_t lanes) const {
  std::vector<Expr> extents;
  extents.reserve(loops_.size());
  for (const Loop& loop : loops_) extents.push_back(loop.extent);
  if (lanes > 1) extents.back() = FloorDiv(extents.back(), lanes);
  return extents;
}

Expr FusedLoops::extent(int64_t lanes) const {
  return CanonicalDimension(Product(Extents(lanes)));
}

std::vector<Replacement> FusedLoops::Indices(const Expr& vector, int64_t lanes,
                                             const Expr& lane) const {
  if (loops_.empty()) return {};
  std::vector<Expr> indices = SplitIndex(vector, Extents(lanes));
  if (lanes > 1) indices.back() = (indices.back() * lanes) + lane;
  std::vector<Replacement> replacements;
  replacements.reserve(loops_.size());
  for (size_t i = 0; i < loops_.size(); ++i)
    replacements.emplace_back(loops_[i].var, indices[i]);
  return replacements;
}

Stmt ResultBlock::At(const Expr& where, const Stmt& code) const {
  const Expr position = (block * count) + where;
  return If(Lt(position, all.extent()),
            all.At(position, Substitute(code, place, where)));
}

Var NewBuffer(std::string name, DType dtype, List<int64_t> dims) {
  return {std::move(name), TensorType::Static(dtype, dims), VarKind::kMutable};
}

Stmt EachItem(const Var& item, int64_t items, Stmt body) {
  return For(item, Index(items), std::move(body), ForKind::kItemX);
}

Stmt EachLane(const Var& lane, int64_t lanes, Stmt body) {
  return For(lane, Index(lanes), std::move(body),
             lanes > 1 ? ForKind::kVectorized : ForKind::kUnrolled);
}

Stmt Unrolled(const Var& var, int64_t count, Stmt body) {
  return For(var, Index(count), std::move(body), ForKind::kUnrolled);
}

Stmt FillRow(const Var& buffer, const Var& item, const Expr& number) {
  return OverRow(buffer, [&](const Expr& at) {
    return Store(buffer, {item, at}, number);
  });
}

int64_t BuffersToAddIn(int64_t rounds, int64_t terms, SumOrder order,
                       DType dtype) {
  if (order == SumOrder::kPlain) return 1;
  const int64_t blocks = ((rounds - 1) / (kSumBlock / terms)) + 1;
  return NeedsCompensation(order, dtype, blocks, kSumBlock) ? 3 : 2;
}

Stmt AddInRounds(const Loop& rounds, int64_t terms, SumOrder order,
                 const Var& totals, const Var& item,
                 absl::FunctionRef<Stmt(const Var&)> round) {
  const int64_t buffers = BuffersToAddIn(EstimateTrips({rounds}, INT64_MAX),
                                         terms, order, totals.dtype());
  if (buffers == 1) return For(rounds.var, rounds.extent, round(totals));
  const int64_t items = *AsInt(DimsOf(totals)[0]);
  const Var partial("partial", totals.type(), VarKind::kMutable);
  const Var excess("excess", totals.type(), VarKind::kMutable);
  const bool is_compensated = buffers == 3;
  const auto start = [&](const Var& buffer, double value) {
    return EachItem(
        item, items,
        FillRow(buffer, item, Number(ScalarType(totals.dtype()), value)));
  };
  const Stmt add = OverRow(totals, [&](const Expr& at) {
    return AddBlock(Load(partial, {item, at}), Load(totals, {item, at}),
                    is_compensated ? Load(excess, {item, at}) : Load());
  });
  LoopNest block({rounds}, round(partial));
  block.Split(rounds.var, kSumBlock / terms, Tail::kShorten);
  const std::vector<Loop> blocks = block.TakeOuter(1);
  return Sequence(
      {Alloc(partial),
       is_compensated ? Sequence({Alloc(excess), start(excess, 0)}) : Stmt(),
       LoopNest(blocks, Sequence({start(partial, -0.0), block.Build(),
                                  EachItem(item, items, add)}))
           .Build()});
}

// Each row then starts an odd number of its own shares of the banks further on.
int64_t PitchFor(int64_t length, int64_t rows, DType dtype) {
  if (rows == 1) return length;
  // Neighbouring rows of narrow elements must not share a word.
  const int64_t share =
      std::max<int64_t>(BanksFor(dtype) / rows, 1) * ElementsInWord(dtype);
  return (((length + share - 1) / share) | 1) * share;
}

Stmt Launch(std::vector<Loop> groups, Stmt body, Scheduler& scheduler) {
  const Stmt vectorized = scheduler.VectorizeMarked(scheduler.Flatten(
      OnWorkGroups(LoopNest(std::move(groups), std::move(body)))));
  const Stmt unrolled = Rewrite(vectorized, [](For loop) -> Stmt {
    return loop.for_kind() == ForKind::kUnrolled ? Unroll(std::move(loop))
                                                 : std::move(loop);
  });
  return Instantiate(SimplifyIndices(unrolled, scheduler.facts()));
}

}  // namespace weft
