#include "transforms/schedule/cpu/winograd/winograd_size.h"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

// With fewer channels, the transforms cost more than the products save.
constexpr int64_t kLeastChannels = 16;
// What one core can expect of main memory, which is where weights are.
constexpr double kBytesPerCycle = 8;
// For each vector of a transformed tile, whether of inputs or of results.
constexpr double kTransformCycles = 3;
// The weights grow, so a small gain is not worth having.
constexpr double kLeastGain = 1.3;

}  // namespace

int ChooseWinogradTile(const ConvolutionSize& size,
                       const PassContext& context) {
  if (context.strict_fp || !context.target.has_scratch_memory ||
      std::min(AsInt(size.inputs), AsInt(size.outputs)) < kLeastChannels)
    return 0;
  const auto guess = [](const Expr& extent, int64_t otherwise) {
    return static_cast<double>(AsInt(extent).value_or(otherwise));
  };
  const double inputs = guess(size.inputs, 0);
  const double outputs = guess(size.outputs, 0);
  const double lanes = context.target.vector_bytes / 4.0;
  const auto tiles = [&](int side) {
    return guess(size.images, 1) * std::ceil(guess(size.height, 28) / side) *
           std::ceil(guess(size.width, 28) / side);
  };
  const auto products = [&](double points, double rows) {
    return points * inputs * outputs *
           std::max(rows / lanes / 2, sizeof(float) / kBytesPerCycle);
  };
  int best = 0;
  double least = products(9, tiles(1)) / kLeastGain;
  for (const int side : {2, 4}) {
    const double points = (side + 2) * (side + 2);
    const double cycles =
        products(points, tiles(side)) +
        (points * tiles(side) * (inputs + outputs) / lanes * kTransformCycles);
    if (cycles >= least) continue;
    least = cycles;
    best = side;
  }
  return best;
}

}  // namespace weft
