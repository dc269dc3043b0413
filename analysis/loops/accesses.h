// The reads and writes of memory in a statement, each with the way to it.

#ifndef WEFT_ANALYSIS_LOOPS_ACCESSES_H_
#define WEFT_ANALYSIS_LOOPS_ACCESSES_H_

#include <vector>

#include "analysis/loops/surroundings.h"
#include "ir/nodes.h"

namespace weft {

struct Access {
  // A load or a store. A call or a `free` stands for all of a buffer, and so do
  // asserts and impure calls, for a buffer `world` that keeps them in order.
  Node node;
  // The innermost statement around it.
  Stmt statement;
  Var buffer;
  Var root;
  bool is_write = false;
  // Pinned: the subscripts, and the row-major position in `root`. The position
  // is null if it stands for all of the buffer.
  std::vector<Expr> indices = {};
  Expr position = Expr();
  // Pinned: where all of `buffer` starts in `root`, and how many elements it
  // has. Both are null if there is a position.
  Expr buffer_offset = Expr();
  Expr buffer_size = Expr();
  // The enclosures from the statement inwards.
  std::vector<Enclosure> path = {};
  // Counts the statements in the body of the outermost loop.
  size_t part = 0;
  // Equal for neighbouring stores, which no transformation separates.
  int run = 0;
};

struct Accesses {
  // In the order of the text, operands first. In a `cfg`, dominators are first.
  std::vector<Access> list;
  // If not, the statement is beyond the limits in docs/loops.md, or has a
  // registered kind, and `list` is only a part.
  bool is_complete = true;
  bool may_return = false;

  // Whether the list says all that the statement does.
  bool is_known() const { return is_complete && !may_return; }
  bool Writes(const Var& root) const;
  bool Touches(const Var& root) const;
};

// `around` is at the start of `stmt`, and is left so.
Accesses CollectAccesses(const Stmt& stmt, Surroundings& around);

// Whether `stmt` is within the limits of size. It takes bounded time.
bool IsSmallNest(const Stmt& stmt);

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_ACCESSES_H_
