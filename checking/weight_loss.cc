#include "checking/weight_loss.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/compile.h"
#include "ir/type_inference.h"
#include "runtime/status_macros.h"
#include "transforms/graph/narrow/narrow_weights.h"

namespace weft {
namespace {

double Change(const Tensor& before, const Tensor& after) {
  if (!std::ranges::equal(before.shape(), after.shape())) return INFINITY;
  const auto number = [](const Tensor& tensor, int64_t i) {
    return IsFloat(tensor.dtype()) ? tensor.Get(i).f
                                   : static_cast<double>(tensor.Get(i).i);
  };
  double size = 0;
  double change = 0;
  for (int64_t i = 0; i < before.size(); ++i) {
    const double was = number(before, i);
    const double is = number(after, i);
    if (std::isfinite(was) && std::isfinite(is)) {
      size += was * was;
      change += (is - was) * (is - was);
    } else if (was != is && !(std::isnan(was) && std::isnan(is))) {
      return INFINITY;
    }
  }
  return change == 0 ? 0 : std::sqrt(change / size);
}

std::vector<double> Changes(const Value& before, const Value& after) {
  std::vector<double> changes;
  std::ranges::transform(TensorsIn(before), TensorsIn(after),
                         std::back_inserter(changes), Change);
  return changes;
}

absl::StatusOr<Value> RunOnce(Module module, std::string_view entry,
                              List<Value> args, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const std::unique_ptr<Executable> executable,
                        Compile(std::move(module), entry, options));
  return executable->Run(args);
}

absl::StatusOr<Value> Decoded(const Weight& weight, WeightFormat format) {
  WEFT_ASSIGN_OR_RETURN(const Expr narrowed, Narrowed(weight, format));
  Module module;
  module.Add("main", Function(Signature(Level::kGraph, {}, narrowed.type()),
                              Return(narrowed)));
  CompileOptions plain;
  plain.optimize = false;
  return RunOnce(std::move(module), "main", {}, plain);
}

// With the weights as its last parameters, one compilation serves every trial.
Function WithWeightsAsParameters(const Function& function,
                                 List<Weight> weights) {
  std::vector<Var> params(function.params().begin(), function.params().end());
  std::vector<Expr> given;
  for (const Weight& weight : weights)
    given.push_back(params.emplace_back("weight", weight.values.type()));
  return {
      Signature(function.level(), params, function.result(), function.purity()),
      ReplaceWeights(function, weights, given).body()};
}

}  // namespace

absl::StatusOr<WeightLoss> MeasureWeightLoss(Module module,
                                             std::string_view entry,
                                             List<Value> args,
                                             CompileOptions options) {
  internal::KeepOnlyEntry(module, entry);
  WEFT_ASSIGN_OR_RETURN(const Value narrow,
                        RunOnce(module, entry, args, options));
  const WeightFormat format =
      std::exchange(options.weights, WeightFormat::kAsStored);
  WEFT_ASSIGN_OR_RETURN(const Value stored,
                        RunOnce(module, entry, args, options));
  WeightLoss loss = {.outputs = Changes(stored, narrow), .layers = {}};

  const std::vector<Weight> weights = WeightsOf(*module.Find(entry));
  const Global name = module.Add(
      "trial", WithWeightsAsParameters(*module.Find(entry), weights));
  WEFT_ASSIGN_OR_RETURN(const std::unique_ptr<Executable> trial,
                        Compile(std::move(module), name.name(), options));
  std::vector<Value> all(args.begin(), args.end());
  for (const Weight& weight : weights) all.emplace_back(weight.values.tensor());
  WEFT_ASSIGN_OR_RETURN(const Value before, trial->Run(all));
  for (size_t i = 0; i < weights.size(); ++i) {
    std::vector<Value> changed = all;
    WEFT_ASSIGN_OR_RETURN(changed[args.size() + i],
                          Decoded(weights[i], format));
    WEFT_ASSIGN_OR_RETURN(const Value after, trial->Run(changed));
    WeightLoss::Layer& layer = loss.layers.emplace_back(
        WeightLoss::Layer{weights[i].layer.Location(), 0});
    for (const double change : Changes(before, after))
      layer.change = std::max(layer.change, change);
  }
  std::ranges::sort(loss.layers, std::greater(), &WeightLoss::Layer::change);
  return loss;
}

}  // namespace weft
