#include "transforms/fuse/producer.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/buffers.h"

namespace weft {

Stmt BufferWindow::Redirect(Stmt code) const {
  return Shifted(std::move(code), buffer, storage, corner);
}

Producer::Producer(LoopNest nest, Var buffer, const Facts& facts)
    : nest_(std::move(nest)), buffer_(std::move(buffer)) {
  std::vector<List<Expr>> subscripts;
  Walk(nest_.body(), [&](const Node& node) {
    if (node.Is<Load>() && node.As<Load>().buffer() == buffer_)
      subscripts.push_back(node.As<Load>().indices());
    if (node.Is<Store>() && node.As<Store>().buffer() == buffer_)
      subscripts.push_back(node.As<Store>().indices());
  });
  for (size_t axis = 0; axis < DimsOf(buffer_).size(); ++axis) {
    const bool agree =
        !subscripts.empty() &&
        std::ranges::all_of(subscripts, [&](List<Expr> each) {
          return StructuralEqual(each[axis], subscripts[0][axis]);
        });
    ties_.push_back(agree ? TieOf(subscripts[0][axis], facts) : std::nullopt);
  }
}

std::optional<Producer::Tie> Producer::TieOf(const Expr& subscript,
                                             const Facts& facts) const {
  const List<Loop> loops = nest_.loops();
  for (size_t i = 0; i < loops.size() && IsStable(subscript); ++i) {
    if (!Uses(subscript, loops[i].var) ||
        std::ranges::any_of(
            ties_, [&](const auto& tie) { return tie && tie->loop == i; }))
      continue;
    const Expr offset = CanonicalDimension(Sub(subscript, loops[i].var));
    const bool is_fixed =
        offset.Is<IntConst>() ||
        (!facts.IsData(offset) &&
         std::ranges::none_of(
             loops, [&](const Loop& loop) { return Uses(offset, loop.var); }) &&
         !Any(nest_.body(), [&](const Definition& inner) {
           return Uses(offset, inner.var());
         }));
    if (is_fixed) return Tie{i, offset};
  }
  return std::nullopt;
}

Expr Producer::ExtentAlong(size_t axis) const {
  return ties_[axis] ? nest_.loops()[ties_[axis]->loop].extent : Expr();
}

Region Producer::Covering(const Box& box) const {
  Region region(box.size());
  for (size_t axis = 0; axis < region.size(); ++axis) {
    const AxisRange& range = box[axis];
    if (!ties_[axis] || !range.is_followed) continue;
    // A conditional access may name any subscript at all.
    const Expr& dim = DimsOf(buffer_)[axis];
    const Expr first = Min(Max(range.first, 0), dim);
    const Expr end = Max(Min(range.last, dim - 1), -1) + 1;
    region[axis] = {first, Max(end - first, 0), range.most};
  }
  return region;
}

LoopNest Producer::Within(const Region& region) const {
  std::vector<Loop> loops = nest_.loops();
  std::vector<Replacement> moved;
  for (size_t axis = 0; axis < region.size(); ++axis) {
    const std::optional<Tie>& tie = ties_[axis];
    if (!tie || !region[axis].first) continue;
    Loop& loop = loops[tie->loop];
    Expr first = region[axis].first;
    if (AsInt(tie->offset) == 0 &&
        SameDimension(loop.extent, DimsOf(buffer_)[axis])) {
      loop.extent = region[axis].count;
    } else {
      // The loop covers only a part of the axis.
      const Expr end = first + region[axis].count - tie->offset;
      first = Max(first - tie->offset, 0);
      loop.extent = Max(Min(loop.extent, end) - first, 0);
    }
    moved.emplace_back(loop.var, first + loop.var);
  }
  return {std::move(loops), Substitute(nest_.body(), moved)};
}

BufferWindow Producer::WindowOn(const Region& region) const {
  std::vector<Expr> dims(DimsOf(buffer_).begin(), DimsOf(buffer_).end());
  std::vector<Expr> corner(dims.size(), Index(0));
  for (size_t axis = 0; axis < region.size(); ++axis) {
    if (!ties_[axis] || !region[axis].first || !region[axis].most) continue;
    dims[axis] = Index(*region[axis].most);
    corner[axis] = region[axis].first;
  }
  return {
      buffer_,
      Var(buffer_.name(), TensorType(buffer_.dtype(), dims), VarKind::kMutable),
      std::move(corner)};
}

}  // namespace weft
