// Stores the weights of an `f32` model in fewer bits. That changes what the
// model computes, so it is no pass of any pipeline:
//
//   matmul(x, const f32[k, n])
//   =>
//   matmul(x, dequantize(const i8[k, n], const f32[n], axis = 1))

#ifndef WEFT_TRANSFORMS_GRAPH_NARROW_NARROW_WEIGHTS_H_
#define WEFT_TRANSFORMS_GRAPH_NARROW_NARROW_WEIGHTS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "ir/nodes.h"
#include "transforms/graph/narrow/weight_format.h"

namespace weft {

// A constant that a product or a convolution sums over, or a table of rows.
struct Weight {
  Constant values;
  // The axis of the sum, and the one along which the results differ.
  int64_t inputs;
  int64_t outputs;
  // The place of its first use.
  Span layer;
};

// Small constants are left out, since they would save nothing.
std::vector<Weight> WeightsOf(const Function& function);

// An expression of the weight's type, which decodes narrow constants. `int8`
// has a scale for each output, and `int4` one for each 32 inputs. Gives the
// weight itself if the format cannot hold one of its values.
absl::StatusOr<Expr> Narrowed(const Weight& weight, WeightFormat format);

// `function`, with `replacements[i]` for each use of `weights[i]`.
Function ReplaceWeights(Function function, List<Weight> weights,
                        List<Expr> replacements);

absl::Status NarrowWeights(Module& module, WeightFormat format);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_NARROW_NARROW_WEIGHTS_H_
