// Advice to the system about pages of memory.

#ifndef WEFT_RUNTIME_SYSTEM_PAGES_H_
#define WEFT_RUNTIME_SYSTEM_PAGES_H_

#include <cstddef>
#include <string_view>

namespace weft {

// Asks for huge pages wherever a whole one fits in the range, which is
// untouched. Streaming weights through small ones costs a tenth of a product's
// speed.
void PreferHugePages(void* data, size_t bytes);

// Lets go of pages. Those of a read-only mapping of a file come back if used,
// and any others come back as zeros.
void ForgetPages(std::string_view mapped);

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_PAGES_H_
