// An op as a call of an external function:
//
//   let y = median(x, width = 3)
//   =>
//   let y = @median(x, i64(3), empty(f32[n]))

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ops/define.h"
#include "ops/formula/builder.h"
#include "ops/type_rules.h"

namespace weft::formula {
namespace {

// The function gets one type for each kind, however the call spelled it.
Expr ArgumentFor(const AttributeSpec& attribute, const OpCall& call) {
  const Expr value = call.Find(attribute.name);
  if (!value) {
    Fail("an external function takes every attribute, so `", attribute.name,
         "` needs a value");
  }
  if (attribute.kind == AttributeKind::kInt)
    return IntConst(DType::kI64, call.Int(attribute.name));
  if (attribute.kind == AttributeKind::kFloat)
    return Real(call.Float(attribute.name));
  return value;
}

// A parameter cannot name the caller's symbols.
Var ParameterFor(const Expr& arg, VarKind kind) {
  const auto* tensor = arg.type().TryAs<TensorType>();
  const Type type =
      tensor != nullptr
          ? TensorType(arg.dtype(), std::vector<Expr>(tensor->rank()))
          : arg.type();
  return {kind == VarKind::kMutable ? "out" : "x", type, kind};
}

Array CallToFill(const std::string& function, const Arguments& call,
                 const TensorType& wanted) {
  if (!wanted || !wanted.is_complete() ||
      !std::ranges::all_of(wanted.dims(), IsDimension)) {
    Fail(
        "the result must have a dtype, and dimensions that follow from the "
        "operands'");
  }
  std::vector<Expr> args(call.args().begin(), call.args().end());
  for (const Expr& arg : args) {
    if (!arg.type().Is<TensorType>())
      Fail("an operand must be a tensor, not ", Print(arg.type()));
  }
  for (const AttributeSpec& attribute : call.op().attributes)
    args.push_back(ArgumentFor(attribute, call));
  std::vector<Var> params;
  params.reserve(args.size() + 1);
  for (const Expr& arg : args)
    params.push_back(ParameterFor(arg, VarKind::kPlain));

  Builder& builder = Builder::Current();
  const Type type = Check(ResultType(wanted.dtype(), wanted.dims()));
  args.push_back(builder.Bind(Check(MakeOpCall("empty", {TypeValue(type)}))));
  params.push_back(ParameterFor(args.back(), VarKind::kMutable));
  const Extern callee(function, Signature(Level::kGraph, params, VoidType()));
  return Array(builder.Bind(Check(MakeCall(Level::kGraph, callee, args))));
}

}  // namespace

OpDefinition ByExternal(OpDefinition op, std::string function,
                        std::function<TensorType(const Arguments&)> result) {
  return Composite(std::move(op),
                   [function = std::move(function),
                    result = std::move(result)](const Arguments& call) {
                     return CallToFill(function, call, result(call));
                   });
}

}  // namespace weft::formula
