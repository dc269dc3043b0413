// Sorts and top-k, by ranks. Equal keys are ordered by their positions, so each
// key has a rank of its own, and its work-item stores its position there.
//
// First a key counts those before it in its run of 128. Then runs are merged in
// pairs, where a key finds its rank in the other run by bisection. No run keeps
// more than the k positions that are wanted, and -1 fills up the last one.
// That takes O(n log² k) work, and neither local memory nor a barrier.

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "ir/arithmetic.h"
#include "ops/primitive/kernel_text.h"
#include "transforms/lower/parallel/forms.h"

namespace weft::parallel {
namespace {

constexpr int64_t kRun = 128;

constexpr std::string_view kSortRuns = R"(
kernel @sort_runs(keys: T[a, SHAPE], out: mut i64[a, count, kept]) {
  for r in 0..a parallel {
    for run in 0..count parallel {
      for i in 0..max(min(n, RUN), kept) parallel {
        let q = run * RUN + i
        if i < RUN && q < n {
          let rank = reduce(p in run * RUN..min(run * RUN + RUN, n), init = i32(0)) { i32(PRECEDES) }
          if index(rank) < kept { out[r, run, index(rank)] = i64(q) }
        } else if i < kept {
          out[r, run, i] = -1
        }
      }
    }
  }
}
)";

constexpr std::string_view kOneRun = R"(
func @sort(keys: T[a, SHAPE], k: index) -> i64[a, k] {
  return reshape(@sort_runs(keys, empty(i64[a, 1, k])), [a, k])
})";

constexpr std::string_view kManyRuns = R"(
kernel @merge_runs(keys: T[a, SHAPE], runs: i64[a, count, length],
                   out: mut i64[a, ceildiv(count, 2), kept]) {
  for r in 0..a parallel {
    for pair in 0..ceildiv(count, 2) parallel {
      for i in 0..max(2 * length, kept) parallel {
        let side = select(i < length, 0, 1)
        let own = 2 * pair + side
        let other = 2 * pair + 1 - side
        let place = i - side * length
        let q = if own < count && place < length { index(runs[r, own, place]) } else { -1 }
        alloc low: index[]
        alloc high: index[]
        low[] = 0
        high[] = select(q >= 0 && other < count, length, 0)
        while low[] < high[] {
          let middle = floordiv(low[] + high[], 2)
          let p = index(runs[r, other, middle])
          if p >= 0 && PRECEDES { low[] = middle + 1 } else { high[] = middle }
        }
        let rank = select(q >= 0, place + low[], i)
        if rank < kept { out[r, pair, rank] = i64(q) }
      }
    }
  }
}

func @merge_all as self(keys: T[a, SHAPE], runs: i64[a, count, length], k: index) -> i64[a, k] {
  if count == 1 {
    match_cast only: i64[a, 1, k] = runs
    return reshape(only, [a, k])
  }
  let kept = select(count == 2, k, min(2 * length, k))
  return self(keys, @merge_runs(keys, runs, empty(i64[a, ceildiv(count, 2), kept])), k)
}

func @sort(keys: T[a, SHAPE], k: index) -> i64[a, k] {
  let kept = select(n <= RUN, k, min(RUN, k))
  return @merge_all(keys, @sort_runs(keys, empty(i64[a, max(ceildiv(n, RUN), 1), kept])), k)
})";

// Whether the key at p comes before the one at q, when x and y decide it.
constexpr std::string_view kDecides = R"(
  select(p < q, !{ let first = y; let second = x; BEFORE },
         { let first = x; let second = y; BEFORE })
)";

constexpr std::string_view kOneWord = R"({
  let x = keys[r, pWORD]
  let y = keys[r, qWORD]
  DECIDES
})";

constexpr std::string_view kManyWords = R"((if w == 0 { p < q } else {
  let c = reduce(j in 0..w - 1, init = w - 1, with = min) {
    let x = keys[r, p, j]
    let y = keys[r, q, j]
    select(x == y || (x != x && y != y), w, j)
  }
  let x = keys[r, p, c]
  let y = keys[r, q, c]
  DECIDES
}))";

}  // namespace

std::string OrderForm(const OpCall& call, const Freedoms& /*freedoms*/) {
  const List<Expr> dims = call.dims(0);
  const bool has_words = dims.size() == 3;
  const bool has_one_word = !has_words || AsInt(dims[2]) == 1;
  const bool is_short = AsInt(dims[1]).value_or(INT64_MAX) <= kRun;
  // NaN is greatest.
  const std::string_view before =
      call.Flag("descending") ? "min(!(first <= second), second == second)"
                              : "min(!(first >= second), first == first)";
  return KernelText(absl::StrCat(kSortRuns, is_short ? kOneRun : kManyRuns),
                    call,
                    {{"PRECEDES", has_one_word ? kOneWord : kManyWords},
                     {"DECIDES", kDecides},
                     {"BEFORE", before},
                     {"WORD", has_words ? ", 0" : ""},
                     {"SHAPE", !has_words     ? "n"
                               : has_one_word ? "n, 1"
                                              : "n, w"},
                     {"RUN", absl::StrCat(kRun)}});
}

}  // namespace weft::parallel
