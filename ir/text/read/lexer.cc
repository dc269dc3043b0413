#include "ir/text/read/lexer.h"

#include <charconv>
#include <cstring>

#include "ir/text/literals.h"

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

// Lists an error at `at`, and goes on from `end`.
template <class... Pieces>
[[gnu::noinline, gnu::cold]] TokenKind Lexer::Refuse(const char* at,
                                                     const char* end,
                                                     const Pieces&... pieces) {
  if (at < refused_.data() || at >= refused_.data() + refused_.size()) {
    faults_->errors.Add(at, ErrorAt(SpanAt(at), pieces...));
    refused_ = {at, std::strcspn(at, "\n")};
  }
  if (std::string_view(at, end).find_first_of(")]") != std::string_view::npos) {
    lost_closer_ = at;
  }
  at_ = end;
  return TokenKind::kInvalid;
}

// Without its braces, nothing tells where a function ends. A bracket may also
// have been lost to an earlier error, in a string that is not closed.
template <class... Pieces>
[[gnu::noinline, gnu::cold]] void Lexer::RefuseBracket(
    const char* at, const Pieces&... pieces) {
  const bool can_go_on = *at_ != '\0' && (*at == '(' || *at == '[');
  if (faults_->errors.empty() || (can_go_on && lost_closer_ <= at)) {
    Refuse(at, at_, pieces...);
  }
  if (!can_go_on || faults_->unclosed.size() > ErrorList::kLimit) {
    throw StopParsing();
  }
  faults_->unclosed.insert(at);
  throw StartAgain();
}

// Whether a line end that has just been skipped ends a statement.
bool Lexer::LineEndCounts() const {
  return previous_ != TokenKind::kLineEnd &&
         previous_ < TokenKind::kOpenParen &&
         (open_brackets_.empty() || *open_brackets_.back() == '{') &&
         !StartsWithElse(at_);
}

[[gnu::flatten]] void Lexer::Next(Token& token) {
  const char* const line_end = SkipSpace();
  if (line_end != nullptr && LineEndCounts()) {
    previous_ = TokenKind::kLineEnd;
    token = {
        .kind = previous_, .span = SpanAt(line_end), .text = {line_end, 1}};
    return;
  }
  const char* const start = at_;
  const TokenKind kind = previous_ = Scan();
  const std::string_view text(start, at_);
  token = {kind, kind == TokenKind::kName ? FindKeyword(text) : Keyword::kNone,
           SpanAt(start), text};
}

[[gnu::flatten]] std::vector<const char*> Lexer::SkipBrackets() {
  std::vector<const char*> last_items;
  // For each open brace, its latest item if that starts so.
  std::vector<const char*> items;
  bool starts_item = false;
  do {
    if (SkipSpace() != nullptr && LineEndCounts()) starts_item = true;
    const char* const start = at_;
    const TokenKind kind = previous_ = Scan();
    const bool opens = kind == TokenKind::kOpenBrace;
    if (kind == TokenKind::kCloseBrace) {
      if (items.back() != nullptr) last_items.push_back(items.back());
      items.pop_back();
    } else if (starts_item && kind != TokenKind::kSemicolon && !items.empty()) {
      items.back() =
          opens || std::string_view(start, at_) == "if" ? start : nullptr;
    }
    if (opens) items.push_back(nullptr);
    starts_item = opens || kind == TokenKind::kSemicolon;
  } while (!open_brackets_.empty());
  return last_items;
}

bool Lexer::SkipsTo(const char* end) {
  SkipSpace();
  return at_ >= end;
}

// Returns the first line end that it passed, or null.
const char* Lexer::SkipSpace() {
  const char* line_end = nullptr;
  for (const char* at = at_;; ++at) {
    if (*at == ' ') continue;
    if (at[0] == '/' && at[1] == '/') at += std::strcspn(at, "\n");
    if (*at == '\n') {
      if (line_end == nullptr) line_end = at;
    } else if (*at != '\t') {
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
      return End();
    case '`':
      return ScanQuoted(kName);
    case '"':
      return ScanQuoted(kString);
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
  return RefuseCharacter();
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
    return Refuse(at_, SkipWord(end), "`", std::string_view(at_, SkipWord(end)),
                  "` is not a decimal number");
  }
  return Take(end - at_,
              end == digits_end ? TokenKind::kInteger : TokenKind::kFloat);
}

TokenKind Lexer::ScanSigilName(TokenKind kind) {
  if (IsWordCharacter(at_[1])) return Take(SkipWord(at_ + 1) - at_, kind);
  if (at_[1] != '`') return RefuseCharacter();
  ++at_;
  return ScanQuoted(kind);
}

[[gnu::noinline]] TokenKind Lexer::ScanQuoted(TokenKind kind) {
  const char* const start = at_++;
  const char stops[] = {*start, '\\', '\n', '\0'};
  while (true) {
    at_ += std::strcspn(at_, stops);
    if (*at_ != '\\') break;
    const size_t length = EscapeLength({at_, strnlen(at_, 4)});
    if (length == 0) kind = Refuse(at_, at_ + 1, kUnknownEscape);
    at_ += length;
  }
  if (*at_ != *start) {
    return Refuse(start, at_,
                  *start == '"' ? "this string" : "this quoted name",
                  *at_ == '\0' ? " is never closed; is the file truncated?"
                               : " is not closed on its line");
  }
  return Take(1, kind);
}

TokenKind Lexer::Open(TokenKind kind) {
  if (open_brackets_.size() == kMaxNesting) {
    Refuse(at_, at_, "nested too deeply: the limit is ", kMaxNesting);
    throw StopParsing();
  }
  if (faults_->unclosed.contains(at_)) return Take(1, TokenKind::kInvalid);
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
    RefuseBracket(open, "this `", std::string_view(open, 1),
                  "` is not closed before a `", closer, "`");
  }
  if (opener == '{') RefuseBracket(at_, "this `}` closes nothing");
  return Refuse(at_, at_ + 1, "this `", closer, "` closes nothing");
}

TokenKind Lexer::End() {
  if (open_brackets_.empty()) return TokenKind::kEnd;
  RefuseBracket(open_brackets_.back(), "this `",
                std::string_view(open_brackets_.back(), 1),
                "` is never closed; is the file truncated?");
}

TokenKind Lexer::Take(size_t length, TokenKind kind) {
  at_ += length;
  return kind;
}

[[gnu::noinline]] TokenKind Lexer::RefuseCharacter() {
  const std::string& text = source_->text;
  const std::string_view rest(at_, text.data() + text.size());
  const size_t length = Utf8Length(rest);
  std::string_view advice;
  if (length > 1) advice = "; a name that is not ASCII goes in backticks";
  if (*at_ == '#') advice = "; a comment starts with `//`";
  if (rest.size() == 1) advice = "; is the file truncated?";
  const bool is_comment = rest.starts_with("# ");
  return Refuse(at_, at_ + (is_comment ? std::strcspn(at_, "\n") : length),
                "unexpected character ", Quoted(rest.substr(0, length), '"'),
                advice);
}

}  // namespace weft::text
