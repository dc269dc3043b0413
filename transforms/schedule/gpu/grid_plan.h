// How a reduction is to run on a GPU, as plain data. A chooser makes it,
// `--remarks` prints it, and a builder turns it into loops:
//
//   grid(items = [16, 16], tile = [8, 8], k_block = 8, buffers = 2, lanes = 4)
//   fold(parts = 32, results = 8, along = steps, lanes = 4)

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_PLAN_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_PLAN_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace weft {

// Where neighbouring work-items stand when they read global memory: at
// neighbouring results, or at neighbouring steps of the reduction.
enum class Along : uint8_t { kResults, kSteps };

struct Fetch {
  Along along = Along::kResults;
  // Each work-item reads so many elements at once.
  int64_t lanes = 1;

  bool operator==(const Fetch&) const = default;
};

// A work-group computes a block of a product, and each work-item a tile of
// that.
struct ProductPlan {
  int64_t items() const { return item_rows * item_columns; }
  int64_t rows() const { return item_rows * tile_rows; }
  int64_t columns() const { return item_columns * tile_columns; }

  int64_t item_rows = 0;
  int64_t item_columns = 0;
  int64_t tile_rows = 0;
  int64_t tile_columns = 0;
  // A round stages so many steps of both operands in local memory.
  int64_t k_block = 0;
  // With two, a round fills one while it reads the other, and has one barrier.
  int64_t buffers = 1;
  Fetch a = {};
  Fetch b = {};
  // A tile has runs of so many neighbouring columns.
  int64_t lanes = 1;
  // If not 0, a group takes only so many steps, and a second launch joins them.
  int64_t k_part = 0;
  // If not 0, A is computed from another product, so many steps at a time.
  int64_t a_block = 0;
};

// A work-group computes some results, each from parts that its work-items fold.
struct FoldPlan {
  int64_t items() const {
    return parts * results / (fetch.along == Along::kResults ? fetch.lanes : 1);
  }

  int64_t parts = 0;
  int64_t results = 0;
  Fetch fetch = {};
  // If not 0, a group takes only so many steps, and a second launch joins them.
  int64_t k_part = 0;
};

std::string PrintPlan(const ProductPlan& plan);
std::string PrintPlan(const FoldPlan& plan);

// Any number of them, with white space or `;` between.
absl::StatusOr<std::vector<ProductPlan>> ParseProductPlans(
    std::string_view text);

// The name of the first field in which two plans differ, or "".
std::string_view FirstDifference(const ProductPlan& a, const ProductPlan& b);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_PLAN_H_
