#include "backends/opencl/barriers.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "analysis/facts.h"
#include "analysis/loops/integer_set.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/schedule/grid.h"

namespace weft::opencl {
namespace {

// The search is cubic in the steps, so a larger group keeps all its barriers.
constexpr size_t kMostSteps = 512;

// Accesses of one buffer that the search cannot tell apart.
struct Touch {
  Var root;
  bool is_local = false;
  bool is_write = false;
  // The bit of each axis whose subscript is the work-item's number.
  uint64_t own_axes = 0;
  // For each axis, the subscript if the whole group shares it, or else null.
  // There are none for a view, whose axes are not those of its root.
  std::vector<Expr> shared = {};

  friend bool operator==(const Touch& a, const Touch& b) {
    const auto is_same = [](const Expr& x, const Expr& y) {
      return x && y ? StructuralEqual(x, y) : x == y;
    };
    return a.root == b.root && a.is_write == b.is_write &&
           a.own_axes == b.own_axes &&
           std::ranges::equal(a.shared, b.shared, is_same);
  }
};

// A node of the group's flow graph.
struct Step {
  // Null at a step that only joins or parts ways.
  Stmt loop = Stmt();
  std::vector<Touch> touches = {};
  // The step that heads the innermost serial loop around it, and how many such
  // loops there are.
  size_t header = 0;
  int depth = 0;
  // Control passes it to start a serial loop's next round.
  bool ends_round = false;
  std::vector<size_t> next = {};
};

class FlowGraph {
 public:
  // Empty if a loop over work-items stands where this cannot follow it.
  static std::vector<Step> Of(const StagePlan& plan) {
    FlowGraph graph;
    for (const Stmt& declaration : plan.declarations) {
      if (const auto* view = declaration.TryAs<View>()) graph.Learn(*view);
    }
    graph.Visit(plan.body);
    if (graph.is_lost_ || graph.steps_.size() > kMostSteps) return {};
    return std::move(graph.steps_);
  }

 private:
  // Adds a step after the latest one.
  size_t Add(Step step) {
    step.header = header_;
    step.depth = depth_;
    steps_[latest_].next.push_back(steps_.size());
    steps_.push_back(std::move(step));
    return latest_ = steps_.size() - 1;
  }

  Var RootOf(const Var& buffer) const {
    const auto view = roots_.find(buffer);
    return view != roots_.end() ? view->second : buffer;
  }
  void Learn(const View& view) {
    const Var root = RootOf(view.source());
    roots_[view.buffer()] = root;
  }

  // The expression without the group's lets, or null if it may not be shared.
  Expr Pinned(const Expr& expr) const {
    if (!IsSmallInteger(expr.type()) || !IsStable(expr)) return {};
    const Expr pinned = Substitute(expr, lets_);
    return IsStable(pinned) ? pinned : Expr();
  }

  void Visit(const Stmt& stmt) {
    if (stmt.Is<For>() && IsItemLoop(stmt.As<For>())) {
      Add({stmt, TouchesOf(stmt.As<For>())});
      return;
    }
    for (const Node& child : stmt.children()) {
      is_lost_ |= child && !child.Is<Stmt>() &&
                  Any(child, [](const For& loop) { return IsItemLoop(loop); });
    }
    if (const auto* seq = stmt.TryAs<Seq>()) {
      for (const Stmt& each : seq->stmts()) Visit(each);
    } else if (const auto* let = stmt.TryAs<Let>()) {
      const Expr value = Pinned(let->value());
      lets_.emplace_back(let->var(), value ? value : let->var().Fresh());
    } else if (const auto* view = stmt.TryAs<View>()) {
      Learn(*view);
    } else if (const auto* alloc = stmt.TryAs<Alloc>()) {
      roots_.erase(alloc->buffer());
      locals_.insert(alloc->buffer());
    } else if (const auto* branch = stmt.TryAs<If>()) {
      const size_t before = latest_;
      VisitRegion(branch->then_body());
      const size_t after_then = std::exchange(latest_, before);
      VisitRegion(branch->else_body());
      const size_t join = Add({});
      steps_[after_then].next.push_back(join);
    } else if (const auto* loop = stmt.TryAs<For>()) {
      VisitRounds(loop->body());
    } else if (const auto* repeat = stmt.TryAs<While>()) {
      VisitRounds(repeat->body());
    } else {
      for (const Node& child : stmt.children()) {
        if (child && child.Is<Stmt>()) VisitRegion(child.As<Stmt>());
      }
    }
  }

  void VisitRegion(const Stmt& body) {
    const size_t outer = lets_.size();
    WithStack([&] { Visit(body); });
    lets_.resize(outer);
  }

  void VisitRounds(const Stmt& body) {
    const size_t header = Add({});
    const size_t outer = std::exchange(header_, header);
    ++depth_;
    VisitRegion(body);
    const size_t end = Add({.ends_round = true});
    steps_[end].next.push_back(header);
    --depth_;
    header_ = outer;
    latest_ = header;
  }

  std::vector<Touch> TouchesOf(const For& loop) {
    absl::flat_hash_set<Var> own;
    Walk(loop, [&](const Definition& defined) { own.insert(defined.var()); });
    const bool counts_items = CountsItems(loop);
    std::vector<Touch> touches;
    const auto record = [&](const Var& buffer, List<Expr> indices,
                            bool is_write) {
      const Var root = RootOf(buffer);
      if (!root.is_mutable() || own.contains(root)) return;
      Touch touch = {root, locals_.contains(root), is_write};
      for (size_t axis = 0; buffer == root && axis < indices.size(); ++axis) {
        const Expr& index = indices[axis];
        if (counts_items && index == loop.var())
          touch.own_axes |= uint64_t{1} << axis;
        const bool varies =
            Any(index, [&](const Var& var) { return own.contains(var); });
        touch.shared.push_back(varies ? Expr() : Pinned(index));
      }
      if (std::ranges::count(touches, touch) == 0)
        touches.push_back(std::move(touch));
    };
    Walk(loop.body(), [&](const Node& node) {
      if (const auto* view = node.TryAs<View>()) {
        Learn(*view);
      } else if (const auto* load = node.TryAs<Load>()) {
        record(load->buffer().As<Var>(), load->indices(), /*is_write=*/false);
      } else if (const auto* store = node.TryAs<Store>()) {
        record(store->buffer(), store->indices(), /*is_write=*/true);
      }
    });
    return touches;
  }

  std::vector<Step> steps_ = std::vector<Step>(1);
  size_t latest_ = 0;
  size_t header_ = 0;
  int depth_ = 0;
  bool is_lost_ = false;
  std::vector<Replacement> lets_;
  absl::flat_hash_map<Var, Var> roots_;
  absl::flat_hash_set<Var> locals_;
};

bool AlwaysDiffer(const Expr& a, const Expr& b) {
  if (!a || !b || StructuralEqual(a, b)) return false;
  if (AsInt(a) && AsInt(b)) return true;
  const Facts facts(IndexData::kIsExact);
  IntegerSet equal(facts, IndexData::kIsExact);
  equal.Require(Eq(a, b));
  return equal.HasPoint() == false;
}

// `is_same_round` says that each variable has one value in both.
bool MayRace(const Touch& a, const Touch& b, bool is_same_round) {
  if (a.root != b.root || (!a.is_write && !b.is_write) ||
      (a.own_axes & b.own_axes) != 0)
    return false;
  const size_t axes =
      is_same_round ? std::min(a.shared.size(), b.shared.size()) : 0;
  for (size_t axis = 0; axis < axes; ++axis) {
    if (AlwaysDiffer(a.shared[axis], b.shared[axis])) return false;
  }
  return true;
}

// Places the barriers for local memory, or those for global memory.
class Search {
 public:
  Search(const std::vector<Step>& steps, bool is_local)
      : steps_(steps), is_local_(is_local), has_barrier_(steps.size()) {}

  // Starts with all barriers, and drops those in the innermost loops first.
  std::vector<bool> Run() && {
    std::vector<size_t> loops;
    for (size_t i = 0; i < steps_.size(); ++i) {
      has_barrier_[i] = !!steps_[i].loop;
      if (has_barrier_[i]) loops.push_back(i);
    }
    std::ranges::sort(loops, {},
                      [&](size_t i) { return std::pair(-steps_[i].depth, i); });
    for (const size_t candidate : loops) {
      has_barrier_[candidate] = false;
      has_barrier_[candidate] = std::ranges::any_of(loops, [&](size_t first) {
        return !has_barrier_[first] && RacesWithLater(first);
      });
    }
    return std::move(has_barrier_);
  }

 private:
  // With any step that control can reach from `first` before a barrier.
  bool RacesWithLater(size_t first) {
    std::vector<std::array<bool, 2>> seen(steps_.size());
    std::vector<std::pair<size_t, bool>> open = {{first, false}};
    while (!open.empty()) {
      const auto [from, had_repeated] = open.back();
      open.pop_back();
      const bool has_repeated = had_repeated || steps_[from].ends_round;
      for (const size_t to : steps_[from].next) {
        if (std::exchange(seen[to][has_repeated ? 1 : 0], true)) continue;
        if (Races(first, to,
                  !has_repeated && steps_[first].header == steps_[to].header))
          return true;
        if (!has_barrier_[to]) open.emplace_back(to, has_repeated);
      }
    }
    return false;
  }

  bool Races(size_t first, size_t later, bool is_same_round) {
    const auto [known, is_new] =
        races_.try_emplace({first, later, is_same_round});
    if (!is_new) return known->second;
    for (const Touch& a : steps_[first].touches) {
      for (const Touch& b : steps_[later].touches) {
        if (a.is_local == is_local_ && MayRace(a, b, is_same_round))
          return known->second = true;
      }
    }
    return false;
  }

  const std::vector<Step>& steps_;
  const bool is_local_;
  std::vector<bool> has_barrier_;
  absl::flat_hash_map<std::tuple<size_t, size_t, bool>, bool> races_;
};

}  // namespace

Barriers PlaceBarriers(const StagePlan& plan) {
  const std::vector<Step> steps = FlowGraph::Of(plan);
  const std::vector<bool> local = Search(steps, /*is_local=*/true).Run();
  const std::vector<bool> global = Search(steps, /*is_local=*/false).Run();
  Barriers barriers;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].loop) continue;
    // One node may stand in several places.
    Fence& fence = barriers[steps[i].loop];
    fence.is_local |= local[i];
    fence.is_global |= global[i];
  }
  return barriers;
}

}  // namespace weft::opencl
