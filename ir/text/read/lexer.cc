#include "ir/text/read/lexer.h"

#include <charconv>
#include <cstring>

#include "ir/text/literals.h"
#include "ir/text/read/parse_error.h"

namespace weft::text {
namespace {

bool StartsWithElse(const char* at) {
  return at[0] == 'e' && std::strncmp(at, "else", 4) == 0 &&
         !IsWordCharacter(at[4]);
}

const char* SkipDigits(const char* at) {
  while (IsDigit(*at)) ++at;
  return at;
}

const char* SkipWord(const char* at) {
  while (IsWordCharacter(*at)) ++at;
  return at;
}

}  // namespace

std::string ValueOf(const Token& token) {
  std::string_view text = token.text;
  if (token.kind != TokenKind::kName && token.kind != TokenKind::kString) {
    text.remove_prefix(1);
  }
  if (IsWordCharacter(text[0])) return std::string(text);
  return Unescaped(text.substr(1, text.size() - 2));
}

Token Lexer::Next() {
  const char* const line_end = SkipSpace();
  if (line_end != nullptr && previous_ != TokenKind::kLineEnd &&
      previous_ < TokenKind::kOpenParen &&
      (open_brackets_.empty() || *open_brackets_.back() == '{') &&
      !StartsWithElse(at_)) {
    previous_ = TokenKind::kLineEnd;
    return {.kind = previous_, .span = SpanAt(line_end), .text = "\n"};
  }
  const char* const start = at_;
  previous_ = Scan();
  const std::string_view text(start, at_);
  return {previous_,
          previous_ == TokenKind::kName ? FindKeyword(text) : Keyword::kNone,
          SpanAt(start), text};
}

// Returns the first line end that it passed, or null.
const char* Lexer::SkipSpace() {
  const char* line_end = nullptr;
  for (const char* at = at_;; ++at) {
    if (at[0] == '/' && at[1] == '/') at += std::strcspn(at, "\n");
    if (*at == '\n') {
      if (line_end == nullptr) line_end = at;
    } else if (*at != ' ' && *at != '\t') {
      at_ = at;
      return line_end;
    }
  }
}

TokenKind Lexer::Scan() {
  using enum TokenKind;
  if (IsDigit(*at_)) return ScanNumber();
  if (IsWordCharacter(*at_)) return Take(SkipWord(at_) - at_, kName);
  switch (*at_) {
    case '\0':
      if (open_brackets_.empty()) return kEnd;
      Fail(SpanAt(open_brackets_.back()), "this `",
           std::string_view(open_brackets_.back(), 1),
           "` is never closed; is the file truncated?");
    case '`':
      ScanQuoted();
      return kName;
    case '"':
      ScanQuoted();
      return kString;
    case '@':
      return ScanSigilName(kGlobalName);
    case '$':
      return ScanSigilName(kConstantName);
    case '^':
      return ScanSigilName(kBlockName);
    case '#':
      if (!IsDigit(at_[1])) break;
      return Take(SkipDigits(at_ + 1) - at_, kLabel);
    case '.':
      if (at_[1] == '.') return Take(2, kDots);
      if (!IsDigit(at_[1])) break;
      return Take(SkipDigits(at_ + 1) - at_, kItem);
    case '(':
      return Open(kOpenParen);
    case '[':
      return Open(kOpenBracket);
    case '{':
      return Open(kOpenBrace);
    case ')':
      return Close('(', kCloseParen);
    case ']':
      return Close('[', kCloseBracket);
    case '}':
      return Close('{', kCloseBrace);
    case '?':
      return Take(1, kQuestion);
    case ';':
      return Take(1, kSemicolon);
    case ',':
      return Take(1, kComma);
    case ':':
      return Take(1, kColon);
    case '+':
      return Take(1, kPlus);
    case '*':
      return Take(1, kStar);
    case '/':
      return Take(1, kSlash);
    case '%':
      return Take(1, kPercent);
    case '-':
      return at_[1] == '>' ? Take(2, kArrow) : Take(1, kMinus);
    case '=':
      return at_[1] == '=' ? Take(2, kEqual) : Take(1, kAssign);
    case '!':
      return at_[1] == '=' ? Take(2, kNotEqual) : Take(1, kBang);
    case '<':
      return at_[1] == '=' ? Take(2, kLessEqual) : Take(1, kLess);
    case '>':
      return at_[1] == '=' ? Take(2, kGreaterEqual) : Take(1, kGreater);
    case '|':
      return at_[1] == '|' ? Take(2, kOr) : Take(1, kBar);
    case '&':
      if (at_[1] != '&') break;
      return Take(2, kAnd);
    default:
      break;
  }
  FailOnCharacter();
}

TokenKind Lexer::ScanNumber() {
  const char* const digits_end = SkipDigits(at_);
  const char* end = digits_end;
  if (end[0] == '.' && end[1] != '.') end = SkipDigits(end + 1);
  if (*end == 'e' || *end == 'E') {
    const char* const exponent = end + (end[1] == '+' || end[1] == '-' ? 2 : 1);
    if (IsDigit(*exponent)) end = SkipDigits(exponent);
  }
  if (IsWordCharacter(*end)) {
    Fail(SpanAt(at_), "`", std::string_view(at_, SkipWord(end)),
         "` is not a decimal number");
  }
  return Take(end - at_,
              end == digits_end ? TokenKind::kInteger : TokenKind::kFloat);
}

TokenKind Lexer::ScanSigilName(TokenKind kind) {
  if (IsWordCharacter(at_[1])) return Take(SkipWord(at_ + 1) - at_, kind);
  if (at_[1] != '`') FailOnCharacter();
  ++at_;
  ScanQuoted();
  return kind;
}

void Lexer::ScanQuoted() {
  const char* const start = at_++;
  const char stops[] = {*start, '\\', '\n', '\0'};
  while (true) {
    at_ += std::strcspn(at_, stops);
    if (*at_ != '\\') break;
    const size_t length = EscapeLength({at_, strnlen(at_, 4)});
    if (length == 0) Fail(SpanAt(at_), kUnknownEscape);
    at_ += length;
  }
  if (*at_ != *start) {
    Fail(SpanAt(start), *start == '"' ? "this string" : "this quoted name",
         *at_ == '\0' ? " is never closed; is the file truncated?"
                      : " is not closed on its line");
  }
  ++at_;
}

TokenKind Lexer::Open(TokenKind kind) {
  if (open_brackets_.size() == kMaxNesting) {
    Fail(SpanAt(at_), "nested too deeply: the limit is ", kMaxNesting);
  }
  open_brackets_.push_back(at_);
  return Take(1, kind);
}

TokenKind Lexer::Close(char opener, TokenKind kind) {
  const char* const open = open_brackets_.empty() ? "" : open_brackets_.back();
  if (*open == opener) {
    open_brackets_.pop_back();
    return Take(1, kind);
  }
  const std::string_view closer(at_, 1);
  if (*open == '(' || *open == '[') {
    Fail(SpanAt(open), "this `", std::string_view(open, 1),
         "` is not closed before a `", closer, "`");
  }
  Fail(SpanAt(at_), "this `", closer, "` closes nothing");
}

TokenKind Lexer::Take(size_t length, TokenKind kind) {
  at_ += length;
  return kind;
}

void Lexer::FailOnCharacter() const {
  const std::string_view rest(at_);
  const size_t length = Utf8Length(rest);
  std::string_view advice;
  if (length > 1) advice = "; a name that is not ASCII goes in backticks";
  if (*at_ == '#') advice = "; a comment starts with `//`";
  if (rest.size() == 1) advice = "; is the file truncated?";
  Fail(SpanAt(at_), "unexpected character ",
       Quoted(rest.substr(0, length), '"'), advice);
}

}  // namespace weft::text
