#include "transforms/fuse/fuse_slices.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/loops/regions.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/fuse/producer.h"
#include "transforms/loop/primitives/band.h"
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

class SliceFuser {
 public:
  SliceFuser(const For& producer, const Var& buffer, Site& site)
      : buffer_(buffer),
        site_(site),
        band_(producer, kMaxRank, Triangles::kStop, site),
        producer_(band_.nest(), buffer, site.facts()) {}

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
  Stmt Before(const Stmt& body, double runs) {
    const Accesses accesses = CollectAccesses(body, site_);
    const std::optional<Box> box =
        accesses.is_complete ? BoxOf(accesses, buffer_, Touching::kAll, site_)
                             : std::nullopt;
    if (!box) return {};
    const Region region = producer_.Covering(*box);
    double work = runs;
    for (size_t axis = 0; axis < region.size(); ++axis) {
      if (const std::optional<int64_t> most = region[axis].most)
        work *= std::min(
            1.0, static_cast<double>(*most) /
                     Estimate(producer_.ExtentAlong(axis), site_.facts()));
    }
    least_work_ = std::min(least_work_, work);
    if (work > kMostWork) return {};
    const BufferWindow window = producer_.WindowOn(region);
    const Stmt slice = band_.Finish(producer_.Within(region).Build());
    return Sequence({Alloc(window.storage),
                     window.Redirect(Sequence({Scope(slice), body}))});
  }

  const Var& buffer_;
  Site& site_;
  Band band_;
  Producer producer_;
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
