#include "transforms/schedule/cpu/tile/cache_blocks.h"

#include <algorithm>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/walk.h"

namespace weft {
namespace {

constexpr int64_t kLeastTilesPerBlock = 8;
constexpr int64_t kMostTilesPerBlock = 32;
constexpr int64_t kCacheLineBytes = 64;
// About what main memory delivers while one fetch from it is under way.
constexpr int64_t kPrefetchBytes = 4096;

// The tiles of a block take turns to fetch the next part of the panels, so main
// memory works for as long as they do. A lone tile fetches just ahead of
// itself.
Stmt PrefetchesIn(const LoopNest& block, const Panels& panels,
                  const std::optional<Turn>& turn) {
  std::vector<Expr> at;
  Walk(block.body(), [&](const Load& load) {
    if (load.buffer() == panels.buffer)
      at.assign(load.indices().begin(), load.indices().end());
  });
  const auto prefetch = [&](Expr offset) {
    at.back() = std::move(offset);
    return Prefetch(panels.buffer, at);
  };
  const int64_t width = panels.width;
  const int64_t element_bytes = ByteWidth(panels.buffer.dtype());
  if (turn) {
    Expr step = Index(0);
    for (const Loop& loop : block.loops())
      step = (step * EstimateTrips({loop}, kTypicalExtent)) + loop.var;
    const int64_t length = EstimateTrips(block.loops(), kTypicalExtent);
    // Fetching from a page that is not there takes a hundred cycles each time.
    Expr is_last = Bool(true);
    for (size_t i = 0; i + 1 < at.size(); ++i) {
      if (std::ranges::none_of(block.loops(), [&](const Loop& loop) {
            return Uses(at[i], loop.var);
          }))
        is_last =
            And(std::move(is_last), Eq(at[i] + 1, DimsOf(panels.buffer)[i]));
    }
    const auto unless_last = [&](const Expr& value) {
      return Select(is_last, Index(0), value);
    };
    const Expr pace = Min(CeilDiv(Index(width), turn->count),
                          kCacheLineBytes / element_bytes);
    const Expr lead = (length * width) +
                      FloorDiv(turn->place * (length * width), turn->count);
    return prefetch(unless_last(lead) + (step * (unless_last(pace) - width)));
  }
  std::vector<Stmt> lines;
  for (int64_t bytes = 0; bytes < width * element_bytes;
       bytes += kCacheLineBytes)
    lines.push_back(prefetch(Index((kPrefetchBytes + bytes) / element_bytes)));
  return Sequence(lines);
}

}  // namespace

bool StreamsPanels(const ProductNest& product, int lanes,
                   const Scheduler& scheduler) {
  std::vector<Loop> loops = {product.column};
  const bool is_constant = scheduler.IsConstant(product.SharedLoad().buffer());
  for (const Var& var : product.batch) {
    if (is_constant) loops.push_back(product.nest.loop(var));
  }
  const int64_t elements =
      product.step_count * EstimateTrips(loops, kTypicalExtent);
  const int64_t room = scheduler.target().l2_bytes / (is_constant ? 8 : 2);
  return elements > room / (scheduler.target().vector_bytes / lanes);
}

int64_t TilesPerBlock(const ProductNest& product, int tile_rows, int lanes,
                      const TargetDescription& target) {
  const int64_t budget = target.l2_bytes / 2;
  const int64_t element_bytes = target.vector_bytes / lanes;
  const int64_t rows = EstimateTrips(product.rows, kTypicalExtent);
  if (rows <= tile_rows) return 1;
  // The rows of a convolution overlap, and take less room than their length.
  const int64_t row_bytes =
      std::max<int64_t>(1, std::min(product.step_count * element_bytes,
                                    product.row_operand_bytes / rows));
  return std::clamp(budget / (row_bytes * tile_rows), kLeastTilesPerBlock,
                    kMostTilesPerBlock);
}

void BlockStepsToStream(ProductNest& product, const Panels& panels,
                        const std::optional<Turn>& turn, Scheduler& scheduler) {
  LoopNest block = product.Steps();
  scheduler.Simplify(block);
  std::vector<Loop> blocks;
  // The blocks of the cache would not end where those of a strict sum must.
  if (turn && product.order != SumOrder::kAsDefined) {
    blocks = block.TakeBlocks(std::max<int64_t>(
        1, scheduler.target().l2_bytes / 5 / panels.step_bytes));
  }
  block.set_body(Sequence({PrefetchesIn(block, panels, turn), block.body()}));
  product.FinishSteps(std::move(blocks), std::move(block));
}

Stmt WithEpiloguePrefetched(const Stmt& body, const Var& row,
                            const TargetDescription& target) {
  std::vector<Stmt> stmts;
  const auto fetch = [&](const Expr& buffer, List<Expr> indices) {
    const int64_t elements = AsInt(Product(DimsOf(buffer))).value_or(0);
    if (elements > target.l2_bytes / 2 / ByteWidth(buffer.dtype()) &&
        Uses(Shape(indices), row) && AreKnownBefore(indices, body))
      stmts.push_back(Prefetch(buffer.As<Var>(), indices));
  };
  Walk<Sharing::kDag>(body, [&](const Node& node) {
    if (const auto* load = node.TryAs<Load>())
      fetch(load->buffer(), load->indices());
    if (const auto* store = node.TryAs<Store>())
      fetch(store->buffer(), store->indices());
    return node.Is<For>() ? WalkStep::kSkip : WalkStep::kContinue;
  });
  stmts.push_back(body);
  return Sequence(stmts);
}

bool ShouldSweep(const ProductNest& product, int lanes,
                 const Scheduler& scheduler) {
  const Expr factor = product.SharedFactor();
  const Load load = product.SharedLoad();
  const std::optional<int64_t> columns = AsInt(product.column.extent);
  const TargetDescription& target = scheduler.target();
  return load && product.broadcasts_rows && target.has_scratch_memory &&
         !scheduler.IsConstant(load.buffer()) && !Contains<Checked>(factor) &&
         product.Steps().loops().size() == 1 &&
         product.order != SumOrder::kAsDefined &&
         EstimateTrips(product.rows, kTypicalExtent) <= kMostRowsToSweep &&
         columns >= int64_t{16} * lanes && product.step_count > 16 &&
         product.step_count * ByteWidth(load.dtype()) >
             target.l2_bytes / *columns &&
         product.HasConsecutiveColumns(/*if_packed=*/false);
}

// The processor's own prefetcher follows a few long runs best. Taller tiles
// need more steps to repay their loads and stores, and have less room for
// columns.
int64_t BlockStepsToSweep(ProductNest& product, int64_t tile_width) {
  const bool is_flat = EstimateTrips(product.rows, kTypicalExtent) < 4;
  LoopNest steps = product.Steps();
  steps.Split(steps.loops()[0].var, is_flat ? 8 : 16, Tail::kShorten);
  std::vector<Loop> blocks = steps.TakeOuter(1);
  product.FinishSteps(std::move(blocks), std::move(steps));
  const int64_t most = (is_flat ? 2048 : 512) / tile_width;
  // At least two sweeps, for the threads to share.
  return std::min(
      most, (AsInt(product.column.extent).value_or(0) / tile_width + 1) / 2);
}

}  // namespace weft
