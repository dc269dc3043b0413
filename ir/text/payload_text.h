// The text of a registered kind's payload. A kind's description says enough to
// print and parse its slots, but a payload is plain C++ data.

#ifndef WEFT_IR_TEXT_PAYLOAD_TEXT_H_
#define WEFT_IR_TEXT_PAYLOAD_TEXT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/nodes/node.h"

namespace weft {

struct PayloadText {
  std::string (*print)(const Node& node) = nullptr;
  // Builds the whole node, with its tag and type, from what `print` gave.
  absl::StatusOr<Node> (*parse)(std::string_view text) = nullptr;
};

// Call it before any thread prints or parses the kind.
void RegisterPayloadText(Kind kind, PayloadText text);
// The functions are null if none were registered.
const PayloadText& PayloadTextOf(Kind kind);

}  // namespace weft

#endif  // WEFT_IR_TEXT_PAYLOAD_TEXT_H_
