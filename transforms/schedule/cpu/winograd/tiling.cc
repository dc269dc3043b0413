#include "transforms/schedule/cpu/winograd/tiling.h"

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
  return {conv.image.extent, CeilDiv(conv.y.extent, conv.side),
          CeilDiv(conv.x.extent, conv.side)};
}

WinogradTile::WinogradTile(const Convolution& conv, const Expr& position,
                           std::vector<Stmt>& stmts)
    : conv_(conv), stmts_(stmts) {
  const std::vector<Expr> place = SplitIndex(position, TileGrid(conv));
  image_ = Bind("image", place[0], stmts);
  y_ = Bind("corner", place[1], stmts) * conv.side;
  x_ = Bind("corner", place[2], stmts) * conv.side;
}

Expr WinogradTile::HasResult(int dy, int dx) const {
  return And(Lt(y_ + dy, conv_.y.extent), Lt(x_ + dx, conv_.x.extent));
}

std::vector<Expr> WinogradTile::Samples() const {
  constexpr int kBorder = Convolution::kTaps - 1;
  const int width = conv_.side + kBorder;
  std::vector<Expr> samples;
  for (int i = 0; i < width * width; ++i) {
    const Expr y = y_ + (i / width);
    const Expr x = x_ + (i % width);
    // A tile that overhangs has samples that no result needs.
    samples.push_back(Conditional(
        And(Lt(y, conv_.y.extent + kBorder), Lt(x, conv_.x.extent + kBorder)),
        Instantiate(
            conv_.sample,
            {{conv_.image.var, image_}, {conv_.y.var, y}, {conv_.x.var, x}}),
        Number(conv_.sample.type(), 0)));
  }
  return samples;
}

void WinogradTile::Finish(List<Expr> sums) {
  const Expr& init = conv_.binding.value().As<Reduce>().init();
  const int side = conv_.side;
  for (int i = 0; i < side * side; ++i) {
    const Stmt finish =
        Sequence({Let(conv_.binding.var(), init + sums[i]), conv_.epilogue});
    stmts_.push_back(If(HasResult(i / side, i % side),
                        Instantiate(finish, {{conv_.image.var, image_},
                                             {conv_.y.var, y_ + (i / side)},
                                             {conv_.x.var, x_ + (i % side)}})));
  }
}

}  // namespace weft
