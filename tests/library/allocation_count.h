// Counts this process's allocations, those of shared libraries included.

#ifndef WEFT_TESTS_LIBRARY_ALLOCATION_COUNT_H_
#define WEFT_TESTS_LIBRARY_ALLOCATION_COUNT_H_

#include <cstdint>

namespace weft {

int64_t AllocationCount();

}  // namespace weft

#endif  // WEFT_TESTS_LIBRARY_ALLOCATION_COUNT_H_
