// How the parser goes on after an error. It skips the rest of the line, with
// any braces that open there. Whatever later fails for want of that text fails
// with no message, so each message is about a fault of its own.

#include <string_view>

#include "ir/text/read/reader.h"

namespace weft::text {
namespace {

// One error may spoil every later statement, and every enclosing one. These
// keep the time linear then.
constexpr size_t kMaxRecoveries = 10'000;
constexpr size_t kMaxRereadings = 8;

int DepthChange(TokenKind kind) {
  using enum TokenKind;
  if (IsOpener(kind)) return 1;
  return kind >= kCloseParen && kind <= kCloseBrace ? -1 : 0;
}

// `func f` was meant to define `@f`.
std::string_view KeyOf(const Token& name) {
  return name.text.substr(name.kind == TokenKind::kGlobalName ? 1 : 0);
}

// Whether a name after `token` is being defined. A word that is no keyword may
// be a misspelled `let`.
bool MayDefine(const Token& token) {
  switch (token.keyword) {
    using enum Keyword;
    case kAlloc:
    case kLet:
    case kMatchCast:
    case kMut:
    case kNone:
    case kOutput:
    case kRealize:
    case kView:
      return token.kind == TokenKind::kName;
    default:
      return false;
  }
}

}  // namespace

size_t Reader::Depth() const {
  return lexer_.depth() - DepthChange(next_.kind) - DepthChange(token_.kind);
}

// Stops before the line's end, or the brace that closes the scope at `depth`.
void Reader::SkipLine(size_t depth) {
  for (; !At(TokenKind::kEnd); Take()) {
    const bool ends =
        At(TokenKind::kCloseBrace) ||
        (At(TokenKind::kLineEnd) && next_.kind != TokenKind::kOpenBrace);
    if (ends && Depth() <= depth) return;
  }
}

void Reader::Recover(const Checkpoint& start, const absl::Status& error) {
  const char* const at = token_.text.data();
  // The first error stands, whatever the rest of its line holds.
  if (faults_.errors.empty()) faults_.errors.Add(at, error);
  names_.Restore(start.names);
  chain_ = start.chain;
  returned_ = start.returned;
  level_ = start.level;
  in_pattern_ = start.in_pattern;

  SkipLine(start.depth);
  if (DoubtNames(start)) faults_.errors.Add(at, error);
  bytes_read_again_ += token_.text.data() - start.at;
  if (++recoveries_ == kMaxRecoveries ||
      bytes_read_again_ > kMaxRereadings * source_.text.size()) {
    throw StopParsing();
  }
}

// Notes the names from `start` up to here. Returns false if an invalid token is
// among them, which explains the failure.
bool Reader::DoubtNames(const Checkpoint& start) {
  if (!unreadable_) unreadable_ = Var("", VoidType());
  bool is_valid = true;
  Lexer lexer(source_, faults_, start.at);
  for (Token token; !lexer.SkipsTo(token_.text.data());) {
    const bool is_defined = MayDefine(token);
    lexer.Next(token);
    is_valid &= token.kind != TokenKind::kInvalid;
    if (token.kind < TokenKind::kName || token.kind > TokenKind::kLabel)
      continue;
    if (start.depth == 0) {
      if (lexer.depth() == 0) DoubtGlobal(token);
      continue;
    }
    doubtful_locals_.insert(KeyOf(token));
    // An earlier variable of this name may have another type.
    if (is_defined && lexer.depth() == 0 && token.kind == TokenKind::kName &&
        !IsReserved(token.keyword)) {
      names_.Bind(token.text, unreadable_);
    }
  }
  return is_valid;
}

void Reader::DoubtGlobal(const Token& name) {
  doubtful_globals_.insert(KeyOf(name));
}

void Reader::FailIfInDoubt(const Token& name) const {
  if (!faults_.errors.empty() && (doubtful_locals_.contains(KeyOf(name)) ||
                                  doubtful_globals_.contains(KeyOf(name)))) {
    throw ParseError();
  }
}

}  // namespace weft::text
