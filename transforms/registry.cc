#include "transforms/registry.h"

#include <vector>

#include "transforms/graph/choose_layout.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/decompose_ops.h"
#include "transforms/graph/fold_constants.h"
#include "transforms/graph/fold_scales.h"
#include "transforms/graph/fuse_ops.h"
#include "transforms/lower/check_bounds.h"
#include "transforms/lower/convert_to_cfg.h"
#include "transforms/lower/flatten_storage.h"
#include "transforms/lower/lower_ops.h"
#include "transforms/lower/plan_memory.h"
#include "transforms/lower/split_constant_stages.h"
#include "transforms/schedule/schedule.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {

List<Pass> AllPasses() {
  static const auto* const passes = new std::vector<Pass>{
      {"check-bounds",
       "Check at run time each subscript that is not proved in range",
       OnFunctions(Level::kKernel, CheckBounds)},
      {"choose-layout",
       "Put the channels innermost in convolutions and what follows them",
       OnModule(ChooseLayout)},
      {"convert-to-cfg", "Turn loops and branches into blocks with arguments",
       OnFunctions(Level::kKernel, ConvertToCfg)},
      {"dce", "Remove unused bindings and private functions",
       OnModule(RemoveDeadCode)},
      {"decompose-ops", "Replace composite ops by their definitions",
       OnModule(DecomposeOps)},
      {"flatten-storage", "Turn realized buffers into plain allocations",
       OnFunctions(Level::kKernel, FlattenStorage)},
      {"fold-constants",
       "Evaluate ops and generated kernels whose operands are constants",
       OnModule(FoldConstants)},
      {"fold-scales",
       "Fold batch norms and biases into the convolutions before them",
       OnFunctions(Level::kGraph, FoldScales)},
      {"fold-small-constants",
       "Evaluate the constant ops that are quick to interpret",
       OnModule(FoldSmallConstants)},
      {"fuse-ops", "Group ops that can share one loop nest", OnModule(FuseOps)},
      {"lower-ops", "Generate a kernel for each op or fused group",
       OnModule(LowerOps)},
      {"plan-memory", "Place the tensors between kernels in one arena",
       OnFunctions(Level::kGraph, PlanMemory)},
      {"schedule", "Tile, pack, vectorise and thread nests of parallel loops",
       OnFunctions(Level::kKernel, Schedule)},
      {"simplify-indices",
       "Put subscripts in canonical form and drop decided tests",
       OnFunctions(Level::kKernel, SimplifyKernelIndices)},
      {"split-constant-stages",
       "Move the packing of constants out of the kernels",
       OnModule(SplitConstantStages)},
  };
  return *passes;
}

}  // namespace weft
