#include "transforms/schedule/cpu/winograd/tiling.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ops/elements.h"

namespace weft {

Var Bind(const char* name, Expr value, std::vector<Stmt>& stmts) {
  Var var(name, value.type());
  stmts.push_back(Let(var, std::move(value)));
  return var;
}

Var NewBuffer(const char* name, DType dtype, List<Expr> dims) {
  return {name, TensorType(dtype, dims), VarKind::kMutable};
}

std::vector<Expr> TileGrid(const Convolution& conv) {
  std::vector<Expr> grid;
  grid.reserve(conv.images.size() + conv.axes.size());
  for (const Loop& image : conv.images) grid.push_back(image.extent);
  for (const auto& [position, tap, dilation] : conv.axes) {
    // The tiles of all the phases together cover a stretch of this length.
    const int64_t stretch = dilation * conv.filtering.side;
    grid.push_back(dilation == 1
                       ? CeilDiv(position.extent, stretch)
                       : (FloorDiv(position.extent, stretch) * dilation) +
                             Min(FloorMod(position.extent, stretch), dilation));
  }
  return grid;
}

Expr CornerOf(const Expr& tile, const SlidingAxis& axis, int side) {
  if (axis.dilation == 1) return tile * side;
  return (FloorDiv(tile, axis.dilation) * (axis.dilation * side)) +
         FloorMod(tile, axis.dilation);
}

WinogradTile::WinogradTile(const Convolution& conv, const Expr& position,
                           std::vector<Stmt>& stmts)
    : conv_(conv), stmts_(stmts) {
  const std::vector<Expr> place = SplitIndex(position, TileGrid(conv));
  for (size_t i = 0; i < conv.images.size(); ++i)
    images_.push_back(Bind("image", place[i], stmts));
  for (size_t i = 0; i < conv.axes.size(); ++i) {
    const Expr corner =
        CornerOf(Bind("corner", place[images_.size() + i], stmts), conv.axes[i],
                 conv.filtering.side);
    corner_.push_back(
        conv.axes[i].dilation == 1 ? corner : Bind("dilated", corner, stmts));
  }
}

Expr WinogradTile::PositionAt(size_t axis, int offset) const {
  return corner_[axis] + (offset * conv_.axes[axis].dilation);
}

Expr WinogradTile::IsWithin(List<int> offset, int border) const {
  Expr is_within = Bool(true);
  for (size_t i = 0; i < offset.size(); ++i) {
    if (offset[i] <= border) continue;
    is_within = And(std::move(is_within), Lt(PositionAt(i, offset[i] - border),
                                             conv_.axes[i].position.extent));
  }
  return is_within;
}

std::vector<Replacement> WinogradTile::PlaceAt(List<int> offset) const {
  std::vector<Replacement> place;
  for (size_t i = 0; i < images_.size(); ++i)
    place.emplace_back(conv_.images[i].var, images_[i]);
  for (size_t i = 0; i < offset.size(); ++i)
    place.emplace_back(conv_.axes[i].position.var, PositionAt(i, offset[i]));
  return place;
}

Expr WinogradTile::HasResult(List<int> offset) const {
  return IsWithin(offset, 0);
}

std::vector<Expr> WinogradTile::Samples() const {
  std::vector<Expr> samples;
  for (const std::vector<int>& offset : conv_.Offsets(conv_.filtering.span())) {
    // A tile that overhangs has samples that no result needs.
    samples.push_back(Conditional(IsWithin(offset, conv_.filtering.taps - 1),
                                  Instantiate(conv_.sample, PlaceAt(offset)),
                                  Number(conv_.sample.type(), 0)));
  }
  return samples;
}

void WinogradTile::Finish(List<Expr> sums) {
  const Expr& init = conv_.binding.value().As<Reduce>().init();
  size_t next = 0;
  for (const std::vector<int>& offset : conv_.Offsets(conv_.filtering.side)) {
    const Stmt finish = Sequence(
        {Let(conv_.binding.var(), init + sums[next++]), conv_.epilogue});
    stmts_.push_back(
        If(HasResult(offset), Instantiate(finish, PlaceAt(offset))));
  }
}

}  // namespace weft
