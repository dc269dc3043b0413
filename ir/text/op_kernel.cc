#include "ir/text/op_kernel.h"

#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/text/parser.h"
#include "runtime/check.h"

namespace weft {

Function KernelOf(const Call& call) {
  const absl::StatusOr<Module> module =
      ParseModule(call.op()->kernel(OpCall(call)), call.op()->name);
  WEFT_CHECK(module.ok(), module.status().message());
  return Rewrite(module->entries().front().function,
                 [&](Node node) {
                   if (node.Is<Stmt>() || node.Is<Load>() || node.Is<Checked>())
                     node.set_span(call.span());
                   return node;
                 })
      .As<Function>();
}

}  // namespace weft
