#include "transforms/loop/primitives/raise_transfers.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/rewrite.h"
#include "ir/stack.h"

namespace weft {
namespace {

// A vector as a scalar plus a number in each lane.
struct Spread {
  Expr base;
  std::vector<int64_t> offsets;
};

std::optional<Spread> SpreadOf(const Expr& index, int lanes) {
  if (index.lanes() == 1 || index.Is<Broadcast>()) {
    return Spread{index.lanes() == 1 ? index : index.As<Broadcast>().value(),
                  std::vector<int64_t>(lanes)};
  }
  if (const auto* ramp = index.TryAs<Ramp>();
      ramp != nullptr && AsInt(ramp->stride()) == 1) {
    return Spread{ramp->base(), LanePositions({lanes}, 0)};
  }
  const auto* binary = index.TryAs<Binary>();
  if (binary == nullptr) return std::nullopt;
  std::optional<Spread> a =
      WithStack([&] { return SpreadOf(binary->lhs(), lanes); });
  const std::optional<Spread> b =
      WithStack([&] { return SpreadOf(binary->rhs(), lanes); });
  if (!a || !b) return std::nullopt;
  const BinaryOp op = binary->op();
  const int64_t divisor = binary->rhs().Is<Broadcast>() && AsInt(a->base) == 0
                              ? AsInt(b->base).value_or(0)
                              : 0;
  const bool divides =
      (op == BinaryOp::kFloorDiv || op == BinaryOp::kFloorMod) && divisor > 0;
  if (!divides && op != BinaryOp::kAdd && op != BinaryOp::kSub)
    return std::nullopt;
  for (int i = 0; i < lanes; ++i) {
    const Expr other = divides ? Index(divisor) : Index(b->offsets[i]);
    a->offsets[i] =
        AsInt(Arithmetic(op, Index(a->offsets[i]), other)).value_or(0);
  }
  if (!divides) a->base = Arithmetic(op, a->base, b->base);
  return a;
}

struct Transfer {
  std::vector<Expr> corner;
  TransferLayout layout;
};

std::optional<Transfer> TransferAt(List<Expr> indices, List<int64_t> shape,
                                   int lanes) {
  Transfer transfer = {
      {},
      {{shape.begin(), shape.end()}, std::vector<int64_t>(shape.size(), -1)}};
  for (const Expr& index : indices) {
    const std::optional<Spread> spread = SpreadOf(index, lanes);
    if (!spread) return std::nullopt;
    if (spread->offsets != std::vector<int64_t>(lanes)) {
      size_t k = 0;
      while (k < shape.size() && spread->offsets != LanePositions(shape, k))
        ++k;
      if (k == shape.size() || transfer.layout.permutation[k] != -1)
        return std::nullopt;
      transfer.layout.permutation[k] = std::ssize(transfer.corner);
    }
    transfer.corner.push_back(spread->base);
  }
  return transfer;
}

}  // namespace

Stmt RaiseTransfers(Stmt body, List<int64_t> shape, const Site& site) {
  // Only a load that is stored directly may be of unwritten elements.
  const auto is_copy = [&](const Store& store) {
    const auto* source = store.value().TryAs<Load>();
    return source != nullptr &&
           !site.IsSurelyWritten(source->buffer().As<Var>());
  };
  return Rewrite(
      std::move(body), Before{[&](const Store& store) {
        return is_copy(store) ? store : Store();
      }},
      [&](Load load) -> Expr {
        const auto transfer =
            load.lanes() > 1 ? TransferAt(load.indices(), shape, load.lanes())
                             : std::nullopt;
        if (!transfer) return load;
        return WithSpan(TransferRead(load.buffer().As<Var>(), transfer->corner,
                                     Number(ScalarType(load.dtype()), 0),
                                     load.predicate(), transfer->layout),
                        load.span());
      },
      [&](Store store) -> Stmt {
        const auto transfer =
            TransferAt(store.indices(), shape, store.value().lanes());
        if (!transfer || is_copy(store) ||
            std::ranges::count(transfer->layout.permutation, -1) > 0)
          return store;
        return WithSpan(
            TransferWrite(store.buffer(), transfer->corner, store.value(),
                          store.predicate(), transfer->layout),
            store.span());
      });
}

}  // namespace weft
