// Splits text into tokens, which view the text and own nothing. The lexer also
// matches brackets, since they decide whether a line end ends a statement.

#ifndef WEFT_IR_TEXT_READ_LEXER_H_
#define WEFT_IR_TEXT_READ_LEXER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/span.h"
#include "ir/text/read/encoding.h"
#include "ir/text/spelling.h"

namespace weft::text {

inline constexpr size_t kMaxNesting = 2'000'000;

enum class TokenKind : uint8_t {
  kEnd,
  kLineEnd,
  kName,          // x, `x.1`, or a keyword
  kGlobalName,    // @f
  kConstantName,  // $w
  kBlockName,     // ^exit
  kLabel,         // #1
  kItem,          // .0
  kInteger,
  kFloat,
  kString,
  kQuestion,
  kCloseParen,
  kCloseBracket,
  kCloseBrace,
  // A line end means nothing after any of the rest.
  kOpenParen,
  kOpenBracket,
  kOpenBrace,
  kSemicolon,
  kComma,
  kColon,
  kAssign,
  kArrow,
  kDots,
  kBar,
  kBang,
  kOr,
  kAnd,
  // In the order of CompareOp.
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  // In the order of BinaryOp.
  kPlus,
  kMinus,
  kStar,
  kSlash,
  kPercent,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  Keyword keyword = Keyword::kNone;
  Span span;
  std::string_view text;
};

// The bytes that a string or a name stands for, without sigil and quotes.
std::string ValueOf(const Token& token);

class Lexer {
 public:
  // `source` must outlive the lexer and its tokens.
  explicit Lexer(const SourceText& source)
      : source_(&source), at_(source.text.c_str()) {}

  // Throws ParseError.
  Token Next();

 private:
  const char* SkipSpace();
  TokenKind Scan();
  TokenKind ScanNumber();
  TokenKind ScanSigilName(TokenKind kind);
  void ScanQuoted();
  TokenKind Open(TokenKind kind);
  TokenKind Close(char opener, TokenKind kind);
  TokenKind Take(size_t length, TokenKind kind);
  [[noreturn]] void FailOnCharacter() const;
  Span SpanAt(const char* at) const {
    return source_->start.Advanced(at - source_->text.data());
  }

  const SourceText* source_;
  const char* at_;  // The text ends with the only NUL in it.
  TokenKind previous_ = TokenKind::kLineEnd;
  std::vector<const char*> open_brackets_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_LEXER_H_
