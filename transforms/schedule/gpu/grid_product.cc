#include "transforms/schedule/gpu/grid_product.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/blocked_sums.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/schedule/grid.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {
namespace {

// With fewer rows, columns or steps than this, staging costs more than it
// saves.
constexpr int64_t kLeastExtent = 8;

// Some loops, counted as one.
struct Range {
  std::vector<Loop> loops;

  Expr extent() const { return CanonicalDimension(Product(Extents())); }
  int64_t estimate() const { return EstimateTrips(loops, kTypicalExtent); }
  std::vector<Expr> Extents() const {
    std::vector<Expr> extents;
    for (const Loop& loop : loops) extents.push_back(loop.extent);
    return extents;
  }
  // `code` at one of their iterations.
  template <class T>
  auto At(const Expr& position, const T& code) const {
    const std::vector<Expr> indices = SplitIndex(position, Extents());
    std::vector<Replacement> replacements;
    for (size_t i = 0; i < loops.size(); ++i)
      replacements.emplace_back(loops[i].var, indices[i]);
    return Substitute(code, replacements);
  }
};

// The rows or the columns, and the factor that varies along them.
struct Side {
  Range range = {};
  Expr factor = {};
  // How many work-items stand side by side, and how many positions each has.
  int64_t items = 16;
  int64_t tile = kGridLanes;
  Var block = IndexVar("block");
  Var staged = {};

  int64_t width() const { return items * tile; }
};

class ProductTiler {
 public:
  ProductTiler(const ReductionNest& nest, Scheduler& scheduler)
      : nest_(nest),
        product_(*nest.contraction),
        scheduler_(scheduler),
        reduce_(nest.reduce),
        order_(ChooseSummation(reduce_, scheduler.context().strict_fp).order),
        batch_{product_.batch} {
    LoopNest k(product_.reduction,
               Evaluate(Tuple({product_.a.value, product_.b.value})));
    scheduler.Simplify(k);
    const List<Expr> operands =
        k.body().As<Evaluate>().value().As<Tuple>().items();
    steps_ = {k.loops()};
    rows_ = {{product_.rows}, operands[0]};
    columns_ = {{product_.columns}, operands[1]};
  }

  // A scale is applied to each term, so it must be the same throughout a tile.
  bool Suits() const {
    const auto varies = [&](const Contraction::Scale& scale) {
      return std::ranges::any_of(nest_.loops, [&](const Loop& loop) {
        return Uses(scale.value, loop.var);
      });
    };
    return !product_.is_regrouped &&
           std::ranges::none_of(product_.scales, varies) &&
           (order_ != SumOrder::kAsDefined ||
            CanAddAsDefined(reduce_, steps_.loops.size())) &&
           std::min({rows_.range.estimate(), columns_.range.estimate(),
                     steps_.estimate()}) >= kLeastExtent;
  }

  // Starts from the largest block, and halves what is too large.
  bool Fit(const GridLimits& limits) {
    if (rows_.range.estimate() >= 512 && rows_.range.extent().Is<IntConst>())
      rows_.tile = 8;
    for (Side* side : {&rows_, &columns_}) {
      while (side->items > 2 && side->width() >= 2 * side->range.estimate())
        side->items /= 2;
    }
    while (items() > limits.items)
      (rows_.items > columns_.items ? rows_ : columns_).items /= 2;
    const auto bytes = [&] {
      return depth_ * (rows_.width() + columns_.width()) *
             ByteWidth(reduce_.dtype());
    };
    while (depth_ > 4 &&
           (bytes() > limits.local_bytes || depth_ >= 2 * steps_.estimate()))
      depth_ /= 2;
    return items() > 1 && bytes() <= limits.local_bytes;
  }

  Stmt Build() {
    const Stmt packing = PackConstantColumns();
    const DType dtype = reduce_.dtype();
    for (Side* side : {&rows_, &columns_}) {
      side->staged = Var(side == &rows_ ? "rows" : "columns",
                         TensorType::Static(dtype, {depth_, side->width()}),
                         VarKind::kMutable);
    }
    tile_ = NewTile("tile");
    const Stmt group =
        Sequence({Alloc(rows_.staged), Alloc(columns_.staged), Alloc(tile_),
                  EachItem(Start()), Rounds(), EachItem(Finish())});
    std::vector<Loop> groups = batch_.loops;
    for (const Side* side : {&rows_, &columns_})
      groups.push_back(
          {side->block, CeilDiv(side->range.extent(), side->width())});
    scheduler_.context().Remark(nest_.span(), "work-groups of ", rows_.width(),
                                " by ", columns_.width(), ", with tiles of ",
                                rows_.tile, " by ", columns_.tile);
    const Stmt vectorized = scheduler_.VectorizeMarked(
        scheduler_.Flatten(OnWorkGroups(LoopNest(groups, group))));
    const Stmt unrolled = Rewrite(vectorized, [](For loop) -> Stmt {
      return loop.for_kind() == ForKind::kUnrolled ? Unroll(std::move(loop))
                                                   : std::move(loop);
    });
    return Sequence({packing, SimplifyIndices(unrolled, scheduler_.facts())});
  }

 private:
  int64_t items() const { return rows_.items * columns_.items; }

  Stmt EachItem(Stmt body) const {
    return For(item_, Index(items()), std::move(body), ForKind::kItemX);
  }

  Var NewTile(const char* name) const {
    return {name,
            TensorType::Static(reduce_.dtype(),
                               {items(), rows_.tile, columns_.tile}),
            VarKind::kMutable};
  }

  // Stages the next steps of both factors, and adds their products to `sums`.
  Stmt Round(const Var& sums) const {
    const Var step = IndexVar("k");
    const Expr steps_here = Min(depth_, steps_.extent() - (round_ * depth_));
    return Sequence({EachItem(Sequence({Stage(rows_), Stage(columns_)})),
                     EachItem(For(step, steps_here, Accumulate(sums, step)))});
  }

  // A long sum has a second tile, for the block at hand.
  Stmt Rounds() const {
    const Expr count = CeilDiv(steps_.extent(), depth_);
    if (order_ == SumOrder::kPlain) return For(round_, count, Round(tile_));
    const Var partial = NewTile("partial");
    LoopNest rounds({{round_, count}}, Round(partial));
    rounds.Split(round_, kSumBlock / depth_, Tail::kShorten);
    const std::vector<Loop> blocks = rounds.TakeOuter(1);
    const Var excess =
        NeedsCompensation(order_, reduce_.dtype(),
                          EstimateTrips(blocks, INT64_MAX), kSumBlock)
            ? NewTile("excess")
            : Var();
    const auto start = [&](const Var& tile, double value) {
      return EachItem(Fill(tile, Number(reduce_.type(), value)));
    };
    const Stmt add =
        AddBlock(In(partial), In(tile_), excess ? In(excess) : Load());
    const Stmt block = Sequence({start(partial, -0.0), rounds.Build(),
                                 EachItem(OverTile(add, /*is_vector=*/true))});
    return Sequence(
        {Alloc(partial),
         excess ? Sequence({Alloc(excess), start(excess, 0)}) : Stmt(),
         LoopNest(blocks, block).Build()});
  }

  // Weights are laid out so that neighbouring columns are neighbours.
  Stmt PackConstantColumns() {
    const Expr& factor = columns_.factor;
    const auto* load =
        (factor.Is<Cast>() ? factor.As<Cast>().value() : factor).TryAs<Load>();
    if (load == nullptr || !scheduler_.IsConstant(load->buffer()) ||
        Contains<Checked>(factor) || load->predicate() ||
        StridesAlong(factor, columns_.range.loops.back().var).scattered == 0) {
      return {};
    }
    Range all;
    for (const Range* range : {&batch_, &steps_, &columns_.range}) {
      std::ranges::copy_if(
          range->loops, std::back_inserter(all.loops),
          [&](const Loop& loop) { return Uses(factor, loop.var); });
    }
    // Packing must read nothing that the sum would not.
    const bool surely_runs =
        AsInt(steps_.extent()) && AsInt(columns_.range.extent());
    if (!surely_runs || !AsInt(all.extent()) ||
        !SameDimension(all.extent(), Product(DimsOf(load->buffer()))))
      return {};
    const Packing packing = Pack(factor, all.loops, "packed");
    columns_.factor = packing.element;
    return Sequence({packing.storage, Scope(packing.fill.Build())});
  }

  // Neighbouring work-items read neighbouring elements. Past the end of the
  // side they repeat its last, which is never stored.
  Stmt Stage(const Side& side) const {
    const int64_t count = depth_ * side.width();
    const Var turn = IndexVar("turn");
    const Expr element = (turn * items()) + item_;
    const bool runs_along_steps =
        StridesAlong(side.factor, steps_.loops.back().var).consecutive > 0;
    const Expr step = runs_along_steps ? FloorMod(element, depth_)
                                       : FloorDiv(element, side.width());
    const Expr within = runs_along_steps ? FloorDiv(element, depth_)
                                         : FloorMod(element, side.width());
    const Expr position =
        Min((side.block * side.width()) + within, side.range.extent() - 1);
    const Expr at = (round_ * depth_) + step;
    const Store copy(side.staged, {step, within},
                     steps_.At(at, side.range.At(position, side.factor)));
    return For(turn, CeilDiv(Index(count), items()),
               If(And(Lt(element, count), Lt(at, steps_.extent())), copy),
               ForKind::kUnrolled);
  }

  Expr RowInBlock() const {
    return (FloorDiv(item_, columns_.items) * rows_.tile) + row_;
  }
  Expr ColumnInBlock() const {
    return (FloorMod(item_, columns_.items) * columns_.tile) + column_;
  }
  Load In(const Var& tile) const { return Load(tile, {item_, row_, column_}); }
  Store Set(const Var& tile, Expr value) const {
    return Store(tile, In(tile).indices(), std::move(value));
  }

  Stmt OverTile(Stmt body, bool is_vector) const {
    const For columns(column_, Index(columns_.tile), std::move(body),
                      is_vector ? ForKind::kVectorized : ForKind::kUnrolled);
    return For(row_, Index(rows_.tile), columns, ForKind::kUnrolled);
  }

  // `body` for each element of the tile that is in the result.
  Stmt OverResults(const Stmt& body) const {
    const Expr row = (rows_.block * rows_.width()) + RowInBlock();
    const Expr column = (columns_.block * columns_.width()) + ColumnInBlock();
    const Loop& last = columns_.range.loops.back();
    const bool is_vector = columns_.range.loops.size() == 1 &&
                           AsInt(FloorMod(last.extent, kGridLanes)) == 0 &&
                           StridesAlong(body, last.var).scattered == 0;
    // A vector is then wholly inside, if its first lane is.
    const Expr tested =
        is_vector ? Substitute(column, column_, Index(0)) : column;
    const Expr is_inside =
        And(Lt(row, rows_.range.extent()), Lt(tested, columns_.range.extent()));
    return OverTile(
        If(is_inside, rows_.range.At(row, columns_.range.At(column, body))),
        is_vector);
  }

  Stmt Fill(const Var& tile, Expr number) const {
    return OverTile(Set(tile, std::move(number)), /*is_vector=*/true);
  }

  Stmt Start() const {
    const Expr& init = reduce_.init();
    if (init.children().empty() && !init.Is<Var>()) return Fill(tile_, init);
    return Sequence({Fill(tile_, Number(reduce_.type(), 0)),
                     OverResults(Set(tile_, init))});
  }

  Stmt Accumulate(const Var& sums, const Var& step) const {
    const Load a(rows_.staged, {step, RowInBlock()});
    const Load b(columns_.staged, {step, ColumnInBlock()});
    return OverTile(Set(sums, Add(In(sums), product_.Scaled(Mul(a, b)))),
                    /*is_vector=*/true);
  }

  Stmt Finish() const {
    return OverResults(
        Sequence({Let(nest_.result, In(tile_)), nest_.epilogue}));
  }

  const ReductionNest& nest_;
  const Contraction& product_;
  Scheduler& scheduler_;
  const Reduce& reduce_;
  SumOrder order_;
  Range batch_;
  Range steps_;
  Side rows_;
  Side columns_;
  // How many steps are staged in each round.
  int64_t depth_ = 16;
  Var tile_;
  const Var item_ = IndexVar("item");
  const Var round_ = IndexVar("round");
  const Var row_ = IndexVar("row");
  const Var column_ = IndexVar("column");
};

}  // namespace

Stmt TileProduct(const ReductionNest& nest, const GridLimits& limits,
                 Scheduler& scheduler) {
  if (!nest.contraction) return {};
  ProductTiler tiler(nest, scheduler);
  return tiler.Suits() && tiler.Fit(limits) ? tiler.Build() : Stmt();
}

}  // namespace weft
