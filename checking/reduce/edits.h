// The ways to make a program smaller. An edit may break it: the reducer
// verifies.

#ifndef WEFT_CHECKING_REDUCE_EDITS_H_
#define WEFT_CHECKING_REDUCE_EDITS_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"

namespace weft {

// Applies to the opportunities with numbers in [first, first + count), in the
// order of the text. It gives nothing if there are no more than `first`.
using Edit = std::function<std::optional<Module>(
    const Module&, const std::string& entry, size_t first, size_t count)>;

// Those that remove the most come first.
const std::vector<Edit>& AllEdits();

}  // namespace weft

#endif  // WEFT_CHECKING_REDUCE_EDITS_H_
