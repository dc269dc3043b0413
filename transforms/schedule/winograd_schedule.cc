#include "transforms/schedule/winograd_schedule.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/schedule/lanes_schedule.h"
#include "transforms/schedule/tiled_reduction.h"
#include "transforms/schedule/winograd_size.h"
#include "transforms/schedule/winograd_transforms.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {
namespace {

constexpr int kTaps = 3;
// Each block reads all the weights, so it must have rows enough to repay that.
constexpr int64_t kLeastTilesPerBlock = 24;
constexpr int64_t kMostTilesPerBlock = 48;
// With fewer blocks, the threads share each stage instead.
constexpr int64_t kLeastBlocks = 4;

// result[image, y, x, output] = the sum over dy, dx and input of
// sample(image, y + dy, x + dx, input) * weight(output, input, dy, dx).
struct Convolution {
  Loop image;
  Loop y;
  Loop x;
  Loop output;
  Loop input;
  Var dy;
  Var dx;
  Expr sample;  // At y and x, with no offset.
  Expr weight;
  Let binding;
  Stmt epilogue;
};

std::optional<Convolution> MatchConvolution(const LoopNest& nest,
                                            Scheduler& scheduler) {
  const List<Stmt> body = StatementsOf(nest.body());
  const auto& reduce = body[0].As<Let>().value().As<Reduce>();
  const List<Axis> axes = reduce.axes();
  const auto* product = reduce.source().TryAs<Mul>();
  std::vector<Loop> loops = nest.loops();
  if (loops.size() == 3)
    loops.insert(loops.begin(), {IndexVar("image"), Index(1)});
  if (loops.size() != 4 || axes.size() != 3 || product == nullptr ||
      reduce.dtype() != DType::kF32 || reduce.condition() ||
      reduce.combiner().AsOperator() != BinaryOp::kAdd ||
      Contains<Checked>(reduce) ||
      std::ranges::any_of(
          axes, [](const Axis& axis) { return AsInt(axis.begin()) != 0; }) ||
      AsInt(axes[0].end()) != kTaps || AsInt(axes[1].end()) != kTaps) {
    return std::nullopt;
  }
  Convolution conv = {loops[0],
                      loops[1],
                      loops[2],
                      loops[3],
                      {axes[2].var(), axes[2].end()},
                      axes[0].var(),
                      axes[1].var(),
                      Expr(),
                      product->rhs(),
                      body[0].As<Let>(),
                      Sequence(body.subspan(1))};
  conv.sample =
      Substitute(product->lhs(), {{conv.dy, Index(0)}, {conv.dx, Index(0)}});
  const Expr slid = Substitute(
      conv.sample,
      {{conv.y.var, conv.y.var + conv.dy}, {conv.x.var, conv.x.var + conv.dx}});
  const auto simplified = [&](const Expr& sample) {
    const Facts::Scope scope(scheduler.facts());
    for (const Loop& loop : loops)
      scheduler.facts().LearnRange(loop.var, Index(0), loop.extent);
    for (const Axis& axis : axes)
      scheduler.facts().LearnRange(axis.var(), Index(0), axis.end());
    return SimplifyIndices(Evaluate(sample), scheduler.facts());
  };
  const auto* load = conv.weight.TryAs<Load>();
  const auto is_of_weights = [&](const Expr& index) {
    return index == conv.output.var || index == conv.input.var ||
           index == conv.dy || index == conv.dx;
  };
  if (load == nullptr || load->predicate() ||
      !scheduler.IsConstant(load->buffer()) ||
      !std::ranges::all_of(load->indices(), is_of_weights) ||
      Uses(conv.sample, conv.output.var) ||
      Any(conv.sample, [](const Var& var) { return var.is_mutable(); }) ||
      !StructuralEqual(simplified(slid), simplified(product->lhs()))) {
    return std::nullopt;
  }
  return conv;
}

Var NewBuffer(std::string name, List<Expr> dims) {
  return {std::move(name), TensorType(DType::kF32, dims), VarKind::kMutable};
}

class WinogradBuilder {
 public:
  WinogradBuilder(Convolution conv, int side, Scheduler& scheduler)
      : conv_(std::move(conv)),
        scheduler_(scheduler),
        side_(side),
        points_((side + 2) * (side + 2)),
        grid_{conv_.image.extent, CeilDiv(conv_.y.extent, side),
              CeilDiv(conv_.x.extent, side)},
        weights_(NewBuffer("weights", {conv_.output.extent, conv_.input.extent,
                                       Index(points_)})) {}

  Stmt Build() {
    const Stmt weights = Sequence({Alloc(weights_), Scope(TransformWeights())});
    scheduler_.AddConstant(weights_);
    const Expr tiles = Product(grid_);
    const Expr per_block = TilesPerBlock(tiles);
    const Loop block = {IndexVar("block"), CeilDiv(tiles, per_block),
                        ForKind::kParallel};
    // The planes are a line longer than they need be, or they would all fall in
    // the same set of the cache.
    const auto planes = [&](const char* name, const Loop& channel) {
      return NewBuffer(name,
                       {Index(points_), (per_block * channel.extent) + 16});
    };
    samples_ = planes("samples", conv_.input);
    products_ = planes("products", conv_.output);
    first_tile_ = block.var * per_block;
    tile_ = {IndexVar("tile"), Min(per_block, tiles - first_tile_),
             ForKind::kParallel};
    return Sequence({weights, scheduler_.InBlocks({block}, INT32_MAX, [&] {
                       return Sequence({Alloc(samples_),
                                        Scope(TransformSamples()),
                                        Alloc(products_), Scope(Multiply()),
                                        Scope(TransformProducts())});
                     })});
  }

 private:
  Expr TilesPerBlock(const Expr& tiles) const {
    const int64_t tile_bytes =
        EstimateTrips({{Var(), conv_.input.extent + conv_.output.extent}}, 0) *
        points_ * 4;
    const int64_t most =
        std::clamp(scheduler_.target().l2_bytes / 4 / tile_bytes,
                   kLeastTilesPerBlock, kMostTilesPerBlock);
    const std::optional<int64_t> known = AsInt(tiles);
    if (!known) return Index(most);
    const int64_t rounds = *known / (most * kLeastBlocks);
    return rounds == 0 ? tiles : CeilDiv(tiles, rounds * kLeastBlocks);
  }

  Expr Slot(const Loop& channel) const {
    return (tile_.var * channel.extent) + channel.var;
  }

  // Binds the image and the corner of the tile at hand.
  std::vector<Expr> BindCorner(std::vector<Stmt>& stmts) const {
    std::vector<Expr> corner = SplitIndex(first_tile_ + tile_.var, grid_);
    for (size_t i = 0; i < corner.size(); ++i) {
      const Var position = IndexVar(i == 0 ? "image" : "corner");
      stmts.push_back(Let(position, corner[i]));
      corner[i] = position * (i == 0 ? 1 : side_);
    }
    return corner;
  }

  // In double precision, since it is done once.
  Stmt TransformWeights() {
    std::vector<Stmt> stmts;
    std::vector<Expr> taps;
    taps.reserve(size_t{kTaps} * kTaps);
    for (int i = 0; i < kTaps * kTaps; ++i) {
      taps.push_back(
          Cast(DType::kF64,
               Substitute(conv_.weight, {{conv_.dy, Index(i / kTaps)},
                                         {conv_.dx, Index(i % kTaps)}})));
    }
    int point = 0;
    for (const Expr& value : WinogradTransforms(side_, stmts).OfWeights(taps)) {
      stmts.push_back(Store(weights_,
                            {conv_.output.var, conv_.input.var, Index(point++)},
                            Cast(DType::kF32, value)));
    }
    return LoopNest({conv_.output, conv_.input}, Sequence(stmts)).Build();
  }

  Stmt TransformSamples() {
    std::vector<Stmt> stmts;
    const std::vector<Expr> corner = BindCorner(stmts);
    std::vector<Expr> samples;
    for (int i = 0; i < points_; ++i) {
      const Expr y = corner[1] + (i / (side_ + 2));
      const Expr x = corner[2] + (i % (side_ + 2));
      // A tile that overhangs has samples that no result needs.
      samples.push_back(
          Conditional(And(Lt(y, conv_.y.extent + (kTaps - 1)),
                          Lt(x, conv_.x.extent + (kTaps - 1))),
                      Instantiate(conv_.sample, {{conv_.image.var, corner[0]},
                                                 {conv_.y.var, y},
                                                 {conv_.x.var, x}}),
                      Number(conv_.sample.type(), 0)));
    }
    int point = 0;
    for (const Expr& value :
         WinogradTransforms(side_, stmts).OfSamples(samples))
      stmts.push_back(
          Store(samples_, {Index(point++), Slot(conv_.input)}, value));
    return ScheduleLanes(LoopNest({tile_, conv_.input}, Sequence(stmts)),
                         scheduler_);
  }

  Stmt Multiply() {
    const Loop point = {IndexVar("point"), Index(points_), ForKind::kParallel};
    const Var total = conv_.binding.var().Fresh();
    const Reduce sum(
        Number(total.type(), 0), Combiner::Of(BinaryOp::kAdd, total.type()),
        {Axis(conv_.input.var, Index(0), conv_.input.extent)},
        Load(samples_, {point.var, Slot(conv_.input)}) *
            Load(weights_, {conv_.output.var, conv_.input.var, point.var}));
    LoopNest nest(
        {point, tile_, conv_.output},
        Sequence({Let(total, sum),
                  Store(products_, {point.var, Slot(conv_.output)}, total)}));
    scheduler_.Simplify(nest);
    const int lanes = scheduler_.LanesFor(nest.body());
    return TiledReduction(std::move(nest), lanes, scheduler_).Build();
  }

  Stmt TransformProducts() {
    std::vector<Stmt> stmts;
    const std::vector<Expr> corner = BindCorner(stmts);
    std::vector<Expr> products;
    products.reserve(points_);
    for (int point = 0; point < points_; ++point)
      products.push_back(Load(products_, {Index(point), Slot(conv_.output)}));
    const std::vector<Expr> results =
        WinogradTransforms(side_, stmts).ToResults(products);
    const Expr& init = conv_.binding.value().As<Reduce>().init();
    for (int i = 0; i < side_ * side_; ++i) {
      const Expr y = corner[1] + (i / side_);
      const Expr x = corner[2] + (i % side_);
      const Stmt finish = Sequence(
          {Let(conv_.binding.var(), init + results[i]), conv_.epilogue});
      stmts.push_back(If(And(Lt(y, conv_.y.extent), Lt(x, conv_.x.extent)),
                         Instantiate(finish, {{conv_.image.var, corner[0]},
                                              {conv_.y.var, y},
                                              {conv_.x.var, x}})));
    }
    return ScheduleLanes(LoopNest({tile_, conv_.output}, Sequence(stmts)),
                         scheduler_);
  }

  Convolution conv_;
  Scheduler& scheduler_;
  int side_;
  int points_;
  std::vector<Expr> grid_;  // The tiles along each axis.
  Var weights_;
  // Of the block at hand.
  Var samples_;
  Var products_;
  Expr first_tile_;
  Loop tile_;
};

}  // namespace

Stmt ScheduleByWinograd(const LoopNest& nest, Scheduler& scheduler) {
  std::optional<Convolution> conv = MatchConvolution(nest, scheduler);
  if (!conv || scheduler.outer()) return {};
  const int side =
      ChooseWinogradTile({conv->image.extent, conv->y.extent, conv->x.extent,
                          conv->input.extent, conv->output.extent},
                         scheduler.context());
  if (side == 0) return {};
  scheduler.context().Remark(conv->epilogue.span(), "Winograd's method, for ",
                             side, " by ", side, " results");
  return WinogradBuilder(*std::move(conv), side, scheduler).Build();
}

}  // namespace weft
