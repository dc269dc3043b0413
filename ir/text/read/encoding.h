// Turns the bytes of a file into the text that the lexer reads.

#ifndef WEFT_IR_TEXT_READ_ENCODING_H_
#define WEFT_IR_TEXT_READ_ENCODING_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/span.h"

namespace weft::text {

// Valid UTF-8 with no NUL, no byte-order mark, and `\n` for every line end.
struct SourceText {
  std::string text;
  Span start;
};

// If `bytes` are not text, the error says what they are.
absl::StatusOr<SourceText> DecodeSource(std::string_view bytes,
                                        std::string_view file_name);

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_ENCODING_H_
