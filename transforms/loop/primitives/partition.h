// Cuts a nest's innermost loop where the form of its body changes, so that the
// pieces test nothing and divide nothing.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_PARTITION_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_PARTITION_H_

#include <cstdint>
#include <vector>

#include "transforms/loop/primitives/loop_nest.h"

namespace weft {

// `nest`, with its innermost loop over `count` iterations from `first`.
LoopNest PieceOf(const LoopNest& nest, const Expr& first, Expr count);

// A nest for each range of the innermost loop in which no lazy test of its
// variable against a number changes. Only `nest` if there would be over `most`.
// The pieces are yet to be simplified.
std::vector<LoopNest> PartitionAtConditions(const LoopNest& nest, size_t most);

// The numbers by which `code` divides a sum that holds `var`, smallest first.
std::vector<int64_t> DivisorsOf(const Node& code, const Var& var);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_PARTITION_H_
