// Finds the probabilities of classes from those of their pairs, by the second
// method of Wu, Lin and Weng (2004). It minimises p'Qp over the simplex, one
// coordinate at a time. It stops where LIBSVM does, which is early enough to
// show in the result.

#include <string>
#include <string_view>

#include "ir/op.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr std::string_view kCouplePairs = R"(
kernel @couple_pairs(wins: f32[n, k, k], p: mut f32[n, k]) {
  for r in 0..n parallel {
    alloc q: f32[k, k]
    alloc slope: f32[k]
    alloc rounds: index[]
    for i in 0..k {
      p[r, i] = 1 / f32(k)
      for j in 0..k { q[i, j] = -wins[r, j, i] * wins[r, i, j] }
      q[i, i] = reduce(j in 0..k where j != i, init = 0.0) { wins[r, j, i] * wins[r, j, i] }
    }
    rounds[] = 100
    while rounds[] > 0 {
      for i in 0..k { slope[i] = reduce(j in 0..k, init = 0.0) { q[i, j] * p[r, j] } }
      let level = reduce(i in 0..k, init = 0.0) { p[r, i] * slope[i] }
      let error = reduce(i in 0..k, init = 0.0, with = max) { abs(slope[i] - level) }
      rounds[] = select(error < 0.005 / f32(k), 0, rounds[] - 1)
      if error >= 0.005 / f32(k) {
        for i in 0..k {
          let change = (reduce(j in 0..k, init = 0.0) { p[r, j] * slope[j] } - slope[i]) / q[i, i]
          p[r, i] = p[r, i] + change
          for j in 0..k {
            slope[j] = (slope[j] + change * q[i, j]) / (1 + change)
            p[r, j] = p[r, j] / (1 + change)
          }
        }
      }
    }
  }
})";

absl::StatusOr<Type> InferCouplePairs(const OpCall& call) {
  const Expr classes = call.dims(0).empty() ? Expr() : call.dims(0).back();
  WEFT_RETURN_IF_ERROR(
      CheckOperand(call, 0, DType::kF32, {Expr(), classes, classes}));
  return ResultType(DType::kF32, call.dims(0).first(2));
}

const bool kRegistered = RegisterOps({
    {.name = "couple_pairs",
     .summary = "The probability of each class, from [rows, classes, classes] "
                "probabilities that one class beats another.",
     .pattern = OpPattern::kSequential,
     .operands = {{"wins"}},
     .infer = InferCouplePairs,
     .kernel =
         [](const OpCall& /*call*/) { return std::string(kCouplePairs); }},
});

}  // namespace
}  // namespace weft
