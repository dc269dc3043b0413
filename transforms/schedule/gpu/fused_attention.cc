#include "transforms/schedule/gpu/fused_attention.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/schedule/gpu/block_product.h"
#include "transforms/schedule/gpu/grid_chooser.h"
#include "transforms/schedule/gpu/shared_fold.h"
#include "transforms/schedule/grid.h"

namespace weft {
namespace {

// Nothing unless A stays put along the stage's columns, and B does not.
std::optional<GridProduct> ProductOf(const ChainStage& stage,
                                     std::vector<Loop> loops,
                                     Scheduler& scheduler) {
  loops.push_back(stage.column);
  const auto nest = ReductionNest::Of(std::move(loops), stage.body);
  std::optional<GridProduct> product =
      nest ? GridProduct::Of(*nest, scheduler) : std::nullopt;
  if (!product || Uses(product->a, stage.column.var) ||
      !Uses(product->b, stage.column.var))
    return std::nullopt;
  product->columns = FusedLoops({stage.column});
  return product;
}

// Gives both the rows that share both their B operands.
void ShareRows(List<Loop> loops, GridProduct& scores, GridProduct& values) {
  std::vector<Loop> batch;
  std::vector<Loop> rows;
  for (const Loop& loop : loops)
    (Uses(Tuple({scores.b, values.b}), loop.var) ? batch : rows)
        .push_back(loop);
  scores.batch = values.batch = batch;
  scores.rows = values.rows = FusedLoops(rows);
}

// A value for each column of the scores, as a function of the score there.
class ScoreTerms {
 public:
  ScoreTerms(const ChainStage& stage, const GridProduct& product)
      : stage_(stage), product_(product) {}

  // `term` at the column of the scores, if `steps` are those columns, and if it
  // reads no score of another. Otherwise null.
  Expr AtColumn(const Expr& term, const FusedLoops& steps) const {
    if (steps.loops().size() != 1 ||
        !SameDimension(steps.extent(), stage_.column.extent))
      return {};
    const Expr moved = steps.At(stage_.column.var, term);
    const Expr own = Rewrite(moved, [&](Load load) -> Expr {
      const bool is_own = load.buffer() == stage_.result() &&
                          load.indices().back() == stage_.column.var;
      return is_own ? Expr(score_) : Expr(load);
    });
    return Uses(own, stage_.result()) ? Expr() : own;
  }

  // Such a term, given the product's sum.
  Expr Given(const Expr& term, const Expr& sum) const {
    return Instantiate(
        Block(Sequence({Let(product_.nest.result, sum),
                        Let(score_, StoredValue(product_.nest.epilogue))}),
              term));
  }

 private:
  const ChainStage& stage_;
  const GridProduct& product_;
  Var score_ = Var("score", ScalarType(stage_.result().dtype()));
};

struct Statistic {
  GridFold fold;
  Expr term;
};

// Each work-item folds its own columns of each row, and the group joins those.
// `prepare` leaves the scores of a block of columns in the tiles.
Stmt Sweep(const Statistic& statistic, const ScoreTerms& terms,
           const BlockProduct& scores, const ProductPlan& plan,
           const Stmt& prepare, const Partials& partials, const Var& item) {
  const GridFold& fold = statistic.fold;
  const Var running =
      NewBuffer("running", fold.dtype(), {plan.items(), plan.tile_rows});
  const auto round = [&](const Var& into) {
    const auto add = [&](const BlockProduct::Element& element) {
      return Store(into, {item, element.row},
                   Binary(fold.op, Load(into, {item, element.row}),
                          terms.Given(statistic.term, element.sum)));
    };
    return Sequence(
        {prepare, EachItem(item, plan.items(),
                           scores.OverResults(add, /*as_vectors=*/false))});
  };
  const Loop blocks = scores.ColumnBlocks();
  const bool is_long =
      fold.op == BinaryOp::kAdd && IsFloat(fold.dtype()) &&
      EstimateTrips({blocks}, INT64_MAX) * plan.tile_columns > kSumBlock;
  const Var row = IndexVar("row");
  const Stmt hand_over =
      EachLane(row, plan.tile_rows,
               partials.Set(scores.ItemColumn(), scores.RowInBlock(row),
                            Load(running, {item, row})));
  return Sequence(
      {Alloc(running), Alloc(partials.buffer()),
       EachItem(item, plan.items(),
                FillRow(running, item, IdentityOf(fold.op, fold.dtype()))),
       AddInRounds(blocks, plan.tile_columns,
                   is_long ? SumOrder::kAsDefined : SumOrder::kPlain, running,
                   item, round),
       EachItem(item, plan.items(), hand_over),
       partials.Combine(
           item, [&](const Expr& folded) { return fold.Finish(folded); })});
}

}  // namespace

std::optional<FusedAttention> FuseAttention(const RowChain& chain, size_t first,
                                            size_t last,
                                            const GroupLimits& limits,
                                            Scheduler& scheduler) {
  auto scores = ProductOf(chain.stages[first], chain.rows, scheduler);
  auto values = ProductOf(chain.stages[last], chain.rows, scheduler);
  if (!scores || !values) return std::nullopt;
  ShareRows(chain.rows, *scores, *values);
  if (AsInt(scores->rows.extent()).value_or(INT64_MAX) < kLeastRowsOfAttention)
    return std::nullopt;
  const ResultBlock rows = {scores->rows, kAttentionRows};
  const ScoreTerms terms(chain.stages[first], *scores);

  RowValues known(rows);
  std::vector<Statistic> statistics;
  for (size_t i = first; i < last; ++i) {
    const ChainStage& stage = chain.stages[i];
    if (chain.IsNeeded(i, last + 1)) return std::nullopt;
    if (stage.kind == ChainStage::Kind::kMap) known.AddMap(stage);
    if (stage.kind != ChainStage::Kind::kStatistic) continue;
    const auto nest = known.AddStatistic(stage, /*is_also_stored=*/false);
    const auto fold = nest ? GridFold::Of(*nest, scheduler) : std::nullopt;
    const Expr term = fold ? terms.AtColumn(fold->term, fold->steps) : Expr();
    if (!term ||
        Uses(fold->Finish(fold->nest.result), chain.stages[first].result()))
      return std::nullopt;
    statistics.push_back({*fold, term});
  }
  const Expr weight = terms.AtColumn(known.Inline(values->a), values->steps);
  values->nest.epilogue = known.Inline(values->nest.epilogue);
  if (!weight || statistics.empty() || known.is_too_large() ||
      Contains<Load>(values->nest.reduce.init()) ||
      Uses(values->nest.epilogue, chain.stages[first].result()))
    return std::nullopt;

  const std::optional<AttentionPlans> plans = ChooseAttentionPlans(
      *scores, *values,
      Evaluate(terms.Given(weight, scores->nest.reduce.init())), limits,
      scheduler);
  if (!plans) return std::nullopt;
  const Var item = IndexVar("item");
  const BlockProduct of_scores(*scores, plans->scores, rows, item);
  const BlockProduct of_values(*values, plans->values, rows, item);
  // The scores of a single block stay in the tiles.
  const Loop blocks = of_scores.ColumnBlocks();
  const bool is_kept = AsInt(blocks.extent) == 1;
  const auto prepare = [&] {
    return is_kept ? Nop() : Stmt(Scope(Instantiate(of_scores.Sum())));
  };
  std::vector<Stmt> stmts = {
      known.Allocate(), of_scores.Allocate(), of_values.Allocate(),
      is_kept ? Substitute(of_scores.Sum(), blocks.var, Index(0)) : Stmt()};
  int64_t local_bytes =
      known.LocalBytes() + (4 * kLocalPadding) +
      LocalBytes(plans->scores, scores->contraction().accumulator) +
      LocalBytes(plans->values, values->contraction().accumulator);
  for (const Statistic& statistic : statistics) {
    const Partials partials(statistic.fold, rows, plans->scores.item_columns,
                            kWarpSize / kGridLanes);
    local_bytes += *FixedBytes(partials.buffer()) + kLocalPadding;
    stmts.push_back(Sweep(statistic, terms, of_scores, plans->scores, prepare(),
                          partials, item));
  }
  if (local_bytes > limits.local_bytes) return std::nullopt;
  stmts.push_back(of_values.SumOver(of_scores, prepare(), [&](const Load& sum) {
    return terms.Given(weight, sum);
  }));
  stmts.push_back(of_values.Finish());

  scheduler.context().Remark(
      chain.stages[last].span(), last + 1 - first,
      " stages in one launch: ", PrintPlan(plans->scores), "; ",
      PrintPlan(plans->values));
  std::vector<Loop> groups = scores->batch;
  groups.push_back(rows.Blocks());
  const Stmt body =
      Substitute(Sequence(stmts), of_values.ColumnBlocks().var, Index(0));
  return FusedAttention{Launch(std::move(groups), body, scheduler),
                        rows.all.extent()};
}

}  // namespace weft
