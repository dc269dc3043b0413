// How far each operator's result may move, given how far its operands may. The
// rules are written as IR, so that the interpreter and compiled code share
// them. docs/validation.md states them in words.

#ifndef WEFT_CHECKING_VALIDATION_RADIUS_RULES_H_
#define WEFT_CHECKING_VALIDATION_RADIUS_RULES_H_

#include "checking/validation/ball.h"

namespace weft::validation {

// In each of these, `result` is the operator's value.
Expr RadiusOfUnary(UnaryOp op, const Bounded& x, const Expr& result,
                   Bindings& code);
Expr RadiusOfBinary(BinaryOp op, const Bounded& a, const Bounded& b,
                    const Expr& result, Bindings& code);
// For a sum or a difference that is one step of a loop which may be reordered.
Expr RadiusOfAccumulation(const Bounded& a, const Bounded& b,
                          const Expr& result, Bindings& code);
Expr RadiusOfCast(const Bounded& x, const Expr& result, Bindings& code);
Expr RadiusOfCompare(const Bounded& a, const Bounded& b, Bindings& code);
Expr RadiusOfLogical(LogicalOp op, const Bounded& a, const Bounded& b);
Expr RadiusOfSelect(const Bounded& condition, const Bounded& if_true,
                    const Bounded& if_false, const Expr& result,
                    Bindings& code);
}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_RADIUS_RULES_H_
