// How many loop-level operations the reference interpreter runs in a second.
// An operation is an operator, a load or a store in a program's innermost loop.
// Reading a variable or a constant and stepping a loop count for nothing.

#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/verifier.h"
#include "benchmark/benchmark.h"
#include "interp/interpreter.h"
#include "ir/text/parser.h"
#include "runtime/check.h"

namespace weft {
namespace {

constexpr int64_t kSide = 64;

// Each program takes three square matrices and has kSide^3 innermost
// iterations.
constexpr std::string_view kPrograms = R"(
kernel @loops(a: f32[n, n], b: f32[n, n], c: mut f32[n, n]) {
  for i in 0..n { for j in 0..n { for k in 0..n {
    c[i, j] = c[i, j] + a[i, k] * b[k, j]
  } } }
}
kernel @parallel(a: f32[n, n], b: f32[n, n], c: mut f32[n, n]) {
  for i in 0..n parallel { for j in 0..n { for k in 0..n {
    c[i, j] = c[i, j] + a[i, k] * b[k, j]
  } } }
}
kernel @subscripts(a: f32[n, n], b: f32[n, n], c: mut f32[n, n]) {
  for i in 0..n { for j in 0..n { for k in 0..n {
    let at = floormod(i * 3 + j * 5 + k, n)
    if at < n - 1 { c[i, j] = a[at + 1, k] } else { c[i, j] = b[at - 1, k] }
  } } }
}
func @op(a: f32[n, n], b: f32[n, n], c: f32[n, n]) -> f32[n, n] {
  return matmul(a, b)
}
)";

void Run(benchmark::State& state, std::string_view entry, int operations) {
  const absl::StatusOr<Module> module = ParseModule(kPrograms, "programs");
  WEFT_CHECK(module.ok(), module.status().message());
  WEFT_CHECK(Verify(*module).ok());
  Tensor ones = *Tensor::Allocate(DType::kF32, {kSide, kSide});
  for (int64_t i = 0; i < ones.size(); ++i) ones.Set(i, {.f = 1});
  const std::vector<Value> args(3, ones);
  for ([[maybe_unused]] auto iteration : state) {
    const absl::StatusOr<Value> result = Interpret(*module, entry, args);
    WEFT_CHECK(result.ok(), result.status().message());
  }
  state.counters["operations"] = benchmark::Counter(
      static_cast<double>(operations * kSide * kSide * kSide),
      benchmark::Counter::kIsIterationInvariantRate);
}

// Three loads, a product, a sum and a store.
BENCHMARK_CAPTURE(Run, loops, "loops", 6);
BENCHMARK_CAPTURE(Run, parallel, "parallel", 6);
// Eight operators on `index`, a load and a store.
BENCHMARK_CAPTURE(Run, subscripts, "subscripts", 10);
// Two loads, a product and a sum.
BENCHMARK_CAPTURE(Run, op, "op", 4);

}  // namespace
}  // namespace weft

BENCHMARK_MAIN();
