// The attributes by which an entry function tells callers what its parameters
// and its results stand for. Each is left out where it has nothing to say.

#ifndef WEFT_IR_ENTRY_ATTRIBUTES_H_
#define WEFT_IR_ENTRY_ATTRIBUTES_H_

#include <string_view>

namespace weft {

// A pair of a name and a type for each input or output, as in `PortGroup`.
inline constexpr std::string_view kInputGroupsAttribute = "input_groups";
inline constexpr std::string_view kOutputGroupsAttribute = "output_groups";
// The names of the inputs that have initializers, and are not parameters.
inline constexpr std::string_view kDefaultsAttribute = "defaults";
// It checks at run time for a call that needs another compilation.
inline constexpr std::string_view kMayRefuseAttribute = "may_refuse";
// The last parameter is a `u64[]` that seeds the random ops.
inline constexpr std::string_view kTakesSeedAttribute = "takes_seed";
// The parameters before that, and the last results, are state. It lists the
// fields of each `StatePort`.
inline constexpr std::string_view kStateAttribute = "state";

}  // namespace weft

#endif  // WEFT_IR_ENTRY_ATTRIBUTES_H_
