#include "transforms/simplify/loops.h"

#include "ir/arithmetic.h"
#include "transforms/simplify/counted_loops.h"

namespace weft {
namespace {

// Whether nothing comes of evaluating the bounds and the step.
bool HasIdleHeader(const For& loop, Rewriter& rewriter) {
  return rewriter.CanDrop(loop.begin()) && rewriter.CanDrop(loop.end()) &&
         rewriter.CanDrop(loop.step()) &&
         rewriter.facts().ProveLess(Index(0), loop.step());
}

Stmt IdleLoop(const For& loop, Rewriter& rewriter) {
  const bool is_idle = IsNop(loop.body()) || rewriter.facts().ProveLessOrEqual(
                                                 loop.end(), loop.begin());
  return is_idle && HasIdleHeader(loop, rewriter) ? Nop() : Stmt();
}

Expr EmptyReduction(const Reduce& reduce, Rewriter& rewriter) {
  bool is_empty = false;
  for (const Axis& axis : reduce.axes()) {
    if (!rewriter.CanDrop(axis.begin()) || !rewriter.CanDrop(axis.end())) {
      return {};
    }
    is_empty |= rewriter.facts().ProveLessOrEqual(axis.end(), axis.begin());
  }
  return is_empty ? reduce.init() : Expr();
}

Stmt NeverEntered(const While& loop, Rewriter& /*rewriter*/) {
  if (AsInt(loop.condition()) != 0) return {};
  return loop.init() ? Evaluate(loop.init()) : Nop();
}

Stmt CountedLoop(const While& loop, Rewriter& rewriter) {
  return AsCountedLoop(loop, rewriter.facts());
}

// Binding the variable, where substituting would copy the body, keeps a pass
// linear.
Stmt PromoteSingleIteration(const For& loop, Rewriter& rewriter) {
  Facts& facts = rewriter.facts();
  const bool runs_once =
      facts.ProveLessOrEqual(loop.end(), Add(loop.begin(), loop.step())) &&
      facts.ProveLess(loop.begin(), loop.end()) &&
      HasIdleHeader(loop, rewriter);
  if (!runs_once) return {};
  rewriter.context().Remark(loop.span(), "the loop over ", loop.var().name(),
                            " runs once, and goes");
  return Scope(Sequence({Let(loop.var(), loop.begin()), loop.body()}));
}

}  // namespace

Pattern SingleIterationPattern() {
  return MakePattern("single-iteration", PromoteSingleIteration);
}

Patterns LoopPatterns() {
  return {
      MakePattern("idle-loop", IdleLoop),
      SingleIterationPattern(),
      MakePattern("empty-reduction", EmptyReduction),
      MakePattern("never-entered", NeverEntered),
      MakePattern("counted-loop", CountedLoop),
  };
}

}  // namespace weft
