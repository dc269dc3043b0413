// What a schedule needs to know about a processor.

#ifndef WEFT_TARGET_TARGET_H_
#define WEFT_TARGET_TARGET_H_

#include <cstdint>

namespace weft {

// The defaults describe a typical core with AVX2.
struct TargetDescription {
  int vector_bytes = 32;
  int vector_registers = 16;
  int64_t l1_bytes = int64_t{32} << 10;
  int64_t l2_bytes = int64_t{512} << 10;
  // Whether a thread may allocate buffers as large as that cache.
  bool has_scratch_memory = true;
};

}  // namespace weft

#endif  // WEFT_TARGET_TARGET_H_
