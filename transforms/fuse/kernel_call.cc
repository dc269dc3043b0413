#include "transforms/fuse/kernel_call.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/graph/outline.h"
#include "transforms/schedule/attributes.h"

namespace weft {

std::optional<ElementNest> ElementNest::Of(const Stmt& root) {
  ElementNest nest = {{}, root};
  while (nest.body.Is<For>()) {
    const For loop = nest.body.As<For>();
    if (AsInt(loop.begin()) != 0 || AsInt(loop.step()) != 1)
      return std::nullopt;
    nest.loops.push_back({loop.var(), loop.end(), ForKind::kParallel});
    nest.body = loop.body();
  }
  const List<Stmt> stmts = StatementsOf(nest.body);
  const bool stores_one =
      !stmts.empty() && stmts.back().Is<Store>() && !nest.store().predicate() &&
      std::all_of(stmts.begin(), stmts.end() - 1,
                  [](const Stmt& each) { return each.Is<Let>(); }) &&
      !Any(nest.body, [&](const Load& load) {
        return load.buffer().As<Var>().is_mutable() ||
               load.buffer() == nest.store().buffer();
      });
  return stores_one ? std::optional(std::move(nest)) : std::nullopt;
}

std::optional<KernelCall> KernelCall::Of(const Stmt& stmt,
                                         const Module& module) {
  const auto* call =
      stmt.Is<Let>() ? stmt.As<Let>().value().TryAs<Call>() : nullptr;
  if (call == nullptr || !call->callee().Is<Global>()) return std::nullopt;
  const Function& kernel = *module.Find(call->callee().As<Global>().name());
  // A kernel that can fail keeps its own place in the source, and in the order.
  if (!kernel.is_kernel() || !IsGenerated(kernel) || IsSteered(kernel) ||
      call->args().empty() ||
      AsCallOf(call->args().back(), "empty") == nullptr ||
      std::ranges::count_if(kernel.params(), &Var::is_mutable) != 1 ||
      Contains<Checked>(kernel) || Contains<Call>(kernel) ||
      !StructuralEqual(stmt.As<Let>().var().type(),
                       call->args().back().type())) {
    return std::nullopt;
  }
  KernelCall opened = {stmt.As<Let>().var(), {}, {}, {}};
  std::vector<Expr> args(call->args().begin(), call->args().end());
  args.back() = opened.result;
  for (size_t i = 0; i < args.size(); ++i) {
    Expr& arg = args[i];
    if (!arg.Is<Var>() && arg.type().Is<TensorType>())
      arg = opened.literals.emplace_back(Var("operand", arg.type()), arg).first;
    if (IsConstantParameter(kernel, kernel.params()[i]))
      opened.constants.push_back(arg);
  }
  const auto replacements = BindParameters(kernel, args);
  if (!replacements) return std::nullopt;
  const Stmt body = Instantiate(kernel.body(), *replacements);
  std::vector<Stmt> work;
  for (const Stmt& each : StatementsOf(body)) {
    const bool can_fail = Contains<Assert>(each);
    if (can_fail && (Contains<Load>(each) || Contains<Store>(each)))
      return std::nullopt;
    (can_fail ? opened.checks : work).push_back(each);
  }
  opened.body = Sequence(work);
  return opened;
}

bool KernelCall::IsConstant(const Expr& buffer) const {
  return std::ranges::count(constants, buffer) > 0;
}

}  // namespace weft
