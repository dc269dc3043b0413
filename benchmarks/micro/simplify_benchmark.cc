// Simplifies the corpus of the models named on the command line. Writes JSON
// with each expression, its result, and the time for all of them.

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "benchmarks/micro/simplify_corpus.h"
#include "driver/load.h"
#include "transforms/pass_manager.h"
#include "transforms/registry.h"
#include "transforms/simplify/simplify.h"

namespace weft {
namespace {

using nlohmann::json;

constexpr int kRoundsPerModel = 16;
constexpr int kTimedPasses = 5;

// A number, the name of a variable, or [operator, operands...].
json ToJson(const Expr& expr, List<Axis> ranges) {
  if (const auto value = AsInt(expr)) return *value;
  if (expr.Is<Var>()) {
    return absl::StrCat(
        "v", std::ranges::find(ranges, expr, &Axis::var) - ranges.begin());
  }
  json tree = {expr.Is<Binary>()    ? OperatorName(expr.As<Binary>().op())
               : expr.Is<Compare>() ? OperatorName(expr.As<Compare>().op())
                                    : OperatorName(expr.As<Unary>().op())};
  for (const Node& operand : expr.children()) {
    tree.push_back(ToJson(operand.As<Expr>(), ranges));
  }
  return tree;
}

std::vector<CorpusEntry> CorpusOf(const char* path) {
  absl::StatusOr<Module> module = LoadModule(path);
  WEFT_CHECK(module.ok(), module.status().message());
  const absl::Status status = RunPipeline(
      *ParsePipeline(
          "decompose-ops, fold-scales, choose-layout, dce, fuse-ops, lower-ops",
          AllPasses()),
      *module, {});
  WEFT_CHECK(status.ok(), status.message());
  return BuildCorpus(*module, kRoundsPerModel);
}

json Measure(const std::vector<CorpusEntry>& corpus) {
  std::vector<Facts> facts(corpus.size(), Facts(IndexData::kIsExact));
  for (size_t i = 0; i < corpus.size(); ++i) {
    for (const Axis& range : corpus[i].ranges) {
      facts[i].LearnRange(range.var(), range.begin(), range.end());
    }
  }
  std::vector<Expr> results(corpus.size());
  json report;
  // The first pass warms up, and reads the rules.
  for (int pass = 0; pass <= kTimedPasses; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < corpus.size(); ++i) {
      results[i] = SimplifyExpr(corpus[i].expr, facts[i]);
    }
    const std::chrono::duration<double, std::milli> time =
        std::chrono::steady_clock::now() - start;
    if (pass > 0) report["times_ms"].push_back(time.count());
  }
  for (size_t i = 0; i < corpus.size(); ++i) {
    const auto& [ranges, expr] = corpus[i];
    json entry = {{"ranges", json::array()},
                  {"expr", ToJson(expr, ranges)},
                  {"result", ToJson(results[i], ranges)}};
    for (const Axis& range : ranges) {
      entry["ranges"].push_back(json::array(
          {ToJson(range.begin(), ranges), ToJson(range.end(), ranges)}));
    }
    report["entries"].push_back(std::move(entry));
  }
  return report;
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  std::vector<weft::CorpusEntry> corpus;
  for (int i = 1; i < argc; ++i) {
    std::ranges::move(weft::CorpusOf(argv[i]), std::back_inserter(corpus));
  }
  std::cout << weft::Measure(corpus) << '\n';
}
