// Where each variable is defined, and which statements use it. It holds
// handles, so while it lives no edit is made in place. For counts alone, see
// uses.h.

#ifndef WEFT_ANALYSIS_USE_DEF_H_
#define WEFT_ANALYSIS_USE_DEF_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/nodes.h"

namespace weft {

class UseDef {
 public:
  explicit UseDef(const Node& root);

  // The node that has the variable in a defining slot: a `Let`, a loop, a
  // function and so on. Null for one that is free, or defined in several
  // scopes.
  Node DefinitionOf(const Var& var) const;
  // The value that a `let` gives it, or null.
  Expr ValueOf(const Var& var) const;
  // The innermost statement around each use, those in types too, in order and
  // once each.
  List<Stmt> UsersOf(const Var& var) const;

 private:
  struct Entry {
    Node definition;
    bool is_redefined = false;
    std::vector<Stmt> users;
  };
  class Collector;

  absl::flat_hash_map<Var, Entry> entries_;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_USE_DEF_H_
