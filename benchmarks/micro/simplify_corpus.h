// Subscripts, bounds and guards, as they come out of tiling, fusing and
// flattening a model's kernels.

#ifndef WEFT_BENCHMARKS_MICRO_SIMPLIFY_CORPUS_H_
#define WEFT_BENCHMARKS_MICRO_SIMPLIFY_CORPUS_H_

#include <cstdint>
#include <vector>

#include "ir/module.h"

namespace weft {

struct CorpusEntry {
  // Outermost first. A range may mention the variables before it.
  std::vector<Axis> ranges;
  Expr expr;
};

// `module` holds lowered kernels. Each is scheduled at random `rounds` times.
// No entry is a bare variable or number, and no two are equal.
std::vector<CorpusEntry> BuildCorpus(const Module& module, int rounds);

}  // namespace weft

#endif  // WEFT_BENCHMARKS_MICRO_SIMPLIFY_CORPUS_H_
