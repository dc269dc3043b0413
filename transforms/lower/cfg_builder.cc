#include "transforms/lower/cfg_builder.h"

#include "absl/container/flat_hash_map.h"

namespace weft {
namespace {

bool EndsBlock(const Stmt& stmt) {
  return stmt.Is<Jump>() || stmt.Is<Branch>() || stmt.Is<Return>();
}

}  // namespace

void CfgBuilder::Begin(Var label, List<Var> params) {
  drafts_.push_back({std::move(label), {params.begin(), params.end()}, {}});
  allocated_in_block_.clear();
}

void CfgBuilder::Append(Stmt stmt) {
  if (stmt.Is<Alloc>() || stmt.Is<Realize>()) {
    allocated_in_block_.insert(stmt.children().back().As<Var>());
  } else if (stmt.Is<Free>() &&
             !allocated_in_block_.contains(stmt.As<Free>().buffer())) {
    return;
  }
  std::vector<Stmt>& stmts = drafts_.back().stmts;
  if (stmts.empty() || !EndsBlock(stmts.back())) {
    stmts.push_back(std::move(stmt));
  }
}

Cfg CfgBuilder::Finish() const {
  absl::flat_hash_map<Var, const Draft*> unreached;
  for (const Draft& draft : drafts_) unreached[draft.label] = &draft;
  std::vector<Var> pending = {drafts_.front().label};
  while (!pending.empty()) {
    const auto entry = unreached.extract(pending.back());
    pending.pop_back();
    if (!entry || entry.mapped()->stmts.empty()) continue;
    const Stmt& last = entry.mapped()->stmts.back();
    if (const auto* jump = last.TryAs<Jump>()) {
      pending.push_back(jump->label());
    } else if (const auto* branch = last.TryAs<Branch>()) {
      pending.push_back(branch->if_true().label());
      pending.push_back(branch->if_false().label());
    }
  }

  std::vector<BasicBlock> blocks;
  for (const Draft& draft : drafts_) {
    if (unreached.contains(draft.label)) continue;
    blocks.emplace_back(draft.label, draft.params, Sequence(draft.stmts));
  }
  return Cfg(blocks);
}

}  // namespace weft
