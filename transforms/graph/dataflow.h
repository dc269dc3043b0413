// Dissolves dataflow blocks, for the passes that add effects or move results.

#ifndef WEFT_TRANSFORMS_GRAPH_DATAFLOW_H_
#define WEFT_TRANSFORMS_GRAPH_DATAFLOW_H_

#include "ir/nodes.h"
#include "ir/rewrite.h"

namespace weft {

inline Function WithoutDataflow(Function function) {
  RewriteInPlace(
      function, [](Dataflow block) { return block.take_body(); },
      [](const Definition& definition) {
        const Var& var = definition.var();
        if (var.var_kind() != VarKind::kDataflow) return var;
        return WithSpan(Var(var.name(), var.type()), var.span());
      });
  return function;
}

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_DATAFLOW_H_
