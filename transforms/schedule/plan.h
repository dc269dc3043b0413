// How a reduction is to run on a processor, as plain data. A chooser makes it,
// `--remarks` prints it, and a builder turns it into loops:
//
//   plan(tile = [6, 16], lanes = 8, b = panels, m_block = 10, k_block = 1638)
//
// The printed form leaves out each field that has its default.

#ifndef WEFT_TRANSFORMS_SCHEDULE_PLAN_H_
#define WEFT_TRANSFORMS_SCHEDULE_PLAN_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "transforms/loop/primitives/blocked_sums.h"

namespace weft {

// Where a register tile reads an operand.
enum class Source : uint8_t {
  kInPlace,
  // In place, a few of its rows at a time across all the columns.
  kSwept,
  // From a decoded copy, in the order in which the tiles read it.
  kCopied,
  // The same, cut into panels of one tile's width. The last one is padded.
  // Narrow weights are not decoded for this: the tile does that.
  kPanels,
  // From panels that stay narrow. Each is decoded once for a block of rows.
  kStaged,
};

// At most one of `winograd`, `rfactor`, `k_part` and `tile_rows` is set. With
// none, each result is one scalar loop.
struct Plan {
  bool has_panels() const {
    return b == Source::kPanels || b == Source::kStaged;
  }
  int64_t tile_vectors() const { return tile_columns / lanes; }

  bool operator==(const Plan&) const = default;

  // The side of the square of results that Winograd's method gives at once.
  int64_t winograd = 0;
  // How many partial results the last axis of the reduction is factored over.
  int64_t rfactor = 0;
  // With `rfactor`, so many columns are summed side by side, and finish as one
  // vector.
  int64_t dot_columns = 0;
  // The reduction is cut into parts of so many steps, which the threads share.
  int64_t k_part = 0;
  bool threads = false;

  // The block of results that stays in registers. The rest is about that.
  int64_t tile_rows = 0;
  int64_t tile_columns = 0;
  int64_t lanes = 1;
  Source a = Source::kInPlace;
  Source b = Source::kInPlace;
  // A row of target/instructions.h, and whether A is its second operand.
  std::string dot = {};
  bool swaps_dot = false;
  // The instruction may saturate, so a step takes it only where its weights
  // prove that it will not. Other steps take an exact form that costs twice as
  // much.
  bool guards_dot = false;
  // In a sum of blocks, B's codes lie two to a byte, and so many steps of a
  // block are written out.
  bool nibbles = false;
  int64_t k_unroll = 0;
  // A block has at most this many tiles down, tiles across, and steps of the
  // reduction. Between two K blocks, the tiles wait in memory. 0 is the whole
  // reduction.
  int64_t m_block = 1;
  int64_t n_block = 1;
  int64_t k_block = 0;
  // The tiles fetch the part of the panels that comes next.
  bool prefetches = false;
  Summation summation = {};
  // So many columns at the end are left to another plan.
  int64_t peeled = 0;
  // The last vector of a row is masked.
  bool masked = false;
  // Tiles stay within the innermost row loop, and do not span the others.
  bool splits_rows = false;
  // The innermost loop of the reduction is written out.
  bool unrolls_k = false;
  // The last tile of a column leaves out the steps of rows that it lacks.
  bool short_tiles = false;
  // A second version, with tiles of one row, runs if there is only one.
  bool single_row = false;
};

std::string PrintPlan(const Plan& plan);

// The reverse. It does not check that the plan suits any nest.
absl::StatusOr<Plan> ParsePlan(std::string_view text);
// Any number of plans, with white space or `;` between them.
absl::StatusOr<std::vector<Plan>> ParsePlans(std::string_view text);

// The name of the first field in which two plans differ, or "".
std::string_view FirstDifference(const Plan& a, const Plan& b);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_PLAN_H_
