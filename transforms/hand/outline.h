// The loops, buffers and stores of a kernel, without their arithmetic.

#ifndef WEFT_TRANSFORMS_HAND_OUTLINE_H_
#define WEFT_TRANSFORMS_HAND_OUTLINE_H_

#include <string>
#include <string_view>

#include "ir/nodes.h"

namespace weft::hand {

// A line for each, indented as they are nested.
std::string Outline(const Stmt& body);

// The word for the kind of a loop that is not serial.
std::string_view MarkOf(const For& loop);

}  // namespace weft::hand

#endif  // WEFT_TRANSFORMS_HAND_OUTLINE_H_
