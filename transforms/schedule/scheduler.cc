#include "transforms/schedule/scheduler.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/module.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/graph/outline.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/fast_path.h"
#include "transforms/loop/primitives/vectorize.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {
namespace {

// About ten microseconds of vector operations, against one to start the
// threads.
constexpr int64_t kLeastParallelOperations = 1 << 13;
// So many tasks give 64 threads even shares.
constexpr int64_t kEnoughTasks = 256;
// A task of fewer stores is dwarfed by the divisions that find its place, so
// fewer such tasks have to do.
constexpr int64_t kSmallTask = 128;
constexpr int64_t kEnoughSmallTasks = 32;
// Larger bodies are not worth unrolling.
constexpr int kMaxNodes = 1 << 14;

// No processor divides vectors of integers, and a scalar takes a reciprocal.
bool DividesEachLane(const For& loop) {
  bool divides = false;
  Walk<Sharing::kDag>(loop.body(), [&](const Expr& expr) {
    const auto* binary = expr.TryAs<Binary>();
    divides |= binary != nullptr && binary->dtype() == DType::kIndex &&
               IsDivision(binary->op()) && !binary->rhs().Is<IntConst>() &&
               Uses(binary->lhs(), loop.var());
    return expr.Is<Conditional>() ? WalkStep::kSkip : WalkStep::kContinue;
  });
  return divides && !Contains<For>(loop.body());
}

// Roughly, how many stores of a vector `code` makes.
int64_t EstimateStores(const Node& code) {
  constexpr int64_t kHuge = int64_t{1} << 30;
  int64_t stores = 0;
  Walk(code, [&](const Node& node) {
    if (const auto* loop = node.TryAs<For>()) {
      const int64_t trips =
          loop->for_kind() == ForKind::kVectorized
              ? 1
              : EstimateTrips({{loop->var(), loop->end()}}, kEnoughSmallTasks);
      stores += trips * WithStack([&] { return EstimateStores(loop->body()); });
      return WalkStep::kSkip;
    }
    if (node.Is<Store>()) stores += Contains<Reduce>(node) ? kSmallTask : 1;
    return node.Is<Stmt>() ? WalkStep::kContinue : WalkStep::kSkip;
  });
  return std::min(stores, kHuge);
}

// Whether the loop at `next` should join those before it in the parallel loop.
bool NeedsMoreTasks(const LoopNest& nest, size_t next) {
  const List<Loop> chosen = List<Loop>(nest.loops()).first(next);
  int64_t stores = EstimateStores(nest.body());
  for (const Loop& loop : List<Loop>(nest.loops()).subspan(next + 1)) {
    if (loop.kind != ForKind::kVectorized && stores < kSmallTask)
      stores *= EstimateTrips({loop}, kEnoughSmallTasks);
  }
  if (stores >= kSmallTask) return EstimateTrips(chosen, 1) < kEnoughTasks;
  // The first symbolic extent is likely a batch of one, and the others are not.
  return EstimateTrips(chosen.first(1), 1) *
             EstimateTrips(chosen.subspan(1), kEnoughSmallTasks) <
         kEnoughSmallTasks;
}

}  // namespace

Scheduler::Scheduler(const Function& kernel, Site& site)
    : site_(site), is_generated_(IsGenerated(kernel)) {
  for (const Var& param : kernel.params()) {
    if (!param.type().Is<TensorType>()) continue;
    buffers_.push_back(param);
    if (IsConstantParameter(kernel, param)) constants_.push_back(param);
    if (IsMildParameter(kernel, param)) mild_.push_back(param);
  }
}

bool Scheduler::IsConstant(const Expr& buffer) const {
  return std::ranges::find(constants_, buffer) != constants_.end();
}

bool Scheduler::IsMild(const Expr& buffer) const {
  return std::ranges::count(mild_, buffer) > 0;
}

int64_t Scheduler::EstimateElements(List<Loop> loops) const {
  return EstimateTrips(
      loops, outer_ ? kTypicalExtent : kTypicalExtent * kTypicalExtent);
}

int Scheduler::LanesFor(const Node& body) const {
  int widest = 1;
  Walk<Sharing::kDag>(body, [&](const Expr& expr) {
    if (expr.type().Is<TensorType>())
      widest = std::max(widest, ByteWidth(expr.dtype()));
    // Whatever is not a narrow integer is computed on as at least 32 bits.
    if (expr.type().Is<ScalarType>() && expr.dtype() != DType::kIndex &&
        (!IsInteger(expr.dtype()) || ByteWidth(expr.dtype()) > 2))
      widest = std::max(widest, 4);
    if (expr.Is<Cast>())
      widest = std::max(
          widest, expr.As<Cast>().value().dtype() == DType::kIndex ? 4 : 2);
  });
  if (body.Is<Var>()) widest = std::max(widest, 4);
  return std::max(1, target().vector_bytes / widest);
}

bool Scheduler::HasDataBounds(const LoopNest& nest, const Stmt& root) {
  const auto is_data = [&](const Var& var) {
    return var.type().IsScalar(DType::kIndex) && facts().IsData(var) &&
           !Any(root, [&](const Definition& own) { return own.var() == var; });
  };
  return Any(nest.body(), [&](const Axis& axis) { return Any(axis, is_data); });
}

void Scheduler::Simplify(LoopNest& nest) {
  const Facts::Scope scope(facts());
  std::vector<Loop> loops = nest.loops();
  for (Loop& loop : loops) {
    loop.extent =
        SimplifyIndices(Evaluate(loop.extent), facts()).As<Evaluate>().value();
  }
  // Only now, since an extent must hold even where an outer loop is empty.
  for (const Loop& loop : loops) {
    facts().LearnRange(loop.var, Index(0), loop.extent);
  }
  nest = LoopNest(std::move(loops), SimplifyIndices(nest.body(), facts()));
}

bool Scheduler::IsWorthThreads(int64_t operations) const {
  // The threads already share the blocks. In a loop, they would wake each time.
  return (may_be_one_block_ || EstimateTrips(blocks_, 2) <= 1) &&
         (outer_ ? operations / 4 : operations) >= kLeastParallelOperations;
}

void Scheduler::ShareAmongThreads(LoopNest& nest, size_t available) {
  const std::vector<Loop> loops = nest.loops();
  size_t count = std::min<size_t>(available, 1);
  while (count < available && NeedsMoreTasks(nest, count)) ++count;
  for (const Loop& loop : loops) {
    if (loop.kind == ForKind::kParallel)
      nest.set_kind(loop.var, ForKind::kSerial);
  }
  if (count > 0)
    nest.set_kind(nest.Fuse(VariablesOf(List<Loop>(loops).first(count))),
                  ForKind::kParallel);
}

Stmt Scheduler::InBlocks(std::vector<Loop> blocks, int64_t operations,
                         absl::FunctionRef<Stmt()> schedule) {
  blocks_ = std::move(blocks);
  Stmt body;
  {
    const Facts::Scope scope(facts());
    for (const Loop& loop : blocks_)
      facts().LearnRange(loop.var, Index(0), loop.extent);
    body = schedule();
  }
  LoopNest nest(std::exchange(blocks_, {}), std::move(body));
  Parallelize(nest, nest.loops().size(), operations);
  stages_.push_back(nest.Build());
  return Sequence(std::exchange(stages_, {}));
}

Stmt Scheduler::InOneOrManyBlocks(const Loop& blocks,
                                  absl::FunctionRef<Stmt()> schedule) {
  may_be_one_block_ = true;
  Stmt loops = InBlocks({blocks}, INT32_MAX, schedule);
  may_be_one_block_ = false;
  return loops;
}

Let Scheduler::BindFactor(const Expr& value, int64_t most) {
  const Var factor = IndexVar("factor");
  facts().LearnRange(factor, Index(1), Index(most + 1));
  return {factor, Max(Min(value, most), 1)};
}

void Scheduler::AddStage(const Alloc& storage,
                         absl::FunctionRef<Stmt()> schedule) {
  std::vector<Loop> blocks = std::exchange(blocks_, {});
  Stmt fill = schedule();
  // It was simplified in the knowledge that there is a block.
  if (Any(fill, [](const Var& var) {
        return var.type().Is<TensorType>() &&
               !var.type().As<TensorType>().static_shape();
      })) {
    for (const Loop& loop : blocks) {
      if (!loop.extent.Is<IntConst>())
        fill = If(Gt(loop.extent, 0), std::move(fill));
    }
  }
  blocks_ = std::move(blocks);
  stages_.push_back(Sequence({storage, Scope(std::move(fill))}));
}

Stmt Scheduler::Flatten(Stmt stmt, List<Let> extents) {
  const auto spell = [&](const Expr& dim) {
    for (const Let& extent : extents) {
      const Stmt gap = SimplifyIndices(Evaluate(dim - extent.value()), facts());
      if (gap.As<Evaluate>().value().Is<IntConst>())
        return extent.var() + gap.As<Evaluate>().value();
    }
    return dim;
  };
  return SimplifyIndices(WithFlatViews(std::move(stmt), buffers_, spell),
                         facts());
}

Stmt Scheduler::VectorizeMarked(Stmt stmt) const {
  return Rewrite(std::move(stmt), [&](For loop) -> Stmt {
    if (loop.for_kind() != ForKind::kVectorized) return loop;
    if (std::optional<Stmt> vectorized =
            DividesEachLane(loop) ? std::nullopt : Vectorize(loop)) {
      return Rewrite(*std::move(vectorized), [](Store store) {
        return WithFastPathInside(std::move(store));
      });
    }
    context().Remark(loop.span(), "the loop over ", loop.var().name(),
                     " stays scalar");
    loop.set_for_kind(ForKind::kSerial);
    return loop;
  });
}

bool AreKnownBefore(List<Expr> subscripts, const Stmt& body) {
  const Shape place(subscripts);
  return IsStable(place) && !Contains<Checked>(place) &&
         !Any(body,
              [&](const Definition& own) { return Uses(place, own.var()); });
}

bool ComputesOneElement(const Stmt& body) {
  const List<Stmt> stmts = StatementsOf(body);
  if (stmts.empty() || !stmts.back().Is<Store>() ||
      !std::all_of(stmts.begin(), stmts.end() - 1,
                   [](const Stmt& s) { return s.Is<Let>(); })) {
    return false;
  }
  int nodes = 0;
  return Walk(body, [&](const Expr& expr) {
    return ++nodes > kMaxNodes || expr.lanes() > 1 || expr.Is<Call>()
               ? WalkStep::kStop
               : WalkStep::kContinue;
  });
}

}  // namespace weft
