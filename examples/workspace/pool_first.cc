// A graph pass: max_pool(relu(x)) becomes relu(max_pool(x)).

#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "steps.h"
#include "transforms/registry.h"

namespace weft {
namespace {

struct PoolFirst : GraphMutator<PoolFirst> {
  Expr Leave(Call call) {
    if (AsCallOf(call, "max_pool") == nullptr) return call;
    const Expr operand = Lookup(call.args()[0]);
    const Call* relu = AsCallOf(operand, "relu");
    if (relu == nullptr) return call;
    return CallOp("relu",
                  {CallOp("max_pool", relu->args(), call.attributes().all())});
  }
};

}  // namespace
}  // namespace weft

absl::Status RegisterPoolFirst() {
  return weft::RegisterPass({"pool-first", "Pool before relu",
                             weft::OnModule([](weft::Module& module) {
                               return weft::PoolFirst().Run(module);
                             })});
}
