#include "driver/inputs/literal.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "ir/text/literals.h"
#include "runtime/status_macros.h"

namespace weft {

Span LiteralReader::Here() {
  while (at_ < text_.size() && absl::ascii_isspace(text_[at_])) ++at_;
  return start_.Advanced(at_);
}

bool LiteralReader::AtEnd() {
  Here();
  return at_ == text_.size() || text_.substr(at_).starts_with("//");
}

bool LiteralReader::Take(std::string_view token) {
  if (AtEnd() || !text_.substr(at_).starts_with(token)) return false;
  at_ += token.size();
  return true;
}

absl::Status LiteralReader::Expected(std::string_view what) {
  if (AtEnd()) return ErrorAt(Here(), "expected ", what, ", but the text ends");
  if (start_.known()) return ErrorAt(Here(), "expected ", what);
  return ErrorAt(Span(), "expected ", what, " at `", text_.substr(at_, 20),
                 "`");
}

std::string_view LiteralReader::ReadWord() {
  Here();
  const size_t begin = at_;
  while (at_ < text_.size() && (absl::ascii_isalnum(text_[at_]) ||
                                std::string_view("_.+-").find(text_[at_]) !=
                                    std::string_view::npos)) {
    ++at_;
  }
  return text_.substr(begin, at_ - begin);
}

absl::StatusOr<std::string> LiteralReader::ReadName() {
  if (Take("`")) return ReadQuoted('`');
  const std::string_view word = ReadWord();
  if (word.empty()) return Expected("a name");
  return std::string(word);
}

absl::StatusOr<std::string> LiteralReader::ReadQuoted(char quote) {
  const Span opening = start_.Advanced(at_ - 1);
  for (const size_t begin = at_; at_ < text_.size();) {
    if (text_[at_] == quote)
      return text::Unescaped(text_.substr(begin, at_++ - begin));
    const size_t length =
        text_[at_] == '\\' ? text::EscapeLength(text_.substr(at_)) : 1;
    if (length == 0) return ErrorAt(start_.Advanced(at_), text::kUnknownEscape);
    at_ += length;
  }
  return ErrorAt(opening, "this quote is not closed");
}

absl::Status LiteralReader::ReadItems(Literal& literal, std::string_view close,
                                      int depth) {
  while (!Take(close)) {
    WEFT_ASSIGN_OR_RETURN(literal.items.emplace_back(), ReadAtDepth(depth + 1));
    if (Take(",")) continue;
    if (!Take(close)) return Expected(absl::StrCat("`,` or `", close, "`"));
    if (close == ")" && literal.items.size() == 1) {
      literal.form = Literal::Form::kGroup;
    }
    break;
  }
  return absl::OkStatus();
}

absl::StatusOr<Literal> LiteralReader::ReadAtDepth(int depth) {
  using enum Literal::Form;
  Literal literal;
  literal.span = Here();
  if (depth > kMaxLiteralDepth) {
    return ErrorAt(Here(), "a literal may nest ", kMaxLiteralDepth, " deep");
  }
  if (Take("\"")) {
    literal.form = kString;
    WEFT_ASSIGN_OR_RETURN(literal.text, ReadQuoted('"'));
    return literal;
  }
  if (const bool is_list = Take("["); is_list || Take("(")) {
    literal.form = is_list ? kList : kTuple;
    WEFT_RETURN_IF_ERROR(ReadItems(literal, is_list ? "]" : ")", depth));
    return literal;
  }
  const size_t begin = at_;
  literal.text = ReadWord();
  if (literal.text.empty()) return Expected("a value");
  const std::optional<DType> dtype = ParseDType(literal.text);
  if (!dtype) return literal;
  if (Take("(")) {
    WEFT_ASSIGN_OR_RETURN(literal, ReadAtDepth(depth + 1));
    literal.dtype = dtype;
    if (!Take(")")) return Expected("`)`");
    return literal;
  }
  literal.form = kType;
  if (Take("[")) {
    const size_t close = text_.find(']', at_);
    if (close == std::string_view::npos) return Expected("dimensions and `]`");
    at_ = close + 1;
    literal.text = text_.substr(begin, at_ - begin);
  }
  return literal;
}

absl::StatusOr<Literal> ParseLiteral(std::string_view text) {
  LiteralReader reader(text, Span());
  WEFT_ASSIGN_OR_RETURN(Literal literal, reader.Read());
  if (!reader.AtEnd()) return reader.Expected("no more");
  return literal;
}

}  // namespace weft
