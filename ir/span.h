// Places in users' input, and the errors that point at them.

#ifndef WEFT_IR_SPAN_H_
#define WEFT_IR_SPAN_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace weft {

// A place in a source text, or a named place such as an ONNX node. It is an
// offset into one process-wide table, so that a node pays four bytes for it and
// keeps it when it moves to another module. The table keeps each distinct text
// for the life of the process; past 4 GiB of text, new spans are unknown.
class Span {
 public:
  constexpr Span() = default;

  // The place of the first byte of `text`. `Advanced` gives the others.
  static Span OfSource(std::string_view file_name, std::string_view text);
  // A place with no text, shown as `description`.
  static Span Named(std::string_view description);

  Span Advanced(size_t bytes) const {
    return known() ? Span(offset_ + static_cast<uint32_t>(bytes)) : Span();
  }
  bool known() const { return offset_ != 0; }

  // "file:line:column", the description of a named place, or "".
  std::string Location() const;
  // The source line and a caret under the place, or "" if there is no text.
  std::string Excerpt() const;

  friend bool operator==(Span, Span) = default;

 private:
  explicit constexpr Span(uint32_t offset) : offset_(offset) {}

  uint32_t offset_ = 0;
};

// Gives `status` the place `span`: "location: message", then the excerpt. A
// status that already has a place keeps it, since the innermost is the best.
absl::Status Locate(const absl::Status& status, Span span);
bool IsLocated(const absl::Status& status);

// A fault in the user's input.
template <class... Pieces>
absl::Status ErrorAt(Span span, const Pieces&... pieces) {
  return Locate(absl::InvalidArgumentError(absl::StrCat(pieces...)), span);
}

// Valid input that needs a feature which Weft lacks. `weft check` skips it.
template <class... Pieces>
absl::Status UnsupportedAt(Span span, const Pieces&... pieces) {
  return Locate(absl::UnimplementedError(absl::StrCat(pieces...)), span);
}

}  // namespace weft

#endif  // WEFT_IR_SPAN_H_
