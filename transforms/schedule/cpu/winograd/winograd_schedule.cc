#include "transforms/schedule/cpu/winograd/winograd_schedule.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/substitute.h"
#include "ops/elements.h"
#include "transforms/loop/primitives/reductions.h"
#include "transforms/schedule/cpu/lanes_schedule.h"
#include "transforms/schedule/cpu/reduction_schedule.h"
#include "transforms/schedule/cpu/tile/chooser.h"
#include "transforms/schedule/cpu/winograd/convolution.h"
#include "transforms/schedule/cpu/winograd/integer_winograd.h"
#include "transforms/schedule/cpu/winograd/tiling.h"
#include "transforms/schedule/cpu/winograd/winograd_guard.h"
#include "transforms/schedule/cpu/winograd/winograd_transforms.h"

namespace weft {
namespace {

// Each block reads all the weights, so it must have rows enough to repay that.
constexpr int64_t kLeastTilesPerBlock = 24;
constexpr int64_t kMostTilesPerBlock = 48;
// With fewer blocks, the threads share each stage instead.
constexpr int64_t kLeastBlocks = 4;
// With so many times that number, whole register tiles matter more than even
// shares.
constexpr int64_t kManyRounds = 4;
constexpr int64_t kRowsPerStep = 12;
constexpr int64_t kChannelsPerTask = 64;

class WinogradBuilder {
 public:
  WinogradBuilder(Convolution conv, Scheduler& scheduler)
      : conv_(std::move(conv)),
        scheduler_(scheduler),
        points_(conv_.Points()),
        planes_(points_ + kGuardProducts),
        grid_(TileGrid(conv_)),
        weights_(NewBuffer(
            "weights", DType::kF32,
            {conv_.output.extent, conv_.input.extent, Index(planes_)})),
        scales_(NewBuffer("scales", DType::kF32, {conv_.output.extent})),
        rejected_(NewBuffer("rejected", DType::kU8,
                            {Product(grid_) * conv_.output.extent})) {}

  Stmt Build() {
    const Var& output = conv_.output.var;
    const Stmt scales =
        LoopNest({conv_.output}, Store(scales_, {output}, ScaleOfOutput(conv_)))
            .Build();
    const Load scale(scales_, {output});
    const Var direct = IndexVar("direct");
    const Expr count_direct = Instantiate(
        Fold(BinaryOp::kAdd, {Axis(output, Index(0), conv_.output.extent)},
             Cast(DType::kIndex, Ne(scale, scale))));
    const Var flag = IndexVar("flag");
    const Expr flags = DimsOf(rejected_)[0];
    const Stmt reject_all =
        For(flag, flags,
            Store(rejected_, {flag}, Number(ScalarType(DType::kU8), 1)));
    return Sequence({Alloc(scales_), Scope(scales), Alloc(rejected_),
                     Let(direct, count_direct),
                     If(Lt(direct * 2, conv_.output.extent),
                        TransformAndMultiply(), reject_all),
                     IfAnyRejected(Index(0), flags, RedoRejected())});
  }

 private:
  Stmt TransformAndMultiply() {
    const Stmt weights = Sequence({Alloc(weights_), Scope(TransformWeights())});
    scheduler_.AddConstant(weights_);
    const Expr tiles = Product(grid_);
    const int64_t most = std::max<int64_t>(1, AsInt(tiles).value_or(INT32_MAX));
    const Let per_block = scheduler_.BindFactor(TilesPerBlock(tiles), most);
    const Loop block = {IndexVar("block"), CeilDiv(tiles, per_block.var()),
                        ForKind::kParallel};
    // A long plane is a line longer than it need be, or all would fall in a few
    // sets of the cache.
    const auto planes = [&](const char* name, const Loop& channel) {
      const int64_t gap = AsInt(FloorMod(channel.extent, 128)) == 0 ? 16 : 0;
      return NewBuffer(name, DType::kF32,
                       {per_block.var(), Index(planes_), channel.extent + gap});
    };
    samples_ = planes("samples", conv_.input);
    products_ = planes("products", conv_.output);
    first_tile_ = block.var * per_block.var();
    // The subscripts of the products would each repeat this formula.
    const Let in_block =
        scheduler_.BindFactor(Min(per_block.var(), tiles - first_tile_), most);
    tile_ = {IndexVar("tile"), in_block.var(), ForKind::kParallel};
    return Sequence(
        {weights, per_block, scheduler_.InOneOrManyBlocks(block, [&] {
           return Sequence({Alloc(samples_), in_block,
                            Scope(TransformSamples()), Alloc(products_),
                            Scope(Multiply()), Scope(TransformProducts())});
         })});
  }

  // Every thread gets as many whole blocks, or else there is one for them all.
  Expr TilesPerBlock(const Expr& tiles) const {
    const int64_t tile_bytes =
        EstimateTrips({{Var(), conv_.input.extent + conv_.output.extent}}, 0) *
        planes_ * 4;
    const int64_t least =
        std::clamp(scheduler_.target().l2_bytes / 4 / tile_bytes /
                       kRowsPerStep * kRowsPerStep,
                   kLeastTilesPerBlock, kMostTilesPerBlock);
    return WithLet("threads", ThreadCount(), [&](const Expr& threads) {
      const Expr per_round = CeilDiv(Index(kLeastBlocks), threads) * threads;
      const Expr rounds = FloorDiv(tiles, per_round * least);
      return Select(Ge(rounds, kManyRounds), Index(least),
                    CeilDiv(tiles, Max(rounds * per_round, 1)));
    });
  }

  // A deep layer has few tiles, so its channels are shared out too.
  Stmt ForEachTileAnd(const Loop& channel, List<Stmt> stmts) {
    LoopNest nest({tile_, channel}, Sequence(stmts));
    if (AsInt(channel.extent) > 2 * kChannelsPerTask &&
        AsInt(FloorMod(channel.extent, kChannelsPerTask)) == 0)
      nest.Split(channel.var, kChannelsPerTask, Tail::kGuard);
    return ScheduleLanes(std::move(nest), scheduler_);
  }

  // The guard's factors follow the transformed values, as two more planes.
  static std::vector<Expr> Planes(std::vector<Expr> points,
                                  const GuardTerms& guard) {
    points.insert(points.end(), {guard.energy, guard.floor});
    return points;
  }

  // In double precision, since it is done once.
  Stmt TransformWeights() {
    const Var largest("largest", ScalarType(DType::kF32));
    const Var total("total", largest.type());
    const Expr divisor =
        Cast(DType::kF64,
             Select(Eq(largest, 0), Number(largest.type(), 1), largest));
    std::vector<Stmt> stmts;
    std::vector<Expr> taps = conv_.Taps();
    for (Expr& tap : taps)
      tap = Bind("tap", Cast(DType::kF64, tap) / divisor, stmts);
    int plane = 0;
    for (const Expr& value :
         Planes(WinogradTransforms(conv_, stmts).OfWeights(taps),
                GuardOfWeights(conv_, divisor, total))) {
      stmts.push_back(Store(weights_,
                            {conv_.output.var, conv_.input.var, Index(plane++)},
                            Cast(DType::kF32, value)));
    }
    return LoopNest(
               {conv_.output},
               Sequence({Let(largest, LargestWeight(conv_)),
                         Let(total, TotalWeight(conv_)),
                         LoopNest({conv_.input}, Sequence(stmts)).Build()}))
        .Build();
  }

  Stmt TransformSamples() {
    std::vector<Stmt> stmts;
    const WinogradTile tile(conv_, first_tile_ + tile_.var, stmts);
    SampleGuard guard(conv_, stmts);
    const std::vector<Expr> points =
        WinogradTransforms(conv_, stmts)
            .OfSamples(tile.Samples(), [&](size_t row, List<Expr> line) {
              guard.AddRow(row, line);
            });
    const GuardTerms terms =
        guard.Finish([&](List<int> offset) { return tile.HasResult(offset); });
    int plane = 0;
    for (const Expr& value : Planes(points, terms))
      stmts.push_back(
          Store(samples_, {tile_.var, Index(plane++), conv_.input.var}, value));
    return ForEachTileAnd(conv_.input, stmts);
  }

  Stmt Multiply() {
    const Loop plane = {IndexVar("plane"), Index(planes_), ForKind::kParallel};
    const ScalarType f32(DType::kF32);
    const Reduce sum(
        Number(f32, 0), Combiner::Of(BinaryOp::kAdd, f32),
        {Axis(conv_.input.var, Index(0), conv_.input.extent)},
        Load(samples_, {tile_.var, plane.var, conv_.input.var}) *
            Load(weights_, {conv_.output.var, conv_.input.var, plane.var}));
    LoopNest nest(
        {plane, tile_, conv_.output},
        Store(products_, {tile_.var, plane.var, conv_.output.var}, sum));
    scheduler_.Simplify(nest);
    const ReductionNest product =
        ReductionNest::Of(nest.loops(), nest.body()).value();
    const bool is_long = AsInt(conv_.input.extent) > kWinogradSumBlock;
    const Summation summation =
        is_long ? Summation{SumOrder::kAnyBlocks, kWinogradSumBlock}
                : Summation();
    Plan plan = ChooseTilePlan(product, summation, scheduler_);
    if (conv_.axes.size() == 1) {
      // Most blocks of a signal are whole register tiles.
      plan.short_tiles = false;
      // And they are so many that small weights stay in the cache.
      if (AsInt(Product(DimsOf(weights_)) * 4) <=
          scheduler_.target().l2_bytes / 2) {
        plan.prefetches = false;
        plan.m_block = 1;
      }
    }
    return FollowPlan(product, plan, scheduler_);
  }

  // It stores every result, and notes which must be stored again.
  Stmt TransformProducts() {
    std::vector<Stmt> stmts;
    WinogradTile tile(conv_, first_tile_ + tile_.var, stmts);
    const auto product = [&](int plane) {
      return Load(products_, {tile_.var, Index(plane), conv_.output.var});
    };
    std::vector<Expr> products;
    products.reserve(points_);
    for (int point = 0; point < points_; ++point)
      products.push_back(product(point));
    WinogradTransforms transforms(conv_, stmts);
    ProductGuard guard(conv_, stmts);
    std::vector<Expr> results =
        transforms.ToResults(products, [&](size_t row, List<Expr> line) {
          for (size_t i = 0; i < line.size(); ++i)
            guard.Add(line[i], transforms.GainAt(row) * transforms.GainAt(i));
        });
    const Var scale = Bind("scale", Load(scales_, {conv_.output.var}), stmts);
    const Var is_accurate =
        Bind("is_accurate",
             guard.IsAccurate({product(points_), product(points_ + 1)}), stmts);
    stmts.push_back(Store(
        rejected_,
        {((first_tile_ + tile_.var) * conv_.output.extent) + conv_.output.var},
        Cast(DType::kU8, Or(Not(is_accurate), Ne(scale, scale)))));
    for (Expr& result : results) result = result * scale;
    tile.Finish(results);
    return ForEachTileAnd(conv_.output, stmts);
  }

  Stmt IfAnyRejected(const Expr& first, const Expr& count, Stmt then) const {
    const Axis flag = AxisOver("flag", count);
    const Let any(
        Var("any", ScalarType(DType::kU8)),
        Fold(BinaryOp::kMax, {flag}, Load(rejected_, {first + flag.var()})));
    return Scope(
        Sequence({scheduler_.VectorizeMarked(RFactor(any, /*lanes=*/16)),
                  If(Ne(any.var(), 0), std::move(then))}));
  }

  // The direct sum takes this many outputs of a tile together.
  int64_t PanelWidth() const {
    const int64_t outputs = EstimateTrips({conv_.output}, 0);
    const int64_t two_vectors = scheduler_.target().vector_bytes / 2;
    return outputs % two_vectors == 0 ? two_vectors : outputs;
  }

  Stmt RedoRejected() {
    const auto loop = [](const char* name, Expr extent) {
      return Loop{IndexVar(name), std::move(extent), ForKind::kParallel};
    };
    const Loop output = loop("output", Index(PanelWidth()));
    const Loop panel =
        loop("panel", FloorDiv(conv_.output.extent, output.extent));
    const Expr first_output = panel.var * output.extent;
    std::vector<Replacement> place = {
        {conv_.output.var, first_output + output.var}};
    std::vector<Loop> blocks = {panel};
    std::vector<Expr> indices;
    for (const Expr& extent : grid_)
      indices.push_back(blocks.emplace_back(loop("tile", extent)).var);
    auto index = indices.begin();
    for (const Loop& image : conv_.images)
      place.emplace_back(image.var, *index++);
    const int side = conv_.filtering.side;
    std::vector<Loop> loops;
    for (const SlidingAxis& axis : conv_.axes) {
      const Expr corner = CornerOf(*index++, axis, side);
      const Expr left = CeilDiv(axis.position.extent - corner, axis.dilation);
      loops.push_back(loop("offset", Min(side, left)));
      place.emplace_back(axis.position.var,
                         corner + (loops.back().var * axis.dilation));
    }
    loops.push_back(output);
    LoopNest nest(
        std::move(loops),
        Instantiate(Sequence({conv_.binding, conv_.epilogue}), place));
    const Expr tile = FlatIndex(indices, grid_);
    return scheduler_.InBlocks(std::move(blocks), INT32_MAX, [&] {
      scheduler_.Simplify(nest);
      return IfAnyRejected(
          (tile * conv_.output.extent) + first_output, output.extent,
          ScheduleReduction(
              ReductionNest::Of(nest.loops(), nest.body()).value(),
              scheduler_));
    });
  }

  Convolution conv_;
  Scheduler& scheduler_;
  int points_;
  int planes_;
  std::vector<Expr> grid_;  // The tiles along each axis.
  // Each output's weights are divided by its scale.
  Var weights_;
  Var scales_;
  // It has a flag for each output of each tile.
  Var rejected_;
  // These belong to the block at hand.
  Var samples_;
  Var products_;
  Expr first_tile_;
  Loop tile_;
};

}  // namespace

Stmt ScheduleByWinograd(const ReductionNest& nest, Scheduler& scheduler,
                        GivenPlans* plans) {
  if (scheduler.outer() || (plans != nullptr && plans->WantsDirectSum()))
    return {};
  std::optional<Convolution> conv = ChooseWinograd(
      nest, [&](const Expr& buffer) { return scheduler.IsConstant(buffer); },
      scheduler.facts(), scheduler.context());
  if (!conv) return {};
  const Plan plan = {.winograd = conv->filtering.side};
  if (plans != nullptr) plans->Take(nest, plan, scheduler);
  scheduler.context().Remark(nest.span(), PrintPlan(plan));
  if (IsInteger(conv->sample.dtype()))
    return BuildIntegerWinograd(*conv, scheduler);
  return WinogradBuilder(*std::move(conv), scheduler).Build();
}

}  // namespace weft
