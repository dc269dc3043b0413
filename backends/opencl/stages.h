// Cuts a kernel into launches. Each outermost loop over work-groups is one, and
// what lies between them runs on a single work-item.

#ifndef WEFT_BACKENDS_OPENCL_STAGES_H_
#define WEFT_BACKENDS_OPENCL_STAGES_H_

#include <cstdint>
#include <vector>

#include "ir/nodes.h"
#include "runtime/opencl/devices.h"
#include "transforms/loop/primitives/loop_nest.h"

namespace weft::opencl {

// The host computes an `index` of up to this many nodes.
inline constexpr int kMaxHostNodes = 1024;

struct StagePlan {
  // What it needs of the statements before it. Running those again has no
  // effect, and puts the same buffers at the same places on the heap.
  std::vector<Stmt> declarations;
  std::vector<Loop> groups;
  int64_t items = 1;
  Stmt body;
  // The kernel's loop over work-groups, if it has groups.
  Stmt source = {};
  // Indices that are 0 where a branch leaves this stage out, and otherwise 1.
  // They spare the launch and its buffers, but the code does not rely on them.
  std::vector<Expr> guards = {};
};

std::vector<StagePlan> PlanStages(const Function& kernel, const Device& device);

// Whether the variable of a loop over work-items is the work-item's number.
bool CountsItems(const For& loop);

// Whether it is all of its source, with one dimension.
bool IsViewOfWhole(const View& view);

// Whether each work-item of `group` uses only its own row of `buffer`, which
// can then live in its registers.
bool HasRowForEachItem(const Stmt& group, const Var& buffer, int64_t items);

// Those buffers of `group` that its `items` work-items share in local memory.
std::vector<Var> LocalBuffers(const Stmt& group, int64_t items);

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_STAGES_H_
