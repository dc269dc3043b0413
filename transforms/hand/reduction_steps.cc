#include "transforms/hand/reduction_steps.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/legality.h"
#include "transforms/loop/primitives/reductions.h"
#include "transforms/loop/reduce_loops.h"
#include "transforms/schedule/marked_loops.h"

namespace weft::hand {
namespace {

Obstacle AgainstFactoring(const Reduce& reduce, std::string_view axis,
                          Site& site) {
  const Axis& last = reduce.axes().back();
  if (last.var().name() != axis)
    return "it is not the last axis of its `reduce`";
  const std::optional<BinaryOp> op = reduce.combiner().AsOperator();
  if (!op || !MayReorder(*op, reduce.dtype(), site.context().strict_fp))
    return "the result depends on the order of the terms";
  if (reduce.condition()) return "its `reduce` has a condition";
  if (site.facts().IsData(last.begin()) || site.facts().IsData(last.end()))
    return "its bounds come from data, or from another axis";
  return std::nullopt;
}

// The one statement under the loops and guards of `body`, if only its value
// depends on `var`. Otherwise null.
Store SoleStoreIn(Stmt body, const Var& var) {
  while (true) {
    if (Uses(Tuple(Guards::TakeFrom(body).tests), var)) return {};
    if (!body.Is<For>()) break;
    const For loop = body.As<For>();
    const Tuple bounds({loop.begin(), loop.end(), loop.step()});
    if (Uses(bounds, var) || !IsStable(loop.begin()) || !IsStable(loop.end()) ||
        !IsStable(loop.step()))
      return {};
    body = loop.body();
  }
  return body.Is<Store>() && !Uses(Shape(body.As<Store>().indices()), var)
             ? body.As<Store>()
             : Store();
}

absl::StatusOr<Stmt> InGroups(const For& loop, DotInstruction dot,
                              const std::string& rest, Site& site) {
  if (AsInt(loop.step()) != 1) return Refusal("the loop's step must be 1");
  const Band band(loop, 1, Triangles::kStop, site);
  const Loop& own = band.nest().loops()[0];
  const Stmt& body = band.nest().body();
  const Store store = SoleStoreIn(body, own.var);
  const std::optional<Accumulation> fold =
      store ? AsAccumulation(store) : std::nullopt;
  const auto reads_sums = [&](const Load& load) {
    return site.StorageOf(load.buffer().As<Var>()).root ==
           site.StorageOf(store.buffer()).root;
  };
  if (!fold || fold->op != BinaryOp::kAdd ||
      fold->term.dtype() != DType::kI32 || !fold->term.Is<Mul>() ||
      Any(fold->term, reads_sums) || Contains<Call>(fold->term))
    return Refusal(
        "the loop must only add a product of two `i32` values to one element");

  Expr a = fold->term.As<Mul>().lhs();
  Expr b = fold->term.As<Mul>().rhs();
  const auto suits = [&](const Expr& first, const Expr& second) {
    return dot.Suits(site.facts().Bounds(first), site.facts().Bounds(second));
  };
  if (!suits(a, b) && !suits(b, a)) dot = dot.Exact();
  if (!suits(a, b)) std::swap(a, b);
  if (!suits(a, b)) {
    return Refusal(dot.name, " multiplies ", DTypeName(dot.first), " by ",
                   DTypeName(dot.second),
                   ", and the factors may not fit those");
  }
  std::vector<Expr> products;
  products.reserve(dot.group());
  for (int i = 0; i < dot.group(); ++i)
    products.push_back(
        Instantiate(Mul(a, b), {{own.var, (own.var * dot.group()) + i}}));
  Store grouped = store;
  grouped.set_value(Add(fold->running, dot.Meaning(products)));

  const Expr groups = FloorDiv(own.extent, dot.group());
  const Stmt whole =
      For(own.var, groups,
          Rewrite(body, Before{[&](const Store& /*sole*/) { return grouped; }}),
          own.kind);
  const Expr left = FloorMod(own.extent, dot.group());
  if (AsInt(left) == 0) return band.Finish(whole);
  const Var step = IndexVar(rest);
  return band.Finish(Sequence(
      {whole,
       For(step, left,
           Instantiate(body, {{own.var, (groups * dot.group()) + step}}))}));
}

}  // namespace

absl::Status Factor(Draft& draft, std::string_view axis, int64_t lanes) {
  if (lanes < 2 || lanes > kMaxLanes || !std::has_single_bit<uint64_t>(lanes))
    return Refusal("the lanes must be a power of two from 2 to ", kMaxLanes);
  if (!HasAxisNamed(draft.kernel(), axis)) {
    WEFT_RETURN_IF_ERROR(draft.Open(axis));
    return Refusal(axis,
                   " is a loop; only the axis of a `reduce` that no step has "
                   "named can be factored");
  }
  const Stmt before = draft.kernel().body();
  WEFT_RETURN_IF_ERROR(draft.EditStatements(
      [&](const Stmt& stmt, Site& site) -> absl::StatusOr<Stmt> {
        const std::optional<ReductionNest> reduction = ReductionIn(stmt);
        if (!reduction || reduction->reduce.axes().empty() ||
            !HasAxisNamed(reduction->reduce, axis))
          return Stmt();
        if (const Obstacle obstacle =
                AgainstFactoring(reduction->reduce, axis, site))
          return Refusal(axis, " cannot be factored: ", *obstacle);
        return Sequence({draft.WithOwnNames(RFactor(reduction->Binding(),
                                                    static_cast<int>(lanes)),
                                            reduction->reduce),
                         reduction->epilogue});
      }));
  return draft.kernel().body() != before
             ? absl::OkStatus()
             : Refusal("the reduction over ", axis,
                       " must give one scalar, and have a `let` of its own");
}

absl::Status UseInstruction(Draft& draft, std::string_view loop,
                            const DotInstruction& dot,
                            const std::string& rest) {
  WEFT_RETURN_IF_ERROR(draft.Claim(rest));
  return draft.EditLoops(loop, [&](const For& each, Site& site) {
    return InGroups(each, dot, rest, site);
  });
}

absl::Status CheckInstructionIsUsed(const Draft& draft,
                                    const DotInstruction& dot) {
  const bool is_used =
      Any(CarryOutMarks(draft.kernel(), draft.context()), [&](const Add& sum) {
        return dot.OperandsOf(sum) || dot.Exact().OperandsOf(sum);
      });
  if (is_used) return absl::OkStatus();
  return Refusal(dot.name, " needs a vectorized loop of ", dot.lanes,
                 " lanes, in which each factor is a load of ", dot.group(),
                 " consecutive elements, the same for all lanes or one group "
                 "after the other; "
                 "stage the other layout with an interleave of ",
                 dot.group());
}

}  // namespace weft::hand
