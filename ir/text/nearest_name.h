// Suggestions for a misspelt name.

#ifndef WEFT_IR_TEXT_NEAREST_NAME_H_
#define WEFT_IR_TEXT_NEAREST_NAME_H_

#include <string_view>

#include "absl/types/span.h"

namespace weft {

// The one of `known` that the fewest edits turn `name` into, ignoring case, or
// "" if none is close enough to be a likely slip.
std::string_view NearestName(std::string_view name,
                             absl::Span<const std::string_view> known);

}  // namespace weft

#endif  // WEFT_IR_TEXT_NEAREST_NAME_H_
