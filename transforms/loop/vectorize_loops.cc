#include "transforms/loop/vectorize_loops.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "analysis/loops/reduction_nest.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "target/target.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/legality.h"
#include "transforms/loop/primitives/raise_transfers.h"
#include "transforms/loop/primitives/reductions.h"
#include "transforms/loop/primitives/subscript_checks.h"
#include "transforms/loop/primitives/vectorize.h"
#include "transforms/rewrite/rewrite_with_facts.h"

namespace weft {
namespace {

// An accumulation whose terms go to one partial result in each lane.
class Partials {
 public:
  Partials(const Store& store, const Accumulation& fold, int64_t lanes)
      : store_(store),
        fold_(fold),
        lanes_(lanes),
        values_("partials", TensorType::Static(fold.term.dtype(), {lanes}),
                VarKind::kMutable),
        used_("used", TensorType::Static(DType::kBool, {lanes}),
              VarKind::kMutable) {}

  Stmt Start() const {
    const Ramp all(Index(0), Index(1), static_cast<int>(lanes_));
    return Sequence({Alloc(values_), Alloc(used_),
                     Store(values_, {all},
                           WithLanes(IdentityOf(fold_.op, fold_.term.dtype()),
                                     all.lanes())),
                     Store(used_, {all}, Broadcast(Bool(false), all.lanes()))});
  }

  Stmt Redirect(Stmt body, const Var& lane) const {
    return Rewrite(std::move(body), Before{[&](const Store& store) {
                     if (store != store_) return Stmt();
                     return Sequence(
                         {WithSpan(Store(values_, {lane},
                                         Binary(fold_.op, Load(values_, {lane}),
                                                fold_.term)),
                                   store.span()),
                          Store(used_, {lane}, Bool(true))});
                   }});
  }

  // With no term, the element is not touched, and so need not even exist.
  Stmt Finish() const {
    const auto folded = [&](const Var& buffer, BinaryOp op, Expr init) {
      const Var lane = IndexVar("lane");
      const Type type = init.type();
      return Reduce(std::move(init), Combiner::Of(op, type),
                    {Axis(lane, Index(0), Index(lanes_))},
                    Load(buffer, {lane}));
    };
    Store total = store_;
    total.set_value(folded(values_, fold_.op, fold_.running));
    return If(folded(used_, BinaryOp::kMax, Bool(false)), total);
  }

 private:
  Store store_;
  Accumulation fold_;
  int64_t lanes_;
  Var values_;
  Var used_;
};

// The reductions whose elements nothing else in the nest touches.
std::vector<Partials> TakeReductions(Legality& legality, int64_t lanes,
                                     Site& site) {
  const Site::Quiet quiet(site);
  std::vector<Partials> partials;
  const std::vector<Access>& accesses = legality.accesses().list;
  for (const Store& store : legality.Reductions()) {
    const std::optional<Accumulation> fold = AsAccumulation(store);
    if (!fold) continue;
    const auto is_own = [&](const Access& access) {
      return access.statement == store &&
             (access.node == store || access.node == fold->running);
    };
    const bool is_alone =
        std::ranges::count_if(accesses, is_own) == 2 &&
        !legality.Find([&](const Conflict& conflict) {
          return is_own(conflict.source()) != is_own(conflict.sink())
                     ? Bool(true)
                     : Expr();
        });
    if (!is_alone) continue;
    legality.Waive(store);
    partials.emplace_back(store, *fold, lanes);
  }
  return partials;
}

bool HasVectors(const Stmt& stmt) {
  return Any(stmt, [](const Expr& expr) { return expr.lanes() > 1; });
}

// Writes the reductions in the statements of `body` as loops.
Stmt WithReductionsAsLoops(const Stmt& body, Site& site) {
  return site.MapStatements(body, [&](const Stmt& stmt) {
    const bool is_simple =
        stmt.Is<Let>() || stmt.Is<Store>() || stmt.Is<Return>();
    const std::optional<ReductionNest> bound =
        is_simple && !Contains<Call>(stmt) ? ReductionNest::Of({}, stmt)
                                           : std::nullopt;
    if (!bound)
      return site.MapBodies(stmt, [&](const Stmt& inner) {
        return WithReductionsAsLoops(inner, site);
      });
    const LoweredReduction lowered(bound->Binding());
    return Sequence({lowered.With(lowered.loops), bound->epilogue});
  });
}

// A transfer pads where a load would fail, so it needs subscripts in range.
Stmt CheckThenVectorize(const For& loop, List<int64_t> widths, Site& site) {
  const Stmt checked =
      CheckSubscripts(loop, site, [](const Var& /*buffer*/) { return true; });
  bool is_done = false;
  const Stmt result =
      site.TopDown(widths.size() == 1 ? HoistChecks(checked, site) : checked,
                   [&](const For& same) {
                     const Stmt vectorized = VectorizeBand(
                         same, widths, VectorAccesses::kTransfers, site);
                     is_done = !!vectorized;
                     return is_done ? vectorized : same;
                   });
  return is_done ? result : Stmt();
}

}  // namespace

// Lanes that are off compute too. A subscript that every iteration uses is in
// range, and so far from overflow.
bool MayOverflowInIdleLanes(const For& nest, Facts& facts) {
  const bool has_branches = Any(nest, [](const Node& node) {
    return node.Is<If>() || node.Is<Conditional>() || node.Is<Logical>();
  });
  absl::flat_hash_set<Node> risky;
  RewriteWithFacts(nest, facts, [&](Node node) {
    if (node.Is<Expr>() && node.As<Expr>().type().IsScalar(DType::kIndex)) {
      // What a condition proves does not hold in the lanes that it turns off.
      const bool can_grow = has_branches && node.Is<Binary>() &&
                            node.As<Binary>().op() < BinaryOp::kMin;
      if (facts.MayOverflow(node.As<Expr>()) ||
          (can_grow && facts.IsData(node.As<Expr>())))
        risky.insert(node);
    }
    return node;
  });
  bool is_risky = false;
  const std::function<WalkStep(const Node&)> look = [&](const Node& node) {
    is_risky |= risky.contains(node);
    if (has_branches || (!node.Is<Load>() && !node.Is<Store>()))
      return WalkStep::kContinue;
    if (node.Is<Store>())
      Walk(node.As<Store>().value(),
           [&](const Node& part) { return look(part); });
    return WalkStep::kSkip;
  };
  Walk(nest.body(), [&](const Node& node) { return look(node); });
  return is_risky;
}

Stmt VectorizeBand(const For& loop, List<int64_t> widths, VectorAccesses form,
                   Site& site) {
  const Band band(loop, widths.size(), Triangles::kStop, site);
  if (band.depth() < widths.size()) {
    return site.Remark(loop, "stays scalar: it starts no perfect nest of ",
                       widths.size());
  }
  if (MayOverflowInIdleLanes(loop, site.facts()))
    return site.Remark(loop,
                       "stays scalar: `index` arithmetic on data could "
                       "overflow in an idle lane");
  int64_t lanes = 1;
  std::vector<Expr> vectors;
  for (const Var& var : band.vars()) {
    lanes *= widths[vectors.size()];
    vectors.push_back(FloorDiv(var, widths[vectors.size()]));
  }
  Legality legality(band.AsLoops(), band.depth(), site);
  const std::vector<Partials> reductions =
      TakeReductions(legality, lanes, site);
  if (const Obstacle obstacle =
          legality.AgainstOrder(vectors, Mixing::kAccesses)) {
    return site.Remark(loop, "stays scalar: ", *obstacle);
  }

  LoopNest nest = band.nest();
  const Var lane = IndexVar("lane");
  for (const Partials& partials : reductions)
    nest.set_body(partials.Redirect(nest.body(), lane));
  std::vector<Var> inner;
  std::vector<int64_t> shape;
  for (size_t i = 0; i < widths.size(); ++i) {
    const Var& var = band.nest().loops()[i].var;
    // The partial results tie all the vectors together.
    nest.set_kind(var, ForKind::kSerial);
    if (widths[i] == 1) continue;
    inner.push_back(nest.Split(var, widths[i], Tail::kGuard).inner);
    shape.push_back(widths[i]);
  }
  nest.MoveInnermost(inner);
  const Var flat = nest.Fuse(inner);
  std::optional<Stmt> body =
      Vectorize(For(flat, Index(lanes), Substitute(nest.body(), lane, flat)));
  if (!body)
    return site.Remark(loop,
                       "stays scalar: it has a call, a statement or a bound "
                       "that lanes cannot share");
  site.Remark(loop, "is vectorised, by ", absl::StrJoin(widths, ", "), " over ",
              band.Names());
  // An inner loop's promise was about one lane.
  RewriteInPlace(*body, [](For inner) {
    if (inner.is_independent()) inner.set_for_kind(ForKind::kSerial);
    return inner;
  });
  if (form == VectorAccesses::kTransfers)
    body = RaiseTransfers(*std::move(body), shape, site);

  Stmt result =
      LoopNest({nest.loops().begin(), nest.loops().end() - 1}, *body).Build();
  for (const Partials& partials : reductions)
    result = Sequence({partials.Start(), result, partials.Finish()});
  return band.Finish(std::move(result));
}

absl::StatusOr<Stmt> VectorizeLoops(const Stmt& body, Site& site,
                                    const PassOptions& options) {
  WEFT_ASSIGN_OR_RETURN(std::vector<int64_t> widths,
                        ListOption(options, "width", 1, kMaxLanes));
  if (widths.empty()) widths = {site.context().target->vector_bytes / 4};
  int64_t lanes = 1;
  for (const int64_t width : widths)
    lanes = std::min<int64_t>(lanes * width, kMaxLanes + 1);
  if (lanes > kMaxLanes)
    return ErrorAt(Span(), "a vector has at most ", kMaxLanes, " lanes");
  if (lanes == 1) return body;
  Stmt loops;
  {
    const Site::Scope scope(site);
    loops = WithReductionsAsLoops(body, site);
  }
  const Stmt result = site.BottomUp(loops, [&](const For& loop) {
    return HasVectors(loop) ? Stmt() : CheckThenVectorize(loop, widths, site);
  });
  return result == loops ? body : result;
}

}  // namespace weft
