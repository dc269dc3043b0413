#include "transforms/hand/reorder.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/jam.h"
#include "transforms/loop/primitives/legality.h"

namespace weft::hand {
namespace {

using Names = std::vector<std::string>;

// A buffer gets a fixed dimension for a loop that runs at most this often.
constexpr int64_t kMostFixedCapacity = 1024;

// Whether `code` is or holds the loop, with no other loop around it.
bool LeadsTo(const Stmt& code, std::string_view name) {
  return !Walk(code, [&](const For& loop) {
    return IsLoopNamed(loop, name) ? WalkStep::kStop : WalkStep::kSkip;
  });
}

// Keeps in `longest` the longest chain of nested loops that starts and ends
// with one of `wanted`, and has them all.
void FindChain(const Stmt& code, List<std::string> wanted, Names chain,
               Names& longest) {
  const auto is_wanted = [&](const std::string& name) {
    return std::ranges::count(wanted, name) > 0;
  };
  Walk(code, [&](const For& loop) {
    Names longer = chain;
    if (!chain.empty() || is_wanted(loop.var().name()))
      longer.push_back(loop.var().name());
    if (std::ranges::count_if(longer, is_wanted) < std::ssize(wanted)) {
      FindChain(loop.body(), wanted, std::move(longer), longest);
    } else if (longer.size() > longest.size()) {
      longest = std::move(longer);
    }
    return WalkStep::kSkip;
  });
}

Obstacle AgainstSinking(const For& loop, std::string_view inner, Site& site) {
  Legality legality(loop, 1, site);
  for (const Access& access : legality.accesses().list) {
    const std::optional<Accumulation> fold = AsAccumulation(access.statement);
    if (fold &&
        MayReorder(fold->op, fold->term.dtype(), site.context().strict_fp))
      legality.Waive(access.statement.As<Store>());
  }
  return legality.Find([&](const Conflict& conflict) {
    const List<Var> loops = conflict.loops();
    const Expr is_later = Lt(loops[0], conflict.AtSink(loops[0]));
    // Different statements of the body may end in different copies of the loop.
    if (loops.size() == 1)
      return conflict.sink().run < conflict.source().run ? is_later : Expr();
    return loops[1].name() == inner
               ? And(is_later, Lt(conflict.AtSink(loops[1]), loops[1]))
               : Expr();
  });
}

// What has left the loop now runs even where the loop would not have.
bool MayFailOutside(const Stmt& jammed, const Var& var, Facts& facts) {
  return !Walk(jammed, [&](const Node& node) {
    if (node.Is<For>() && node.As<For>().var() == var) return WalkStep::kSkip;
    const bool is_data = node.Is<Expr>() &&
                         node.As<Expr>().type().IsScalar(DType::kIndex) &&
                         facts.IsData(node.As<Expr>());
    const bool may_be_negative =
        node.Is<Alloc>() &&
        std::ranges::any_of(DimsOf(node.As<Alloc>().buffer()),
                            [&](const Expr& dim) {
                              return !facts.ProveLessOrEqual(Index(0), dim);
                            });
    return is_data || may_be_negative || node.Is<Checked>()
               ? WalkStep::kStop
               : WalkStep::kContinue;
  });
}

// Moves `loop` just inside the loop `inner`.
absl::StatusOr<Stmt> Sink(const For& loop, std::string_view inner, Site& site) {
  if (!LeadsTo(loop.body(), inner)) return loop;
  const auto refuse = [&](std::string_view reason) {
    return Refusal(loop.var().name(), " cannot move inside ", inner, ": ",
                   reason);
  };
  if (site.facts().Bounds(loop.step()).max > kMaxLoopStep)
    return refuse("its step is no small number");
  if (const Obstacle obstacle = AgainstSinking(loop, inner, site))
    return refuse(*obstacle);
  const Band band(loop, 1, Triangles::kStop, site);

  // Its own guards go with the loop. Braces around the inner loop's body keep
  // the loop from going any further.
  const Loop& own = band.nest().loops()[0];
  Stmt body = band.nest().body();
  Guards guards;
  Guards outside;
  for (const Expr& test : Guards::TakeFrom(body).tests) {
    const bool stays = !Uses(test, own.var) &&
                       !MayFailOutside(Evaluate(test), own.var, site.facts());
    (stays ? outside : guards).tests.push_back(test);
  }
  body = Rewrite(std::move(body), Before{[&](const For& each) -> Stmt {
                   For fenced = each;
                   if (IsLoopNamed(each, inner))
                     fenced.set_body(Scope(each.body()));
                   return fenced;
                 }});
  const int64_t most = site.facts().Bounds(own.extent).max;
  const Expr capacity = most <= kMostFixedCapacity ? Index(most) : own.extent;
  const Stmt jammed =
      Jam(For(own.var, Unclamped(own.extent, site.facts()), body, own.kind),
          capacity, [&](const Stmt& stmt) { return LeadsTo(stmt, inner); });
  if (Any(jammed, [&](const For& copy) {
        return copy.var() == own.var && LeadsTo(copy.body(), inner);
      }))
    return refuse(
        "a bound, a test or a `let` between them depends on it, or reads "
        "memory");
  if (MayFailOutside(jammed, own.var, site.facts()))
    return refuse("a bound, a size or a `let` between them comes from data");
  return band.Finish(Rewrite(outside.Around(jammed), [&](For copy) {
    if (copy.var() != own.var) return copy;
    const Stmt& inside = copy.body();
    copy.set_body(
        guards.Around(inside.Is<Scope>() ? inside.As<Scope>().body() : inside));
    return copy;
  }));
}

}  // namespace

absl::Status Reorder(Draft& draft, List<std::string> order) {
  if (order.size() < 2) return Refusal("it takes two loops or more");
  for (const std::string& name : order) {
    if (std::ranges::count(order, name) > 1)
      return Refusal("it names ", name, " twice");
    WEFT_RETURN_IF_ERROR(draft.Open(name));
  }
  Names chain;
  FindChain(draft.kernel().body(), order, {}, chain);
  if (chain.empty())
    return Refusal("the loops do not lie one inside the other");

  std::vector<ptrdiff_t> places(chain.size());
  for (size_t i = chain.size(); i-- > 0;) {
    const auto found = std::ranges::find(order, chain[i]);
    places[i] = found != order.end() ? found - order.begin() : places[i + 1];
  }
  // Inner loops sink first, so that a buffer's dimensions end in the loops'
  // order.
  for (size_t start = chain.size() - 1; start-- > 0;) {
    for (size_t i = start; i + 1 < chain.size() && places[i] > places[i + 1];
         ++i) {
      WEFT_RETURN_IF_ERROR(
          draft.EditLoops(chain[i], [&](const For& loop, Site& site) {
            return Sink(loop, chain[i + 1], site);
          }));
      std::swap(chain[i], chain[i + 1]);
      std::swap(places[i], places[i + 1]);
    }
  }
  return absl::OkStatus();
}

}  // namespace weft::hand
