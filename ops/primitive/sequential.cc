// Ops that fold or eliminate step by step: running sums, scatters and
// determinants. Each is written as a kernel over tensors of one rank.

#include <string>
#include <string_view>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/text/printer.h"
#include "ops/primitive/kernel_text.h"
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

// Floats are summed in short blocks, and what is lost in adding a block to the
// total starts the next one. So the error does not grow with the length.
constexpr std::string_view kRunningSum = R"(
kernel @accumulate(x: T[a, n, WIDTH], out: mut T[a, n, WIDTH]) {
  for i in 0..a parallel {
    alloc totals: WIDE[WIDTH]
    alloc partials: WIDE[WIDTH]
    for j in 0..WIDTH { totals[j] = -0.0; partials[j] = -0.0 }
    for first in 0..n step 32 {
      for k in first..min(first + 32, n) {
        for j in 0..WIDTH {
          let partial = partials[j] + WIDE(x[i, k, j])
          partials[j] = partial
          out[i, k, j] = T(totals[j] + partial)
        }
      }
      for j in 0..WIDTH {
        let old = totals[j]
        let addend = partials[j]
        let new = old + addend
        totals[j] = new
        partials[j] = -EXCESS
      }
    }
  }
})";

constexpr std::string_view kScatterSum = R"(
kernel @scatter(updates: T[k, WIDTH], rows: i64[k], out: mut T[n, WIDTH]) {
  alloc excess: WIDE[n, WIDTH]
  for u in 0..k {
    let row = checked(index(rows[u]), n)
    for j in 0..WIDTH { excess[row, j] = 0 }
  }
  for u in 0..k {
    let row = checked(index(rows[u]), n)
    for j in 0..WIDTH {
      let old = WIDE(out[row, j])
      let addend = WIDE(updates[u, j]) - excess[row, j]
      let stored = T(old + addend)
      let new = WIDE(stored)
      excess[row, j] = EXCESS
      out[row, j] = stored
    }
  }
})";

constexpr std::string_view kScatter = R"(
kernel @scatter(updates: T[k, WIDTH], rows: i64[k], out: mut T[n, WIDTH]) {
  for u in 0..k {
    let row = checked(index(rows[u]), n)
    for j in 0..WIDTH {
      let old = out[row, j]
      let new = updates[u, j]
      out[row, j] = COMBINE
    }
  }
})";

// The same for single elements. A load may have to wait until the places of all
// earlier stores are known, so the places of four stores are found together.
constexpr std::string_view kScatterElements = R"(
kernel @scatter(updates: T[k, 1], rows: i64[k], out: mut T[n, 1]) {
  for batch in 0..floordiv(k, 4) {
    let u = batch * 4
    let a = checked(index(rows[u]), n)
    let b = checked(index(rows[u + 1]), n)
    let c = checked(index(rows[u + 2]), n)
    let d = checked(index(rows[u + 3]), n)
    let for_a = updates[u, 0]
    let for_b = updates[u + 1, 0]
    let for_c = updates[u + 2, 0]
    let for_d = updates[u + 3, 0]
    out[a, 0] = { let old = out[a, 0]; let new = for_a; COMBINE }
    out[b, 0] = { let old = out[b, 0]; let new = for_b; COMBINE }
    out[c, 0] = { let old = out[c, 0]; let new = for_c; COMBINE }
    out[d, 0] = { let old = out[d, 0]; let new = for_d; COMBINE }
  }
  for u in floordiv(k, 4) * 4..k {
    let row = checked(index(rows[u]), n)
    out[row, 0] = { let old = out[row, 0]; let new = updates[u, 0]; COMBINE }
  }
})";

// Gaussian elimination, with the largest pivot of each column.
constexpr std::string_view kDeterminant = R"(
kernel @determinant(x: T[a, n, n], out: mut T[a]) {
  for r in 0..a parallel {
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

// `for_sums` serves wherever floats are added, and otherwise `for_elements`
// serves rows of one element.
auto Combining(std::string_view for_rows, std::string_view for_elements,
               std::string_view for_sums) {
  return [=](const OpCall& call) {
    const std::string_view width = WidthText(call);
    const std::string_view text = width == "1" ? for_elements : for_rows;
    return KernelText(AddsFloats(call) ? for_sums : text, call,
                      {{"EXCESS", kExcessText},
                       {"COMBINE", CombinerText(call)},
                       {"WIDTH", width}});
  };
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

absl::StatusOr<Type> InferDeterminant(const OpCall& call) {
  const Expr side = call.dims(0).empty() ? Expr() : call.dims(0).back();
  WEFT_RETURN_IF_ERROR(CheckFirst(call, Domain::kFloats, {Expr(), side, side}));
  return ResultType(call.dtype(0), call.dims(0).first(1));
}

const bool kRegistered = RegisterOps({
    {.name = "accumulate",
     .summary =
         "The running sum, or other fold, along the middle of three axes.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}},
     .attributes = {{"with", AttributeKind::kString, String("add")}},
     .infer = InferAccumulate,
     .kernel = Combining(kAccumulate, kAccumulate, kRunningSum)},
    {.name = "scatter",
     .summary = "The matrix x, with each row of updates in turn stored in, or "
                "combined with, the listed row.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}, {"updates"}, {"rows"}},
     .attributes = {{"with", AttributeKind::kString, String("new")}},
     .infer = InferScatter,
     .kernel = Combining(kScatter, kScatterElements, kScatterSum),
     .updates = true,
     .takes_subscripts = true},
    {.name = "determinant",
     .summary = "The determinant of each of [count, n, n] matrices.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}},
     .infer = InferDeterminant,
     .kernel =
         [](const OpCall& call) { return KernelText(kDeterminant, call); }},
});

}  // namespace

}  // namespace weft
