// Ops of one's own. See docs/own-ops.md.
//
//   DefineOp(Elementwise(
//       {.name = "square", .summary = "x * x.", .operands = {{"x"}}},
//       [](const OpCall& call) { return call.args()[0] * call.args()[0]; }));
//
// `Composite` in ops/formula.h and `ByKernel` in driver/kernel_op.h make
// definitions too. A definition's function is called several times for each
// call of the op, perhaps from several threads, and must give the same each
// time. It refuses a call with `Fail` or `Require`.

#ifndef WEFT_OPS_DEFINE_H_
#define WEFT_OPS_DEFINE_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "ir/op.h"
#include "ops/formula.h"

namespace weft {

// Lets text, passes and `BindOnnx` name the op. It copies the names in `op`.
// Call it once `main` has begun, from any thread.
//
// It replaces an op that it defined before. Compiled models keep that one, and
// the verifier refuses a module that calls it.
absl::Status DefineOp(OpDefinition op);

namespace formula {

// An op on single elements, whose operands broadcast. The operands of the call
// that `element` gets are scalars.
OpDefinition Elementwise(OpDefinition op,
                         std::function<Expr(const OpCall&)> element);

// A tensor, as the scalar `value` at any `indices` within `dims`.
struct Elements {
  std::vector<Expr> dims;
  std::vector<Var> indices;
  Expr value;
};
Elements Compute(const Dims& dims,
                 absl::FunctionRef<Expr(List<Expr> indices)> element);

// An op whose elements read the operands with `Load`. A subscript that is not
// proved in range is checked when the op runs. If `op.pattern` is `kInjective`,
// the ops before it are computed anew for each read, and otherwise stored.
OpDefinition ByElement(OpDefinition op,
                       std::function<Elements(const Arguments&)> rule);

// An op that the host computes, with the external function of that name. The
// function gets the operands, the attributes in the order of `op.attributes`,
// and last the result to fill, whose type `result` gives.
OpDefinition ByExternal(OpDefinition op, std::string function,
                        std::function<TensorType(const Arguments&)> result);

}  // namespace formula
}  // namespace weft

#endif  // WEFT_OPS_DEFINE_H_
