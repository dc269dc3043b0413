#include "transforms/schedule/cpu/winograd/integer_winograd.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ops/elements.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/schedule/cpu/lanes_schedule.h"
#include "transforms/schedule/cpu/reduction_schedule.h"
#include "transforms/schedule/cpu/tile/register_tile.h"
#include "transforms/schedule/cpu/winograd/tiling.h"
#include "transforms/schedule/cpu/winograd/winograd_transforms.h"

namespace weft {
namespace {

constexpr int64_t kPoints = 16;
// Each block transforms the weights again, which costs as much as two tiles do.
constexpr int64_t kMostTilesPerBlock = 54;
// Each group transforms the samples again, which costs as much as three outputs
// do.
constexpr int64_t kOutputsPerGroup = 64;

class IntegerWinogradBuilder {
 public:
  IntegerWinogradBuilder(const Convolution& conv, Scheduler& scheduler)
      : conv_(conv), scheduler_(scheduler), tiles_(Product(TileGrid(conv))) {
    const int64_t tiles = AsInt(tiles_).value_or(kMostTilesPerBlock);
    const int64_t blocks =
        (tiles + kMostTilesPerBlock - 1) / kMostTilesPerBlock;
    per_block_ = (tiles + blocks - 1) / blocks;

    const DotInstruction dot = WinogradDot(scheduler.target()).value();
    TargetDescription target = scheduler.target();
    // A product needs a register until it is added.
    --target.vector_registers;
    const int64_t vectors = *AsInt(CeilDiv(conv.output.extent, dot.lanes));
    const RegisterTile tile = ChooseRegisterTile(
        target, per_block_, vectors, /*must_divide=*/vectors % 2 == 0);
    plan_ = {.tile_rows = tile.rows,
             .tile_columns = int64_t{tile.vectors} * dot.lanes,
             .lanes = dot.lanes,
             .dot = std::string(dot.name)};
    slot_.extent = Index(2 * plan_.tile_columns);
    pair_.extent = FloorDiv(conv.input.extent, 2);
  }

  Stmt Build() {
    const Loop panel = {IndexVar("panel"),
                        CeilDiv(conv_.output.extent, plan_.tile_columns)};
    const Loop tap = {IndexVar("tap"), Index(9)};
    const Expr output =
        (panel.var * plan_.tile_columns) + FloorDiv(slot_.var, 2);
    const Packing packed = Pack(
        Substitute(conv_.weight.As<Cast>().value(),
                   {{conv_.output.var, Min(output, conv_.output.extent - 1)},
                    {conv_.input.var, (pair_.var * 2) + FloorMod(slot_.var, 2)},
                    {conv_.axes[0].tap, FloorDiv(tap.var, 3)},
                    {conv_.axes[1].tap, FloorMod(tap.var, 3)}}),
        {panel, pair_, tap, slot_}, "packed");
    LoopNest fill = packed.fill;
    Scheduler::ShareAmongThreads(fill, 1);
    packed_ = packed.storage.buffer();
    scheduler_.AddConstant(packed_);

    const int64_t per_group =
        std::max<int64_t>(1, kOutputsPerGroup / plan_.tile_columns);
    const Loop block = {IndexVar("block"), CeilDiv(tiles_, per_block_),
                        ForKind::kParallel};
    const Loop group = {IndexVar("group"), CeilDiv(panel.extent, per_group),
                        ForKind::kParallel};
    first_tile_ = block.var * per_block_;
    tile_.extent = Min(per_block_, tiles_ - first_tile_);
    // The planes are a line longer than they need be, or they would all fall in
    // the same set of the cache.
    samples_ =
        NewBuffer("samples", DType::kI16,
                  {Index(kPoints), (conv_.input.extent * per_block_) + 32});
    weights_ = NewBuffer("weights", DType::kI16,
                         {Index(kPoints), (pair_.extent * slot_.extent) + 32});
    products_ =
        NewBuffer("products", DType::kI32,
                  {Index(kPoints), Index(per_block_ * plan_.tile_columns)});
    return Sequence(
        {packed.storage, Scope(Instantiate(fill.Build())),
         scheduler_.InBlocks({block, group}, INT32_MAX, [&] {
           const Expr first_panel = group.var * per_group;
           return Sequence(
               {Alloc(samples_), Scope(TransformSamples()),
                Panels(first_panel,
                       Min(per_group, panel.extent - first_panel))});
         })});
  }

 private:
  Stmt Panels(const Expr& first, const Expr& count) {
    const Var panel = IndexVar("panel");
    const Facts::Scope scope(scheduler_.facts());
    scheduler_.facts().LearnRange(panel, Index(0), count);
    return For(
        panel, count,
        Sequence({Alloc(weights_), Scope(TransformWeights(first + panel)),
                  Alloc(products_), Scope(Multiply()),
                  Scope(TransformProducts(first + panel))}));
  }

  static void StorePlanes(const Var& buffer, const Expr& place,
                          List<Expr> points, std::vector<Stmt>& stmts) {
    int plane = 0;
    for (const Expr& point : points)
      stmts.push_back(Store(buffer, {Index(plane++), place}, point));
  }

  Expr PlaceOfSample() const {
    return (tile_.var * conv_.input.extent) + conv_.input.var;
  }
  Expr PlaceOfProduct() const {
    return (tile_.var * plan_.tile_columns) + column_;
  }

  Stmt TransformSamples() {
    std::vector<Stmt> stmts;
    Convolution narrow = conv_;
    // With no value of 32 bits left, a vector has twice the lanes.
    const auto* widened = conv_.sample.TryAs<Cast>();
    narrow.sample = CastTo(
        DType::kI16, widened != nullptr && IsInteger(widened->value().dtype())
                         ? widened->value()
                         : conv_.sample);
    const std::vector<Expr> samples =
        WinogradTile(narrow, first_tile_ + tile_.var, stmts).Samples();
    StorePlanes(samples_, PlaceOfSample(),
                WinogradTransforms(conv_, stmts).OfSamples(samples), stmts);
    return ScheduleLanes(LoopNest({tile_, conv_.input}, Sequence(stmts)),
                         scheduler_);
  }

  Stmt TransformWeights(const Expr& panel) {
    std::vector<Stmt> stmts;
    std::vector<Expr> taps(9);
    for (int i = 0; i < 9; ++i)
      taps[i] = Cast(DType::kI16,
                     Load(packed_, {panel, pair_.var, Index(i), slot_.var}));
    StorePlanes(weights_, (pair_.var * slot_.extent) + slot_.var,
                WinogradTransforms(conv_, stmts).OfWeights(taps), stmts);
    return ScheduleLanes(LoopNest({pair_, slot_}, Sequence(stmts)), scheduler_);
  }

  Stmt Multiply() {
    const Loop plane = {IndexVar("plane"), Index(kPoints), ForKind::kParallel};
    const Var& input = conv_.input.var;
    const Load weight(weights_,
                      {plane.var, (FloorDiv(input, 2) * slot_.extent) +
                                      (column_ * 2) + FloorMod(input, 2)});
    const Expr sum =
        Fold(BinaryOp::kAdd, {Axis(input, Index(0), conv_.input.extent)},
             Cast(DType::kI32, Load(samples_, {plane.var, PlaceOfSample()})) *
                 Cast(DType::kI32, weight));
    LoopNest nest({plane,
                   tile_,
                   {column_, Index(plan_.tile_columns), ForKind::kParallel}},
                  Store(products_, {plane.var, PlaceOfProduct()}, sum));
    scheduler_.Simplify(nest);
    return FollowPlan(ReductionNest::Of(nest.loops(), nest.body()).value(),
                      plan_, scheduler_);
  }

  Stmt TransformProducts(const Expr& panel) {
    std::vector<Stmt> stmts;
    WinogradTile tile(conv_, first_tile_ + tile_.var, stmts);
    std::vector<Expr> products(kPoints);
    for (int plane = 0; plane < kPoints; ++plane)
      products[plane] = Load(products_, {Index(plane), PlaceOfProduct()});
    std::vector<Expr> sums =
        WinogradTransforms(conv_, stmts).ToResults(products);
    // Each sweep over the weights doubled them.
    for (Expr& sum : sums) sum = FloorDiv(sum, 4);
    tile.Finish(sums);
    const Expr first = panel * plan_.tile_columns;
    const Expr columns =
        AsInt(FloorMod(conv_.output.extent, plan_.tile_columns)) == 0
            ? Expr(Index(plan_.tile_columns))
            : Min(plan_.tile_columns, conv_.output.extent - first);
    return ScheduleLanes(
        LoopNest(
            {tile_, {column_, columns, ForKind::kParallel}},
            Substitute(Sequence(stmts), conv_.output.var, first + column_)),
        scheduler_);
  }

  const Convolution& conv_;
  Scheduler& scheduler_;
  Expr tiles_;
  int64_t per_block_;
  // The plan of the products. A panel is one register tile wide.
  Plan plan_;
  // An output's weights for a pair of inputs lie side by side, in two slots.
  Loop pair_ = {IndexVar("pair"), Expr(), ForKind::kParallel};
  Loop slot_ = {IndexVar("slot"), Expr(), ForKind::kParallel};
  Var column_ = IndexVar("column");
  Var packed_;
  // These belong to the block at hand.
  Expr first_tile_;
  Loop tile_ = {IndexVar("tile"), Expr(), ForKind::kParallel};
  Var samples_;
  Var weights_;
  Var products_;
};

}  // namespace

Stmt BuildIntegerWinograd(const Convolution& conv, Scheduler& scheduler) {
  return IntegerWinogradBuilder(conv, scheduler).Build();
}

}  // namespace weft
