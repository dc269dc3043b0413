// Ops that thin out boxes which overlap. A box is its top, left, bottom and
// right.

#include <string>
#include <string_view>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/primitive/kernel_text.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr std::string_view kSuppressOverlaps = R"(
kernel @suppress_overlaps(boxes: T[a, n, 4], threshold: T[], limits: i64[a], most: i64[],
                          out: mut bool[a, n]) {
  for r in 0..a parallel {
    alloc kept: index[n]
    alloc count: index[]
    count[] = 0
    for i in 0..n {
      out[r, i] = i64(i) < limits[r] && i64(count[]) < most[] &&
          !reduce(k in 0..count[], init = false, with = max) {
        let j = kept[k]
        OVERLAPS
      }
      if out[r, i] {
        kept[count[]] = i
        count[] = count[] + 1
      }
    }
  }
})";

// The candidates make a heap with the best on top, so only those that are tried
// get sorted. The first steps build the heap, and the others take its top off.
constexpr std::string_view kSelectBoxes = R"(
kernel @select_boxes(boxes: T[a, n, 4], scores: T[a, c, n], threshold: T[], FLOOR
                     out: mut i64[a, c, k]) {
  for list in 0..a * c parallel {
    let r = floordiv(list, c)
    let class = floormod(list, c)
    alloc heap: index[n]
    alloc size: index[]
    alloc hole: index[]
    alloc kept: index[]
    alloc found: i32[]
    size[] = 0
    for first in 0..n step 64 {
      found[] = 1
      if first + 64 <= n {
        found[] = reduce(i in 0..64, init = i32(0), with = add) { let score = scores[r, class, first + i]; i32(CANDIDATE) }
      }
      if found[] != 0 {
        for i in first..min(first + 64, n) {
          let score = scores[r, class, i]
          heap[size[]] = i
          size[] = size[] + index(CANDIDATE)
        }
      }
    }
    kept[] = 0
    for parents = size[] / 2; size[] > 0 && kept[] < k; max(parents - 1, 0) {
      if parents == 0 {
        let i = heap[0]
        alloc tried: index[]
        tried[] = 0
        while tried[] < kept[] && !{ let j = index(out[r, class, tried[]]); OVERLAPS } {
          tried[] = tried[] + 1
        }
        if tried[] == kept[] {
          out[r, class, kept[]] = i64(i)
          kept[] = kept[] + 1
        }
        size[] = size[] - 1
        heap[0] = heap[size[]]
      }
      hole[] = max(parents - 1, 0)
      let item = heap[hole[]]
      for left = 2 * hole[] + 1; left < size[]; select(left == 2 * hole[] + 1, size[], 2 * hole[] + 1) {
        let child = left + index({ let p = heap[min(left + 1, size[] - 1)]; let q = heap[left]; PRECEDES })
        if { let p = heap[child]; let q = item; PRECEDES } {
          heap[hole[]] = heap[child]
          hole[] = child
        }
      }
      heap[hole[]] = item
    }
    for i in kept[]..k { out[r, class, i] = -1 }
  }
})";

constexpr std::string_view kPrecedes =
    "let x = scores[r, class, p]; let y = scores[r, class, q]; max(x > y, "
    "min(x == y, p < q))";

std::string SelectBoxesKernel(const OpCall& call) {
  const bool has_floor = call.args().size() > 4;
  return KernelText(
      kSelectBoxes, call,
      {{"FLOOR", has_floor ? "least: T[]," : ""},
       {"CANDIDATE", has_floor ? "score > least[]" : "score == score"},
       {"PRECEDES", kPrecedes},
       {"OVERLAPS", kOverlapsText}});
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

absl::StatusOr<Type> InferSelectBoxes(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(
      CheckFirst(call, Domain::kFloats, {Expr(), Expr(), Index(4)}));
  const List<Expr> boxes = call.dims(0);
  WEFT_RETURN_IF_ERROR(
      CheckOperand(call, 1, call.dtype(0), {boxes[0], Expr(), boxes[1]}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 2, call.dtype(0), {}));
  if (call.args().size() > 4)
    WEFT_RETURN_IF_ERROR(CheckOperand(call, 4, call.dtype(0), {}));
  WEFT_ASSIGN_OR_RETURN(const Expr most, OnlyExtent(call, 3));
  return ResultType(DType::kI64, {boxes[0], call.dims(1)[1], most});
}

const bool kRegistered = RegisterOps({
    {.name = "suppress_overlaps",
     .summary = "Of each list's first `limits` boxes (top, left, bottom, "
                "right), marks at `most` that many which overlap no marked one "
                "by more than the threshold.",
     .pattern = OpPattern::kSequential,
     .operands = {{"boxes"}, {"threshold"}, {"limits"}, {"most"}},
     .infer = InferSuppressOverlaps,
     .kernel =
         [](const OpCall& call) {
           return KernelText(kSuppressOverlaps, call,
                             {{"OVERLAPS", kOverlapsText}});
         }},
    {.name = "select_boxes",
     .summary = "For each class of [images, classes, n] scores, the best boxes "
                "above the floor that overlap no better one by more than the "
                "threshold, and then -1. A score of NaN is never picked.",
     .pattern = OpPattern::kSequential,
     .operands = {{"boxes"},
                  {"scores"},
                  {"threshold"},
                  {"most", OperandKind::kShape},
                  {"floor", OperandKind::kTensor, Arity::kMaybe}},
     .infer = InferSelectBoxes,
     .kernel = SelectBoxesKernel},
});

}  // namespace
}  // namespace weft
