// The programs on which Weft's functors and their peers are timed.

#ifndef WEFT_BENCHMARKS_MICRO_IR_PROGRAMS_H_
#define WEFT_BENCHMARKS_MICRO_IR_PROGRAMS_H_

#include <cstdint>
#include <string_view>

#include "ir/module.h"
#include "ir/nodes.h"

namespace weft {

enum class ProgramShape : uint8_t {
  kChain,   // ((x + y) * y + y) * y ...
  kTree,    // Balanced, with sums and products on alternate levels.
  kLets,    // The chain, with a `let` for each operator.
  kLayers,  // A graph of tensor ops: see graph_programs.h.
  kModel,  // Copies of the scheduled kernels of the model in $WEFT_BENCH_MODEL.
};

inline constexpr int64_t kProgramSizes[] = {10'000, 100'000, 500'000,
                                            1'000'000};

std::string_view NameOf(ProgramShape shape);

// A chain or a tree of `size` binary nodes over the variables `x` and `y`.
Expr BuildArithmetic(ProgramShape shape, int64_t size, const Var& x,
                     const Var& y);

// The chain as `size` statements, and then one that returns the last variable.
Stmt BuildLets(int64_t size, const Var& x, const Var& y);

// A module of about `size` nodes that have children, which shares none of them.
// A chain or a tree is returned by the one kernel `f(x: i32, y: i32)`. The
// shape is not kLayers.
Module BuildProgram(ProgramShape shape, int64_t size);

// The nodes that have children, which stand for the peers' operations. In
// kLets, an operator and its `let` are one.
int64_t CountOperations(const Module& module, ProgramShape shape);

}  // namespace weft

#endif  // WEFT_BENCHMARKS_MICRO_IR_PROGRAMS_H_
