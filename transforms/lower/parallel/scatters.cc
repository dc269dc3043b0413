// Scatters with no atomics: each element of the result is written by one
// work-item. A stable sort by row brings the updates of a row together, in
// their order, as a segment.

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "ir/arithmetic.h"
#include "ops/elements.h"
#include "ops/primitive/kernel_text.h"
#include "transforms/lower/parallel/forms.h"

namespace weft::parallel {
namespace {

// Up to so many updates, each looks at all the others, and nothing is sorted.
constexpr int64_t kFewUpdates = 64;

// The first update of a row applies them all. Rows are checked even if they
// have no elements.
constexpr std::string_view kFew = R"(
kernel @scatter_few(updates: T[k, WIDTH], rows: i64[k], out: mut T[n, WIDTH]) with(updates = true) {
  for own in 0..k parallel {
    for j in 0..max(WIDTH, 1) parallel {
      let row = index(rows[own])
      let first = reduce(u in 0..k, init = own, with = min) {
        select(checked(index(rows[u]), n) == row, u, own)
      }
      if first == own && j < WIDTH {
        PREPARE
        for u in own..k {
          if index(rows[u]) == row { APPLY }
        }
      }
    }
  }
}

func @scatter(x: T[n, WIDTH], updates: T[k, WIDTH], rows: i64[k]) -> T[n, WIDTH] {
  return @scatter_few(updates, rows, x)
})";

// The steps of the op's definition, for the update u.
constexpr std::string_view kApply = R"(
  let old = out[row, j]
  let new = updates[u, j]
  out[row, j] = COMBINE
)";
constexpr std::string_view kPrepareSum = "alloc excess: WIDE[]; excess[] = 0";
constexpr std::string_view kApplySum = R"(
  let old = WIDE(out[row, j])
  let addend = WIDE(updates[u, j]) - excess[]
  let stored = T(old + addend)
  let new = WIDE(stored)
  excess[] = EXCESS
  out[row, j] = stored
)";

// If any row is out of range, then so is the least or the greatest. Its
// work-item fails on the first such row, as the op's definition does.
constexpr std::string_view kSorted = R"(
kernel @sort_rows(rows: i64[k], order: i64[1, k], n: index, out: mut i64[k]) {
  for s in 0..k parallel {
    let row = index(rows[index(order[0, s])])
    out[s] = i64(if (s == 0 || s == k - 1) && (row < 0 || row >= n) {
      let first = reduce(u in 0..k, init = k - 1, with = min) {
        select(rows[u] < 0 || index(rows[u]) >= n, u, k - 1)
      }
      checked(index(rows[first]), n)
    } else { row })
  }
}

HELPERS

kernel @scatter_segments(updates: T[k, WIDTH], order: i64[1, k], rows: i64[k],
                         out: mut T[n, WIDTH]) with(updates = true) {
  for s in 0..k parallel {
    for j in 0..WIDTH parallel {
      let row = index(rows[s])
      SEGMENT
    }
  }
}

func @scatter(x: T[n, WIDTH], updates: T[k, WIDTH], rows: i64[k]) -> T[n, WIDTH] {
  let order = sort_order(reshape(rows, [1, k, 1]))
  let sorted = @sort_rows(rows, order, n, empty(i64[k]))
  return @scatter_segments(VALUES, order, sorted, x)
})";

constexpr std::string_view kWholeSegment = R"(
  if s == 0 || rows[s - 1] != rows[s] {
    PREPARE
    for next = s; next < k && rows[next] == rows[s]; next + 1 {
      let u = index(order[0, next])
      APPLY
    }
  }
)";

constexpr std::string_view kEndOfSegment = R"(
  if s == k - 1 || rows[s + 1] != rows[s] {
    let u = SOURCE
    APPLY
  }
)";

// A scan that starts again with each segment, by blocks of 16. It leaves the
// fold of a segment at its end, however many updates one row has.
constexpr std::string_view kScanSegments = R"(
kernel @scan_blocks(rows: i64[k], x: T[k, WIDTH], out: mut T[k, WIDTH]) {
  for block in 0..ceildiv(k, 16) parallel {
    for j in 0..WIDTH parallel {
      for s in block * 16..min(block * 16 + 16, k) {
        let new = x[s, j]
        out[s, j] = if s > block * 16 && rows[s - 1] == rows[s] { let old = out[s - 1, j]; COMBINE } else { new }
      }
    }
  }
}

kernel @add_carries(rows: i64[k], x: T[k, WIDTH], carries: T[floordiv(k, 16), WIDTH], out: mut T[k, WIDTH]) {
  for s in 0..k parallel {
    for j in 0..WIDTH parallel {
      let block = floordiv(s, 16)
      let new = x[s, j]
      out[s, j] = if block > 0 && rows[block * 16 - 1] == rows[s] { let old = carries[block - 1, j]; COMBINE } else { new }
    }
  }
}

func @scan_segments as self(rows: i64[k], x: T[k, WIDTH]) -> T[k, WIDTH] {
  let within = @scan_blocks(rows, x, empty(T[k, WIDTH]))
  if k <= 16 { return within }
  let carries = self(crop(rows, [15], [16], [floordiv(k, 16)]),
                     crop(within, [15, 0], [16, 1], [floordiv(k, 16), WIDTH]))
  return @add_carries(rows, within, carries, empty(T[k, WIDTH]))
})";

// A work-item writes one new element, and every so-manyth zero after the rows.
// So the launch is as large as the rows, whatever the size of the cache.
constexpr std::string_view kWriteRows = R"(
kernel @write_rows(rows: T[a, m, w], starts: i64[a], end: i64[], out: mut T[a, n, w]) with(updates = true) {
  for i in 0..a parallel {
    for j in 0..max(m, 1) parallel {
      for k in 0..w parallel {
        for row = index(starts[i]) + j; row < index(end[]); row + max(m, 1) {
          out[i, row, k] = if j < m && row == index(starts[i]) + j { rows[i, j, k] } else { T(0) }
        }
      }
    }
  }
}

func @append(x: T[a, n, w], rows: T[a, m, w], starts: i64[a], end: i64[]) -> T[a, n, w] {
  return @write_rows(rows, starts, end, x)
})";

// A partial sum of 16-bit floats may overflow where the definition's do not.
bool MayScan(const OpCall& call, bool strict_fp) {
  return AssociativeCombiner(call, strict_fp) &&
         (!AddsFloats(call) || WorkingDType(call.dtype(0)) == call.dtype(0));
}

}  // namespace

std::string ScatterForm(const OpCall& call, const Freedoms& freedoms) {
  const bool is_few = AsInt(call.dims(1)[0]).value_or(INT64_MAX) <= kFewUpdates;
  const bool scans = !is_few && MayScan(call, freedoms.strict_fp);
  const bool compensates = AddsFloats(call) && !scans;
  const bool needs_only_last = scans || call.Text("with") == "new";
  return KernelText(
      is_few ? kFew : kSorted, call,
      {{"HELPERS", scans ? kScanSegments : ""},
       {"VALUES",
        scans ? "@scan_segments(sorted, gather(updates, reshape(order, [k])))"
              : "updates"},
       {"SEGMENT", needs_only_last ? kEndOfSegment : kWholeSegment},
       {"SOURCE", scans ? "s" : "index(order[0, s])"},
       {"PREPARE", compensates ? kPrepareSum : ""},
       {"APPLY", compensates ? kApplySum : kApply},
       {"EXCESS", kExcessText},
       {"COMBINE", CombinerText(call)},
       {"WIDTH", WidthText(call)}});
}

std::string WriteRowsForm(const OpCall& call, const Freedoms& /*freedoms*/) {
  return KernelText(kWriteRows, call);
}

}  // namespace weft::parallel
