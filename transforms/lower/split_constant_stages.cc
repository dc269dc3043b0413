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
#include "ir/stack.h"
#include "ir/substitute.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/outline.h"
#include "transforms/loop/primitives/buffers.h"

namespace weft {
namespace {

// A kernel as two. The first makes from one parameter what the second takes in
// that parameter's place or, if it still needs that too, after all the others.
struct Stages {
  size_t param = 0;
  size_t place = 0;
  Global prepare;
  Global rest;
};

// A buffer, and the statement after it, which fills it from one constant.
struct Stage {
  Alloc storage;
  Scope fill;
  size_t param = 0;
};

Stmt Without(const Stage& stage, Stmt body) {
  return Rewrite(std::move(body), Before{[&](const Stmt& stmt) {
                   return stmt == stage.storage || stmt == stage.fill ? Nop()
                                                                      : Stmt();
                 }});
}

// A stage uses no symbol, so no branch around it matters.
void FindStages(const Function& kernel, const Stmt& body,
                std::vector<Stage>& stages) {
  const List<Var> params = kernel.params();
  const List<Stmt> stmts = StatementsOf(body);
  for (size_t i = 0; i < stmts.size(); ++i) {
    if (const auto* branch = stmts[i].TryAs<If>())
      WithStack([&] { FindStages(kernel, branch->then_body(), stages); });
    const auto* scope = stmts[i].TryAs<Scope>();
    if (scope == nullptr) continue;
    WithStack([&] { FindStages(kernel, scope->body(), stages); });
    const auto* storage = i > 0 ? stmts[i - 1].TryAs<Alloc>() : nullptr;
    if (storage == nullptr || storage->condition() || Contains<Return>(*scope))
      continue;
    const std::vector<Var> inputs =
        FreeVariables(Sequence(stmts.subspan(i - 1, 2)));
    if (inputs.size() != 1 || inputs[0].is_mutable() ||
        !inputs[0].type().Is<TensorType>())
      continue;
    const size_t param = std::ranges::find(params, inputs[0]) - params.begin();
    if (IsConstantParameter(kernel, inputs[0]))
      stages.push_back({*storage, *scope, param});
  }
}

std::optional<Stages> Split(const std::string& name, const Function& kernel,
                            PrivateFunctions& functions) {
  if (!kernel.is_kernel() || !IsGenerated(kernel) ||
      kernel.purity() != Purity::kPure)
    return std::nullopt;
  std::vector<Stage> stages;
  FindStages(kernel, kernel.body(), stages);
  for (const Stage& stage : stages) {
    const Var& staged = stage.storage.buffer();
    const Var& input = kernel.params()[stage.param];
    const Stmt rest = Without(stage, kernel.body());
    if (StoresTo(rest, staged) || !IsOnlyAccessed(rest, staged)) continue;
    std::vector<Var> params(kernel.params().begin(), kernel.params().end());
    const size_t place = Uses(rest, input) ? params.size() : stage.param;
    params.resize(std::max(params.size(), place + 1));
    params[place] = Var(staged.name(), staged.type());
    return Stages{
        stage.param, place,
        functions.Add(
            "pack", Level::kKernel, {input, staged}, VoidType(),
            stage.fill.body(),
            Attributes().With(std::string(kPacksAttribute), Bool(true))),
        functions.Add(name, Level::kKernel, params, kernel.result(),
                      Substitute(rest, staged, params[place]),
                      WithConstantParameter(kernel.attributes(), place))};
  }
  return std::nullopt;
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
    const Expr operand = args[stages.param];
    args.resize(std::max(args.size(), stages.place + 1));
    args[stages.place] =
        Emit(Call(staged, stages.prepare,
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
