// Every kind of node.

#ifndef WEFT_IR_NODES_H_
#define WEFT_IR_NODES_H_

// IWYU pragma: begin_exports
#include "ir/nodes/categories.h"
#include "ir/nodes/graph_exprs.h"
#include "ir/nodes/node.h"
#include "ir/nodes/scalar_exprs.h"
#include "ir/nodes/stmts.h"
#include "ir/nodes/types.h"
// IWYU pragma: end_exports

#endif  // WEFT_IR_NODES_H_
