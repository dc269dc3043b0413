// Keeps some of a model's outputs inside each context, as the inputs of its
// next call: a decoder's cache, or a streaming model's recurrent state.
// transforms/graph/keep_state.h prepares a function for that.

#ifndef WEFT_RUNTIME_STATE_H_
#define WEFT_RUNTIME_STATE_H_

#include <string_view>
#include <vector>

#include "runtime/model.h"

namespace weft {

// A call asserts this before it appends. The context then makes room, and calls
// again.
inline constexpr std::string_view kStateNeedsRoom = "the state needs more room";

// How many inputs the state takes, and as many outputs.
size_t CountStatePorts(const std::vector<StatePort>& state);

// `interface` as callers see it, without the ports of its state.
Interface WithoutStatePorts(Interface interface);

// A state starts as zeros, and is empty along an axis that grows. Its other
// symbolic sizes are those that the first call gives the inputs.
Model WithState(Model model);

}  // namespace weft

#endif  // WEFT_RUNTIME_STATE_H_
