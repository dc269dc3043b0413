#include "transforms/lower/lower_kernel_ops.h"

#include <utility>

#include "analysis/facts.h"
#include "ir/kernel_ops.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transforms/lower/flatten_storage.h"
#include "transforms/rewrite/rewrite_with_facts.h"

namespace weft {
namespace {

// The call that `node` is, or that it evaluates for its effect.
const Call* CallIn(const Node& node) {
  const auto* statement = node.TryAs<Evaluate>();
  const auto* call =
      (statement != nullptr ? statement->value() : node).TryAs<Call>();
  return call != nullptr && IsVoid(call->type()) == (statement != nullptr)
             ? call
             : nullptr;
}

}  // namespace

Function LowerVectorTransfers(Function kernel) {
  if (!Any(kernel, [](const Call& call) { return IsTransfer(call); }))
    return kernel;
  Facts facts;
  return RewriteWithFacts(FlattenStorage(std::move(kernel)), facts,
                          [&](Node node) {
                            const Call* const call = CallIn(node);
                            if (call == nullptr || !IsTransfer(*call))
                              return node;
                            return ExpandTransfer(
                                *call,
                                [&](const Expr& index, const Expr& extent) {
                                  return facts.ProveInRange(index, extent);
                                });
                          })
      .As<Function>();
}

Function LowerDma(Function kernel) {
  if (Any(kernel, [](const Call& call) { return IsDma(call); }))
    kernel = FlattenStorage(std::move(kernel));
  RewriteInPlace(
      kernel,
      [](Evaluate statement) -> Stmt {
        const Call* const call = CallIn(statement);
        if (call == nullptr || !IsDma(*call)) return statement;
        const ExpandedDma dma = ExpandDma(*call);
        return Scope(Sequence({dma.operands, dma.signal, dma.copy}));
      },
      [](Alloc alloc) {
        if (alloc.allocator() && alloc.allocator().value() == kFastMemory)
          alloc.set_allocator(String());
        return alloc;
      });
  return kernel;
}

}  // namespace weft
