// The forms that a module takes on its way to code.

#ifndef WEFT_BACKENDS_STAGE_H_
#define WEFT_BACKENDS_STAGE_H_

#include <cstdint>

namespace weft {

enum class Stage : uint8_t { kGraph, kLoops, kCfg, kLlvm, kAsm, kOpenCl };

}  // namespace weft

#endif  // WEFT_BACKENDS_STAGE_H_
