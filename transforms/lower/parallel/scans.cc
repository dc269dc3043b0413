// Running sums and their kin. Each work-group scans a tile in local memory. The
// tiles' totals are then scanned in the same way, and carried into later tiles.
// A sum is thus rounded about fifteen times for each level of tiles.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "ir/arithmetic.h"
#include "ir/text/printer.h"
#include "ops/elements.h"
#include "ops/primitive/kernel_text.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/lower/parallel/forms.h"

namespace weft::parallel {
namespace {

// A work-item scans a run of this many elements alone. The number is odd, so
// that neighbouring runs start in different banks of local memory.
constexpr int64_t kRun = 7;
// Up to this length, a scan does not repay its barriers.
constexpr int64_t kLongestSerialScan = 32;
// So many columns keep a device busy with one work-item for each.
constexpr int64_t kEnoughColumns = 8192;
constexpr int64_t kWarp = 32;
// A tile's width if that of the tensor is not known.
constexpr int64_t kLikelyColumns = 8;
// A device may round up the size of each local buffer.
constexpr int64_t kPaddingBytes = 256;

// A work-item for each column takes the steps of the op's definition.
constexpr std::string_view kByColumns = R"(
kernel @scan_columns(x: T[a, n, WIDTH], out: mut T[a, n, WIDTH]) {
  for i in 0..a parallel {
    for j in 0..WIDTH parallel { COLUMN }
  }
}

func @scan(x: T[a, n, WIDTH]) -> T[a, n, WIDTH] {
  return @scan_columns(x, empty(T[a, n, WIDTH]))
})";

constexpr std::string_view kFoldColumn = R"(
  alloc running: T[]
  for k in 0..n {
    let new = x[i, k, j]
    running[] = if k == 0 { new } else { let old = running[]; COMBINE }
    out[i, k, j] = running[]
  }
)";

constexpr std::string_view kSumColumn = R"(
  alloc total: WIDE[]
  alloc partial: WIDE[]
  total[] = -0.0
  partial[] = -0.0
  for first in 0..n step 32 {
    for k in first..min(first + 32, n) {
      partial[] = partial[] + WIDE(x[i, k, j])
      out[i, k, j] = T(total[] + partial[])
    }
    let old = total[]
    let addend = partial[]
    let new = old + addend
    total[] = new
    partial[] = -EXCESS
  }
)";

constexpr std::string_view kWidened = R"(
func @widened_scan(x: T[a, n, WIDTH]) -> T[a, n, WIDTH] {
  let sums = accumulate(cast(x, to = WIDE))
  return cast(sums, to = T)
})";

// `values` holds LENGTH rows of COLUMNS elements.
constexpr std::string_view kScanTiles = R"(
kernel @scan_tiles(x: T[a, n, WIDTH], out: mut T[a, n, WIDTH]) {
  for i in 0..a group_x {
    for tile in 0..ceildiv(n, LENGTH) group_x {
      for strip in 0..ceildiv(WIDTH, COLUMNS) group_x {
        alloc values: T[ELEMENTS]
        alloc totals: T[2, ITEMS]
        for item in 0..ITEMS item_x {
          for s in 0..RUN {
            let k = tile * LENGTH + floordiv(s * ITEMS + item, COLUMNS)
            let j = strip * COLUMNS + floormod(item, COLUMNS)
            values[s * ITEMS + item] = if k < n && j < WIDTH { x[i, k, j] } else { IDENTITY }
          }
        }
        for item in 0..ITEMS item_x {
          let first = floordiv(item, COLUMNS) * RUN * COLUMNS + floormod(item, COLUMNS)
          for s in 1..RUN {
            let old = values[first + (s - 1) * COLUMNS]
            let new = values[first + s * COLUMNS]
            values[first + s * COLUMNS] = COMBINE
          }
          totals[0, item] = values[first + (RUN - 1) * COLUMNS]
        }
        ROUNDS
        for item in 0..ITEMS item_x {
          for s in 0..RUN {
            let row = floordiv(s * ITEMS + item, COLUMNS)
            let column = floormod(item, COLUMNS)
            let k = tile * LENGTH + row
            let j = strip * COLUMNS + column
            let new = values[s * ITEMS + item]
            if k < n && j < WIDTH {
              out[i, k, j] = if row < RUN { new } else {
                let old = totals[SIDE, (floordiv(row, RUN) - 1) * COLUMNS + column]
                COMBINE
              }
            }
          }
        }
      }
    }
  }
}
)";

// One round of Hillis and Steele's scan of the runs' totals.
constexpr std::string_view kRound = R"(
  for item in 0..ITEMS item_x {
    let new = totals[FROM, item]
    totals[1 - FROM, item] = if item < REACH { new } else { let old = totals[FROM, item - REACH]; COMBINE }
  }
)";

constexpr std::string_view kOneTile = R"(
func @scan(x: T[a, n, WIDTH]) -> T[a, n, WIDTH] {
  return @scan_tiles(x, empty(T[a, n, WIDTH]))
})";

constexpr std::string_view kManyTiles = R"(
kernel @add_carries(x: T[a, n, WIDTH], carries: T[a, floordiv(n, LENGTH), WIDTH], out: mut T[a, n, WIDTH]) {
  for i in 0..a parallel {
    for k in 0..n parallel {
      for j in 0..WIDTH parallel {
        let new = x[i, k, j]
        out[i, k, j] = if k < LENGTH { new } else { let old = carries[i, floordiv(k, LENGTH) - 1, j]; COMBINE }
      }
    }
  }
}

func @scan as self(x: T[a, n, WIDTH]) -> T[a, n, WIDTH] {
  let within = @scan_tiles(x, empty(T[a, n, WIDTH]))
  if n <= LENGTH { return within }
  let totals = crop(within, [0, LENGTH - 1, 0], [1, LENGTH, 1], [a, floordiv(n, LENGTH), WIDTH])
  return @add_carries(within, self(totals), empty(T[a, n, WIDTH]))
})";

// A group has a work-item for each run of each column. Both are powers of two.
struct Tile {
  int64_t runs;
  int64_t columns;
};

int64_t PowerOfTwoToHold(int64_t count, int64_t most) {
  return static_cast<int64_t>(
      std::bit_ceil<uint64_t>(std::clamp<int64_t>(count, 1, most)));
}

// Nothing if a work-item for each column is better, or all that fits.
std::optional<Tile> ChooseTile(const OpCall& call, const GroupLimits& limits) {
  const std::optional<int64_t> length = AsInt(call.dims(0)[1]);
  const std::optional<int64_t> width = AsInt(call.dims(0)[2]);
  const int64_t room = (limits.local_bytes - kPaddingBytes) /
                       ((kRun + 2) * ByteWidth(call.dtype(0)));
  const bool is_wide = width >= kWarp && AsInt(call.dims(0)[0]).value_or(1) >=
                                             kEnoughColumns / *width;
  if (std::min(room, limits.items) < 2 || is_wide ||
      (length && *length <= kLongestSerialScan))
    return std::nullopt;
  const auto items = static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::min(room, limits.items)));
  const int64_t columns = PowerOfTwoToHold(width.value_or(kLikelyColumns),
                                           std::min(kWarp, items / 2));
  const int64_t runs = length ? ((*length - 1) / kRun) + 1 : items;
  return Tile{PowerOfTwoToHold(runs, items / columns), columns};
}

std::string ScanInTiles(const OpCall& call, BinaryOp op, const Tile& tile) {
  const int64_t items = tile.runs * tile.columns;
  const int64_t length = tile.runs * kRun;
  std::string rounds;
  int side = 0;
  for (int64_t reach = tile.columns; reach < items; reach *= 2, side ^= 1) {
    rounds += absl::StrReplaceAll(
        kRound, {{"FROM", absl::StrCat(side)}, {"REACH", absl::StrCat(reach)}});
  }
  const bool fits = AsInt(call.dims(0)[1]).value_or(INT64_MAX) <= length;
  return KernelText(absl::StrCat(kScanTiles, fits ? kOneTile : kManyTiles),
                    call,
                    {{"ROUNDS", rounds},
                     {"SIDE", absl::StrCat(side)},
                     {"RUN", absl::StrCat(kRun)},
                     {"LENGTH", absl::StrCat(length)},
                     {"COLUMNS", absl::StrCat(tile.columns)},
                     {"ELEMENTS", absl::StrCat(items * kRun)},
                     {"ITEMS", absl::StrCat(items)},
                     {"IDENTITY", Print(IdentityOf(op, call.dtype(0)))},
                     {"COMBINE", CombinerText(call)},
                     {"WIDTH", WidthText(call)}});
}

}  // namespace

std::optional<BinaryOp> AssociativeCombiner(const OpCall& call,
                                            bool strict_fp) {
  const std::string with = call.Text("with");
  if (with == "new") return std::nullopt;
  const BinaryOp op = with == "add"   ? BinaryOp::kAdd
                      : with == "mul" ? BinaryOp::kMul
                      : with == "min" ? BinaryOp::kMin
                                      : BinaryOp::kMax;
  return MayReorder(op, call.dtype(0), strict_fp) ? std::optional(op)
                                                  : std::nullopt;
}

std::string AccumulateForm(const OpCall& call, const Freedoms& freedoms) {
  const std::optional<BinaryOp> op =
      AssociativeCombiner(call, freedoms.strict_fp);
  const std::optional<Tile> tile = ChooseTile(call, freedoms.limits);
  if (!op || !tile) {
    return KernelText(kByColumns, call,
                      {{"COLUMN", AddsFloats(call) ? kSumColumn : kFoldColumn},
                       {"EXCESS", kExcessText},
                       {"COMBINE", CombinerText(call)},
                       {"WIDTH", WidthText(call)}});
  }
  if (AddsFloats(call) && WorkingDType(call.dtype(0)) != call.dtype(0))
    return KernelText(kWidened, call, {{"WIDTH", WidthText(call)}});
  return ScanInTiles(call, *op, *tile);
}

}  // namespace weft::parallel
