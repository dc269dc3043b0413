#include "transforms/registry.h"

#include <cstdint>
#include <vector>

#include "absl/strings/ascii.h"
#include "runtime/status_macros.h"
#include "transforms/canonicalize/canonicalize.h"
#include "transforms/fuse/fuse_layers.h"
#include "transforms/fuse/fuse_loops.h"
#include "transforms/fuse/fuse_ops.h"
#include "transforms/fuse/fuse_rows.h"
#include "transforms/graph/bind_symbols.h"
#include "transforms/graph/choose_layout.h"
#include "transforms/graph/common_subexpressions.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/decompose_ops.h"
#include "transforms/graph/fold_constants.h"
#include "transforms/graph/fold_scales.h"
#include "transforms/graph/inline_calls.h"
#include "transforms/graph/last_row.h"
#include "transforms/graph/lift_functions.h"
#include "transforms/graph/narrow/use_integers.h"
#include "transforms/graph/narrow/widen_floats.h"
#include "transforms/graph/recognize/recognize_ops.h"
#include "transforms/hand/passes.h"
#include "transforms/loop/check_parallel.h"
#include "transforms/loop/distribute.h"
#include "transforms/loop/forward_stores.h"
#include "transforms/loop/generate_dma.h"
#include "transforms/loop/hoist.h"
#include "transforms/loop/primitives/site.h"
#include "transforms/loop/reorder.h"
#include "transforms/loop/reports.h"
#include "transforms/loop/unroll_passes.h"
#include "transforms/loop/vectorize_loops.h"
#include "transforms/lower/check_bounds.h"
#include "transforms/lower/convert_to_cfg.h"
#include "transforms/lower/flatten_storage.h"
#include "transforms/lower/lower_affine.h"
#include "transforms/lower/lower_kernel_ops.h"
#include "transforms/lower/lower_ops.h"
#include "transforms/lower/mark_signs.h"
#include "transforms/lower/parallel/parallelize_ops.h"
#include "transforms/lower/plan_memory.h"
#include "transforms/lower/size_tasks.h"
#include "transforms/lower/split_constant_stages.h"
#include "transforms/lower/use_aliases.h"
#include "transforms/schedule/gpu/grid_schedule.h"
#include "transforms/schedule/grid.h"
#include "transforms/schedule/raise_loops.h"
#include "transforms/schedule/schedule.h"
#include "transforms/simplify/casts.h"
#include "transforms/simplify/control_flow.h"
#include "transforms/simplify/loops.h"
#include "transforms/simplify/simplify.h"
#include "transforms/simplify/simplify_indices.h"
#include "transforms/simplify/subscripts.h"
#include "transforms/simplify/vectors.h"

namespace weft {

namespace {

Pass::Run AfterAffineMaps(Pass::Run run) {
  return [run = std::move(run)](Module& module, const PassContext& context,
                                const PassOptions& options) {
    LowerAffine(module);
    return run(module, context, options);
  };
}

const std::vector<Pass>& BuiltInPasses() {
  static const auto* const passes = new std::vector<Pass>{
      {"apply-schedule",
       "Take the steps of a schedule that is given as text",
       ApplySchedules,
       {},
       {},
       {"kernel", "steps"}},
      {"bind-symbols",
       "Give shape symbols of the public functions fixed values",
       BindSymbolsPass,
       {Pass::kAnyOption}},
      {"bind-to-grid",
       "Put the outermost parallel loops on a device's work-items",
       OnKernels(BindToGrid),
       {"items"}},
      {"canonicalize", "Apply the cheap local rewrites of every level",
       OnFunctions(std::nullopt, Canonicalize)},
      {"canonicalize-bindings", "Remove bindings that only pass a value on",
       OnFunctions(std::nullopt, CanonicalizeBindings)},
      {"canonicalize-graph",
       "Canonicalize the funcs, and leave the kernels as written",
       OnFunctions(Level::kGraph, Canonicalize)},
      {"check-bounds",
       "Check at run time each subscript that is not proved in range",
       AfterAffineMaps(OnFunctions(Level::kKernel, CheckBounds))},
      {"check-dependences", "List the dependences of each kernel",
       OnKernels(ReportDependences)},
      {"check-parallel",
       "Run in order each loop whose independence is not proved",
       OnKernels(CheckParallel)},
      {"check-regions",
       "List what each nest reads and writes, and its footprint",
       OnKernels(ReportRegions)},
      {"choose-layout",
       "Put the channels innermost in convolutions and what follows them",
       OnModule(ChooseLayout)},
      {"convert-to-cfg", "Turn loops and branches into blocks with arguments",
       AfterAffineMaps(OnFunctions(Level::kKernel, ConvertToCfg))},
      {"cse", "Compute each pure value once",
       OnFunctions(std::nullopt, EliminateCommonSubexpressions)},
      {"dce", "Remove unused bindings and private functions",
       OnModule(RemoveDeadCode)},
      {"decompose-ops", "Replace composite ops by their definitions",
       OnModule(DecomposeOps)},
      {"distribute", "Split loops over several statements",
       OnKernels(DistributeLoops)},
      {"flatten-storage", "Turn realized buffers into plain allocations",
       OnFunctions(Level::kKernel, FlattenStorage)},
      {"fold-constants",
       "Evaluate ops and generated kernels whose operands are constants",
       OnModule(FoldConstants)},
      {"fold-scales",
       "Fold scales into the weights of the convolutions before them",
       OnFunctions(Level::kGraph, FoldScales)},
      {"fold-small-constants",
       "Evaluate the constant ops that are quick to interpret",
       OnModule(FoldSmallConstants)},
      {"forward-stores", "Give loads the values that were just stored",
       OnKernels(ForwardStores)},
      {"fuse-layers",
       "Take bands of lines through consecutive products with weights",
       OnModule(FuseLayers)},
      {"fuse-loops", "Fuse producers with consumers, and loops that share data",
       OnKernels(FuseLoops)},
      {"fuse-ops", "Group ops that can share one loop nest", OnModule(FuseOps)},
      {"fuse-rows",
       "Take blocks of rows through several generated kernels at once",
       [](Module& module, const PassContext&, const PassOptions& options) {
         WEFT_ASSIGN_OR_RETURN(const int64_t whole,
                               NumberOption(options, "whole", 0, 0, 1));
         FuseRows(module, whole == 1);
         return absl::OkStatus();
       },
       {"whole"}},
      {"generate-dma",
       "Copy the regions that nests use into fast memory",
       OnKernels(GenerateDma),
       {"capacity", "double_buffer"}},
      {"hoist", "Move invariant code out of loops", OnKernels(HoistInvariants)},
      {"hoist-slices",
       "Compute only that position of a product which a slice takes",
       OnFunctions(Level::kGraph, HoistSlices)},
      {"inline", "Replace calls of small functions by their bodies",
       OnModule(InlineCalls)},
      {"interchange",
       "Reorder perfectly nested loops",
       OnKernels(InterchangeLoops),
       {"order"}},
      {"lift-functions", "Move nested functions to the module",
       OnModule(LiftFunctions)},
      {"list-loops", "List the loops of each kernel, as a schedule names them",
       OnModule(ListLoops)},
      {"lower-affine", "Replace calls of affine maps and sets by arithmetic",
       OnModule(LowerAffine)},
      {"lower-dma", "Turn DMA into copy loops",
       OnFunctions(Level::kKernel, LowerDma)},
      {"lower-ops", "Generate a kernel for each op or fused group",
       OnModule(LowerOps)},
      {"lower-vector-transfers",
       "Turn transfers into plain, masked or gathered accesses",
       OnFunctions(Level::kKernel, LowerVectorTransfers)},
      {"mark-parallel", "Mark the loops whose iterations are independent",
       OnKernels(MarkParallel)},
      {"mark-signs", "Write down which operands of a division are not negative",
       OnFunctions(Level::kKernel, MarkSigns)},
      {"op-stats",
       "Count nodes, ops, FLOPs and bytes",
       ReportStatistics,
       {"json"}},
      {"parallelize-ops",
       "Share scans, sorts, scatters and selections among a GPU's work-items",
       ParallelizeOps,
       {"items", "local"}},
      {"plan-memory", "Place the tensors between kernels in one arena",
       OnFunctions(Level::kGraph, PlanMemory)},
      {"promote-single-iteration",
       "Replace loops that run once by their bodies",
       SimplifyWith({SingleIterationPattern()})},
      {"raise-loops", "Find the parallel loops and reductions in written loops",
       OnModule(RaiseKernels)},
      {"recognize-ops",
       "Rebuild attention, norms and rotary embeddings from their parts",
       OnFunctions(Level::kGraph, RecognizeOps)},
      {"schedule", "Tile, pack, vectorise and thread nests of parallel loops",
       OnModule(ScheduleKernels)},
      {"schedule-grid",
       "Tile and stage nests of parallel loops for a GPU",
       ScheduleOnGrid,
       {"items", "local"}},
      {"simplify", "Simplify with what loops, branches and asserts guarantee",
       OnFunctions(std::nullopt, Simplify)},
      {"simplify-arithmetic", "Of simplify, the rules on numbers",
       SimplifyWith(ArithmeticPatterns())},
      {"simplify-branches", "Of simplify, ifs, asserts and predicates",
       SimplifyWith(BranchPatterns())},
      {"simplify-casts", "Of simplify, casts that change nothing",
       SimplifyWith(CastPatterns())},
      {"simplify-indices",
       "Multiply subscripts out, as schedules do, and drop decided tests",
       OnFunctions(Level::kKernel, SimplifyKernelIndices)},
      {"simplify-logic", "Of simplify, conditions and comparisons",
       SimplifyWith(LogicPatterns())},
      {"simplify-loops",
       "Of simplify, loops that run at most once or that count",
       SimplifyWith(LoopPatterns())},
      {"simplify-sequences",
       "Of simplify, scopes and statements that do nothing",
       SimplifyWith(SequencePatterns())},
      {"simplify-subscripts", "Of simplify, the canonical form of integer sums",
       SimplifyWith(SubscriptPatterns())},
      {"simplify-vectors", "Of simplify, ramps, broadcasts and shuffles",
       SimplifyWith(VectorPatterns())},
      {"size-tasks",
       "Keep a parallel loop on one thread where a call gives it little work",
       OnFunctions(Level::kKernel, SizeTasks)},
      {"split-constant-stages",
       "Move the packing of constants out of the kernels",
       OnModule(SplitConstantStages)},
      {"tile",
       "Run perfectly nested loops tile by tile",
       OnKernels(TileLoops),
       {"sizes"}},
      {"unroll",
       "Replace loops by copies of their bodies",
       OnKernels(UnrollLoops),
       {"factor"}},
      {"unroll-and-jam",
       "Unroll outer loops, and merge the copies of their inner loops",
       OnKernels(UnrollAndJamLoops),
       {"factor"}},
      {"use-aliases",
       "Let reshapes and slices of whole rows share their operand's memory",
       OnModule(UseAliases)},
      {"use-integers",
       "Turn products of dequantised tensors into products of integers",
       OnFunctions(Level::kGraph, UseIntegers)},
      {"widen-floats", "Compute chains of ops on 16-bit floats in f32",
       OnModule(WidenFloats)},
      {"vectorize",
       "Run loops in the lanes of vectors",
       OnKernels(VectorizeLoops),
       {"width"}},
  };
  return *passes;
}

std::vector<Pass>& Registry() {
  static auto* const passes = new std::vector<Pass>(BuiltInPasses());
  return *passes;
}

}  // namespace

List<Pass> AllPasses() { return Registry(); }

bool IsBuiltInPass(std::string_view name) {
  return std::ranges::count(BuiltInPasses(), name, &Pass::name) > 0;
}

absl::Status RegisterPass(Pass pass) {
  const auto is_in_names = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  };
  if (pass.name.empty() || !std::ranges::all_of(pass.name, is_in_names))
    return ErrorAt(Span(),
                   "a pass is named by letters, digits, - and _, unlike `",
                   pass.name, "`");
  if (pass.name == "default" ||
      std::ranges::count(Registry(), pass.name, &Pass::name) > 0)
    return ErrorAt(Span(), "there is already a pass `", pass.name, "`");
  Registry().push_back(std::move(pass));
  return absl::OkStatus();
}

}  // namespace weft
