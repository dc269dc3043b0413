// Branches and loops over arrays, for If, Loop, Scan and the recurrent ops.

#ifndef WEFT_FRONTENDS_ONNX_CONTROL_FLOW_H_
#define WEFT_FRONTENDS_ONNX_CONTROL_FLOW_H_

#include "absl/functional/function_ref.h"
#include "frontends/onnx/language.h"

namespace weft::onnx_import {

// Only the arm that `condition` picks runs. Dimensions in which the arms differ
// become symbols.
Arrays Branch(const Expr& condition, absl::FunctionRef<Arrays()> if_true,
              absl::FunctionRef<Arrays()> if_false);

struct Step {
  Arrays state;
  Arrays outputs = {};
  // A bool of rank 0. Null if only the count ends the loop.
  Array goes_on = {};
  // Outputs that are joined along the first axis that they have already.
  Arrays pieces = {};
};

// Runs `step` up to `count` times. Gives the last state, and each output of all
// the steps stacked along a new first axis. The state may change its extents.
// `step` is called here until its types have settled.
Step Iterate(const Dim& count, const Arrays& initial,
             absl::FunctionRef<Step(const Dim& i, const Arrays& state)> step);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_CONTROL_FLOW_H_
