// The types of calls, and calls built with them.

#ifndef WEFT_IR_TYPE_INFERENCE_H_
#define WEFT_IR_TYPE_INFERENCE_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "ir/op.h"

namespace weft {

// The type of a call from a function of level `caller`, or what is wrong with
// it. The error has no place; `Locate` gives it one.
//
// Symbols are bound from the arguments. A dimension that may or may not fit its
// parameter is accepted, and checked when the call runs.
//
// A kernel changes a kernel's `mut` arguments in place, and the call gives the
// return value. To a `func`, tensors are values: the call gives the return
// value, if any, then the final contents of each `mut` buffer, as a tuple if
// there are several, and the arguments stay as they were.
absl::StatusOr<Type> InferCallType(Level caller, const Expr& callee,
                                   List<Expr> args,
                                   const Attributes& attributes);

absl::StatusOr<Call> MakeCall(Level caller, Expr callee, List<Expr> args,
                              Attributes attributes = Attributes());
absl::StatusOr<Call> MakeOpCall(std::string_view op, List<Expr> args,
                                List<Attribute> attributes = {});
// For passes and compositions, whose calls are right by construction.
Call CallOp(std::string_view op, List<Expr> args,
            List<Attribute> attributes = {});

// The symbols that `params` define: each variable that is first met as a whole
// dimension and is no parameter itself. For functions that capture nothing.
Definitions ImplicitSymbols(List<Var> params);
// The signature of such a function.
FunctionType Signature(Level level, List<Var> params, Type result,
                       Purity purity = Purity::kPure);

// Whether evaluating `node` may call an impure function.
bool HasImpureCall(const Node& node);

}  // namespace weft

#endif  // WEFT_IR_TYPE_INFERENCE_H_
