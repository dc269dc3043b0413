#include "transforms/loop/primitives/unroll.h"

#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"

namespace weft {

std::optional<int64_t> TripCount(const For& loop) {
  if (AsInt(loop.step()).value_or(0) <= 0) return std::nullopt;
  return AsInt(Max(CeilDiv(loop.end() - loop.begin(), loop.step()), 0));
}

Stmt Unroll(For loop) {
  const std::optional<int64_t> trips = TripCount(loop);
  if (!trips) return loop;
  std::vector<Stmt> copies;
  copies.reserve(*trips);
  for (int64_t i = 0; i < *trips; ++i) {
    copies.push_back(Instantiate(
        loop.body(), {{loop.var(), loop.begin() + (loop.step() * i)}}));
  }
  return Sequence(copies);
}

}  // namespace weft
