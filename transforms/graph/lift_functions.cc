#include "transforms/graph/lift_functions.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/free_variables.h"
#include "ir/mutator.h"
#include "ir/substitute.h"
#include "ir/subtype.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/outline.h"

namespace weft {
namespace {

// The call that `closure` makes, if all it does is to pass its parameters on to
// a function of the module, after some variables that it captures.
const Call* ForwardedCall(const Function& closure) {
  const auto* only = closure.body().TryAs<Return>();
  const auto* call = only != nullptr ? only->value().TryAs<Call>() : nullptr;
  if (call == nullptr || !call->callee().Is<Global>() || closure.self() ||
      call->args().size() < closure.params().size() ||
      !std::ranges::equal(call->args().last(closure.params().size()),
                          closure.params())) {
    return nullptr;
  }
  const List<Expr> captured =
      call->args().first(call->args().size() - closure.params().size());
  const bool captures_only =
      std::ranges::all_of(captured, [&](const Expr& arg) {
        return arg.Is<Var>() &&
               std::ranges::count(closure.params(), arg) +
                       std::ranges::count(closure.symbols().vars(), arg) ==
                   0;
      });
  return captures_only ? call : nullptr;
}

// Makes calls of such closures call the module's function directly.
class DirectCalls : public Mutator<DirectCalls> {
 public:
  Stmt Leave(Let let) {
    const bool is_closure = let.value().Is<Function>() &&
                            SameType(let.var().type(), let.value().type());
    closures_[let.var()] = is_closure ? let.value().As<Function>() : Function();
    return let;
  }

  Expr Leave(Call call) {
    const auto known = closures_.find(call.callee());
    const Expr& callee =
        known != closures_.end() ? known->second : call.callee();
    const Call* const forwarded =
        callee.Is<Function>() ? ForwardedCall(callee.As<Function>()) : nullptr;
    if (forwarded == nullptr) return call;
    std::vector<Expr> args(forwarded->args().begin(),
                           forwarded->args().end() - call.args().size());
    args.insert(args.end(), call.args().begin(), call.args().end());
    const absl::StatusOr<Call> direct =
        MakeCall(Level::kGraph, forwarded->callee(), args, call.attributes());
    return direct.ok() && SameType(direct->type(), call.type()) ? *direct
                                                                : call;
  }

 private:
  absl::flat_hash_map<Expr, Function> closures_;
};

Function WithDirectCalls(Function function) {
  if (DirectCalls().Apply(function)) RemoveDeadBindings(function);
  return function;
}

class Lifter : public Mutator<Lifter> {
 public:
  Lifter(Module& module, std::string owner)
      : module_(module), owner_(std::move(owner)) {}

  Expr Leave(Function closure) {
    if (ForwardedCall(closure) != nullptr) return closure;
    std::vector<Var> params = FreeVariables(closure);
    params.insert(params.end(), closure.params().begin(),
                  closure.params().end());
    const FunctionType signature =
        Signature(Level::kGraph, params, closure.result(), closure.purity());
    const std::string name =
        owner_ + "_" + (closure.self() ? closure.self().name() : "lifted");
    const Global lifted = module_.Add(name, Function(signature, Nop()));

    const std::vector<Expr> args(params.begin(), params.end());
    const Function stand_in(closure.signature(),
                            Return(Call(closure.result(), lifted, args)));
    Stmt body = closure.body();
    if (const Var& self = closure.self()) {
      body = Sequence({Let(self, Instantiate(stand_in)), body});
    }
    const Function function(signature, body,
                            closure.attributes().With("private", Bool(true)));
    module_.Set(lifted.name(),
                WithDirectCalls(WithSpan(Instantiate(function).As<Function>(),
                                         closure.span())));
    return stand_in;
  }

 private:
  Module& module_;
  std::string owner_;
};

}  // namespace

void LiftFunctions(Module& module) {
  for (size_t i = 0, count = module.size(); i < count; ++i) {
    Function function = module.function(i);
    if (function.is_kernel()) continue;
    Lifter(module, module.entries()[i].name)
        .MutateSlot(function, Function::body_slot);
    module.function(i) = WithDirectCalls(std::move(function));
  }
}

}  // namespace weft
