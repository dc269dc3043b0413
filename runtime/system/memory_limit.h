// What a limit on the process's memory leaves, and the error for running out.

#ifndef WEFT_RUNTIME_SYSTEM_MEMORY_LIMIT_H_
#define WEFT_RUNTIME_SYSTEM_MEMORY_LIMIT_H_

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"

namespace weft {

// How many more bytes the process may map under `ulimit -v` and `ulimit -d`.
// SIZE_MAX if neither is set.
size_t MappableBytes();

// How many of `wanted` threads, the caller among them, leave most of those
// bytes for other uses. At least one.
size_t AffordableThreads(size_t wanted, size_t stack_bytes);

// Says what there was no memory for, unless that is empty, and what would help.
absl::Status OutOfMemoryError(std::string_view purpose = "");

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_MEMORY_LIMIT_H_
