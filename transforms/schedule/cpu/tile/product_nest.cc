#include "transforms/schedule/cpu/tile/product_nest.h"

#include <algorithm>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/reductions.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/schedule/scheduler.h"

namespace weft {
namespace {

// The load that `factor` is, under any cast.
const Load* LoadOf(const Expr& factor) {
  return (factor.Is<Cast>() ? factor.As<Cast>().value() : factor).TryAs<Load>();
}

// The product that the innermost statement of a lowered sum adds, or null.
const Mul* ProductIn(const Stmt& step) {
  const auto* sum =
      step.Is<Store>() ? step.As<Store>().value().TryAs<Add>() : nullptr;
  return sum != nullptr ? sum->rhs().TryAs<Mul>() : nullptr;
}

}  // namespace

ProductNest::ProductNest(LoopNest given, bool strict_fp)
    : nest(std::move(given)), column(nest.loops().back()) {
  const List<Stmt> body = StatementsOf(nest.body());
  order = ChooseSumOrder(body[0].As<Let>().value().As<Reduce>(), strict_fp);
  nest.set_body(
      Sequence({LowerReduction(body[0].As<Let>()), Sequence(body.subspan(1))}));
  step_count = EstimateTrips(Steps().loops(), kTypicalExtent);
  // A loop whose bounds vary, as along a sparse row, is not among those.
  if (Contains<For>(Steps().body())) step_count *= kTypicalExtent;
  FindSharedFactor();
  for (const Loop& loop : nest.loops()) {
    if (loop.var == column.var) continue;
    if (shared_side_ && !Uses(SharedFactor(), loop.var)) {
      rows.push_back(loop);
    } else {
      batch.push_back(loop.var);
    }
  }
}

LoopNest ProductNest::Steps() const {
  const std::vector<Loop>& around = nest.loops();
  return LoopNest::Of(
      StatementsOf(nest.body())[kStepsAt], [&](const For& loop) {
        return std::ranges::none_of(around, [&](const Loop& outer) {
          return Uses(loop.begin(), outer.var) || Uses(loop.end(), outer.var);
        });
      });
}

void ProductNest::SetSteps(Stmt steps) {
  std::vector<Stmt> body(StatementsOf(nest.body()).begin(),
                         StatementsOf(nest.body()).end());
  body[kStepsAt] = std::move(steps);
  nest.set_body(Sequence(body));
}

Stmt ProductNest::Epilogue() const {
  return Sequence(StatementsOf(nest.body()).subspan(kStepsAt + 1));
}

void ProductNest::SetEpilogue(Stmt epilogue) {
  nest.set_body(
      Sequence({Sequence(StatementsOf(nest.body()).first(kStepsAt + 1)),
                std::move(epilogue)}));
}

Expr ProductNest::SharedFactorIn(const Stmt& step) const {
  return shared_side_ ? ProductIn(step)->children()[*shared_side_].As<Expr>()
                      : Expr();
}

Load ProductNest::SharedLoad() const {
  const Expr factor = SharedFactor();
  const Load* const load = factor ? LoadOf(factor) : nullptr;
  return load != nullptr ? *load : Load();
}

bool ProductNest::HasConsecutiveColumns(bool if_packed) const {
  const Stmt step = Steps().body();
  const Node unpacked = if_packed && shared_side_
                            ? ProductIn(step)->children()[1 - *shared_side_]
                            : Node(step);
  return StridesAlong(unpacked, column.var).scattered == 0;
}

void ProductNest::FinishSteps(std::vector<Loop> blocks, LoopNest block) {
  const Var accumulator =
      StatementsOf(nest.body())[kAccumulatorAt].As<Alloc>().buffer();
  waits_in_memory = !blocks.empty();
  if (order != SumOrder::kPlain) {
    SetSteps(AddInBlocks(std::move(blocks), std::move(block), accumulator,
                         order, block_length));
  } else if (waits_in_memory) {
    SetSteps(LoopNest(std::move(blocks),
                      WithLocalCopy(block.Build(), accumulator, "registers"))
                 .Build());
  } else {
    SetSteps(block.Build());
  }
}

void ProductNest::FindSharedFactor() {
  const LoopNest steps = Steps();
  const Mul* const product = ProductIn(steps.body());
  if (product == nullptr) return;
  ptrdiff_t fewest = std::ssize(nest.loops()) + 1;
  for (const size_t side : {1, 0}) {
    const Expr& factor = product->children()[side].As<Expr>();
    const Expr& other = product->children()[1 - side].As<Expr>();
    const ptrdiff_t loops_used = std::ranges::count_if(
        nest.loops(), [&](const Loop& loop) { return Uses(factor, loop.var); });
    if (!Uses(factor, column.var) || loops_used >= fewest) continue;
    fewest = loops_used;
    shared_side_ = side;
    broadcasts_rows = !Uses(other, column.var);
    const Load* const load = LoadOf(other);
    const std::optional<int64_t> elements =
        load != nullptr ? AsInt(Product(DimsOf(load->buffer()))) : std::nullopt;
    row_operand_bytes =
        std::min(elements.value_or(INT64_MAX), int64_t{1} << 50) *
        ByteWidth(other.dtype());
  }
}

}  // namespace weft
