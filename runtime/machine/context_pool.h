// Lets several threads call one executable, by lending each call a context that
// no other call is using.

#ifndef WEFT_RUNTIME_MACHINE_CONTEXT_POOL_H_
#define WEFT_RUNTIME_MACHINE_CONTEXT_POOL_H_

#include <functional>
#include <memory>

#include "runtime/value.h"

namespace weft {

// `make_context` gives an executable that serves one call at a time. It is
// called once now, and again whenever all contexts are busy.
std::unique_ptr<Executable> MakeContextPool(
    std::function<std::unique_ptr<Executable>()> make_context);

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_CONTEXT_POOL_H_
