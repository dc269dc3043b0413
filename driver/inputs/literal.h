// Values as people write them in `// run:` lines and after `--input`. A literal
// has no type until it meets one.

#ifndef WEFT_DRIVER_INPUTS_LITERAL_H_
#define WEFT_DRIVER_INPUTS_LITERAL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/span.h"
#include "runtime/dtype.h"

namespace weft {

inline constexpr int kMaxLiteralDepth = 256;

struct Literal {
  enum class Form : uint8_t {
    kWord,  // A number, `true`, `false`, `inf` or `nan`.
    kString,
    kType,
    kList,
    kTuple,
    kGroup,  // One item in parentheses, with no comma.
  };

  Form form = Form::kWord;
  Span span;
  std::string text;
  std::vector<Literal> items;
  // As in `i32(5)` or `f64([1, 2])`, for where no type says.
  std::optional<DType> dtype;
};

// Reads literals, and what stands between them, from one line.
class LiteralReader {
 public:
  // `start` is the place of `text`, or unknown.
  LiteralReader(std::string_view text, Span start)
      : text_(text), start_(start) {}

  absl::StatusOr<Literal> Read() { return ReadAtDepth(0); }
  // A plain name, or one in backticks.
  absl::StatusOr<std::string> ReadName();
  // Passes over `token` if it is next.
  bool Take(std::string_view token);
  // A comment counts as the end.
  bool AtEnd();
  Span Here();
  absl::Status Expected(std::string_view what);

 private:
  absl::StatusOr<Literal> ReadAtDepth(int depth);
  absl::Status ReadItems(Literal& literal, std::string_view close, int depth);
  absl::StatusOr<std::string> ReadQuoted(char quote);
  std::string_view ReadWord();

  std::string_view text_;
  Span start_;
  size_t at_ = 0;
};

// Reads all of `text` as one literal.
absl::StatusOr<Literal> ParseLiteral(std::string_view text);

}  // namespace weft

#endif  // WEFT_DRIVER_INPUTS_LITERAL_H_
