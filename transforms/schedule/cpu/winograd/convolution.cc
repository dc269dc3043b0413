#include "transforms/schedule/cpu/winograd/convolution.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "target/target.h"
#include "transforms/simplify/simplify_indices.h"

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

// The code for a tile's groups is written out.
constexpr int kMostTaps = 20;

// A network shortens its signals as it widens them, so a deep layer has few
// positions to repay reading its weights.
double GuessLength(const Convolution& conv, const SlidingAxis& axis) {
  constexpr int64_t kImageSide = 28;
  constexpr int64_t kSignalElements = 16384;
  const int64_t channels =
      std::max(*AsInt(conv.input.extent), *AsInt(conv.output.extent));
  return static_cast<double>(AsInt(axis.position.extent)
                                 .value_or(conv.axes.size() == 1
                                               ? kSignalElements / channels
                                               : kImageSide));
}

double GuessTiles(const Convolution& conv, int side) {
  double tiles = 1;
  for (const Loop& image : conv.images)
    tiles *= static_cast<double>(AsInt(image.extent).value_or(1));
  for (const SlidingAxis& axis : conv.axes) {
    const double length = GuessLength(conv, axis);
    const auto phases = static_cast<double>(axis.dilation);
    tiles *= (std::floor(length / (phases * side)) * phases) +
             std::min(std::fmod(length, phases * side), phases);
  }
  return tiles;
}

// Along two axes the rounding errors multiply, so there a line has six points
// at most.
std::vector<Filtering> Candidates(size_t rank, int taps) {
  if (rank == 2) return {{taps, 2, 3}, {taps, 4, 3}};
  return {{taps, 6, 3}, {taps, 5, 4}, {taps, 4, 5}};
}

// The one that takes the fewest cycles, or nothing for the direct sum.
std::optional<Filtering> ChooseFiltering(const Convolution& conv,
                                         const TargetDescription& target) {
  const auto inputs = static_cast<double>(*AsInt(conv.input.extent));
  const auto outputs = static_cast<double>(*AsInt(conv.output.extent));
  const double lanes = target.vector_bytes / 4.0;
  const size_t rank = conv.axes.size();
  const int taps = conv.filtering.taps;
  const auto products = [&](double planes, double rows) {
    return planes * inputs * outputs *
           std::max(rows / lanes / 2, sizeof(float) / kBytesPerCycle);
  };
  std::optional<Filtering> best;
  double least =
      products(std::pow(taps, rank), GuessTiles(conv, 1)) / kLeastGain;
  for (const Filtering& filtering : Candidates(rank, taps)) {
    const double points = std::pow(filtering.points(), rank);
    const double tiles = GuessTiles(conv, filtering.side);
    const double cycles =
        products(points + kGuardProducts, tiles) +
        (points * tiles * (inputs + outputs) / lanes * kTransformCycles);
    if (filtering.group > taps || cycles >= least) continue;
    least = cycles;
    best = filtering;
  }
  return best;
}

// Whether the method is exact for these integers, and repays transforming the
// weights in each run.
bool SuitsIntegers(const Convolution& conv, Facts& facts,
                   const TargetDescription& target) {
  const auto largest = [&](const Expr& value) {
    const Interval values = facts.Bounds(value);
    return std::max(-static_cast<double>(values.min),
                    static_cast<double>(values.max));
  };
  const int64_t inputs = *AsInt(conv.input.extent);
  const double sample = largest(conv.sample);
  const double weight = largest(conv.weight);
  // Only the last value, four times the sum, must not wrap.
  return WinogradDot(target) && conv.axes.size() == 2 && inputs % 2 == 0 &&
         conv.axes[0].dilation == 1 && conv.axes[1].dilation == 1 &&
         4 * sample <= INT16_MAX && 9 * weight <= INT16_MAX &&
         4 * 9 * static_cast<double>(inputs) * sample * weight <= INT32_MAX &&
         16 * (GuessTiles(conv, 2) + 2) * kLeastGain < 9 * GuessTiles(conv, 1);
}

// The axis for which `sample` depends on a position and on `tap` only through
// `position + tap * dilation`.
std::optional<SlidingAxis> FindSlidingAxis(const Expr& sample, const Var& tap,
                                           const ReductionNest& nest,
                                           Facts& facts) {
  const Facts::Scope scope(facts);
  for (const List<Loop> loops :
       {List<Loop>(nest.loops), List<Loop>(nest.contraction->reduction)}) {
    for (const Loop& loop : loops)
      facts.LearnRange(loop.var, Index(0), loop.extent);
  }
  const auto simplified = [&](const Expr& value) {
    return SimplifyIndices(Evaluate(value), facts).As<Evaluate>().value();
  };
  Expr subscript;
  Walk<Sharing::kDag>(sample, [&](const Load& load) {
    for (const Expr& index : load.indices()) {
      if (Uses(index, tap)) subscript = index;
    }
  });
  if (!subscript) return std::nullopt;
  const std::optional<int64_t> dilation =
      AsInt(simplified(Substitute(subscript, tap, Index(1)) -
                       Substitute(subscript, tap, Index(0))));
  if (dilation < 1) return std::nullopt;
  for (const Loop& row : nest.contraction->rows) {
    if (!Uses(subscript, row.var)) continue;
    const Expr slid = Substitute(Substitute(sample, tap, Index(0)), row.var,
                                 row.var + (tap * *dilation));
    if (StructuralEqual(simplified(slid), simplified(sample)))
      return SlidingAxis{row, tap, *dilation};
  }
  return std::nullopt;
}

// Gives all but the side and the group of its filtering.
std::optional<Convolution> MatchConvolution(const ReductionNest& nest,
                                            Facts& facts) {
  const Contraction& product = *nest.contraction;
  if (product.is_regrouped || !product.scales.empty() ||
      !product.batch.empty() || product.columns.size() != 1 ||
      product.columns[0].var != nest.loops.back().var)
    return std::nullopt;
  Convolution conv = {.images = product.rows,
                      .axes = {},
                      .filtering = {},
                      .output = product.columns[0],
                      .input = product.reduction.back(),
                      .sample = product.a.value,
                      .weight = product.b.value,
                      .binding = nest.Binding(),
                      .epilogue = nest.epilogue};
  if (std::min(AsInt(conv.input.extent), AsInt(conv.output.extent)) <
      kLeastChannels)
    return std::nullopt;
  std::vector<int64_t> window;
  for (const Loop& tap :
       List<Loop>(product.reduction).first(product.reduction.size() - 1)) {
    if (AsInt(tap.extent) == 1) {
      conv.weight = Substitute(conv.weight, tap.var, Index(0));
    } else {
      const std::optional<SlidingAxis> axis =
          FindSlidingAxis(conv.sample, tap.var, nest, facts);
      if (!axis || std::erase_if(conv.images, [&](const Loop& image) {
                     return image.var == axis->position.var;
                   }) == 0)
        return std::nullopt;
      conv.axes.push_back(*axis);
      window.push_back(AsInt(tap.extent).value_or(0));
    }
    conv.sample = Substitute(conv.sample, tap.var, Index(0));
  }
  const bool is_line =
      window.size() == 1 && window[0] >= 3 && window[0] <= kMostTaps;
  if (!is_line && window != std::vector<int64_t>{3, 3}) return std::nullopt;
  conv.filtering.taps = static_cast<int>(window[0]);
  return conv;
}

}  // namespace

std::vector<std::vector<int>> Convolution::Offsets(int length) const {
  std::vector<std::vector<int>> offsets;
  for (int i = 0; i < length; ++i) {
    if (axes.size() == 1) {
      offsets.push_back({i});
    } else {
      for (int j = 0; j < length; ++j) offsets.push_back({i, j});
    }
  }
  return offsets;
}

std::vector<Expr> Convolution::Taps() const {
  std::vector<Expr> taps;
  for (const std::vector<int>& offset : Offsets(filtering.taps)) {
    Expr& tap = taps.emplace_back(weight);
    for (size_t i = 0; i < axes.size(); ++i)
      tap = Substitute(tap, axes[i].tap, Index(offset[i]));
  }
  return taps;
}

int Convolution::Points() const {
  return filtering.points() * (axes.size() == 1 ? 1 : filtering.points());
}

std::optional<DotInstruction> WinogradDot(const TargetDescription& target) {
  std::optional<DotInstruction> found;
  for (const DotInstruction& dot : DotInstructionsOf(target)) {
    if (dot.group() == 4 && !dot.saturates) return std::nullopt;
    if (dot.group() == 2 && !found) found = dot;
  }
  return found;
}

std::optional<Convolution> ChooseWinograd(
    const ReductionNest& nest,
    absl::FunctionRef<bool(const Expr& buffer)> is_constant, Facts& facts,
    const PassContext& context) {
  if (!context.target->has_scratch_memory || !nest.contraction)
    return std::nullopt;
  const DType accumulator = nest.contraction->accumulator;
  const bool is_integer = accumulator == DType::kI32;
  if (!is_integer && (accumulator != DType::kF32 || context.strict_fp))
    return std::nullopt;
  std::optional<Convolution> conv = MatchConvolution(nest, facts);
  if (!conv) return std::nullopt;

  const auto* weight = conv->weight.TryAs<Load>();
  std::optional<Filtering> filtering;
  if (!is_integer) {
    filtering = ChooseFiltering(*conv, *context.target);
  } else if (conv->weight.Is<Cast>() &&
             SuitsIntegers(*conv, facts, *context.target)) {
    filtering = {.taps = 3, .side = 2, .group = 3};
    weight = conv->weight.As<Cast>().value().TryAs<Load>();
  }
  const auto is_mutable = [](const Load& load) {
    return load.buffer().As<Var>().is_mutable();
  };
  const auto is_plain = [&](const Expr& index) {
    return index.Is<IntConst>() || index == conv->output.var ||
           index == conv->input.var || index == conv->axes.front().tap ||
           index == conv->axes.back().tap;
  };
  if (!filtering || weight == nullptr || weight->predicate() ||
      !is_constant(weight->buffer()) ||
      !std::ranges::all_of(weight->indices(), is_plain) ||
      Contains<Checked>(nest.Body()) || Any(nest.Body(), is_mutable))
    return std::nullopt;
  conv->filtering = *filtering;
  return conv;
}

}  // namespace weft
