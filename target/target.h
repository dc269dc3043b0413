// What a schedule needs to know about a processor or a device.

#ifndef WEFT_TARGET_TARGET_H_
#define WEFT_TARGET_TARGET_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/system/processor.h"

namespace weft {

// The defaults describe a typical core with AVX2, and none of its instructions.
struct TargetDescription {
  // A processor that has these instructions, and typical caches.
  static TargetDescription Of(const InstructionSet& instructions);

  bool Has(std::string_view feature) const;

  int vector_bytes = 32;
  int vector_registers = 16;
  int64_t l1_bytes = int64_t{32} << 10;
  int64_t l2_bytes = int64_t{512} << 10;
  // Whether a thread may allocate buffers as large as that cache.
  bool has_scratch_memory = true;
  // The architecture, and its extensions by LLVM's names.
  std::vector<std::string> features = {};
};

}  // namespace weft

#endif  // WEFT_TARGET_TARGET_H_
