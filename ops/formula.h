// Defines a composite op by one formula, from which its type, its checks and
// its decomposition all follow:
//
//   Array Silu(const Arguments& call) {
//     return call[0] * call[0].Map("sigmoid");
//   }
//   const bool kRegistered = RegisterOps({
//       Composite({.name = "silu", .operands = {{"x"}}}, Silu),
//   });

#ifndef WEFT_OPS_FORMULA_H_
#define WEFT_OPS_FORMULA_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string_view>

#include "ir/op.h"
#include "ops/array.h"
#include "ops/dims.h"
#include "ops/formula/errors.h"

namespace weft::formula {

// The operands and the attributes of the call that a formula computes.
class Arguments : public OpCall {
 public:
  using OpCall::OpCall;

  // A tensor operand, or null for an optional one that is left out.
  Array operator[](size_t arg) const;
  // The values of a shape operand.
  Dims ShapeAt(size_t arg) const;
  // A string attribute, which must be one of `choices`.
  std::string_view Choice(
      std::string_view name,
      std::initializer_list<std::string_view> choices) const;
};

// What a formula computes must not depend on whether an operand is a constant.
// The result's dimensions must be in terms of the operands': see `OfShape`.
using Formula = std::function<Array(const Arguments&)>;

// `op`, with `formula` as its definition. It needs no `infer`.
OpDefinition Composite(OpDefinition op, Formula formula);

}  // namespace weft::formula

#endif  // WEFT_OPS_FORMULA_H_
