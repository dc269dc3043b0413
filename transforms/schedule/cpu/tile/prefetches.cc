#include "transforms/schedule/cpu/tile/prefetches.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"

namespace weft {
namespace {

constexpr int64_t kCacheLineBytes = 64;
// About what main memory delivers while one fetch from it is under way.
constexpr int64_t kPrefetchBytes = 4096;
// So many blocks of 4-bit codes, in a panel of 16 columns, are as long as that.
constexpr int64_t kBlocksAhead = 16;
// What a symbolic side of an image, or length of a sentence, is taken to be.
constexpr int64_t kTypicalSide = 56;

}  // namespace

Stmt PrefetchOfPanels(const LoopNest& block, const Var& panels,
                      const std::optional<Turn>& turn) {
  std::vector<Expr> at;
  Walk(block.body(), [&](const Load& load) {
    if (load.buffer() == panels)
      at.assign(load.indices().begin(), load.indices().end());
  });
  const auto prefetch = [&](Expr offset) {
    at.back() = std::move(offset);
    return Prefetch(panels, at);
  };
  const int64_t width = *AsInt(DimsOf(panels).back());
  const int64_t element_bytes = ByteWidth(panels.dtype());
  if (turn) {
    Expr step = Index(0);
    for (const Loop& loop : block.loops())
      step = (step * EstimateTrips({loop}, kTypicalExtent)) + loop.var;
    const int64_t length = EstimateTrips(block.loops(), kTypicalExtent);
    // Fetching from a page that is not there takes a hundred cycles each time.
    // A chain of `&&` would be branches, which stay in the innermost loop.
    Expr to_last = Index(0);
    for (size_t i = 0; i + 1 < at.size(); ++i) {
      if (std::ranges::none_of(block.loops(), [&](const Loop& loop) {
            return Uses(at[i], loop.var);
          }))
        to_last = std::move(to_last) + (DimsOf(panels)[i] - 1 - at[i]);
    }
    const auto unless_last = [&](const Expr& value) {
      return Select(Eq(to_last, 0), Index(0), value);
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

Stmt PrefetchOfRun(const Load& load, const Var& var, const Expr& first,
                   int64_t count) {
  // A hint may be out of range, but a load in its subscripts may not.
  if (Contains<Load>(Shape(load.indices()))) return Nop();
  std::vector<Stmt> lines;
  for (int64_t i = 0; i < count; i += kCacheLineBytes / ByteWidth(load.dtype()))
    lines.push_back(
        Prefetch(load.buffer().As<Var>(),
                 Substitute(load, var, first + i).As<Load>().indices()));
  return Sequence(lines);
}

Stmt PrefetchOfNextBlock(const Load& b, const Loop& k, int64_t k_block,
                         const Var& column, const Expr& first,
                         int64_t columns) {
  // A part of a longer sum may fetch from the next part. Past the end of the
  // whole, a page may not be there, and each hint would take a hundred cycles.
  Expr end = k.extent;
  if (const auto* part = k.extent.TryAs<BinaryOf<BinaryOp::kMin>>())
    end = part->lhs().Is<IntConst>() ? part->rhs() : part->lhs();
  return PrefetchOfRun(
      Substitute(b, k.var, Min(k.var + k_block, end - 1)).As<Load>(), column,
      first, columns);
}

Stmt PrefetchOfBlocks(const Stmt& step, const Var& block, const Var& panel) {
  std::vector<Expr> buffers;
  std::vector<Stmt> lines;
  Walk(step, [&](const Load& load) {
    std::vector<Expr> at(load.indices().begin(), load.indices().end());
    const auto inner = std::ranges::find_if(
        at, [&](const Expr& index) { return Uses(index, block); });
    if (!Uses(load, panel) || inner == at.end() ||
        std::ranges::count(buffers, load.buffer()) > 0)
      return;
    buffers.push_back(load.buffer());
    const int64_t width = ByteWidth(load.dtype());
    const int64_t bytes =
        width *
        *AsInt(Product(DimsOf(load.buffer()).subspan(inner + 1 - at.begin())));
    std::fill(inner + 1, at.end(), Index(0));
    for (int64_t offset = 0; offset < bytes; offset += kCacheLineBytes) {
      at.back() = Index(((kBlocksAhead * bytes) + offset) / width);
      lines.push_back(Prefetch(load.buffer().As<Var>(), at));
    }
  });
  return Sequence(lines);
}

Stmt WithEpiloguePrefetched(const Stmt& body, const Var& row,
                            const Scheduler& scheduler) {
  std::vector<Stmt> stmts;
  const auto fetch = [&](const Expr& buffer, List<Expr> indices) {
    // The first axis is likely a batch of one.
    const List<Expr> dims = DimsOf(buffer);
    int64_t elements = 1;
    for (size_t d = 0; d < dims.size(); ++d)
      elements = std::min<int64_t>(
          INT32_MAX, elements * std::min<int64_t>(
                                    INT32_MAX, AsInt(dims[d]).value_or(
                                                   d == 0 ? 1 : kTypicalSide)));
    if (scheduler.IsWorthPrefetching(elements, buffer.dtype()) &&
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

}  // namespace weft
