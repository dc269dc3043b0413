#include "transforms/schedule/gpu/row_chain.h"

#include <algorithm>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/schedule/gpu/grid_chooser.h"
#include "transforms/schedule/grid.h"

namespace weft {
namespace {

constexpr int kMostNodesOfAnElement = 512;

// `row` has a subscript for each axis but the last, with `dims` as its extents.
std::optional<ChainStage> StageOf(const Stmt& root, List<Expr> row,
                                  List<Expr> dims, Scheduler& scheduler) {
  LoopNest nest = ParallelNestAt(root, scheduler.site());
  if (!ComputesOneElement(nest.body())) return std::nullopt;
  scheduler.Simplify(nest);
  const auto store = StatementsOf(nest.body()).back().As<Store>();
  const List<Expr> own = DimsOf(store.buffer());
  if (store.predicate() || own.size() != dims.size() + 1 ||
      !SameDimensions(own.first(dims.size()), dims))
    return std::nullopt;

  const Loop column = {IndexVar("column"), own.back()};
  std::vector<Replacement> renamed;
  auto loop = nest.loops().begin();
  for (size_t d = 0; d < own.size(); ++d) {
    if (AsInt(own[d]) == 1 && AsInt(store.indices()[d]) == 0) continue;
    if (loop == nest.loops().end() || loop->var != store.indices()[d] ||
        !SameDimension(loop->extent, own[d]))
      return std::nullopt;
    renamed.emplace_back((loop++)->var, d < row.size() ? row[d] : column.var);
  }
  if (loop != nest.loops().end()) return std::nullopt;
  ChainStage stage = {.nest = root,
                      .body = Instantiate(nest.body(), renamed),
                      .column = column};
  if (Contains<Reduce>(stage.body))
    stage.kind = AsInt(column.extent) == 1 ? ChainStage::Kind::kStatistic
                                           : ChainStage::Kind::kProduct;
  return stage;
}

// Whether `stage` reads only its own row of what is mutable, and only of what
// `earlier` stages have made.
bool ReadsOwnRow(const ChainStage& stage, List<Expr> row,
                 List<ChainStage> earlier) {
  return std::ranges::count(earlier, stage.result(), &ChainStage::result) ==
             0 &&
         !Any(stage.body, [&](const Load& load) {
           return load.buffer().As<Var>().is_mutable() &&
                  (std::ranges::count(earlier, load.buffer(),
                                      [](const ChainStage& each) -> Expr {
                                        return each.result();
                                      }) == 0 ||
                   !std::ranges::equal(load.indices().first(row.size()), row,
                                       StructuralEquality()));
         });
}

}  // namespace

std::optional<RowChain> RowChain::Of(const Stmt& body, Scheduler& scheduler) {
  const List<Stmt> stmts = StatementsOf(body);
  if (!scheduler.is_generated() || stmts.empty() || !stmts[0].Is<Alloc>() ||
      Contains<Checked>(body))
    return std::nullopt;
  List<Expr> dims = DimsOf(stmts[0].As<Alloc>().buffer());
  if (dims.size() < 2) return std::nullopt;
  dims.remove_suffix(1);
  RowChain chain;
  std::vector<Expr> row;
  for (const Expr& dim : dims) {
    if (AsInt(dim) == 1) {
      row.push_back(Index(0));
    } else {
      chain.rows.push_back({IndexVar("row"), dim});
      row.push_back(chain.rows.back().var);
    }
  }
  for (const Stmt& stmt : stmts) {
    if (stmt.Is<Alloc>()) {
      chain.buffers.push_back(stmt.As<Alloc>());
      continue;
    }
    std::optional<ChainStage> stage =
        stmt.Is<Scope>()
            ? StageOf(stmt.As<Scope>().body(), row, dims, scheduler)
            : std::nullopt;
    if (!stage || !ReadsOwnRow(*stage, row, chain.stages)) return std::nullopt;
    chain.stages.push_back(*std::move(stage));
  }
  return chain;
}

bool RowChain::IsNeeded(size_t stage, size_t from) const {
  const Var& result = stages[stage].result();
  return std::ranges::count(buffers, result, &Alloc::buffer) == 0 ||
         std::ranges::any_of(
             List<ChainStage>(stages).subspan(from),
             [&](const ChainStage& later) { return Uses(later.body, result); });
}

Stmt RowValues::Inline(const Stmt& code) const {
  return Rewrite<Sharing::kTree>(code, [&](Load load) -> Expr {
    const auto found = values_.find(load.buffer());
    if (found == values_.end()) return load;
    const auto& [column, element] = found->second;
    return Instantiate(element, {{column, load.indices().back()}});
  });
}

Expr RowValues::Inline(const Expr& code) const {
  return Inline(Evaluate(code)).As<Evaluate>().value();
}

void RowValues::AddMap(const ChainStage& stage) {
  const Expr element = Inline(StoredValue(stage.body));
  int nodes = 0;
  is_too_large_ |= Any(
      element, [&](const Expr&) { return ++nodes > kMostNodesOfAnElement; });
  if (!is_too_large_) values_[stage.result()] = {stage.column.var, element};
}

std::optional<ReductionNest> RowValues::AddStatistic(const ChainStage& stage,
                                                     bool is_also_stored) {
  std::optional<ReductionNest> nest =
      ReductionNest::Of(rows_.all.loops(), Inline(stage.body));
  if (!nest) return std::nullopt;
  Store store = StatementsOf(nest->epilogue).back().As<Store>();
  const Var value("statistic", store.value().type());
  const Var& local = statistics_.emplace_back(
      NewBuffer("statistics", value.dtype(), {rows_.count}));
  store.set_value(value);
  nest->epilogue = Sequence({Let(value, StoredValue(nest->epilogue)),
                             is_also_stored ? store : Stmt(),
                             Store(local, {rows_.place}, value)});
  values_[stage.result()] = {stage.column.var, Load(local, {rows_.place})};
  return nest;
}

Stmt RowValues::Allocate() const {
  std::vector<Stmt> allocs;
  allocs.reserve(statistics_.size());
  for (const Var& local : statistics_) allocs.push_back(Alloc(local));
  return Sequence(allocs);
}

int64_t RowValues::LocalBytes() const {
  int64_t bytes = 0;
  for (const Var& local : statistics_)
    bytes += *FixedBytes(local) + kLocalPadding;
  return bytes;
}

Expr StoredValue(const Stmt& body) {
  const List<Stmt> stmts = StatementsOf(body);
  const Expr& value = stmts.back().As<Store>().value();
  if (stmts.size() == 1) return value;
  return Block(Sequence(stmts.first(stmts.size() - 1)), value);
}

}  // namespace weft
