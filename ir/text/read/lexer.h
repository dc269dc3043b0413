// Splits text into tokens, which view the text and own nothing. The lexer also
// matches brackets, since they decide whether a line end ends a statement.

#ifndef WEFT_IR_TEXT_READ_LEXER_H_
#define WEFT_IR_TEXT_READ_LEXER_H_

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/span.h"
#include "ir/text/read/encoding.h"
#include "ir/text/read/parse_error.h"
#include "ir/text/spelling.h"

namespace weft::text {

inline constexpr size_t kMaxNesting = 2'000'000;

enum class TokenKind : uint8_t {
  kEnd,
  kLineEnd,
  kInvalid,       // Its error has been listed.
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

constexpr bool IsOpener(TokenKind kind) {
  return kind >= TokenKind::kOpenParen && kind <= TokenKind::kOpenBrace;
}

struct Token {
  TokenKind kind = TokenKind::kEnd;
  Keyword keyword = Keyword::kNone;
  Span span;
  std::string_view text;
};

// The bytes that a string or a name stands for, without sigil and quotes.
std::string ValueOf(const Token& token);

// What one attempt at a text leaves for the next.
struct Faults {
  ErrorList errors;
  // Each `(` and `[` that is not closed. They are read as invalid tokens.
  std::set<const char*> unclosed = {};
};

// Thrown when `unclosed` has grown, since the line ends after that bracket were
// misread.
struct StartAgain {};

class Lexer {
 public:
  // `source` must outlive the lexer and its tokens. A statement or a
  // declaration starts at `at`.
  Lexer(const SourceText& source, Faults& faults, const char* at)
      : source_(&source),
        faults_(&faults),
        at_(at),
        refused_(at, at),
        lost_closer_(at) {}

  // Throws StartAgain or StopParsing.
  void Next(Token& token);
  // Checks and skips the tokens from the first, a bracket, to its partner.
  // Returns each `if` or `{` among them that starts the last item in braces.
  std::vector<const char*> SkipBrackets();
  // Skips space and line ends, and says whether no token is left before `end`.
  bool SkipsTo(const char* end);
  // The number of brackets that are open after the latest token.
  size_t depth() const { return open_brackets_.size(); }

 private:
  const char* SkipSpace();
  bool LineEndCounts() const;
  TokenKind Scan();
  TokenKind ScanNumber();
  TokenKind ScanSigilName(TokenKind kind);
  TokenKind ScanQuoted(TokenKind kind);
  TokenKind Open(TokenKind kind);
  TokenKind Close(char opener, TokenKind kind);
  TokenKind Take(size_t length, TokenKind kind);
  TokenKind End();
  TokenKind RefuseCharacter();
  template <class... Pieces>
  TokenKind Refuse(const char* at, const char* end, const Pieces&... pieces);
  template <class... Pieces>
  [[noreturn]] void RefuseBracket(const char* at, const Pieces&... pieces);
  Span SpanAt(const char* at) const {
    return source_->start.Advanced(at - source_->text.data());
  }

  const SourceText* source_;
  Faults* faults_;
  const char* at_;  // The text ends with the only NUL in it.
  // From the latest error to the end of its line, where no other is listed.
  std::string_view refused_;
  // The latest invalid token that held a `)` or a `]`, or else the start.
  const char* lost_closer_;
  TokenKind previous_ = TokenKind::kLineEnd;
  std::vector<const char*> open_brackets_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_LEXER_H_
