#include "ops/formula.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/text/printer.h"
#include "ops/formula/builder.h"
#include "ops/formula/known_values.h"
#include "runtime/check.h"

namespace weft::formula {
namespace {

enum class Constants : uint8_t { kFolded, kOpaque };

absl::StatusOr<Expr> Expand(const OpCall& call, const Formula& formula,
                            Constants constants) {
  Builder builder;
  builder.set_span(call.span());
  std::vector<Expr> args;
  for (const Expr& arg : call.args()) {
    builder.Declare(arg);
    const bool stays = !arg.type().Is<TensorType>() || arg.Is<Var>() ||
                       (arg.Is<Constant>() && constants == Constants::kFolded);
    args.push_back(stays ? arg : builder.Bind(arg));
  }
  try {
    const Array result =
        formula(Arguments(call.op(), args, call.attributes(), call.span()));
    if (!result) Fail("the formula gives no result");
    return builder.FinishBlock(result.expr());
  } catch (const Abandoned& abandoned) {
    return abandoned.status;
  }
}

}  // namespace

Array Arguments::operator[](size_t arg) const {
  return arg < args().size() ? Array(args()[arg]) : Array();
}

Dims Arguments::ShapeAt(size_t arg) const {
  return {dims(arg).begin(), dims(arg).end()};
}

std::string_view Arguments::Choice(
    std::string_view name,
    std::initializer_list<std::string_view> choices) const {
  const auto* const chosen = std::ranges::find(choices, Text(name));
  if (chosen == choices.end()) {
    Fail("`", name, "` is ", Print(Find(name)), ", and not one of ",
         absl::StrJoin(choices, ", "));
  }
  return *chosen;
}

OpDefinition Composite(OpDefinition op, Formula formula) {
  op.pattern = OpPattern::kComposite;
  if (!op.infer) {
    // A call keeps its type when a pass turns an operand into a constant.
    op.infer = [formula](const OpCall& call) -> absl::StatusOr<Type> {
      const absl::StatusOr<Expr> body =
          Expand(call, formula, Constants::kOpaque);
      if (!body.ok()) return body.status();
      return body->type();
    };
  }
  op.compose = [formula = std::move(formula)](const OpCall& call) {
    absl::StatusOr<Expr> body = Expand(call, formula, Constants::kFolded);
    // A constant that fails a check is an error only if the call runs.
    if (!body.ok()) body = Expand(call, formula, Constants::kOpaque);
    WEFT_CHECK(body.ok(), body.status().message());
    return *std::move(body);
  };
  return op;
}

}  // namespace weft::formula
