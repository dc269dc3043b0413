// Measures what narrowing the weights does to the results of one call.

#ifndef WEFT_CHECKING_WEIGHT_LOSS_H_
#define WEFT_CHECKING_WEIGHT_LOSS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "driver/options.h"
#include "ir/module.h"
#include "runtime/value.h"

namespace weft {

// Each figure is the norm of an output's change, divided by the output's norm.
struct WeightLoss {
  struct Layer {
    std::string place;
    // Of the output that moves most, when only this layer is narrowed.
    double change;
  };
  // With all the weights narrowed.
  std::vector<double> outputs;
  // The worst come first.
  std::vector<Layer> layers;
};

// The format is `options.weights`. It runs the model once for each weight.
absl::StatusOr<WeightLoss> MeasureWeightLoss(Module module,
                                             std::string_view entry,
                                             List<Value> args,
                                             CompileOptions options);

}  // namespace weft

#endif  // WEFT_CHECKING_WEIGHT_LOSS_H_
