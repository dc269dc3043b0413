// The stages of compilation, and the passes that lead to each.

#ifndef WEFT_DRIVER_PIPELINE_H_
#define WEFT_DRIVER_PIPELINE_H_

#include <cstdint>
#include <string>

namespace weft {

enum class Target : uint8_t { kInterp, kCpu };
enum class Stage : uint8_t { kGraph, kLoops, kCfg, kLlvm, kAsm };

// The passes that take a module to `stage`, in the form that `--passes` reads.
std::string PassesTo(Stage stage, bool optimize);

}  // namespace weft

#endif  // WEFT_DRIVER_PIPELINE_H_
