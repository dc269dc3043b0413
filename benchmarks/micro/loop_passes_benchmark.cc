// Times each loop pass on one function of 1,000 nests.

#include <array>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "benchmark/benchmark.h"
#include "ir/text/parser.h"
#include "transforms/pass_manager.h"
#include "transforms/registry.h"

namespace weft {
namespace {

constexpr int kNests = 1000;

// $0 makes each nest differ from the others.
constexpr std::array kForms = {
    "for i in 0..n { for j in 0..n { for k in 0..n { c[i, j] = c[i, j] + a[i, "
    "k] * b[k, j] * $0 } } }",
    "for i in 1..n - 1 { for j in 1..n - 1 { b[i, j] = b[i - 1, j] + b[i, j - "
    "1] + b[i + 1, j] * $0 } }",
    "alloc t: f32[n, n]; for i in 0..n { for j in 0..n { t[i, j] = a[i, j] * "
    "$0 } }",
    "for i in 0..n { for j in 0..i + 1 { c[j, i] = t[i, j] + $0; b[i, j] = "
    "c[j, i] * a[i, 0] } }",
    "for i in 0..n step 2 { for j in 0..4 { c[i + j, floordiv(i, 2)] = c[i, j] "
    "+ $0 } }",
};

void TimePass(benchmark::State& state, const char* passes) {
  std::string text =
      "kernel @main(a: f32[n, n], b: mut f32[n, n], c: mut f32[n, n]) {\n";
  for (int i = 0; i < kNests; ++i)
    absl::StrAppend(&text, absl::Substitute(kForms[i % kForms.size()], i),
                    "\n");
  const Module source = *ParseModule(text + "}", "nests");
  const Pipeline pipeline = *ParsePipeline(passes, AllPasses());
  const PassContext context = {.on_remark = [](Span, std::string_view) {},
                               .on_report = [](std::string_view) {}};
  for ([[maybe_unused]] const auto round : state) {
    Module module = source;
    if (!RunPipeline(pipeline, module, context).ok())
      state.SkipWithError("the pass failed");
  }
}

}  // namespace

}  // namespace weft

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const char* pass : {"check-bounds",
                           "check-dependences",
                           "check-regions",
                           "convert-to-cfg",
                           "distribute",
                           "forward-stores",
                           "fuse-loops",
                           "generate-dma",
                           "hoist",
                           "interchange(order=[1, 0])",
                           "mark-parallel",
                           "op-stats",
                           "promote-single-iteration",
                           "raise-loops",
                           "schedule",
                           "simplify",
                           "tile",
                           "tile(sizes=[4, 4])",
                           "unroll(factor=4)",
                           "unroll-and-jam",
                           "vectorize"}) {
    benchmark::RegisterBenchmark(pass, weft::TimePass, pass)
        ->Unit(benchmark::kSecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}
