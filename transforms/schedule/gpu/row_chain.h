// A kernel from `fuse-rows(whole=1)`, taken apart. Its stages work on the same
// rows, and each fills a buffer that later ones read:
//
//   alloc m: f32[n, 1];  { for i { m[i, 0] = reduce(k, max) { x[i, k] } } }
//   { for i, j { out[i, j] = exp(x[i, j] - m[i, 0]) } }
//
// A work-group that takes some rows through several stages keeps only their
// statistics. It computes any other element again wherever that is read.

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_ROW_CHAIN_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_ROW_CHAIN_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/gpu/work_items.h"

namespace weft {

struct ChainStage {
  enum class Kind : uint8_t { kMap, kStatistic, kProduct };

  const Var& result() const {
    return StatementsOf(body).back().As<Store>().buffer();
  }
  Span span() const { return StatementsOf(body).back().span(); }

  Kind kind = Kind::kMap;
  // As the kernel has it.
  Stmt nest;
  // Stores one element, in terms of the chain's rows and of `column`.
  Stmt body;
  Loop column;
};

struct RowChain {
  // Nothing unless `body` is such stages and their buffers, and cannot fail.
  static std::optional<RowChain> Of(const Stmt& body, Scheduler& scheduler);

  // Whether the result of a stage is needed from the stage `from` on, or by the
  // caller.
  bool IsNeeded(size_t stage, size_t from) const;

  std::vector<Loop> rows;
  std::vector<Alloc> buffers;
  std::vector<ChainStage> stages;
};

// What the stages so far have made, for a work-group that has a block of rows.
class RowValues {
 public:
  explicit RowValues(ResultBlock rows) : rows_(std::move(rows)) {}

  // `code`, reading no buffer of those stages.
  Expr Inline(const Expr& code) const;
  Stmt Inline(const Stmt& code) const;

  void AddMap(const ChainStage& stage);
  // Gives the stage's reduction, which now ends in local memory. Null if it is
  // not one reduction.
  std::optional<ReductionNest> AddStatistic(const ChainStage& stage,
                                            bool is_also_stored);
  // Allocates the statistics.
  Stmt Allocate() const;
  int64_t LocalBytes() const;
  // Whether computing elements again has made too much code.
  bool is_too_large() const { return is_too_large_; }

 private:
  struct Value {
    Var column;
    Expr element;
  };

  ResultBlock rows_;
  absl::flat_hash_map<Expr, Value> values_;
  std::vector<Var> statistics_;
  bool is_too_large_ = false;
};

// What `body`, which is lets and then a store, stores.
Expr StoredValue(const Stmt& body);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_ROW_CHAIN_H_
