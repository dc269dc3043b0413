#include "transforms/graph/decompose_ops.h"

#include <utility>

#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/rewrite.h"

namespace weft {
namespace {

Expr Decompose(Call call) {
  if (call.op() == nullptr || !call.op()->compose) return call;
  return Rewrite(call.op()->compose(OpCall(call)),
                 [](Call part) { return Decompose(std::move(part)); });
}

struct Decomposer : GraphMutator<Decomposer> {
  static Expr Leave(Call call) { return Decompose(std::move(call)); }
};

}  // namespace

absl::Status DecomposeOps(Module& module) { return Decomposer().Run(module); }

}  // namespace weft
