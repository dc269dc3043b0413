// Values and their types as text, for messages and summaries.

#ifndef WEFT_RUNTIME_VALUE_TEXT_H_
#define WEFT_RUNTIME_VALUE_TEXT_H_

#include <cstdint>
#include <string>

#include "runtime/value.h"

namespace weft {

// Such as "f32[2, 3]" or "(i32, string)".
std::string FormatValueType(const Value& value);

// As a literal, but that each tensor shows at most `max_elements`.
std::string FormatValue(const Value& value, int64_t max_elements);

}  // namespace weft

#endif  // WEFT_RUNTIME_VALUE_TEXT_H_
