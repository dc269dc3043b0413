// The squares of results into which Winograd's method cuts a convolution, and
// the samples that each of them reads.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_TILING_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_TILING_H_

#include <vector>

#include "ir/nodes.h"
#include "transforms/schedule/cpu/winograd/convolution.h"

namespace weft {

// Appends a let of `value`, and gives its variable.
Var Bind(const char* name, Expr value, std::vector<Stmt>& stmts);

Var NewBuffer(const char* name, DType dtype, List<Expr> dims);

// The number of tiles along the images, the rows and the columns.
std::vector<Expr> TileGrid(const Convolution& conv);

class WinogradTile {
 public:
  // The tile at a flat `position` in the grid. Its statements go to `stmts`.
  WinogradTile(const Convolution& conv, const Expr& position,
               std::vector<Stmt>& stmts);

  // Whether the image has the tile's result at that offset.
  Expr HasResult(int dy, int dx) const;
  // The samples of `conv.input`, row by row.
  std::vector<Expr> Samples() const;
  // Runs the epilogue on the sums of `conv.output`, given row by row.
  void Finish(List<Expr> sums);

 private:
  const Convolution& conv_;
  std::vector<Stmt>& stmts_;
  Expr image_;
  Expr y_;
  Expr x_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_TILING_H_
