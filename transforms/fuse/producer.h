// Cuts a nest that fills a buffer down to one region of it. `fuse-rows` and
// `fuse-loops` both move a producer into its consumer this way:
//
//   for i in 0..n, j in 0..m {         alloc window: f32[4, m]
//     t[i, j] = f(i, j)          =>    for i in 0..count, j in 0..m {
//   }                                    window[i, j] = f(first + i, j)
//                                      }

#ifndef WEFT_TRANSFORMS_FUSE_PRODUCER_H_
#define WEFT_TRANSFORMS_FUSE_PRODUCER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/facts.h"
#include "analysis/loops/regions.h"
#include "transforms/loop/primitives/loop_nest.h"

namespace weft {

// The positions [first, first + count) of one axis, all of which exist.
struct RegionAxis {
  // Null for the whole axis.
  Expr first = Expr();
  Expr count = Expr();
  // A bound on the count. Without one, the window has the whole axis.
  std::optional<int64_t> most = std::nullopt;
};
using Region = std::vector<RegionAxis>;

// A smaller buffer that holds a region of `buffer`.
struct BufferWindow {
  // `code`, with its accesses of `buffer` going to the window.
  Stmt Redirect(Stmt code) const;

  Var buffer;
  Var storage;
  // The element of `buffer` that is the window's first.
  std::vector<Expr> corner;
};

class Producer {
 public:
  // The iterations of `nest` that store to different elements are independent.
  Producer(LoopNest nest, Var buffer, const Facts& facts);

  // The extent of the loop that `axis` follows. Null if it follows none, and so
  // is always computed whole.
  Expr ExtentAlong(size_t axis) const;

  // The part of `box` that exists, along the axes that follow a loop.
  Region Covering(const Box& box) const;
  // The iterations that fill `region`. They still store to `buffer`.
  LoopNest Within(const Region& region) const;

  BufferWindow WindowOn(const Region& region) const;

 private:
  // The loop that an axis of the buffer follows, at a fixed distance.
  struct Tie {
    size_t loop;
    Expr offset;
  };

  std::optional<Tie> TieOf(const Expr& subscript, const Facts& facts) const;

  LoopNest nest_;
  Var buffer_;
  std::vector<std::optional<Tie>> ties_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_PRODUCER_H_
