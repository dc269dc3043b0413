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

// The side that takes the fewest cycles, or 0 for the direct sum.
int ChooseSide(const Convolution& conv, const TargetDescription& target) {
  if (std::min(AsInt(conv.input.extent), AsInt(conv.output.extent)) <
      kLeastChannels)
    return 0;
  const auto guess = [](const Expr& extent, int64_t otherwise) {
    return static_cast<double>(AsInt(extent).value_or(otherwise));
  };
  const double inputs = guess(conv.input.extent, 0);
  const double outputs = guess(conv.output.extent, 0);
  const double lanes = target.vector_bytes / 4.0;
  const auto tiles = [&](int side) {
    return guess(conv.image.extent, 1) *
           std::ceil(guess(conv.y.extent, 28) / side) *
           std::ceil(guess(conv.x.extent, 28) / side);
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

// Whether the method is exact for these integers, and repays transforming the
// weights in each run.
bool SuitsIntegers(const Convolution& conv, Facts& facts,
                   const TargetDescription& target) {
  const auto largest = [&](const Expr& value) {
    const Interval values = facts.Bounds(value);
    return std::max(-static_cast<double>(values.min),
                    static_cast<double>(values.max));
  };
  const auto guess = [](const Expr& extent) {
    return static_cast<double>(AsInt(extent).value_or(28));
  };
  const int64_t inputs = AsInt(conv.input.extent).value_or(0);
  const auto images = static_cast<double>(AsInt(conv.image.extent).value_or(1));
  const double tiles = images * std::ceil(guess(conv.y.extent) / 2) *
                       std::ceil(guess(conv.x.extent) / 2);
  const double results = images * guess(conv.y.extent) * guess(conv.x.extent);
  const double sample = largest(conv.sample);
  const double weight = largest(conv.weight);
  // Only the last value, four times the sum, must not wrap.
  return WinogradDot(target) && inputs >= kLeastChannels && inputs % 2 == 0 &&
         AsInt(conv.output.extent) >= kLeastChannels &&
         4 * sample <= INT16_MAX && 9 * weight <= INT16_MAX &&
         4 * 9 * static_cast<double>(inputs) * sample * weight <= INT32_MAX &&
         16 * (tiles + 2) * kLeastGain < 9 * results;
}

// Whether `sample` depends on y and dy only through their sum, and so for x.
bool Slides(const Expr& sample, const Convolution& conv,
            const ReductionNest& nest, Facts& facts) {
  const Facts::Scope scope(facts);
  for (const List<Loop> loops :
       {List<Loop>(nest.loops), List<Loop>(nest.contraction->reduction)}) {
    for (const Loop& loop : loops)
      facts.LearnRange(loop.var, Index(0), loop.extent);
  }
  const Expr slid = Substitute(
      conv.sample,
      {{conv.y.var, conv.y.var + conv.dy}, {conv.x.var, conv.x.var + conv.dx}});
  return StructuralEqual(SimplifyIndices(Evaluate(slid), facts),
                         SimplifyIndices(Evaluate(sample), facts));
}

}  // namespace

std::vector<Expr> Convolution::Taps() const {
  std::vector<Expr> taps;
  taps.reserve(size_t{kTaps} * kTaps);
  for (int i = 0; i < kTaps * kTaps; ++i)
    taps.push_back(
        Substitute(weight, {{dy, Index(i / kTaps)}, {dx, Index(i % kTaps)}}));
  return taps;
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
  const Contraction& product = *nest.contraction;
  std::vector<Loop> rows = product.rows;
  if (rows.size() == 2)
    rows.insert(rows.begin(), {IndexVar("image"), Index(1)});
  const List<Loop> k = product.reduction;
  const bool is_integer = product.accumulator == DType::kI32;
  if ((!is_integer &&
       (product.accumulator != DType::kF32 || context.strict_fp)) ||
      product.is_regrouped || !product.scales.empty() ||
      !product.batch.empty() || rows.size() != 3 ||
      product.columns.size() != 1 ||
      product.columns[0].var != nest.loops.back().var || k.size() != 3 ||
      AsInt(k[0].extent) != Convolution::kTaps ||
      AsInt(k[1].extent) != Convolution::kTaps)
    return std::nullopt;

  Convolution conv = {
      .image = rows[0],
      .y = rows[1],
      .x = rows[2],
      .output = product.columns[0],
      .input = k[2],
      .dy = k[0].var,
      .dx = k[1].var,
      .sample = Substitute(product.a.value,
                           {{k[0].var, Index(0)}, {k[1].var, Index(0)}}),
      .weight = product.b.value,
      .binding = nest.Binding(),
      .epilogue = nest.epilogue};
  const auto* weight = conv.weight.TryAs<Load>();
  if (!is_integer) {
    conv.side = ChooseSide(conv, *context.target);
  } else if (conv.weight.Is<Cast>() &&
             SuitsIntegers(conv, facts, *context.target)) {
    conv.side = 2;
    weight = conv.weight.As<Cast>().value().TryAs<Load>();
  }
  const auto is_mutable = [](const Load& load) {
    return load.buffer().As<Var>().is_mutable();
  };
  const bool suits =
      conv.side > 0 && weight != nullptr && !weight->predicate() &&
      is_constant(weight->buffer()) &&
      std::ranges::all_of(weight->indices(),
                          [&](const Expr& index) {
                            return index == conv.output.var ||
                                   index == conv.input.var ||
                                   index == conv.dy || index == conv.dx;
                          }) &&
      !Contains<Checked>(nest.Body()) && !Any(nest.Body(), is_mutable) &&
      Slides(product.a.value, conv, nest, facts);
  return suits ? std::optional(conv) : std::nullopt;
}

}  // namespace weft
