#include "transforms/schedule/gpu/block_product.h"

#include <algorithm>

#include "ir/algebra/polynomial.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/schedule/grid.h"

namespace weft {
namespace {

// With fewer rows, columns or steps than this, staging costs more than it
// saves.
constexpr int64_t kLeastExtent = 8;
// So many steps of a round are written out.
constexpr int64_t kUnrolledSteps = 4;

// So many neighbouring work-items fetch along the steps of one row or column.
// More would need a padding that breaks the alignment of the staged vectors.
int64_t RunOf(const Fetch& fetch, int64_t depth, DType dtype) {
  if (fetch.along == Along::kResults) return 1;
  return std::min(depth / fetch.lanes, BanksFor(dtype) / kGridLanes);
}

// A staged block is laid out by steps. Those that a work-item fetches together
// lie together, and a padding after them moves the next to other banks.
int64_t StepsTogether(const Fetch& fetch) {
  return fetch.along == Along::kSteps ? fetch.lanes : 1;
}
int64_t StagedPitch(const Fetch& fetch, int64_t depth, int64_t width,
                    DType dtype) {
  return PitchFor(StepsTogether(fetch) * width, RunOf(fetch, depth, dtype),
                  dtype);
}
int64_t StagedSize(const Fetch& fetch, int64_t depth, int64_t width,
                   DType dtype) {
  return depth / StepsTogether(fetch) * StagedPitch(fetch, depth, width, dtype);
}

int64_t DepthOfA(const ProductPlan& plan) {
  return plan.a_block > 0 ? plan.a_block : plan.k_block;
}

Store Set(const Load& element, Expr value) {
  return {element.buffer().As<Var>(), element.indices(), std::move(value)};
}

}  // namespace

std::optional<GridProduct> GridProduct::Of(const ReductionNest& nest,
                                           Scheduler& scheduler) {
  if (!nest.contraction || nest.contraction->is_regrouped) return std::nullopt;
  const Contraction& product = *nest.contraction;
  LoopNest steps(product.reduction,
                 Evaluate(Tuple({product.a.value, product.b.value})));
  scheduler.Simplify(steps);
  const List<Expr> operands =
      steps.body().As<Evaluate>().value().As<Tuple>().items();
  GridProduct found = {
      .nest = nest,
      .order =
          ChooseSummation(nest.reduce, scheduler.context().strict_fp).order,
      .batch = product.batch,
      .rows = FusedLoops(product.rows),
      .columns = FusedLoops(product.columns),
      .steps = FusedLoops(steps.loops()),
      .a = operands[0],
      .b = operands[1]};
  // A scale is applied to each term, so it must be the same throughout a tile.
  const auto varies = [&](const Contraction::Scale& scale) {
    return std::ranges::any_of(nest.loops, [&](const Loop& loop) {
      return Uses(scale.value, loop.var);
    });
  };
  const bool suits =
      std::ranges::none_of(product.scales, varies) &&
      (found.order != SumOrder::kAsDefined ||
       CanAddAsDefined(nest.reduce, nest.reduce.axes().size())) &&
      std::min({found.rows.estimate(), found.columns.estimate(),
                found.steps.estimate()}) >= kLeastExtent;
  return suits ? std::optional(std::move(found)) : std::nullopt;
}

int64_t LocalBytes(const ProductPlan& plan, DType dtype) {
  return plan.buffers * ByteWidth(dtype) *
         (StagedSize(plan.a, DepthOfA(plan), plan.rows(), dtype) +
          StagedSize(plan.b, plan.k_block, plan.columns(), dtype));
}

// The paddings multiply to -0, which changes no sum.
BlockProduct::BlockProduct(const GridProduct& product, const ProductPlan& plan,
                           ResultBlock rows, Var item)
    : product_(product),
      plan_(plan),
      item_(std::move(item)),
      place_(std::move(rows.place)),
      rows_{.range = std::move(rows.all),
            .block = std::move(rows.block),
            .width = plan.rows(),
            .value = product.a,
            .fetch = plan.a,
            .depth = DepthOfA(plan),
            .padding = -0.0},
      columns_{.range = product.columns,
               .block = IndexVar("block"),
               .width = plan.columns(),
               .value = product.b,
               .fetch = plan.b,
               .depth = plan.k_block,
               .padding = 0.0},
      tile_(NewBuffer("tile", product.nest.reduce.dtype(),
                      {plan.items(), plan.tile_rows * plan.tile_columns})) {
  const DType dtype = product.contraction().accumulator;
  for (Side* side : {&rows_, &columns_}) {
    side->staged = NewBuffer(side == &rows_ ? "rows" : "columns", dtype,
                             {plan.buffers, StagedSize(side->fetch, side->depth,
                                                       side->width, dtype)});
    const int64_t vectors = side->depth * side->width / side->fetch.lanes;
    const int64_t turns = ((vectors - 1) / plan.items()) + 1;
    side->fetched =
        NewBuffer("fetched", dtype, {plan.items(), turns * side->fetch.lanes});
  }
}

Loop BlockProduct::ColumnBlocks() const {
  return {columns_.block, CeilDiv(columns_.range.extent(), columns_.width)};
}

std::vector<const BlockProduct::Side*> BlockProduct::FetchedSides() const {
  if (plan_.a_block > 0) return {&columns_};
  return {&rows_, &columns_};
}

Stmt BlockProduct::Allocate() const {
  std::vector<Stmt> stmts = {Alloc(rows_.staged), Alloc(columns_.staged),
                             Alloc(tile_)};
  for (const Side* side : FetchedSides()) stmts.push_back(Alloc(side->fetched));
  return Sequence(stmts);
}

Stmt BlockProduct::OverTurns(const Side& side, bool as_vectors,
                             TurnCode code) const {
  const int64_t lanes = side.fetch.lanes;
  const int64_t vectors = side.depth * side.width / lanes;
  const Var turn = IndexVar("turn");
  const Var lane = IndexVar("lane");
  const Expr vector = (turn * plan_.items()) + item_;
  const int64_t run = RunOf(side.fetch, side.depth, side.staged.dtype());
  const Turn own =
      side.fetch.along == Along::kSteps
          ? Turn{(FloorDiv(vector, run * side.width) * run) +
                     FloorMod(vector, run),
                 FloorMod(FloorDiv(vector, run), side.width),
                 Lt(vector, vectors)}
          : Turn{FloorDiv(vector, side.width / lanes),
                 FloorMod(vector, side.width / lanes), Lt(vector, vectors)};
  const Stmt body =
      code(own, lane, Load(side.fetched, {item_, (turn * lanes) + lane}));
  return Unrolled(turn, ((vectors - 1) / plan_.items()) + 1,
                  If(own.exists, as_vectors ? EachLane(lane, lanes, body)
                                            : Unrolled(lane, lanes, body)));
}

Load BlockProduct::Staged(const Side& side, const Expr& buffer,
                          const Expr& step, const Expr& within) {
  const int64_t together = StepsTogether(side.fetch);
  const int64_t pitch =
      StagedPitch(side.fetch, side.depth, side.width, side.staged.dtype());
  return Load(side.staged,
              {buffer, (FloorDiv(step, together) * pitch) +
                           (FloorMod(step, together) * side.width) + within});
}

// Past the end of a side, work-items repeat its last, which is never stored.
Stmt BlockProduct::FetchRound(const Expr& round) const {
  std::vector<Stmt> stmts;
  for (const Side* side : FetchedSides()) {
    const int64_t step_lanes = StepsTogether(side->fetch);
    const int64_t lanes = side->fetch.lanes / step_lanes;
    const auto fetch = [&](const Turn& turn, const Var& lane, const Load& to) {
      const Expr step = (round * (side->depth / step_lanes)) + turn.step;
      const Expr position =
          Min((side->block * (side->width / lanes)) + turn.within,
              side->range.extent(lanes) - 1);
      const Expr value =
          product_.steps.At(step, step_lanes, lane,
                            side->range.At(position, lanes, lane, side->value));
      return Set(to, Conditional(Lt(step, product_.steps.extent(step_lanes)),
                                 value, Number(value.type(), side->padding)));
    };
    stmts.push_back(OverTurns(*side, /*as_vectors=*/true, fetch));
  }
  return Sequence(stmts);
}

Stmt BlockProduct::PutIn(const Expr& buffer) const {
  std::vector<Stmt> stmts;
  for (const Side* side : FetchedSides()) {
    const bool transposes = side->fetch.along == Along::kSteps;
    const auto put = [&](const Turn& turn, const Var& lane, const Load& from) {
      const Expr moving =
          ((transposes ? turn.step : turn.within) * side->fetch.lanes) + lane;
      return Set(transposes ? Staged(*side, buffer, moving, turn.within)
                            : Staged(*side, buffer, turn.step, moving),
                 from);
    };
    stmts.push_back(OverTurns(*side, /*as_vectors=*/!transposes, put));
  }
  return Sequence(stmts);
}

// A tile's vectors lie a whole row of work-items apart, so that neighbouring
// work-items read neighbouring vectors.
Expr BlockProduct::RowInBlock(const Expr& row) const {
  const Expr vector = (FloorDiv(row, kGridLanes) * plan_.item_rows) +
                      FloorDiv(item_, plan_.item_columns);
  return (vector * kGridLanes) + FloorMod(row, kGridLanes);
}

Expr BlockProduct::ColumnInBlock(const Expr& vector, const Expr& lane) const {
  return (((vector * plan_.item_columns) + ItemColumn()) * plan_.lanes) + lane;
}

Load BlockProduct::In(const Var& tile, const Expr& row,
                      const Expr& column) const {
  const Expr at = (row * plan_.tile_columns) + column;
  // A tile that outlasts a loop over work-items has a row for each.
  return DimsOf(tile).size() == 1 ? Load(tile, {at}) : Load(tile, {item_, at});
}

Stmt BlockProduct::OverResults(ElementCode code, bool as_vectors) const {
  const Var row = IndexVar("row");
  const Var vector = IndexVar("vector");
  const Var lane = IndexVar("lane");
  const int64_t lanes = plan_.lanes;
  const Expr column = (vector * lanes) + lane;
  const Stmt body = code({row, column, In(tile_, row, column)});
  const Expr first = (columns_.block * (columns_.width / lanes)) +
                     (vector * plan_.item_columns) + ItemColumn();
  const FusedLoops& columns = columns_.range;
  const Expr position = (first * lanes) + lane;
  const Stmt run =
      as_vectors
          ? If(Lt(first, columns.extent(lanes)),
               EachLane(lane, lanes, columns.At(first, lanes, lane, body)))
          : Unrolled(
                lane, lanes,
                If(Lt(position, columns.extent()), columns.At(position, body)));
  const ResultBlock rows = {rows_.range, rows_.width, place_, rows_.block};
  return Unrolled(row, plan_.tile_rows,
                  rows.At(RowInBlock(row),
                          Unrolled(vector, plan_.tile_columns / lanes, run)));
}

// Reads one step of both operands into registers, and adds their products.
Stmt BlockProduct::Multiply(const Expr& round, const Expr& step,
                            const Var& sums) const {
  const DType dtype = product_.contraction().accumulator;
  const Var a = NewBuffer("a", dtype, {plan_.tile_rows});
  const Var b = NewBuffer("b", dtype, {plan_.tile_columns});
  const Var row = IndexVar("row");
  const Var vector = IndexVar("vector");
  const Var lane = IndexVar("lane");
  const auto over = [&](int64_t length, int64_t lanes, const auto& code) {
    return Unrolled(vector, length / lanes,
                    EachLane(lane, lanes, code((vector * lanes) + lane)));
  };
  const Expr buffer = FloorMod(round, plan_.buffers);
  const Expr step_of_a =
      (FloorMod(round, rows_.depth / plan_.k_block) * plan_.k_block) + step;
  const auto read_a = [&](const Expr& at) {
    return Store(a, {at}, Staged(rows_, buffer, step_of_a, RowInBlock(at)));
  };
  const auto read_b = [&](const Expr& at) {
    return Store(b, {at},
                 Staged(columns_, buffer, step, ColumnInBlock(vector, lane)));
  };
  const auto add = [&](const Expr& column) {
    const Load sum = In(sums, row, column);
    return Set(sum, Add(sum, product_.contraction().Scaled(
                                 Mul(Load(a, {row}), Load(b, {column})))));
  };
  const Stmt all =
      Sequence({Alloc(a), Alloc(b), over(plan_.tile_rows, kGridLanes, read_a),
                over(plan_.tile_columns, plan_.lanes, read_b),
                Unrolled(row, plan_.tile_rows,
                         over(plan_.tile_columns,
                              std::min(plan_.tile_columns, kGridLanes), add))});
  if (product_.contraction().scales.empty()) return all;
  // A scale could make something else of the padding's product.
  return If(Lt((round * plan_.k_block) + step, product_.steps.extent()), all);
}

// In a sum of blocks a round is one block, whose dots give one term.
Stmt BlockProduct::Compute(const Expr& round, const Var& sums) const {
  const auto steps = [&](const Var& into) {
    const Var k = IndexVar("k");
    const Var step = IndexVar("step");
    return For(k, Index(plan_.k_block / kUnrolledSteps),
               Unrolled(step, kUnrolledSteps,
                        Multiply(round, (k * kUnrolledSteps) + step, into)));
  };
  const Contraction& product = product_.contraction();
  if (!product.block_term) return steps(sums);
  const int64_t size = plan_.tile_rows * plan_.tile_columns;
  const Var dots = NewBuffer("dots", product.accumulator, {size});
  const Var at = IndexVar("at");
  const auto add_term = [&](const Element& element) {
    const Load sum = In(sums, element.row, element.column);
    const Load dot = In(dots, element.row, element.column);
    return Set(sum, Add(sum, Substitute(product.block_term->value,
                                        {{product.block_term->dot, dot},
                                         {product.reduction[0].var, round}})));
  };
  const Expr zero = Number(ScalarType(product.accumulator), 0);
  return Sequence({Alloc(dots), Unrolled(at, size, Store(dots, {at}, zero)),
                   steps(dots), OverResults(add_term, /*as_vectors=*/true)});
}

Stmt BlockProduct::Start(const Expr& first) const {
  const Expr& init = product_.nest.reduce.init();
  const bool is_number = init.children().empty() && !init.Is<Var>();
  const auto set = [&](const Element& element) {
    return Set(element.sum, init);
  };
  return Each(Sequence(
      {FillRow(tile_, item_, is_number ? init : Number(init.type(), 0)),
       is_number ? Stmt() : OverResults(set, /*as_vectors=*/true),
       FetchRound(first),
       plan_.buffers == 2 ? PutIn(FloorMod(first, 2)) : Stmt()}));
}

// The next round is on its way from global memory while this one is computed.
Stmt BlockProduct::Round(const Expr& round, const Var& sums) const {
  const Stmt work = Sequence({FetchRound(round + 1), Compute(round, sums)});
  if (plan_.buffers == 2)
    return Each(Sequence({work, PutIn(FloorMod(round + 1, 2))}));
  return Sequence({Each(PutIn(Index(0))), Each(work)});
}

Stmt BlockProduct::Sum(const Expr& part) const {
  const Expr steps =
      plan_.k_part > 0 ? Index(plan_.k_part) : product_.steps.extent();
  const Loop rounds = {IndexVar("round"), CeilDiv(steps, plan_.k_block)};
  const Expr first = part * rounds.extent;
  const auto round = [&](const Var& sums) {
    return Round(first + rounds.var, sums);
  };
  return Sequence(
      {Start(first), AddInRounds(rounds, product_.TermsIn(plan_.k_block),
                                 product_.order, tile_, item_, round)});
}

Stmt BlockProduct::SumOver(
    const BlockProduct& source, const Stmt& prepare,
    absl::FunctionRef<Expr(const Load& sum)> operand) const {
  const int64_t rows = plan_.tile_rows;
  const int64_t lanes = source.plan_.lanes;
  const int64_t columns = source.plan_.tile_columns;
  const Var values = NewBuffer("values", rows_.staged.dtype(), {columns, rows});
  const Var column = IndexVar("column");
  const Var row = IndexVar("row");
  const Load value(values, {column, row});
  const auto over_values = [&](const Stmt& body) {
    return Unrolled(column, columns, EachLane(row, rows, body));
  };
  const auto compute = [&](const Element& element) {
    return Store(values, {element.column, element.row}, operand(element.sum));
  };
  const Expr step =
      source.ColumnInBlock(FloorDiv(column, lanes), FloorMod(column, lanes));
  const Stmt stage = Each(
      Sequence({Alloc(values),
                over_values(Set(value, Number(value.type(), rows_.padding))),
                source.OverResults(compute, /*as_vectors=*/false),
                over_values(Set(Staged(rows_, Index(0), step, RowInBlock(row)),
                                value))}));

  const Loop blocks = source.ColumnBlocks();
  const int64_t rounds = plan_.a_block / plan_.k_block;
  const Var round = IndexVar("round");
  const auto add_block = [&](const Var& sums) {
    return Sequence({prepare, stage,
                     For(round, Index(rounds),
                         Round((blocks.var * rounds) + round, sums))});
  };
  return Sequence(
      {Start(Index(0)), AddInRounds(blocks, plan_.a_block, product_.order,
                                    tile_, item_, add_block)});
}

Stmt BlockProduct::Finish() const {
  const auto finish = [&](const Element& element) {
    return Sequence(
        {Let(product_.nest.result, element.sum), product_.nest.epilogue});
  };
  return Each(OverResults(finish, /*as_vectors=*/true));
}

namespace {

// `parts` is the loop over those of the reduction, which may run once.
Stmt LaunchBlocks(const GridProduct& product, const ProductPlan& plan,
                  const Loop& parts, Scheduler& scheduler) {
  const ResultBlock rows = {product.rows, plan.rows()};
  const BlockProduct block(product, plan, rows, IndexVar("item"));
  std::vector<Loop> groups = product.batch;
  groups.insert(groups.end(), {parts, rows.Blocks(), block.ColumnBlocks()});
  return Launch(
      std::move(groups),
      Sequence({block.Allocate(), block.Sum(parts.var), block.Finish()}),
      scheduler);
}

}  // namespace

Stmt BuildProduct(const GridProduct& product, const ProductPlan& plan,
                  Scheduler& scheduler) {
  if (plan.k_part == 0)
    return LaunchBlocks(product, plan, {IndexVar("part"), Index(1)}, scheduler);

  const ReductionNest& nest = product.nest;
  const Loop parts = {IndexVar("part"),
                      CeilDiv(product.steps.extent(), plan.k_part)};
  std::vector<Expr> indices;
  std::vector<Expr> dims;
  for (const Loop& loop : nest.loops) {
    indices.push_back(loop.var);
    dims.push_back(loop.extent);
  }
  const Var sums("parts",
                 TensorType(nest.reduce.dtype(),
                            {parts.extent, CanonicalDimension(Product(dims))}),
                 VarKind::kMutable);
  const Load sum(sums, {parts.var, FlatIndex(indices, dims)});
  GridProduct of_part = product;
  of_part.nest.reduce.set_init(Number(nest.reduce.type(), -0.0));
  of_part.nest.epilogue = Set(sum, nest.result);
  // Joining the parts adds to the roundings of each.
  const int64_t blocks = (plan.k_part / kSumBlock) +
                         std::min(EstimateTrips({parts}, kSumBlock), kSumBlock);
  if (plan.k_part <= kSumBlock)
    of_part.order = SumOrder::kPlain;
  else if (product.order != SumOrder::kPlain &&
           NeedsCompensation(product.order, sums.dtype(), blocks, kSumBlock))
    of_part.order = SumOrder::kAsDefined;
  const Reduce joined(nest.reduce.init(), nest.reduce.combiner(),
                      {Axis(parts.var, Index(0), parts.extent)}, sum);
  const LoopNest join(nest.loops,
                      Sequence({Let(nest.result, joined), nest.epilogue}));
  return Sequence(
      {Alloc(sums), LaunchBlocks(of_part, plan, parts, scheduler),
       Instantiate(scheduler.Flatten(OnWorkItems(join, plan.items())))});
}

}  // namespace weft
