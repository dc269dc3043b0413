// Passes with the kinds of fault that compilers really have, each with a
// program that it gets wrong.

#ifndef WEFT_TESTS_VALIDATION_BROKEN_PASSES_H_
#define WEFT_TESTS_VALIDATION_BROKEN_PASSES_H_

#include <string_view>
#include <vector>

#include "transforms/pass_manager.h"

namespace weft {

struct BrokenPass {
  Pass pass;
  std::string_view program;
  // It follows the first run of this pass in the default pipeline.
  std::string_view after;
};

const std::vector<BrokenPass>& BrokenPasses();

// The default pipeline, with `broken` slipped in.
Pipeline PipelineWith(const BrokenPass& broken);

}  // namespace weft

#endif  // WEFT_TESTS_VALIDATION_BROKEN_PASSES_H_
