// How a run-time error leaves the interpreter's recursion. `Interpret` catches
// it, so no exception is seen outside this folder.

#ifndef WEFT_INTERP_FAULT_H_
#define WEFT_INTERP_FAULT_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "ir/span.h"

namespace weft::interp {

struct Fault {
  absl::Status status;
  // A line for each loop, op and call that it has left, innermost first.
  std::string trail = "";
  int left = 0;
};

// Calls `run`, and adds `where()` to the trail of any fault.
template <class Where, class F>
auto Within(Where where, F run) {
  constexpr int kMostLines = 24;
  try {
    return run();
  } catch (Fault& fault) {
    if (++fault.left <= kMostLines) fault.trail += "\n  " + where();
    if (fault.left == kMostLines + 1) fault.trail += "\n  ...";
    throw;
  }
}

template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Span span,
                                                 const Pieces&... pieces) {
  throw Fault{ErrorAt(span, pieces...)};
}

template <class T>
T ValueOrFail(absl::StatusOr<T> result, Span span) {
  if (!result.ok()) throw Fault{Locate(result.status(), span)};
  return *std::move(result);
}

// Calls `run`, and places at `span` any fault that has no place of its own.
template <class F>
auto AtSpan(Span span, F run) {
  try {
    return run();
  } catch (Fault& fault) {
    fault.status = Locate(fault.status, span);
    throw;
  }
}

}  // namespace weft::interp

#endif  // WEFT_INTERP_FAULT_H_
