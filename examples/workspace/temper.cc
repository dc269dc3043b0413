// An op of one's own, and a pass that puts it in the place of each softmax.

#include "ir/arithmetic.h"
#include "ir/graph_mutator.h"
#include "ir/type_inference.h"
#include "ops/define.h"
#include "runtime/status_macros.h"
#include "steps.h"
#include "transforms/registry.h"

namespace weft {
namespace {

formula::Array TemperedSoftmax(const formula::Arguments& call) {
  const formula::Array logits = call[0] / call.Float("temperature");
  return formula::CallOf("softmax", {logits.expr()},
                         {{"axis", Index(call.Int("axis"))}});
}

struct Temper : GraphMutator<Temper> {
  Expr Leave(Call call) {
    if (AsCallOf(call, "softmax") == nullptr) return call;
    return CallOp("tempered_softmax", call.args(),
                  call.attributes()
                      .With("temperature", formula::Real(temperature))
                      .all());
  }

  double temperature = 1;
};

absl::Status RunTemper(Module& module, const PassContext& /*context*/,
                       const PassOptions& options) {
  Temper temper;
  if (options.floats.contains("by"))
    temper.temperature = options.floats.at("by");
  return temper.Run(module);
}

OpDefinition TemperedSoftmaxOp() {
  return formula::Composite(
      {.name = "tempered_softmax",
       .summary = "A softmax that is flatter at a higher temperature.",
       .operands = {{"x"}},
       .attributes = {{"axis", AttributeKind::kInt, Index(-1)},
                      {"temperature", AttributeKind::kFloat,
                       formula::Real(1)}}},
      TemperedSoftmax);
}

}  // namespace
}  // namespace weft

absl::Status RegisterTemper() {
  WEFT_RETURN_IF_ERROR(weft::DefineOp(weft::TemperedSoftmaxOp()));
  return weft::RegisterPass({.name = "temper",
                             .summary = "Give each softmax a temperature",
                             .run = weft::RunTemper,
                             .float_options = {"by"}});
}
