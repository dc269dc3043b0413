// Reads the text form of the IR, which docs/text-format.md describes.

#ifndef WEFT_IR_TEXT_PARSER_H_
#define WEFT_IR_TEXT_PARSER_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "ir/module.h"

namespace weft {

// Gives every node a span, and every call its type. The first error ends the
// parse. The result is not yet verified: see analysis/verifier.h.
absl::StatusOr<Module> ParseModule(std::string_view text,
                                   std::string_view file_name);

}  // namespace weft

#endif  // WEFT_IR_TEXT_PARSER_H_
