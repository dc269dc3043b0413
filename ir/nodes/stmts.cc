#include "ir/nodes/stmts.h"

#include <algorithm>
#include <vector>

#include "absl/container/inlined_vector.h"

namespace weft {

Stmt Sequence(List<Stmt> stmts) {
  Seq seq;
  const auto is_part = [](const Stmt& stmt) { return stmt && !stmt.Is<Seq>(); };
  if (std::ranges::all_of(stmts, is_part)) {
    if (stmts.size() == 1) return stmts[0];
    seq.Init(Kind::kSeq, 0, Node(), stmts);
    return seq;
  }
  absl::InlinedVector<Stmt, 8> flat;
  flat.reserve(stmts.size());
  for (const Stmt& stmt : stmts) {
    if (!stmt) continue;
    const List<Stmt> parts = StatementsOf(stmt);
    flat.insert(flat.end(), parts.begin(), parts.end());
  }
  if (flat.size() == 1) return std::move(flat[0]);
  seq.Init(Kind::kSeq, 0, Node(), flat);
  return seq;
}

Cfg::Cfg(List<BasicBlock> blocks) {
  std::vector<Var> labels;
  labels.reserve(blocks.size());
  for (const BasicBlock& block : blocks) labels.push_back(block.label());
  Init(StaticKind(), 0, Node(), Definitions(labels), blocks);
}

}  // namespace weft
