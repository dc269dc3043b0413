#include "transforms/schedule/raise_loops.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/affine_map.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/distribute.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/legality.h"
#include "transforms/loop/primitives/site.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/lower/flatten_storage.h"
#include "transforms/lower/lower_affine.h"
#include "transforms/schedule/attributes.h"
#include "transforms/schedule/scheduler.h"

namespace weft {
namespace {

// `stmts` are lets and then an accumulation. This is the fold of its terms.
std::optional<Reduce> ReductionOf(List<Stmt> stmts, List<Axis> axes,
                                  const Expr& init) {
  const std::optional<Accumulation> fold = AsAccumulation(stmts.back());
  if (!fold) return std::nullopt;
  const Stmt lets = Sequence(stmts.first(stmts.size() - 1));
  if (Any(lets, [&](const Definition& let) {
        return Uses(fold->running, let.var());
      }))
    return std::nullopt;
  // A term that is in plain sight is one that a schedule can pack.
  Expr term = fold->term;
  const bool are_loads =
      std::ranges::all_of(StatementsOf(lets), [](const Stmt& let) {
        return let.As<Let>().value().Is<Load>() &&
               !Any(let.As<Let>().value(), [&](const Load& load) {
                 return load != let.As<Let>().value();
               });
      });
  for (size_t i = stmts.size() - 1; are_loads && i-- > 0;) {
    term = Substitute(std::move(term), stmts[i].As<Let>().var(),
                      stmts[i].As<Let>().value());
  }
  if (!are_loads) term = Block(lets, std::move(term));
  return Reduce(init ? init : fold->running,
                Combiner::Of(fold->op, term.type()), axes, term);
}

// A long sum is added in blocks, which is not the order that the loops give.
bool MayRaise(const Reduce& reduce, const Site& site) {
  return !site.context().strict_fp || !IsLongSum(reduce);
}

// `alloc s: f32[1]; s[0] = x; for k { s[0] = s[0] + … }` at `stmts[at]`, as a
// let, if what follows only reads it. Otherwise null.
Stmt WithLocalSumAsLet(List<Stmt> stmts, size_t at, const Site& site) {
  const auto* alloc = stmts[at].TryAs<Alloc>();
  const auto* start = stmts[at + 1].TryAs<Store>();
  if (alloc == nullptr || start == nullptr || alloc->condition() ||
      alloc->allocator())
    return {};
  const Var& buffer = alloc->buffer();
  const Load element(buffer,
                     std::vector<Expr>(DimsOf(buffer).size(), Index(0)));
  std::vector<Axis> axes;
  Stmt step = stmts[at + 2];
  for (; step.Is<For>() && AsInt(step.As<For>().step()) == 1;
       step = WithoutLeadingLets(step.As<For>().body())) {
    axes.emplace_back(step.As<For>().var(), step.As<For>().begin(),
                      step.As<For>().end());
  }
  const auto stores_element = [&](const Store& store) {
    return StructuralEqual(
        Load(store.buffer(), store.indices(), store.predicate()), element);
  };
  // The first value may be a copy of an unwritten one, unless it is a number.
  if (axes.empty() || AsInt(Product(DimsOf(buffer))) != 1 ||
      !ComputesOneElement(step) || !stores_element(*start) ||
      !stores_element(StatementsOf(step).back().As<Store>()) ||
      start->value().Is<Load>()) {
    return {};
  }
  const std::optional<Reduce> total =
      ReductionOf(StatementsOf(step), axes, start->value());
  if (!total || !MayRaise(*total, site)) return {};
  const Var var(buffer.name(), total->type());
  const Stmt rest =
      Rewrite(Sequence(stmts.subspan(at + 3)), [&](Load load) -> Expr {
        return StructuralEqual(load, element) ? Expr(var) : std::move(load);
      });
  const Stmt result = Sequence({Let(var, *total), rest});
  return Uses(result, buffer) ? Stmt()
                              : Sequence({Sequence(stmts.first(at)), result});
}

Stmt WithLocalSumsAsLets(const For& loop, const Site& site) {
  return Rewrite(loop, [&](For inner) {
    const List<Stmt> stmts = StatementsOf(inner.body());
    for (size_t at = 0; at + 2 < stmts.size(); ++at) {
      if (Stmt body = WithLocalSumAsLet(stmts, at, site)) {
        inner.set_body(std::move(body));
        break;
      }
    }
    return inner;
  });
}

// A perfect nest that stores one element.
class ElementNest {
 public:
  ElementNest(const For& loop, Site& site)
      : site_(site), band_(loop, kMaxRank, Triangles::kStop, site) {
    if (!ComputesOneElement(body()) ||
        std::ranges::any_of(band_.nest().loops(), [&](const Loop& each) {
          return site.facts().IsData(each.extent);
        })) {
      return;
    }
    const Shape subscripts(StatementsOf(body()).back().As<Store>().indices());
    for (const Loop& each : band_.nest().loops()) {
      (Uses(subscripts, each.var) ? elements_ : steps_)
          .push_back({each.var, each.extent});
    }
    // In the order of the result's layout.
    const auto rank = [&](const Loop& each) {
      size_t axis = subscripts.dims().size();
      while (!Uses(subscripts.dims()[axis - 1], each.var)) --axis;
      return std::pair(
          axis,
          StridesAlong(StatementsOf(body()).back(), each.var).consecutive);
    };
    std::ranges::sort(elements_, {}, rank);
    is_legal_ = IsLegal();
  }

  bool is_legal() const { return is_legal_; }
  size_t depth() const { return band_.depth(); }
  // Whether a schedule will do much better than the written order.
  bool gains() const {
    return is_legal_ && !steps_.empty() &&
           (elements_.size() > 1 ||
            StridesAlong(body(), band_.nest().loops().back().var).scattered >
                0);
  }

  Stmt Build() const {
    std::vector<Loop> loops = elements_;
    for (Loop& loop : loops) loop.kind = ForKind::kParallel;
    // With one loop over the elements nothing is reused, and whole rows stream
    // best.
    const bool streams =
        loops.size() == 1 && StridesAlong(body(), loops[0].var).scattered == 0;
    std::vector<Axis> axes;
    Expr has_terms = Bool(true);
    for (const Loop& step : steps_) {
      axes.emplace_back(step.var, Index(0), step.extent);
      has_terms = And(std::move(has_terms), Gt(step.extent, 0));
    }
    const std::optional<Reduce> total =
        ReductionOf(StatementsOf(body()), axes, Expr());
    if (steps_.empty() || streams || !total || !MayRaise(*total, site_)) {
      loops.insert(loops.begin(), steps_.begin(), steps_.end());
      return band_.Finish(LoopNest(loops, body()).Build());
    }
    Store store = StatementsOf(body()).back().As<Store>();
    store.set_value(*total);
    return band_.Finish(If(has_terms, LoopNest(loops, store).Build()));
  }

 private:
  const Stmt& body() const { return band_.nest().body(); }

  bool IsLegal() const {
    Legality legality(band_.AsLoops(), depth(), site_);
    if (legality.AgainstParallel(VariablesOf(elements_))) return false;
    if (steps_.empty()) return true;
    if (!ReductionOf(StatementsOf(body()), {}, Expr())) return false;
    // No term may read what the nest writes.
    legality.Waive(StatementsOf(body()).back().As<Store>());
    return !legality.Find([](const Conflict& /*any*/) { return Bool(true); });
  }

  Site& site_;
  Band band_;
  std::vector<Loop> elements_;
  // The loops that accumulate, in their written order.
  std::vector<Loop> steps_;
  bool is_legal_ = false;
};

// Whether the nests that a loop was distributed into are better apart. Two of
// the greatest depth would each have to fetch what they read together.
bool AreBetterApart(const Stmt& nests, Site& site) {
  std::vector<size_t> depths;
  bool are_legal = true;
  bool gains = false;
  for (const Stmt& stmt : StatementsOf(nests)) {
    if (!stmt.Is<For>()) return false;
    const ElementNest nest(stmt.As<For>(), site);
    gains |= nest.gains();
    are_legal &= nest.is_legal();
    depths.push_back(nest.depth());
  }
  return gains || (are_legal &&
                   std::ranges::count(depths, std::ranges::max(depths)) == 1);
}

Stmt RaiseLoops(const Stmt& body, Site& site);

Stmt Raise(const For& loop, Site& site, bool may_distribute) {
  Stmt innermost = loop;
  while (innermost.Is<For>() &&
         innermost.As<For>().for_kind() == ForKind::kParallel)
    innermost = innermost.As<For>().body();
  if (ComputesOneElement(innermost)) return loop;
  const ElementNest nest(loop, site);
  if (nest.is_legal()) return nest.Build();
  if (!may_distribute) return {};
  Stmt apart;
  {
    const Site::Scope scope(site);
    apart = DistributeLoops(loop, site);
  }
  if (!apart.Is<Seq>() || !AreBetterApart(apart, site)) return {};
  std::vector<Stmt> nests;
  for (const Stmt& each : StatementsOf(apart)) {
    const Stmt raised = Raise(each.As<For>(), site, /*may_distribute=*/false);
    nests.push_back(raised ? raised
                           : site.MapBodies(each, [&](const Stmt& body) {
                               return RaiseLoops(body, site);
                             }));
  }
  return Sequence(nests);
}

Stmt RaiseLoops(const Stmt& body, Site& site) {
  // Loops on work-groups are the writer's own schedule.
  const auto has_device_loop = [](const Stmt& stmt) {
    return Any(stmt, [](const For& loop) {
      return loop.for_kind() >= ForKind::kGroupX;
    });
  };
  const bool is_on_device = has_device_loop(body);
  return site.TopDown(body, [&](const For& loop) -> Stmt {
    if (is_on_device && has_device_loop(loop)) return {};
    const Stmt raised = [&] {
      const Site::Quiet quiet(site);
      return Raise(WithLocalSumsAsLets(loop, site).As<For>(), site,
                   /*may_distribute=*/true);
    }();
    if (raised && raised != loop)
      site.Remark(loop, "is raised to parallel loops and reductions");
    return raised;
  });
}

}  // namespace

void RaiseKernels(Module& module, const PassContext& context) {
  for (size_t i = 0; i < module.size(); ++i) {
    const Function& written = module.function(i);
    if (!written.is_kernel() || IsScheduled(written) || AsAffineMap(written))
      continue;
    Function kernel = FlattenStorage(ExpandAffineMaps(written, module));
    Site site(kernel, context);
    Stmt body = RaiseLoops(kernel.body(), site);
    if (StructuralEqual(body, kernel.body())) continue;
    kernel.set_body(std::move(body));
    module.function(i) = std::move(kernel);
  }
}

}  // namespace weft
