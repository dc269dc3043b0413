#include "checking/validation/reference.h"

#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "interp/interpreter.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "runtime/numbers/compare.h"
#include "runtime/status_macros.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft::validation {
namespace {

// A kernel with one more parameter for each loop, which picks an iteration. It
// returns what that iteration stores, then its position, and then its
// subscripts.
struct Sampler {
  Module module;
  size_t loops;
};

std::optional<Sampler> SamplerOf(const Function& kernel) {
  const LoopNest nest = LoopNest::Of(
      kernel.body(), [](const For& loop) { return loop.is_independent(); });
  if (!IsGenerated(kernel) || !ComputesOneElement(nest.body()))
    return std::nullopt;
  const List<Stmt> stmts = StatementsOf(nest.body());
  const Store& store = stmts.back().As<Store>();
  if (store.predicate() || store.buffer() != kernel.params().back())
    return std::nullopt;
  std::vector<Var> params(kernel.params().begin(), kernel.params().end());
  // Read-only, so that a call does not copy it.
  params.back() = Var("out", store.buffer().type());
  std::vector<Stmt> body;
  for (const Loop& loop : nest.loops())
    body.push_back(Let(loop.var, FloorMod(params.emplace_back(IndexVar("pick")),
                                          loop.extent)));
  body.insert(body.end(), stmts.begin(), stmts.end() - 1);
  const Tuple result({store.value(),
                      FlatIndex(store.indices(), DimsOf(store.buffer())),
                      Tuple(store.indices())});
  body.push_back(Return(result));
  Sampler sampler = {Module(), nest.loops().size()};
  sampler.module.Set(
      "sample", Function(FunctionType(Level::kKernel, Purity::kPure,
                                      kernel.symbols(), params, result.type()),
                         Sequence(body)));
  return sampler;
}

absl::Status CheckSamples(const Sampler& sampler, List<Value> args,
                          const Tensor& output, int samples) {
  std::minstd_rand random(1);
  for (int sample = 0; sample < samples && output.size() > 0; ++sample) {
    std::vector<Value> picked(args.begin(), args.end());
    for (size_t loop = 0; loop < sampler.loops; ++loop) {
      // The first corner, the last, and then anywhere or within two of an end.
      const auto near_end = static_cast<int64_t>(random() % 4) - 2;
      const int64_t pick = sample < 2          ? -sample
                           : random() % 2 == 0 ? near_end
                                               : static_cast<int64_t>(random());
      picked.emplace_back(ScalarValue{DType::kIndex, {.i = pick}});
    }
    WEFT_ASSIGN_OR_RETURN(const Value value,
                          Interpret(sampler.module, "sample", picked));
    const std::vector<Value>& items = std::get<TupleValue>(value).items;
    const ScalarValue compiled = {
        output.dtype(), output.Get(std::get<ScalarValue>(items[1]).scalar.i)};
    const absl::Status status = CompareValues(compiled, items[0], {});
    if (status.ok()) continue;
    const auto append = [](std::string* out, const Value& i) {
      absl::StrAppend(out, std::get<ScalarValue>(i).scalar.i);
    };
    return absl::FailedPreconditionError(absl::StrCat(
        "at element [",
        absl::StrJoin(std::get<TupleValue>(items[2]).items, ", ", append),
        "], ", status.message()));
  }
  return absl::OkStatus();
}

}  // namespace

SampledRun RunSampled(KernelRunner& runner, std::string_view entry,
                      List<Value> args, int samples, int64_t max_steps) {
  const Module& lowered = runner.module();
  SampledRun run = {absl::UnknownError("")};
  const auto run_kernel = [&](std::string_view name,
                              List<Value> operands) -> absl::StatusOr<Value> {
    WEFT_ASSIGN_OR_RETURN(Value result, runner.Run(name, operands));
    absl::Status verdict;
    if (const std::optional<Sampler> sampler = SamplerOf(*lowered.Find(name));
        sampler && std::holds_alternative<Tensor>(result)) {
      verdict =
          CheckSamples(*sampler, operands, std::get<Tensor>(result), samples);
      ++run.sampled;
      run.elements += samples;
    } else {
      const absl::StatusOr<Value> expected =
          Interpret(lowered, name, operands, {.max_steps = max_steps});
      // Only the interpreter sees a race, or a read of unwritten memory.
      if (!expected.ok() && !absl::IsDeadlineExceeded(expected.status()))
        return expected.status();
      if (expected.ok()) verdict = CompareValues(result, *expected, {});
      ++(expected.ok() ? run.whole : run.unchecked);
    }
    if (verdict.ok()) return result;
    run.wrong_kernel = name;
    run.difference = std::string(verdict.message());
    return verdict;
  };
  run.result = Interpret(lowered, entry, args,
                         {.max_steps = max_steps, .run_kernel = run_kernel});
  return run;
}

}  // namespace weft::validation
