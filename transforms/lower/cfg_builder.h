// Assembles a `Cfg`, one statement at a time.

#ifndef WEFT_TRANSFORMS_LOWER_CFG_BUILDER_H_
#define WEFT_TRANSFORMS_LOWER_CFG_BUILDER_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/nodes.h"

namespace weft {

inline Var NewLabel(std::string name) {
  return {std::move(name), OpaqueType(Opaque::kLabel)};
}

class CfgBuilder {
 public:
  // Ends the current block, if there is one, and opens the next.
  void Begin(Var label, List<Var> params = {});
  // What follows a jump, a branch or a return in its block is dropped. So is a
  // `Free` in another block than its allocation, where none may stand.
  void Append(Stmt stmt);
  // Leaves out the blocks that the first one cannot reach.
  Cfg Finish() const;

 private:
  struct Draft {
    Var label;
    std::vector<Var> params;
    std::vector<Stmt> stmts;
  };

  std::vector<Draft> drafts_;
  absl::flat_hash_set<Var> allocated_in_block_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_CFG_BUILDER_H_
