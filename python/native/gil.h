// Letting other Python threads run.

#ifndef WEFT_PYTHON_NATIVE_GIL_H_
#define WEFT_PYTHON_NATIVE_GIL_H_

#include <Python.h>
#include <unistd.h>

namespace weft::python {

// Releases the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

  // Once Python is exiting, it ends a daemon thread that asks for the GIL by
  // unwinding its stack, which would free objects without the GIL. Such a
  // thread waits for the end of the process instead.
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_;
};

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_GIL_H_
