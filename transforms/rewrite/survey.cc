#include "transforms/rewrite/survey.h"

#include "ir/walk.h"

namespace weft {

Survey SurveyOf(const Function& function) {
  Survey survey = {
      .has_calls = false, .has_checks = false, .has_regions = false};
  const auto note = [&](const Node& node) {
    survey.lets += node.Is<Let>() ? 1 : 0;
    survey.has_calls |=
        node.Is<Call>() || node.kind() >= Kind::kFirstRegistered;
    survey.has_checks |= node.Is<Load>() || node.Is<Checked>();
    survey.has_regions |= node.Is<Block>() || node.Is<Dataflow>() ||
                          (!node.info().only_uses && !node.Is<Let>());
    if (!node.Is<Call>() || !function.is_kernel()) return;
    for (const Expr& arg : node.As<Call>().args()) {
      if (arg.type().Is<TensorType>()) survey.passed_buffers.insert(arg);
    }
  };
  // One walk of a long body would go through all of its memory twice.
  for (const Stmt& stmt : StatementsOf(function.body())) {
    const auto* let = stmt.TryAs<Let>();
    survey.lets += let != nullptr ? 1 : 0;
    Walk(let != nullptr ? static_cast<const Node&>(let->value()) : stmt, note);
  }
  return survey;
}

}  // namespace weft
