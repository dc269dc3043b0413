// The lines or squares of results into which Winograd's method cuts a
// convolution, and the samples that each of them reads.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_TILING_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_TILING_H_

#include <vector>

#include "ir/nodes.h"
#include "ir/substitute.h"
#include "transforms/schedule/cpu/winograd/convolution.h"

namespace weft {

// Appends a let of `value`, and gives its variable.
Var Bind(const char* name, Expr value, std::vector<Stmt>& stmts);

Var NewBuffer(const char* name, DType dtype, List<Expr> dims);

// The number of tiles along each loop over images, and then along each axis.
std::vector<Expr> TileGrid(const Convolution& conv);

// The position of the first result of a tile along `axis`, which always exists.
// Its other results follow at steps of the dilation.
Expr CornerOf(const Expr& tile, const SlidingAxis& axis, int side);

class WinogradTile {
 public:
  // The tile at a flat `position` in the grid. Its statements go to `stmts`.
  WinogradTile(const Convolution& conv, const Expr& position,
               std::vector<Stmt>& stmts);

  // Whether the image has the tile's result at that offset.
  Expr HasResult(List<int> offset) const;
  // The samples of `conv.input`, row by row.
  std::vector<Expr> Samples() const;
  // Runs the epilogue on the sums of `conv.output`, given row by row.
  void Finish(List<Expr> sums);

 private:
  Expr PositionAt(size_t axis, int offset) const;
  // Whether that offset is less than `border` steps past the last results.
  Expr IsWithin(List<int> offset, int border) const;
  std::vector<Replacement> PlaceAt(List<int> offset) const;

  const Convolution& conv_;
  std::vector<Stmt>& stmts_;
  std::vector<Expr> images_;
  std::vector<Expr> corner_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_TILING_H_
