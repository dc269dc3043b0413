// How an error leaves the parser's recursion, and the list of those that the
// parser has gone past.

#ifndef WEFT_IR_TEXT_READ_PARSE_ERROR_H_
#define WEFT_IR_TEXT_READ_PARSE_ERROR_H_

#include <cstddef>
#include <map>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "ir/span.h"

namespace weft::text {

// Ends the statement or the declaration at hand.
struct ParseError {
  // OK if the fault only follows from one that has been listed.
  absl::Status status;
};

// Ends the parse, when the list is full or the rest makes no sense.
struct StopParsing {};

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

class ErrorList {
 public:
  static constexpr size_t kLimit = 20;

  explicit ErrorList(std::string_view text) : text_(text) {}

  // Lists `error`, found at `at` in the text, unless it is OK or that line has
  // one. Throws StopParsing if the list is full.
  void Add(const char* at, const absl::Status& error);
  bool empty() const { return first_.ok(); }
  // The error that was found first, followed by the others in the text's order.
  absl::Status Joined() const;

 private:
  std::string_view text_;
  absl::Status first_;
  // By the offset of their line's end. The first has an OK status here.
  std::map<size_t, absl::Status> by_line_;
  bool is_cut_short_ = false;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_PARSE_ERROR_H_
