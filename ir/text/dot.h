// Draws a module in Graphviz's language.

#ifndef WEFT_IR_TEXT_DOT_H_
#define WEFT_IR_TEXT_DOT_H_

#include <string>

#include "ir/module.h"

namespace weft {

// Each function is a cluster. A func shows how values flow between its
// statements, and a kernel how control flows between its blocks.
std::string PrintDot(const Module& module);

}  // namespace weft

#endif  // WEFT_IR_TEXT_DOT_H_
