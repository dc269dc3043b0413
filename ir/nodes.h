// Every kind of node.

#ifndef WEFT_IR_NODES_H_
#define WEFT_IR_NODES_H_

// IWYU pragma: begin_exports
#include "ir/categories.h"
#include "ir/graph_exprs.h"
#include "ir/node.h"
#include "ir/scalar_exprs.h"
#include "ir/stmts.h"
#include "ir/types.h"
// IWYU pragma: end_exports

#endif  // WEFT_IR_NODES_H_
