// The text form of the IR. Everything prints, and parses back to an equal
// module.

#ifndef WEFT_IR_TEXT_PRINTER_H_
#define WEFT_IR_TEXT_PRINTER_H_

#include <string>

#include "ir/module.h"
#include "ir/nodes/node.h"

namespace weft {

struct PrintOptions {
  // Leaves out the data of large constants. The result is then only for
  // reading.
  bool elide_constants = false;
};

std::string Print(const Module& module, const PrintOptions& options = {});
// Any node, as for a message. Free variables print by name.
std::string Print(const Node& node);

}  // namespace weft

#endif  // WEFT_IR_TEXT_PRINTER_H_
