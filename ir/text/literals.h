// The values of numbers and of quoted text. The parser, `// run:` lines and
// `--input` all read their literals with these.

#ifndef WEFT_IR_TEXT_LITERALS_H_
#define WEFT_IR_TEXT_LITERALS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/dtype.h"
#include "runtime/scalar.h"

namespace weft::text {

// `digits` is a decimal number with no sign, `inf` or `nan`. The error has no
// place.
absl::StatusOr<Scalar> NumberAs(DType dtype, std::string_view digits,
                                bool is_negative);

inline constexpr std::string_view kUnknownEscape =
    R"(unknown escape; there are \n \r \t \\ \" \` \xff)";

// The length of the escape at the start of `text`, or 0 if there is none.
size_t EscapeLength(std::string_view text);

// The bytes that the text between two quotes stands for. Its escapes are valid.
std::string Unescaped(std::string_view text);

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_LITERALS_H_
