// How an error leaves the parser's recursion. ParseModule catches it.

#ifndef WEFT_IR_TEXT_READ_PARSE_ERROR_H_
#define WEFT_IR_TEXT_READ_PARSE_ERROR_H_

#include <utility>

#include "absl/status/statusor.h"
#include "ir/span.h"

namespace weft::text {

struct ParseError {
  absl::Status status;
};

// Out of line, so that recursive callers keep small frames.
template <class... Pieces>
[[noreturn, gnu::noinline, gnu::cold]] void Fail(Span span,
                                                 const Pieces&... pieces) {
  throw ParseError{ErrorAt(span, pieces...)};
}

template <class T>
T ValueOrFail(absl::StatusOr<T> result, Span span) {
  if (!result.ok()) throw ParseError{Locate(result.status(), span)};
  return *std::move(result);
}

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_PARSE_ERROR_H_
