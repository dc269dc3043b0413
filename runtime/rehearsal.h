// A run that shows how a call would be shared among more threads than there
// are.

#ifndef WEFT_RUNTIME_REHEARSAL_H_
#define WEFT_RUNTIME_REHEARSAL_H_

#include <cstdint>
#include <functional>

namespace weft {

// Kernels cut up their work as they would for `threads`, but the caller does
// all of it.
struct Rehearsal {
  int threads = 1;
  // Told of each parallel loop that is in no other: its tasks, and their time.
  std::function<void(int64_t tasks, double seconds)> on_loop;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_REHEARSAL_H_
