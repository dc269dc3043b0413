// The fast Fourier transform, of any length.

#include <string>
#include <string_view>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/primitive/kernel_text.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// Stockham's method. Each round merges transforms of length m, p at a time, for
// the next prime factor p of the length.
constexpr std::string_view kFourier = R"(
kernel @fourier(x: T[a, n, 2], out: mut T[a, n, 2]) {
  alloc roots: T[n, 2]
  for k in 0..n parallel {
    let angle = f64(-6.283185307179586) * f64(k) / f64(n)
    roots[k, 0] = T(cos(angle))
    roots[k, 1] = T(sin(angle))
  }
  alloc factors: index[64]
  alloc rounds: index[]
  alloc rest: index[]
  rounds[] = 0
  rest[] = n
  for f = 2; rest[] > 1; select(rest[] % f == 0, f, select(f * f > rest[], rest[], f + 1)) {
    if rest[] % f == 0 {
      factors[rounds[]] = f
      rounds[] = rounds[] + 1
      rest[] = rest[] / f
    }
  }
  for r in 0..a parallel {
    alloc last: T[n, 2]
    alloc merged: T[n, 2]
    alloc length: index[]
    for k in 0..n { for c in 0..2 { merged[k, c] = x[r, k, c] } }
    length[] = 1
    for round in 0..rounds[] {
      for k in 0..n { for c in 0..2 { last[k, c] = merged[k, c] } }
      let m = length[]
      let p = factors[round]
      let left = n / (m * p)
      if p == 2 {
        view from: T[2, left, m, 2] = last
        view to: T[left, 2, m, 2] = merged
        view turns: T[m, left * 2] = roots
        for b in 0..left {
          for k in 0..m {
            let re = from[1, b, k, 0] * turns[k, 0] - from[1, b, k, 1] * turns[k, 1]
            let im = from[1, b, k, 0] * turns[k, 1] + from[1, b, k, 1] * turns[k, 0]
            to[b, 0, k, 0] = from[0, b, k, 0] + re
            to[b, 0, k, 1] = from[0, b, k, 1] + im
            to[b, 1, k, 0] = from[0, b, k, 0] - re
            to[b, 1, k, 1] = from[0, b, k, 1] - im
          }
        }
      } else {
        for to in 0..n {
          let k = floormod(to, m * p)
          let first = floordiv(to, m * p) * m + floormod(k, m)
          for c in 0..2 {
            merged[to, c] = reduce(j in 0..p, init = T(0), with = add) {
              let from = first + j * left * m
              let root = floormod(j * k * left, n)
              let crossed = last[from, 1] * roots[root, 1 - c]
              last[from, 0] * roots[root, c] + select(c == 0, -crossed, crossed)
            }
          }
        }
      }
      length[] = m * p
    }
    for k in 0..n { for c in 0..2 { out[r, k, c] = merged[k, c] } }
  }
})";

absl::StatusOr<Type> InferFourier(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(
      CheckFirst(call, Domain::kFloats, {Expr(), Expr(), Index(2)}));
  return call.args()[0].type();
}

const bool kRegistered = RegisterOps({
    {.name = "fourier",
     .summary = "The discrete Fourier transform of each of [count, n, 2] "
                "complex signals.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}},
     .infer = InferFourier,
     .kernel = [](const OpCall& call) { return KernelText(kFourier, call); }},
});

}  // namespace
}  // namespace weft
