#include "transforms/schedule/gpu/grid_schedule.h"

#include "absl/strings/str_cat.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "target/group_limits.h"
#include "transforms/schedule/attributes.h"
#include "transforms/schedule/gpu/access_probe.h"
#include "transforms/schedule/gpu/block_product.h"
#include "transforms/schedule/gpu/fused_attention.h"
#include "transforms/schedule/gpu/fused_rows.h"
#include "transforms/schedule/gpu/grid_chooser.h"
#include "transforms/schedule/gpu/panels.h"
#include "transforms/schedule/gpu/row_chain.h"
#include "transforms/schedule/gpu/shared_fold.h"
#include "transforms/schedule/gpu/staged_transpose.h"
#include "transforms/schedule/grid.h"
#include "transforms/schedule/marked_loops.h"
#include "transforms/schedule/scheduler.h"

namespace weft {
namespace {

// These fit any GPU.
constexpr GroupLimits kUsualLimits = {.items = 256,
                                      .local_bytes = int64_t{16} << 10};
// With fewer rows, a block of a product is mostly padding, and there are too
// few blocks.
constexpr int64_t kLeastRowsOfProduct = 8;

// Parallel loops around several nests, such as the borders of an image, as a
// copy of those loops around each. Null if `nest` is not that.
Stmt Distributed(const LoopNest& nest) {
  const List<Stmt> inner = StatementsOf(nest.body());
  if (nest.loops().empty() || inner.size() < 2 ||
      !std::ranges::all_of(inner, [](const Stmt& stmt) {
        return stmt.Is<For>() &&
               stmt.As<For>().for_kind() == ForKind::kParallel &&
               !Contains<Call>(stmt);
      }))
    return {};
  std::vector<Stmt> nests;
  for (const Stmt& stmt : inner)
    nests.push_back(Instantiate(LoopNest(nest.loops(), stmt).Build()));
  return Sequence(nests);
}

class GridScheduler {
 public:
  // `given` has a plan for each product that is computed in blocks, or none.
  GridScheduler(const Function& kernel, const PassContext& context,
                const GroupLimits& limits, std::vector<ProductPlan> given)
      : site_(kernel, context),
        scheduler_(kernel, site_),
        limits_(limits),
        given_(std::move(given)) {}

  absl::StatusOr<Stmt> Schedule(const Stmt& body) {
    const std::optional<RowChain> chain = RowChain::Of(body, scheduler_);
    Stmt scheduled = chain ? ScheduleChain(*chain) : ScheduleNests(body);
    if (!given_.empty() && products_ != given_.size())
      return absl::InvalidArgumentError(
          absl::StrCat("the number of products that take a plan is ", products_,
                       ", and the number of plans is ", given_.size()));
    WEFT_RETURN_IF_ERROR(misfit_);
    return scheduled;
  }

 private:
  Stmt ScheduleNests(const Stmt& body) {
    // A result of one element has no loop around it.
    if (Stmt nest = ScheduleNest(body)) return nest;
    return MapOutsideLoops(body, site_, [&](const Stmt& stmt) {
      if (stmt.Is<Alloc>() && scheduler_.is_generated())
        scheduler_.AddBuffer(stmt.As<Alloc>().buffer());
      if (!stmt.Is<For>() && !stmt.Is<Scope>()) return Stmt();
      const Stmt nest =
          ScheduleNest(stmt.Is<For>() ? stmt : stmt.As<Scope>().body());
      return nest && stmt.Is<Scope>() ? Scope(nest) : nest;
    });
  }

  // Where only the call tells how many rows there are, few get their own
  // version.
  Stmt ScheduleChain(const RowChain& chain) {
    for (const Alloc& alloc : chain.buffers)
      scheduler_.AddBuffer(alloc.buffer());
    Expr has_few_rows = Bool(false);
    const Stmt usual = ScheduleStages(chain, has_few_rows);
    if (AsInt(has_few_rows) == 0) return usual;
    has_few_rows_ = true;
    const Stmt few = ScheduleStages(chain, has_few_rows);
    return If(has_few_rows, few, usual);
  }

  // Adds to `has_few_rows` when an attention that it fuses had better not be.
  Stmt ScheduleStages(const RowChain& chain, Expr& has_few_rows) {
    const auto is_product = [](const ChainStage& stage) {
      return stage.kind == ChainStage::Kind::kProduct;
    };
    const List<ChainStage> stages = chain.stages;
    std::vector<Stmt> launches;
    for (size_t first = 0, end = 0; first < stages.size(); first = end) {
      const size_t next_product =
          std::find_if(stages.begin() + first + 1, stages.end(), is_product) -
          stages.begin();
      end = is_product(stages[first]) ? first + 1 : next_product;
      Stmt fused = end > first + 1
                       ? FuseRowStages(chain, first, end, limits_, scheduler_)
                       : Stmt();
      if (is_product(stages[first]) && next_product < stages.size() &&
          !has_few_rows_) {
        if (const std::optional<FusedAttention> attention = FuseAttention(
                chain, first, next_product, limits_, scheduler_)) {
          fused = attention->launch;
          end = next_product + 1;
          has_few_rows =
              Or(has_few_rows, Lt(attention->rows, kLeastRowsOfAttention));
        }
      }
      if (fused) launches.push_back(Scope(fused));
      for (size_t i = first; i < end && !fused; ++i)
        launches.push_back(Scope(ScheduleNests(stages[i].nest)));
    }
    std::vector<Stmt> stmts;
    const Stmt all = Sequence(launches);
    std::ranges::copy_if(
        chain.buffers, std::back_inserter(stmts),
        [&](const Alloc& alloc) { return Uses(all, alloc.buffer()); });
    stmts.push_back(all);
    return Instantiate(Sequence(stmts));
  }

  // Null if `root` is no nest that stores one element.
  Stmt ScheduleNest(const Stmt& root) {
    LoopNest nest = ParallelNestAt(root, site_);
    if (const Stmt apart = Distributed(nest)) return ScheduleNests(apart);
    if (!ComputesOneElement(nest.body()) ||
        (nest.loops().empty() && !Contains<Reduce>(root)))
      return {};
    scheduler_.Simplify(nest);
    if (EstimateTrips(nest.loops(), 1) == 0) return Nop();
    if (!Contains<Reduce>(nest.body())) {
      const Stmt staged = StageTranspose(nest, limits_, scheduler_);
      return staged ? staged : ElementForEachItem(std::move(nest));
    }
    std::optional<ReductionNest> reduction =
        scheduler_.HasDataBounds(nest, root) ? std::nullopt : ReductionOf(nest);
    if (!reduction) return ElementForEachItem(std::move(nest));
    if (!reduction->contraction) return ScheduleUntiled(*reduction);
    const Panels panels = PackWeights(*reduction, scheduler_);
    nest.set_body(panels.body);
    reduction = ReductionOf(nest);
    return Sequence(
        {panels.packing, reduction ? ScheduleProduct(*reduction)
                                   : ElementForEachItem(std::move(nest))});
  }

  static std::optional<ReductionNest> ReductionOf(const LoopNest& nest) {
    std::optional<ReductionNest> plain =
        ReductionNest::Of(nest.loops(), nest.body());
    return plain ? plain : ReductionNest::OfBlocks(nest.loops(), nest.body());
  }

  Stmt ScheduleProduct(const ReductionNest& nest) {
    const std::optional<GridProduct> product =
        has_few_rows_ ? std::nullopt : GridProduct::Of(nest, scheduler_);
    const std::optional<ProductPlan> chosen =
        product ? ChooseProductPlan(*product, limits_, scheduler_)
                : std::nullopt;
    if (!chosen) return ScheduleUntiled(nest);
    const ProductPlan plan = TakePlan(*product, *chosen);
    site_.context().Remark(nest.span(), PrintPlan(plan));
    const Stmt tiled = BuildProduct(*product, plan, scheduler_);
    // A decoder's step and its prompt share a kernel. No window has so few
    // rows.
    const Expr rows = product->rows.extent();
    if (AsInt(rows) || nest.reduce.axes().size() > 1 ||
        EstimateTrips(product->rows.loops(), 1) >= kLeastRowsOfProduct)
      return tiled;
    return If(Lt(rows, kLeastRowsOfProduct), Instantiate(ScheduleUntiled(nest)),
              tiled);
  }

  ProductPlan TakePlan(const GridProduct& product, const ProductPlan& chosen) {
    if (++products_ > given_.size()) return chosen;
    const ProductPlan& given = given_[products_ - 1];
    const Obstacle obstacle =
        AgainstPlan(product, chosen, given, limits_, site_.context().strict_fp);
    if (!obstacle) return given;
    misfit_.Update(absl::InvalidArgumentError(
        absl::StrCat(*obstacle, " in ", PrintPlan(given),
                     "; the automatic plan is ", PrintPlan(chosen))));
    return chosen;
  }

  Stmt ScheduleUntiled(const ReductionNest& nest) {
    const std::optional<GridFold> fold = GridFold::Of(nest, scheduler_);
    const std::optional<FoldPlan> plan =
        fold ? ChooseFoldPlan(*fold, limits_, scheduler_) : std::nullopt;
    if (!plan) return ElementForEachItem(LoopNest(nest.loops, nest.Body()));
    site_.context().Remark(nest.span(), PrintPlan(*plan));
    return BuildFold(*fold, *plan, scheduler_);
  }

  // Neighbouring work-items take neighbouring elements, or vectors of them.
  Stmt ElementForEachItem(LoopNest nest) {
    if (nest.loops().empty()) return nest.Build();
    const Loop last = nest.loops().back();
    const int64_t lanes =
        Contains<Reduce>(nest.body())
            ? 1
            : AccessProbe(scheduler_.facts(), {nest.loops()})
                  .AlignedLanes(nest.body(), FusedLoops({last}));
    if (lanes > 1) {
      const Var lane = nest.Split(last.var, lanes, Tail::kGuard).inner;
      nest = LoopNest({nest.loops().begin(), nest.loops().end() - 1},
                      EachLane(lane, lanes, nest.body()));
    }
    return scheduler_.VectorizeMarked(
        scheduler_.Flatten(OnWorkItems(std::move(nest), limits_.items)));
  }

  Site site_;
  Scheduler scheduler_;
  GroupLimits limits_;
  std::vector<ProductPlan> given_;
  size_t products_ = 0;
  absl::Status misfit_;
  bool has_few_rows_ = false;
};

absl::StatusOr<Stmt> FollowPlans(const Function& kernel, const Expr& text,
                                 const PassContext& context,
                                 const GroupLimits& limits) {
  if (IsScheduled(kernel))
    return absl::InvalidArgumentError("it is scheduled already");
  if (!text.Is<String>())
    return absl::InvalidArgumentError("the attribute `plan` must be a string");
  if (text.As<String>().value().starts_with("plan("))
    return absl::InvalidArgumentError(
        "`plan(...)` is for a processor, and this kernel is scheduled for a "
        "GPU; remove the plan, or give a `grid(...)`");
  WEFT_ASSIGN_OR_RETURN(std::vector<ProductPlan> given,
                        ParseProductPlans(text.As<String>().value()));
  absl::StatusOr<Stmt> body =
      GridScheduler(kernel, context, limits, std::move(given))
          .Schedule(kernel.body());
  if (body.ok() || !context.strict_fp) return body;
  // Validation tries every pass with strict floats, which rule out some blocks.
  context.Remark(kernel.span(),
                 "with strict floats, the given plan is dropped: ",
                 body.status().message());
  return GridScheduler(kernel, context, limits, {}).Schedule(kernel.body());
}

absl::StatusOr<Function> ScheduleKernel(Function kernel,
                                        const PassContext& context,
                                        const GroupLimits& limits) {
  if (const Expr text = kernel.attributes().Find(kPlanAttribute)) {
    const absl::StatusOr<Stmt> body =
        FollowPlans(kernel, text, context, limits);
    if (!body.ok())
      return ErrorAt(kernel.span(),
                     "the plan does not fit: ", body.status().message());
    kernel.set_body(*body);
    return MarkedAsScheduled(std::move(kernel));
  }
  if (IsScheduled(kernel)) return CarryOutMarks(std::move(kernel), context);
  WEFT_ASSIGN_OR_RETURN(
      Stmt body,
      GridScheduler(kernel, context, limits, {}).Schedule(kernel.body()));
  if (!StructuralEqual(body, kernel.body())) kernel.set_body(std::move(body));
  return kernel;
}

}  // namespace

absl::Status ScheduleOnGrid(Module& module, const PassContext& context,
                            const PassOptions& options) {
  GroupLimits limits;
  WEFT_ASSIGN_OR_RETURN(
      limits.items,
      NumberOption(options, "items", kUsualLimits.items, 1, 1024));
  WEFT_ASSIGN_OR_RETURN(
      limits.local_bytes,
      NumberOption(options, "local", kUsualLimits.local_bytes, 0, INT32_MAX));
  return OnFunctions(Level::kKernel, [&](Function kernel) {
    return ScheduleKernel(std::move(kernel), context, limits);
  })(module, context, options);
}

}  // namespace weft
