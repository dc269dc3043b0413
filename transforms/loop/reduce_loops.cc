#include "transforms/loop/reduce_loops.h"

#include "ir/arithmetic.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/blocked_sums.h"
#include "transforms/loop/primitives/reductions.h"

namespace weft {

std::optional<ReductionNest> ReductionIn(const Stmt& stmt) {
  if (const auto* let = stmt.TryAs<Let>();
      let != nullptr && let->value().Is<Reduce>() &&
      let->var().type().Is<ScalarType>() && let->var().lanes() == 1)
    return ReductionNest({}, let->var(), let->value().As<Reduce>(), Nop());
  const bool is_simple =
      stmt.Is<Let>() || stmt.Is<Store>() || stmt.Is<Return>();
  return is_simple && !Contains<Call>(stmt) ? ReductionNest::Of({}, stmt)
                                            : std::nullopt;
}

Stmt ReductionAsLoops(const ReductionNest& reduction, Site& site) {
  const Reduce& reduce = reduction.reduce;
  const LoweredReduction lowered(reduction.Binding());
  const Summation summation = ChooseSummation(reduce, site.context().strict_fp);
  Stmt loops = lowered.loops;
  if (summation.order != SumOrder::kPlain) {
    const LoopNest steps = LoopNest::Of(loops, [&](const For& loop) {
      return !site.facts().IsData(loop.end() - loop.begin());
    });
    if (summation.order == SumOrder::kAsDefined &&
        !CanAddAsDefined(reduce, steps.loops().size()))
      return {};
    loops = AddInBlocks({}, steps, lowered.accumulator, summation);
  }
  return Sequence({lowered.With(loops), reduction.epilogue});
}

}  // namespace weft
