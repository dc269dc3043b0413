// Ops that find the order of keys, or the places where a mask holds.

#include <string>
#include <string_view>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/primitive/kernel_text.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// A merge sort from the bottom up, for keys of several words.
constexpr std::string_view kSortOrder = R"(
kernel @sort_order(keys: T[a, n, w], out: mut i64[a, n]) {
  for r in 0..a parallel {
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

// Keys that may be among the first k gather in a buffer. When that is full, a
// merge sort keeps the best k, of which the last is the bar for those to come.
// The keys move with their places, so a merge reads in order and never
// branches.
constexpr std::string_view kTopOrder = R"(
kernel @top_order(keys: T[a, SHAPE], out: mut i64[a, COUNT]) {
  for r in 0..select(COUNT > 0, a, 0) parallel {
    let room = min(n, 2 * COUNT + 16)
    alloc values: T[2, room]
    alloc places: index[2, room]
    alloc side: index[]
    alloc held: index[]
    alloc seen: index[]
    alloc next: index[2]
    side[] = 0
    held[] = room
    seen[] = room
    for i in 0..room { values[0, i] = keys[r, iWORD]; places[0, i] = i }
    for unsorted = room > 0; unsorted; held[] > COUNT {
      let count = held[]
      for width = 1; width < count; width * 2 {
        let from = side[]
        for begin in 0..count step width * 2 {
          let middle = min(begin + width, count)
          let end = min(middle + width, count)
          next[0] = begin
          next[1] = middle
          for i in begin..end {
            let p = next[0]
            let q = next[1]
            let x = values[from, min(q, end - 1)]
            let y = values[from, min(p, middle - 1)]
            let second = index(max(p == middle, min(q < end, PRECEDES)))
            let taken = p + (q - p) * second
            values[1 - from, i] = values[from, taken]
            places[1 - from, i] = places[from, taken]
            next[0] = p + 1 - second
            next[1] = q + second
          }
        }
        side[] = 1 - from
      }
      held[] = min(count, COUNT)
      let y = values[side[], held[] - 1]
      while seen[] < n && held[] < room {
        let i = seen[]
        let x = keys[r, iWORD]
        if PRECEDES {
          values[side[], held[]] = x
          places[side[], held[]] = i
          held[] = held[] + 1
        }
        seen[] = i + 1
      }
    }
    for i in 0..COUNT { out[r, i] = if i < n { i64(places[side[], i]) } else { -1 } }
  }
})";

// It writes each position to the next free place, which spares a branch.
constexpr std::string_view kPositionsWhere = R"(
kernel @positions_where(mask: bool[n], out: mut i64[k]) {
  alloc count: index[]
  count[] = 0
  for i in 0..n {
    if count[] < k {
      out[count[]] = i64(i)
      count[] = count[] + index(mask[i])
    }
  }
  for i in count[]..k { out[i] = -1 }
})";

// For keys of one word. A whole order has a third axis, and n results.
std::string OrderKernel(const OpCall& call) {
  const bool descends = call.Flag("descending");
  const bool is_whole = call.dims(0).size() == 3;
  if (is_whole && AsInt(call.dims(0)[2]) != 1)
    return KernelText(kSortOrder, call, {{"FIRST", descends ? "1" : "0"}});
  // Whether the key x comes before y. NaN is greatest.
  return KernelText(kTopOrder, call,
                    {{"PRECEDES", descends ? "min(!(x <= y), y == y)"
                                           : "min(!(x >= y), x == x)"},
                     {"SHAPE", is_whole ? "n, 1" : "n"},
                     {"WORD", is_whole ? ", 0" : ""},
                     {"COUNT", is_whole ? "n" : "k"}});
}

absl::StatusOr<Type> InferSortOrder(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckFirst(call, Domain::kNumbers, {{}, {}, {}}));
  return ResultType(DType::kI64, call.dims(0).first(2));
}

absl::StatusOr<Type> InferTopOrder(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckFirst(call, Domain::kNumbers, {Expr(), Expr()}));
  Expr count = call.Find("count");
  if (!count == (call.args().size() == 1))
    return Refuse("expected either an extent or a count");
  if (!count) {
    WEFT_ASSIGN_OR_RETURN(count, OnlyExtent(call, 1));
  } else if (call.Int("count") < 0) {
    return Refuse("count must not be negative, but is ", call.Int("count"));
  }
  return ResultType(DType::kI64,
                    {call.dims(0)[0], CastTo(DType::kIndex, count)});
}

absl::StatusOr<Type> InferPositionsWhere(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 0, DType::kBool, {Expr()}));
  WEFT_ASSIGN_OR_RETURN(const Expr count, OnlyExtent(call, 1));
  return ResultType(DType::kI64, {count});
}

const bool kRegistered = RegisterOps({
    {.name = "sort_order",
     .summary = "The positions that sort each list of [lists, n, words] keys. "
                "It is stable, and NaN is greatest.",
     .pattern = OpPattern::kSequential,
     .operands = {{"keys"}},
     .attributes = {{"descending", AttributeKind::kBool, Bool(false)}},
     .infer = InferSortOrder,
     .kernel = OrderKernel},
    {.name = "top_order",
     .summary = "The first `count`, or `extent`, positions that sort_order "
                "gives for each "
                "list of [lists, n] keys. Any past the nth is -1.",
     .pattern = OpPattern::kSequential,
     .operands = {{"keys"}, {"extent", OperandKind::kShape, Arity::kMaybe}},
     .attributes =
         {{.name = "count", .kind = AttributeKind::kInt, .optional = true},
          {"descending", AttributeKind::kBool, Bool(false)}},
     .infer = InferTopOrder,
     .kernel = OrderKernel},
    {.name = "positions_where",
     .summary = "The first positions where a list of bools holds, up to one "
                "extent, and then -1.",
     .pattern = OpPattern::kSequential,
     .operands = {{"mask"}, {"extent", OperandKind::kShape}},
     .infer = InferPositionsWhere,
     .kernel = [](const OpCall&) { return std::string(kPositionsWhere); }},
});

}  // namespace
}  // namespace weft
