// Ops whose elements depend on each other, each written as a kernel over
// tensors of one rank. In the texts, T is the dtype of the first operand, and
// WIDE the one in which its sums are worked out.

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/text/printer.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr std::string_view kAccumulate = R"(
kernel @accumulate(x: T[a, n, WIDTH], out: mut T[a, n, WIDTH]) {
  for i in 0..a {
    for k in 0..n {
      for j in 0..WIDTH {
        let new = x[i, k, j]
        out[i, k, j] = if k == 0 { new } else { let old = out[i, k - 1, j]; COMBINE }
      }
    }
  }
})";

// Sums of floats carry their rounding error along, so that it does not grow
// with the number of terms.
constexpr std::string_view kRunningSum = R"(
kernel @accumulate(x: T[a, n, WIDTH], out: mut T[a, n, WIDTH]) {
  alloc totals: WIDE[WIDTH]
  alloc excess: WIDE[WIDTH]
  for i in 0..a {
    for j in 0..WIDTH { totals[j] = -0.0; excess[j] = 0 }
    for k in 0..n {
      for j in 0..WIDTH {
        let old = totals[j]
        let addend = WIDE(x[i, k, j]) - excess[j]
        let new = old + addend
        excess[j] = EXCESS
        totals[j] = new
        out[i, k, j] = T(new)
      }
    }
  }
})";

constexpr std::string_view kScatterSum = R"(
kernel @scatter(updates: T[k, m], rows: i64[k], out: mut T[n, m]) {
  alloc excess: WIDE[n, m]
  for u in 0..k {
    let row = checked(index(rows[u]), n)
    for j in 0..m { excess[row, j] = 0 }
  }
  for u in 0..k {
    let row = checked(index(rows[u]), n)
    for j in 0..m {
      let old = WIDE(out[row, j])
      let addend = WIDE(updates[u, j]) - excess[row, j]
      let stored = T(old + addend)
      let new = WIDE(stored)
      excess[row, j] = EXCESS
      out[row, j] = stored
    }
  }
})";

// Exactly how much `new` exceeds `old + addend`, by Knuth's two-sum, or 0 if
// that is not finite.
constexpr std::string_view kExcess = R"({
  let kept = new - old
  let error = ((new - kept) - old) + (kept - addend)
  select(abs(error) < inf, error, 0)
})";

constexpr std::string_view kScatter = R"(
kernel @scatter(updates: T[k, m], rows: i64[k], out: mut T[n, m]) {
  for u in 0..k {
    let row = checked(index(rows[u]), n)
    for j in 0..m {
      let old = out[row, j]
      let new = updates[u, j]
      out[row, j] = COMBINE
    }
  }
})";

// A merge sort from the bottom up.
constexpr std::string_view kSortOrder = R"(
kernel @sort_order(keys: T[a, n, w], out: mut i64[a, n]) {
  for r in 0..a {
    alloc merged: i64[n]
    alloc next: index[2]
    for i in 0..n { out[r, i] = i64(i) }
    for width = 1; width < n; width * 2 {
      for begin in 0..n step width * 2 {
        let middle = min(begin + width, n)
        let end = min(middle + width, n)
        next[0] = begin
        next[1] = middle
        for i in begin..end {
          let side = if next[0] == middle { 1 } else if next[1] == end || w == 0 { 0 } else {
            let p = index(out[r, next[FIRST]])
            let q = index(out[r, next[1 - FIRST]])
            let c = reduce(j in 0..w - 1, init = w - 1, with = min) {
              let x = keys[r, p, j]
              let y = keys[r, q, j]
              select(x == y || (x != x && y != y), w, j)
            }
            let x = keys[r, p, c]
            let y = keys[r, q, c]
            select(y < x || (x != x && y == y), 1, 0)
          }
          merged[i] = out[r, next[side]]
          next[side] = next[side] + 1
        }
      }
      for i in 0..n { out[r, i] = merged[i] }
    }
  }
})";

// The best so far are a heap with the worst on top, and -1 is worst of all. The
// first n steps offer it a key each, and the last k take its top off.
constexpr std::string_view kTopOrder = R"(
kernel @top_order(keys: T[a, n], out: mut i64[a, k]) {
  for r in 0..a parallel {
    alloc heap: index[k]
    alloc hole: index[]
    for i in 0..k { heap[i] = -1 }
    for s in 0..select(k > 0, n + k, 0) {
      let size = min(k, n + k - 1 - s)
      let item = if s < n { s } else { heap[size] }
      if s >= n { out[r, size] = i64(heap[0]) }
      if s >= n || { let p = s; let q = heap[0]; PRECEDES } {
        hole[] = 0
        for left = 1; left < size; select(left == 2 * hole[] + 1, size, 2 * hole[] + 1) {
          let child = left + index(left + 1 < size && { let p = heap[left]; let q = heap[left + 1]; PRECEDES })
          if { let p = item; let q = heap[child]; PRECEDES } {
            heap[hole[]] = heap[child]
            hole[] = child
          }
        }
        heap[hole[]] = item
      }
    }
  }
})";

// Whether the key at p comes before that at q.
constexpr std::string_view kPrecedes = R"(p >= 0 && (q < 0 || {
  let x = keys[r, select(FIRST == 0, p, q)]
  let y = keys[r, select(FIRST == 0, q, p)]
  !(x > y) && (x < y || (x == x && y != y) || (p < q && (x == y || y != y)))
}))";

// Gaussian elimination, with the largest pivot of each column.
constexpr std::string_view kDeterminant = R"(
kernel @determinant(x: T[a, n, n], out: mut T[a]) {
  for r in 0..a {
    alloc m: f64[n, n]
    alloc product: f64[]
    for i in 0..n { for j in 0..n { m[i, j] = f64(x[r, i, j]) } }
    product[] = 1
    for c in 0..n {
      let largest = reduce(i in c..n, init = f64(0), with = max) { abs(m[i, c]) }
      let p = reduce(i in c..n, init = c, with = max) { select(abs(m[i, c]) == largest, i, c) }
      for j in c..n {
        let held = m[p, j]
        m[p, j] = m[c, j]
        m[c, j] = held
      }
      product[] = product[] * select(p == c, m[c, c], -m[c, c])
      for i in c + 1..n {
        let factor = if largest == 0 { f64(0) } else { m[i, c] / m[c, c] }
        for j in c + 1..n { m[i, j] = m[i, j] - factor * m[c, j] }
      }
    }
    out[r] = T(product[])
  }
})";

// Each round merges transforms of length m, as many at a time as the least
// prime that divides their count.
constexpr std::string_view kFourier = R"(
kernel @fourier(x: T[a, n, 2], out: mut T[a, n, 2]) {
  alloc roots: T[n, 2]
  for k in 0..n {
    let angle = f64(-6.283185307179586) * f64(k) / f64(n)
    roots[k, 0] = T(cos(angle))
    roots[k, 1] = T(sin(angle))
  }
  for r in 0..a {
    alloc last: T[n, 2]
    alloc length: index[]
    for k in 0..n { for c in 0..2 { out[r, k, c] = x[r, k, c] } }
    length[] = 1
    while length[] < n {
      let m = length[]
      let count = n / m
      let p = reduce(f in 2..count, init = count, with = min) { select(count % f == 0, f, count) }
      let left = count / p
      for k in 0..n { for c in 0..2 { last[k, c] = out[r, k, c] } }
      for to in 0..n {
        let k = to % (m * p)
        for c in 0..2 {
          out[r, to, c] = reduce(j in 0..p, init = T(0), with = add) {
            let from = (to / (m * p) + j * left) * m + k % m
            let root = j * k * left % n
            let crossed = last[from, 1] * roots[root, 1 - c]
            last[from, 0] * roots[root, c] + select(c == 0, -crossed, crossed)
          }
        }
      }
      length[] = m * p
    }
  }
})";

constexpr std::string_view kSuppressOverlaps = R"(
kernel @suppress_overlaps(boxes: T[a, n, 4], threshold: T[], limits: i64[a], most: i64[],
                          out: mut bool[a, n]) {
  for r in 0..a {
    alloc kept: index[n]
    alloc count: index[]
    count[] = 0
    for i in 0..n {
      out[r, i] = i64(i) < limits[r] && i64(count[]) < most[] &&
          !reduce(k in 0..count[], init = false, with = max) {
        let j = kept[k]
        let height = min(boxes[r, i, 2], boxes[r, j, 2]) - max(boxes[r, i, 0], boxes[r, j, 0])
        let width = min(boxes[r, i, 3], boxes[r, j, 3]) - max(boxes[r, i, 1], boxes[r, j, 1])
        let mine = (boxes[r, i, 2] - boxes[r, i, 0]) * (boxes[r, i, 3] - boxes[r, i, 1])
        let other = (boxes[r, j, 2] - boxes[r, j, 0]) * (boxes[r, j, 3] - boxes[r, j, 1])
        let shared = height * width
        height > 0 && width > 0 && shared / (mine + other - shared) > threshold[]
      }
      if out[r, i] {
        kept[count[]] = i
        count[] = count[] + 1
      }
    }
  }
})";

// `for_sums`, if it is given, takes the place of `text` where floats are added.
auto Kernel(std::string_view text, std::string_view for_sums = {}) {
  return [text, for_sums](const OpCall& call) {
    std::string combine;
    if (text.find("COMBINE") != std::string_view::npos) {
      const std::string with = call.Text("with");
      combine = with == "add"   ? "old + new"
                : with == "mul" ? "old * new"
                : with == "new" ? with
                                : with + "(old, new)";
    }
    const bool descends =
        (text == kSortOrder || text == kTopOrder) && call.Flag("descending");
    // A loop that is known to run once is not vectorised.
    const bool is_narrow = text == kAccumulate && AsInt(call.dims(0)[2]) == 1;
    const bool adds_floats = !for_sums.empty() && call.Text("with") == "add" &&
                             IsFloat(call.dtype(0));
    return absl::StrReplaceAll(
        absl::StrReplaceAll(adds_floats ? for_sums : text,
                            {{"PRECEDES", kPrecedes}, {"EXCESS", kExcess}}),
        {{"COMBINE", combine},
         {"WIDE", DTypeName(WorkingDType(call.dtype(0)))},
         {"FIRST", descends ? "1" : "0"},
         {"WIDTH", is_narrow ? "1" : "b"},
         {"T", DTypeName(call.dtype(0))}});
  };
}

absl::Status CheckFirst(const OpCall& call, Domain domain, List<Expr> dims) {
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), domain));
  return CheckOperand(call, 0, call.dtype(0), dims);
}

absl::Status CheckCombiner(const OpCall& call) {
  const std::string with = call.Text("with");
  if (with == "add" || with == "mul")
    return CheckDomain(call.dtype(0), Domain::kNumbers);
  if (with == "new" || with == "min" || with == "max") return absl::OkStatus();
  return Refuse(
      R"(`with` must be "new", "add", "mul", "min" or "max", but is )",
      Print(call.Find("with")));
}

absl::StatusOr<Type> InferAccumulate(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckFirst(call, Domain::kAny, {{}, {}, {}}));
  WEFT_RETURN_IF_ERROR(CheckCombiner(call));
  return call.args()[0].type();
}

absl::StatusOr<Type> InferScatter(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckFirst(call, Domain::kAny, {Expr(), Expr()}));
  WEFT_RETURN_IF_ERROR(
      CheckOperand(call, 1, call.dtype(0), {Expr(), call.dims(0)[1]}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 2, DType::kI64, {call.dims(1)[0]}));
  WEFT_RETURN_IF_ERROR(CheckCombiner(call));
  return call.args()[0].type();
}

absl::StatusOr<Type> InferSortOrder(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckFirst(call, Domain::kNumbers, {{}, {}, {}}));
  return ResultType(DType::kI64, call.dims(0).first(2));
}

absl::StatusOr<Type> InferTopOrder(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckFirst(call, Domain::kNumbers, {Expr(), Expr()}));
  if (call.Int("count") < 0)
    return Refuse("count must not be negative, but is ", call.Int("count"));
  return ResultType(DType::kI64, {call.dims(0)[0], Index(call.Int("count"))});
}

absl::StatusOr<Type> InferDeterminant(const OpCall& call) {
  const Expr side = call.dims(0).empty() ? Expr() : call.dims(0).back();
  WEFT_RETURN_IF_ERROR(CheckFirst(call, Domain::kFloats, {Expr(), side, side}));
  return ResultType(call.dtype(0), call.dims(0).first(1));
}

absl::StatusOr<Type> InferFourier(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(
      CheckFirst(call, Domain::kFloats, {Expr(), Expr(), Index(2)}));
  return call.args()[0].type();
}

absl::StatusOr<Type> InferSuppressOverlaps(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(
      CheckFirst(call, Domain::kFloats, {Expr(), Expr(), Index(4)}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 1, call.dtype(0), {}));
  WEFT_RETURN_IF_ERROR(
      CheckOperand(call, 2, DType::kI64, call.dims(0).first(1)));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 3, DType::kI64, {}));
  return ResultType(DType::kBool, call.dims(0).first(2));
}

const bool kRegistered = RegisterOps({
    {.name = "accumulate",
     .summary =
         "The running sum, or other fold, along the middle of three axes.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}},
     .attributes = {{"with", AttributeKind::kString, String("add")}},
     .infer = InferAccumulate,
     .kernel = Kernel(kAccumulate, kRunningSum)},
    {.name = "scatter",
     .summary = "The matrix x, with each row of updates in turn stored in, or "
                "combined with, the listed row.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}, {"updates"}, {"rows"}},
     .attributes = {{"with", AttributeKind::kString, String("new")}},
     .infer = InferScatter,
     .kernel = Kernel(kScatter, kScatterSum),
     .updates = true,
     .takes_subscripts = true},
    {.name = "sort_order",
     .summary = "The positions that sort each list of [lists, n, words] keys. "
                "It is stable, and NaN is greatest.",
     .pattern = OpPattern::kSequential,
     .operands = {{"keys"}},
     .attributes = {{"descending", AttributeKind::kBool, Bool(false)}},
     .infer = InferSortOrder,
     .kernel = Kernel(kSortOrder)},
    {.name = "top_order",
     .summary = "The first `count` positions that sort_order gives for each "
                "list of [lists, n] keys. Any past the nth is -1.",
     .pattern = OpPattern::kSequential,
     .operands = {{"keys"}},
     .attributes = {{"count", AttributeKind::kInt},
                    {"descending", AttributeKind::kBool, Bool(false)}},
     .infer = InferTopOrder,
     .kernel = Kernel(kTopOrder)},
    {.name = "determinant",
     .summary = "The determinant of each of [count, n, n] matrices.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}},
     .infer = InferDeterminant,
     .kernel = Kernel(kDeterminant)},
    {.name = "fourier",
     .summary = "The discrete Fourier transform of each of [count, n, 2] "
                "complex signals.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}},
     .infer = InferFourier,
     .kernel = Kernel(kFourier)},
    {.name = "suppress_overlaps",
     .summary = "Of each list's first `limits` boxes (top, left, bottom, "
                "right), marks at `most` that many which overlap no marked one "
                "by more than the threshold.",
     .pattern = OpPattern::kSequential,
     .operands = {{"boxes"}, {"threshold"}, {"limits"}, {"most"}},
     .infer = InferSuppressOverlaps,
     .kernel = Kernel(kSuppressOverlaps)},
});

}  // namespace

}  // namespace weft
