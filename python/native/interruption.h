// Runs Python's signal handlers, such as that of Ctrl-C, during a call of a
// model.
//
// Python runs them only on its main thread, which is busy with the call. So a
// watching thread cancels the call, the handlers run, and if none raises, the
// call starts again. A model without state or donated inputs has no side
// effects, so only time is lost. There are three ways to make a call, each
// dearer than the last:
//
// 1. With no system call, if the model's last call was brief. The watcher
//    cancels it if it turns out to be long.
// 2. Listening for signals. The watcher cancels it if one comes, and the call
//    does not then end soon.
// 3. On another thread, while the main thread waits and serves signals.

#ifndef WEFT_PYTHON_NATIVE_INTERRUPTION_H_
#define WEFT_PYTHON_NATIVE_INTERRUPTION_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace weft::python {

// One for each model. The GIL guards it.
class InterruptibleCalls {
 public:
  // `run` makes the call, and `cancel` stops it. The caller holds the GIL,
  // which is released meanwhile. Throws what a handler raises, once the call
  // has ended.
  absl::Status Run(absl::FunctionRef<absl::Status()> run,
                   absl::FunctionRef<void()> cancel);

  // The same for a call that must not start again. It takes the third way,
  // unless the last such call had about this `size` of inputs, and was so short
  // that a signal can wait for its end.
  absl::Status RunOnce(int64_t size, absl::FunctionRef<absl::Status()> run,
                       absl::FunctionRef<void()> cancel);

 private:
  bool was_brief_ = false;
  // The size of the last call of `RunOnce`, or -1 if that was not short.
  int64_t short_size_ = -1;
};

// To be called once, on import.
void FindMainThread();

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_INTERRUPTION_H_
