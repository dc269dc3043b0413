#include "transforms/graph/decompose_ops.h"

#include <utility>
#include <vector>

#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"

namespace weft {
namespace {

// A kernel with many more operands than this is slow to compile.
constexpr size_t kMaxConcatOperands = 32;

Expr ConcatInStages(const Call& call) {
  std::vector<Expr> parts;
  for (size_t i = 0; i < call.args().size(); i += kMaxConcatOperands) {
    parts.push_back(CallOp("concat", call.args().subspan(i, kMaxConcatOperands),
                           call.attributes().all()));
  }
  const Call whole = CallOp("concat", parts, call.attributes().all());
  return parts.size() > kMaxConcatOperands ? ConcatInStages(whole)
                                           : Expr(whole);
}

Expr Decompose(Call call) {
  if (AsCallOf(call, "concat") != nullptr &&
      call.args().size() > kMaxConcatOperands) {
    return ConcatInStages(call);
  }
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
