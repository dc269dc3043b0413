// Builds the GPU schedule of a sum of products, such as a matrix product or a
// convolution. A work-group computes a block of the result. It stages both
// operands in local memory, and each work-item keeps a tile in registers:
//
//   for i, j { c[i, j] = reduce(k) { a[i, k] * b[k, j] } }
//   =>
//   for block group_x {
//     for item item_x { fetch round 0, and put it in buffer 0 }
//     for round {
//       for item item_x {
//         fetch round + 1 into registers
//         for k { tile += rows[round % 2, k, ..] * columns[round % 2, k, ..] }
//         put what was fetched in the other buffer
//       }
//     }
//     for item item_x { store the tile }
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_BLOCK_PRODUCT_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_BLOCK_PRODUCT_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/loops/reduction_nest.h"
#include "ir/arithmetic.h"
#include "transforms/schedule/gpu/grid_plan.h"
#include "transforms/schedule/gpu/work_items.h"

namespace weft {

// A contraction that can be computed in blocks, with its loops fused.
struct GridProduct {
  static std::optional<GridProduct> Of(const ReductionNest& nest,
                                       Scheduler& scheduler);

  const Contraction& contraction() const { return *nest.contraction; }
  // How many terms a round of `k_block` steps adds to each sum.
  int64_t TermsIn(int64_t k_block) const {
    return contraction().block_term ? 1 : k_block;
  }

  ReductionNest nest;
  SumOrder order;
  std::vector<Loop> batch;
  FusedLoops rows;
  FusedLoops columns;
  FusedLoops steps;
  Expr a;
  Expr b;
};

// What a work-group takes of local memory.
int64_t LocalBytes(const ProductPlan& plan, DType dtype);

// The statements of one work-group.
class BlockProduct {
 public:
  // One element of a work-item's tile.
  struct Element {
    Expr row;
    Expr column;
    Load sum;
  };
  using ElementCode = absl::FunctionRef<Stmt(const Element&)>;

  // `rows` is a block of the product's rows, which products may share.
  BlockProduct(const GridProduct& product, const ProductPlan& plan,
               ResultBlock rows, Var item);

  Loop ColumnBlocks() const;
  Stmt Allocate() const;
  // Leaves the sums in the tiles. With `k_part`, those of one part.
  Stmt Sum(const Expr& part = Index(0)) const;
  // The same for a plan with `a_block`. For each block of the columns of
  // `source`, it runs `prepare`, and then takes A from `operand`.
  Stmt SumOver(const BlockProduct& source, const Stmt& prepare,
               absl::FunctionRef<Expr(const Load& sum)> operand) const;
  // Applies the epilogue.
  Stmt Finish() const;

  // For one work-item, `code` for each element of its tile that is in the
  // result.
  Stmt OverResults(ElementCode code, bool as_vectors) const;
  // For one work-item, its column among the work-items, and the place in the
  // block of one of its rows.
  Expr ItemColumn() const { return FloorMod(item_, plan_.item_columns); }
  Expr RowInBlock(const Expr& row) const;

 private:
  // An operand, with the rows or the columns that it varies along.
  struct Side {
    FusedLoops range;
    Var block;
    int64_t width;
    Expr value;
    Fetch fetch;
    // The steps that `staged` holds.
    int64_t depth;
    // It stands in for the steps past the last.
    double padding;
    Var staged = {};
    Var fetched = {};
  };
  // What a work-item fetches in one turn. The coordinate that it runs along
  // counts vectors.
  struct Turn {
    Expr step;
    Expr within;
    Expr exists;
  };
  using TurnCode = absl::FunctionRef<Stmt(const Turn&, const Var& lane,
                                          const Load& fetched)>;

  std::vector<const Side*> FetchedSides() const;
  Stmt OverTurns(const Side& side, bool as_vectors, TurnCode code) const;
  static Load Staged(const Side& side, const Expr& buffer, const Expr& step,
                     const Expr& within);
  Stmt FetchRound(const Expr& round) const;
  Stmt PutIn(const Expr& buffer) const;

  Expr ColumnInBlock(const Expr& vector, const Expr& lane) const;
  Load In(const Var& tile, const Expr& row, const Expr& column) const;
  Stmt Multiply(const Expr& round, const Expr& step, const Var& sums) const;
  Stmt Compute(const Expr& round, const Var& sums) const;
  Stmt Start(const Expr& first) const;
  Stmt Round(const Expr& round, const Var& sums) const;
  Stmt Each(Stmt body) const {
    return EachItem(item_, plan_.items(), std::move(body));
  }

  const GridProduct& product_;
  ProductPlan plan_;
  Var item_;
  Var place_;
  Side rows_;
  Side columns_;
  Var tile_;
};

Stmt BuildProduct(const GridProduct& product, const ProductPlan& plan,
                  Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_BLOCK_PRODUCT_H_
