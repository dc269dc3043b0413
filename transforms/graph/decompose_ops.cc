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

class Decomposer : public GraphMutator<Decomposer> {
 public:
  Expr Leave(Call call) {
    if (AsCallOf(call, "concat") != nullptr &&
        call.args().size() > kMaxConcatOperands) {
      return ConcatInStages(call);
    }
    if (call.op() == nullptr || !call.op()->compose) return call;
    Expr composition = call.op()->compose(OpCall(call));
    if (!composition.Is<Block>())
      return DecomposeNested(std::move(composition));
    if (builder().in_dataflow()) {
      RewriteInPlace(composition, [](const Definition& definition) {
        const Var& var = definition.var();
        return var.type().Is<ScalarType>()
                   ? var
                   : WithSpan(Var(var.name(), var.type(), VarKind::kDataflow),
                              var.span());
      });
    }
    for (const Stmt& stmt : StatementsOf(composition.As<Block>().body()))
      builder().Append(DecomposeNested(stmt));
    return DecomposeNested(composition.As<Block>().result());
  }

 private:
  template <class T>
  T DecomposeNested(T code) {
    return Rewrite(std::move(code),
                   [&](Call part) { return Leave(std::move(part)); });
  }
};

}  // namespace

absl::Status DecomposeOps(Module& module) { return Decomposer().Run(module); }

}  // namespace weft
