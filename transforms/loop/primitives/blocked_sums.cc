#include "transforms/loop/primitives/blocked_sums.h"

#include <utility>

#include "absl/functional/function_ref.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"

namespace weft {
namespace {

// Each rounding on a term's way to the total adds up to half an epsilon, so
// this is what keeps a sum within the bound in docs/semantics.md.
int64_t MostRoundings(DType dtype) {
  return BitWidth(dtype) == 16 ? kSumBlock : 500;
}

using BlockAdder = absl::FunctionRef<Stmt(Stmt)>;

// For loops whose bounds vary: each run of the innermost one is cut by itself.
Stmt CutInnermostLoop(Stmt loops, BlockAdder add_block) {
  return Rewrite(std::move(loops), [&](For loop) -> Stmt {
    if (Contains<For>(loop.body())) return loop;
    const Var first = IndexVar("first");
    const Expr begin = loop.begin();
    const Expr end = loop.end();
    loop.set_begin(first);
    loop.set_end(first + Min(Instantiate(end) - first, kSumBlock));
    return For(first, begin, end, Index(kSumBlock), add_block(loop));
  });
}

}  // namespace

Summation ChooseSummation(const Reduce& reduce, bool strict_fp) {
  if (!IsLongSum(reduce)) return {SumOrder::kPlain};
  if (strict_fp) return {SumOrder::kAsDefined};
  const bool is_long = CountPoints(reduce.axes()).value_or(INT64_MAX) >
                       MostRoundings(reduce.dtype());
  return {is_long ? SumOrder::kAnyBlocks : SumOrder::kPlain};
}

// The definition starts the first block from `init`, and the loops start the
// total from it. Only for a zero is that the same.
bool CanAddAsDefined(const Reduce& sum, size_t opened) {
  const auto* init = sum.init().TryAs<FloatConst>();
  return init != nullptr && init->value() == 0 &&
         (sum.axes().size() == 1 || opened == sum.axes().size());
}

bool NeedsCompensation(SumOrder order, DType dtype, int64_t blocks,
                       int64_t terms) {
  return order == SumOrder::kAsDefined || blocks > MostRoundings(dtype) - terms;
}

// It binds no variable, since a let would keep a tile's loops from being split.
Stmt AddBlock(const Load& partial, const Load& total, const Load& excess) {
  const auto set = [](const Load& element, Expr value) {
    return Store(element.buffer().As<Var>(), element.indices(),
                 std::move(value));
  };
  const Stmt add = set(total, total + partial);
  if (!excess) return add;
  return Sequence({set(partial, partial - excess),
                   set(excess, RoundingExcess(total, partial)), add});
}

Stmt AddInBlocks(std::vector<Loop> around, LoopNest steps,
                 const Var& accumulator, Summation summation) {
  const SumOrder order = summation.order;
  const bool is_box = !Contains<For>(steps.body());
  std::vector<Loop> blocks;
  if (is_box && order == SumOrder::kAsDefined) {
    const Var point = steps.Fuse(VariablesOf(steps.loops()));
    steps.Split(point, kSumBlock, Tail::kShorten);
    blocks = steps.TakeOuter(1);
  } else if (is_box) {
    blocks = steps.TakeBlocks(summation.block);
  }
  const int64_t block_count = is_box ? EstimateTrips(around, INT64_MAX) *
                                           EstimateTrips(blocks, INT64_MAX)
                                     : INT64_MAX;
  const DType dtype = accumulator.dtype();
  const Var partial("partial", accumulator.type(), VarKind::kMutable);
  const Var excess = NeedsCompensation(order, dtype, block_count,
                                       EstimateTrips(steps.loops(), kSumBlock))
                         ? Var("excess", accumulator.type(), VarKind::kMutable)
                         : Var();
  const auto start = [&](const Var& buffer, double value) {
    return Sequence(
        {Alloc(buffer), Store(buffer, {}, Number(ScalarType(dtype), value))});
  };
  const auto add_block = [&](Stmt block) {
    return Sequence({start(partial, -0.0),
                     Substitute(std::move(block), accumulator, partial),
                     AddBlock(Load(partial, {}), Load(accumulator, {}),
                              excess ? Load(excess, {}) : Load())});
  };
  const Scope inside(is_box ? LoopNest(blocks, add_block(steps.Build())).Build()
                            : CutInnermostLoop(steps.Build(), add_block));
  return Sequence({excess ? start(excess, 0) : Stmt(),
                   LoopNest(std::move(around), inside).Build()});
}

}  // namespace weft
