// The graph on which the graph mutator is timed, and the pass that it runs.
// benchmarks/micro/tvm_peer.py has the same for TVM Relax.

#ifndef WEFT_BENCHMARKS_MICRO_GRAPH_PROGRAMS_H_
#define WEFT_BENCHMARKS_MICRO_GRAPH_PROGRAMS_H_

#include <cstdint>

#include "ir/module.h"

namespace weft {

// One dataflow block of `size` named calls. It repeats `matmul`, `add` of a
// bias, `relu`, and then `layer_norm`, or `mul` by a scale in its place.
Module BuildLayers(int64_t size, bool has_norms);

// Takes each `layer_norm` apart, by a `GraphMutator` whose hook returns nested
// calls. They become kCallsOfANorm bindings.
Module DecomposeNorms(Module module);
inline constexpr int64_t kCallsOfANorm = 9;

}  // namespace weft

#endif  // WEFT_BENCHMARKS_MICRO_GRAPH_PROGRAMS_H_
