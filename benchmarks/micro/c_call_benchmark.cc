// What a call to a tiny model costs through the C API.

#include <array>
#include <cstdint>

#include "benchmark/benchmark.h"
#include "benchmarks/micro/tiny.h"

namespace {

void Call(benchmark::State& state, bool supplies_output) {
  const WeftApi& weft = *tiny_library();
  WeftModel* const model = weft.load(nullptr);
  WeftContext* const context = weft.new_context(model, 0);
  std::array<float, 8> x = {};
  std::array<float, 8> y = {};
  std::array<int64_t, 1> shape = {8};
  const auto view = [&](float* data) {
    return DLTensor{data,         {kDLCPU, 0}, 1, {kDLFloat, 32, 1},
                    shape.data(), nullptr,     0};
  };
  const DLTensor input = view(x.data());
  DLManagedTensor buffer = {view(y.data()), nullptr, nullptr};
  while (state.KeepRunning()) {
    DLManagedTensor* output = supplies_output ? &buffer : nullptr;
    if (weft.run(context, &input, 1, &output, 1) != 0) {
      state.SkipWithError(weft.error());
    } else if (!supplies_output) {
      output->deleter(output);
    }
  }
  weft.delete_context(context);
  weft.unload(model);
}
BENCHMARK_CAPTURE(Call, into_a_buffer, true);
BENCHMARK_CAPTURE(Call, with_a_new_result, false);

}  // namespace

BENCHMARK_MAIN();
