// The C header of a compiled library.

#ifndef WEFT_DRIVER_C_HEADER_H_
#define WEFT_DRIVER_C_HEADER_H_

#include <string>
#include <string_view>

#include "runtime/interface.h"

namespace weft {

// It holds the whole API, so a program needs no other file of Weft's.
std::string CHeaderFor(const Interface& interface, std::string_view name);

// Whether `text` came from `CHeaderFor`, in this release or an earlier one.
bool IsModelHeader(std::string_view text);

}  // namespace weft

#endif  // WEFT_DRIVER_C_HEADER_H_
