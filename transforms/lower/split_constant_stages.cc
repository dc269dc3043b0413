#include "transforms/lower/split_constant_stages.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/free_variables.h"
#include "ir/graph_mutator.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/outline.h"
#include "transforms/loop/buffers.h"

namespace weft {
namespace {

// A kernel as two. The first makes from one parameter what the second takes in
// that parameter's place.
struct Stages {
  size_t param = 0;
  Global prepare;
  Global rest;
};

Stmt WithoutPrefetches(Stmt stmt) {
  return Rewrite(std::move(stmt),
                 [](const Prefetch& /*hint*/) -> Stmt { return Nop(); });
}

std::optional<Stages> Split(const std::string& name, const Function& kernel,
                            PrivateFunctions& functions) {
  const List<Stmt> body = StatementsOf(kernel.body());
  if (!kernel.is_kernel() || !IsGenerated(kernel) ||
      kernel.purity() != Purity::kPure || body.size() < 3 ||
      !body[0].Is<Alloc>() || !body[1].Is<Scope>()) {
    return std::nullopt;
  }
  const Var& staged = body[0].As<Alloc>().buffer();
  const std::vector<Var> inputs = FreeVariables(Sequence(body.first(2)));
  const Stmt rest = Sequence(body.subspan(2));
  if (inputs.size() != 1 || inputs[0].is_mutable() ||
      !inputs[0].type().Is<TensorType>() || Uses(rest, inputs[0]) ||
      Contains<Return>(body[1]) || StoresTo(rest, staged) ||
      !IsOnlyAccessed(WithoutPrefetches(rest), staged) ||
      body[0].As<Alloc>().condition()) {
    return std::nullopt;
  }
  std::vector<Var> params(kernel.params().begin(), kernel.params().end());
  const size_t param = std::ranges::find(params, inputs[0]) - params.begin();
  if (!Any(kernel.attributes().Find(kConstantsAttribute),
           [&](const IntConst& at) {
             return std::cmp_equal(at.value(), param);
           })) {
    return std::nullopt;
  }
  params[param] = Var(staged.name(), staged.type());
  return Stages{param,
                functions.Add("pack", Level::kKernel, {inputs[0], staged},
                              VoidType(), body[1].As<Scope>().body()),
                functions.Add(name, Level::kKernel, params, kernel.result(),
                              Substitute(rest, staged, params[param]),
                              kernel.attributes())};
}

class CallSplitter : public GraphMutator<CallSplitter> {
 public:
  explicit CallSplitter(absl::flat_hash_map<std::string, Stages> stages)
      : stages_(std::move(stages)) {}

  Expr Leave(Call call) {
    const auto* callee = call.callee().TryAs<Global>();
    const auto found =
        callee != nullptr ? stages_.find(callee->name()) : stages_.end();
    if (found == stages_.end()) return call;
    const Stages& stages = found->second;
    const Type& staged = stages.prepare.signature().params()[1].type();
    std::vector<Expr> args(call.args().begin(), call.args().end());
    Expr& operand = args[stages.param];
    operand = Emit(Call(staged, stages.prepare,
                        {operand, CallOp("empty", {TypeValue(staged)})}),
                   "packed");
    return Call(call.type(), stages.rest, args);
  }

 private:
  absl::flat_hash_map<std::string, Stages> stages_;
};

}  // namespace

absl::Status SplitConstantStages(Module& module) {
  PrivateFunctions functions(module);
  // What is left of a kernel may start with another stage.
  for (size_t next = 0; next < module.size();) {
    absl::flat_hash_map<std::string, Stages> stages;
    for (const size_t count = module.size(); next < count; ++next) {
      const Module::Entry entry = module.entries()[next];
      if (std::optional<Stages> split =
              Split(entry.name, entry.function, functions))
        stages.emplace(entry.name, *std::move(split));
    }
    if (!stages.empty())
      WEFT_RETURN_IF_ERROR(CallSplitter(std::move(stages)).Run(module));
  }
  return absl::OkStatus();
}

}  // namespace weft
