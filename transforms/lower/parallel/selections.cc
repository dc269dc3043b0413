// The places where a mask holds, from its running count, and the boxes that
// survive non-maximum suppression.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "ops/primitive/kernel_text.h"
#include "transforms/lower/parallel/forms.h"

namespace weft::parallel {
namespace {

// A `u64` has a bit for each box of a block.
constexpr int64_t kMostBoxes = 64;
constexpr int64_t kBytesOfABox = 16;
// A device may round up the size of each local buffer.
constexpr int64_t kPaddingBytes = 384;

constexpr std::string_view kPositionsWhere = R"(
kernel @place_positions(mask: bool[n], counts: i64[1, n, 1], out: mut i64[k]) {
  for i in 0..max(n, k) parallel {
    if i < n && mask[i] && index(counts[0, i, 0]) <= k { out[index(counts[0, i, 0]) - 1] = i64(i) }
    if i < k && (n == 0 || i >= index(counts[0, n - 1, 0])) { out[i] = -1 }
  }
}

func @positions_where(mask: bool[n], k: index) -> i64[k] {
  let counts = accumulate(cast(reshape(mask, [1, n, 1]), to = i64))
  return @place_positions(mask, counts, empty(i64[k]))
})";

// A group takes the boxes of one class by blocks, from the best down. Each
// work-item tests its box against those that are kept, and then notes which
// better boxes of the block it overlaps. One work-item settles the block from
// those bits.
constexpr std::string_view kSelectBoxes = R"(
kernel @select_boxes(boxes: T[a, n, 4], scores: T[a, c, n], threshold: T[] FLOOR,
                     order: i64[a, c, n], out: mut i64[a, c, k]) {
  for r in 0..a group_x {
    for class in 0..c group_x {
      alloc kept: index[]
      alloc candidates: index[ITEMS]
      alloc rivals: u64[ITEMS]
      for item in 0..1 item_x { kept[] = 0 }
      for block in 0..ceildiv(n, ITEMS) {
        for item in 0..ITEMS item_x {
          candidates[item] = -1
          if block * ITEMS + item < n && kept[] < k {
            let i = index(order[r, class, block * ITEMS + item])
            let score = scores[r, class, i]
            if CANDIDATE {
              alloc tried: index[]
              tried[] = 0
              while tried[] < kept[] && !{ let j = index(out[r, class, tried[]]); OVERLAPS } {
                tried[] = tried[] + 1
              }
              if tried[] == kept[] { candidates[item] = i }
            }
          }
        }
        for item in 0..ITEMS item_x {
          let i = candidates[item]
          rivals[item] = reduce(e in 0..select(i >= 0, item, 0), init = u64(0), with = bit_or) {
            let j = candidates[e]
            shift_left(u64(j >= 0 && OVERLAPS), u64(e))
          }
        }
        for item in 0..1 item_x {
          let score = scores[r, class, index(order[r, class, block * ITEMS])]
          if kept[] < k && (CANDIDATE || score != score) {
            alloc taken: u64[]
            taken[] = 0
            for e in 0..ITEMS {
              if candidates[e] >= 0 && kept[] < k && bit_and(rivals[e], taken[]) == 0 {
                taken[] = bit_or(taken[], shift_left(u64(1), u64(e)))
                out[r, class, kept[]] = i64(candidates[e])
                kept[] = kept[] + 1
              }
            }
          }
        }
      }
      for item in 0..ITEMS item_x {
        for i = kept[] + item; i < k; i + ITEMS { out[r, class, i] = -1 }
      }
    }
  }
}

func @suppress(boxes: T[a, n, 4], scores: T[a, c, n], threshold: T[] FLOOR, k: index) -> i64[a, c, k] {
  let order = top_order(reshape(scores, [a * c, n]), [n], descending = true)
  return @select_boxes(boxes, scores, threshold LEAST, reshape(order, [a, c, n]), empty(i64[a, c, k]))
})";

}  // namespace

std::string PositionsWhereForm(const OpCall& /*call*/,
                               const Freedoms& /*freedoms*/) {
  return std::string(kPositionsWhere);
}

std::string SelectBoxesForm(const OpCall& call, const Freedoms& freedoms) {
  const int64_t items =
      std::min({kMostBoxes, freedoms.limits.items,
                (freedoms.limits.local_bytes - kPaddingBytes) / kBytesOfABox});
  if (items < 1) return "";
  const bool has_floor = call.args().size() > 4;
  return KernelText(
      kSelectBoxes, call,
      {{"FLOOR", has_floor ? ", least: T[]" : ""},
       {"LEAST", has_floor ? ", least" : ""},
       {"CANDIDATE", has_floor ? "score > least[]" : "score == score"},
       {"OVERLAPS", kOverlapsText},
       {"ITEMS", absl::StrCat(items)}});
}

}  // namespace weft::parallel
