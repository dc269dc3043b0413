#include "transforms/fuse/fuse_slices.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/loops/regions.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/subscript_checks.h"

namespace weft {
namespace {

// A buffer that stays in cache is worth this much more arithmetic.
constexpr double kMostWork = 1.3;
constexpr double kTypicalSymbol = 1024;

double Estimate(const Expr& count, const Facts& facts) {
  const int64_t most = facts.Bounds(count).max;
  return most < INT32_MAX ? static_cast<double>(std::max<int64_t>(most, 1))
                          : kTypicalSymbol;
}

// The producer's loop that an axis of the buffer follows, at a fixed distance.
struct Tie {
  size_t loop;
  Expr offset;
};

class SliceFuser {
 public:
  SliceFuser(const For& producer, const Var& buffer, Site& site)
      : buffer_(buffer),
        site_(site),
        band_(producer, kMaxRank, Triangles::kStop, site) {
    std::vector<List<Expr>> subscripts;
    Walk(band_.nest().body(), [&](const Node& node) {
      if (node.Is<Load>() && node.As<Load>().buffer() == buffer)
        subscripts.push_back(node.As<Load>().indices());
      if (node.Is<Store>() && node.As<Store>().buffer() == buffer)
        subscripts.push_back(node.As<Store>().indices());
    });
    for (size_t axis = 0; axis < DimsOf(buffer).size(); ++axis) {
      const bool agree =
          !subscripts.empty() &&
          std::ranges::all_of(subscripts, [&](List<Expr> each) {
            return StructuralEqual(each[axis], subscripts[0][axis]);
          });
      ties_.push_back(agree ? TieOf(subscripts[0][axis]) : std::nullopt);
    }
  }

  double least_work() const { return least_work_; }

  // Null if no level is cheap enough. `runs` is how often `loop` is entered.
  Stmt Into(const For& loop, double runs) {
    if (Uses(Tuple({loop.begin(), loop.end(), loop.step()}), buffer_))
      return {};
    runs *= Estimate(
        CeilDiv(CanonicalDimension(loop.end() - loop.begin()), loop.step()),
        site_.facts());
    const Stmt fused = site_.MapBodies(loop, [&](const Stmt& body) {
      const Stmt deeper = body.Is<For>() ? Into(body.As<For>(), runs) : Stmt();
      return deeper ? deeper : Before(body, runs);
    });
    return fused != loop ? fused : Stmt();
  }

 private:
  std::optional<Tie> TieOf(const Expr& subscript) const {
    const For loops = band_.AsLoops();
    for (size_t i = 0; i < band_.depth() && IsStable(subscript); ++i) {
      const Expr offset =
          CanonicalDimension(Sub(subscript, band_.nest().loops()[i].var));
      const bool is_taken = std::ranges::any_of(
          ties_, [&](const auto& tie) { return tie && tie->loop == i; });
      if (!is_taken && !site_.facts().IsData(offset) &&
          !Any(loops, [&](const Definition& inner) {
            return Uses(offset, inner.var());
          })) {
        return Tie{i, offset};
      }
    }
    return std::nullopt;
  }

  Stmt Before(const Stmt& body, double runs) {
    const Accesses accesses = CollectAccesses(body, site_);
    const std::optional<Box> box =
        accesses.is_complete ? BoxOf(accesses, buffer_, Touching::kAll, site_)
                             : std::nullopt;
    if (!box) return {};
    std::vector<Loop> loops = band_.nest().loops();
    std::vector<Replacement> moved;
    std::vector<Expr> dims(DimsOf(buffer_).begin(), DimsOf(buffer_).end());
    std::vector<Expr> corner(dims.size(), Index(0));
    double work = runs;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const AxisRange& range = (*box)[axis];
      const std::optional<Tie>& tie = ties_[axis];
      if (!tie || !range.is_followed) continue;
      Loop& loop = loops[tie->loop];
      const double whole = Estimate(loop.extent, site_.facts());
      // A conditional access may name any subscript at all.
      const Expr least = Min(Max(range.first, 0), dims[axis]);
      const Expr past = Max(Min(range.last, dims[axis] - 1), -1) + 1;
      const Expr first = Max(least - tie->offset, 0);
      loop.extent = Max(Min(loop.extent, past - tie->offset) - first, 0);
      moved.emplace_back(loop.var, first + loop.var);
      if (!range.most) continue;
      work *= std::min(1.0, static_cast<double>(*range.most) / whole);
      dims[axis] = Index(*range.most);
      corner[axis] = least;
    }
    least_work_ = std::min(least_work_, work);
    if (work > kMostWork) return {};
    const Var slice = buffer_.WithType(TensorType(buffer_.dtype(), dims));
    const Stmt producer = band_.Finish(
        LoopNest(loops, Substitute(band_.nest().body(), moved)).Build());
    return Sequence({Alloc(slice), Shifted(Sequence({Scope(producer), body}),
                                           buffer_, slice, corner)});
  }

  const Var& buffer_;
  Site& site_;
  Band band_;
  std::vector<std::optional<Tie>> ties_;
  double least_work_ = HUGE_VAL;
};

}  // namespace

absl::StatusOr<Stmt> FuseSlices(const For& producer, const For& consumer,
                                const Var& buffer, Site& site) {
  const auto checked = [&](const Stmt& loop) {
    return CheckSubscripts(loop, site,
                           [&](const Var& each) { return each == buffer; })
        .As<For>();
  };
  if (Contains<Checked>(checked(producer)) && !Contains<Checked>(producer)) {
    return absl::FailedPreconditionError("its stores are not proved in range");
  }
  if (AsInt(producer.step()).value_or(INT64_MAX) > kMaxLoopStep)
    return absl::FailedPreconditionError("its step is no small number");
  SliceFuser fuser(Instantiate(producer).As<For>(), buffer, site);
  const Stmt fused = fuser.Into(checked(consumer), 1);
  if (!fused) {
    return absl::FailedPreconditionError(fuser.least_work() < HUGE_VAL
                                             ? absl::StrCat("it would do ",
                                                            fuser.least_work(),
                                                            " times the work")
                                             : "the slices are not known");
  }
  return site.Tidy(fused);
}

}  // namespace weft
