#include "ir/text/read/reader.h"

#include <charconv>
#include <limits>

#include "absl/strings/str_cat.h"
#include "ir/text/nearest_name.h"

namespace weft::text {
namespace {

// A token's text as a message shows it.
std::string Shown(std::string_view text) {
  return text.starts_with('`') ? std::string(text)
                               : absl::StrCat("`", text, "`");
}

}  // namespace

void Reader::Rewind() {
  lexer_ = Lexer(source_, faults_, source_.text.data());
  lexer_.Next(token_);
  lexer_.Next(next_);
}

Keyword Reader::KeywordHere() const {
  const Keyword keyword = token_.keyword;
  // A variable is never followed by a name, as in `free t`.
  const bool is_hidden =
      keyword != Keyword::kNone && !IsReserved(keyword) &&
      (next_.kind != TokenKind::kName || next_.keyword == Keyword::kWhere) &&
      names_.Find(token_.text) != nullptr;
  return is_hidden ? Keyword::kNone : keyword;
}

bool Reader::Accept(std::string_view word) {
  return token_.text == word && Accept(TokenKind::kName);
}

void Reader::Expect(std::string_view word) {
  if (!Accept(word)) FailExpecting(Shown(word));
}

// The number in `.3` or `3`, or the maximum if it is too large.
uint64_t Reader::TakeIndex() {
  const std::string_view digits =
      token_.text.substr(At(TokenKind::kItem) ? 1 : 0);
  uint64_t index = std::numeric_limits<uint64_t>::max();
  std::from_chars(digits.begin(), digits.end(), index);
  Take();
  return index;
}

Token Reader::ExpectNewName() {
  if (IsReserved(token_.keyword)) {
    Fail(token_.span, token_.text, " is a reserved word; as a name, write `",
         token_.text, "` with the backticks");
  }
  return Expect(TokenKind::kName, "a name");
}

const Var& Reader::Lookup(const Token& name) const {
  if (const Var* var = FindVariable(name)) return *var;
  FailIfInDoubt(name);
  if (in_pattern_) {
    Fail(name.span, Shown(name.text),
         " is not bound yet: a symbol must first appear as a whole dimension");
  }
  FailUnknown("variable", name, names_.Spellings());
}

Var Reader::ReadVariable() {
  return Lookup(Expect(TokenKind::kName, "a variable"));
}

Var Reader::NewVariable(const Token& name, Type type, VarKind kind) {
  return WithSpan(Var(ValueOf(name), std::move(type), kind), name.span);
}

void Reader::Define(const Token& name, const Var& var) {
  if (var.var_kind() == VarKind::kDataflow) {
    const Var* hidden = names_.Find(name.text);
    if (hidden != nullptr && hidden->var_kind() != VarKind::kDataflow) {
      hidden_by_dataflow_.emplace_back(name.text, *hidden);
    }
  }
  names_.Bind(name.text, var);
}

Node Reader::ReadLabelUse() {
  const Token label = Take();
  const auto entry = labels_.find(label.text);
  if (entry == labels_.end()) {
    FailIfInDoubt(label);
    Fail(label.span, "the label ", label.text,
         " is not defined earlier in this function");
  }
  return entry->second;
}

void Reader::DefineLabel(const Token& label, Node node, bool is_body) {
  if (node.info().exports && !is_body) {
    Fail(label.span, "what defines variables for later code cannot be shared");
  }
  if (!labels_.try_emplace(label.text, std::move(node)).second) {
    Fail(label.span, "the label ", label.text, " is defined twice");
  }
}

void Reader::FailExpecting(std::string_view what) const {
  const bool at_line_end = At(TokenKind::kLineEnd);
  if (At(TokenKind::kEnd) || (at_line_end && next_.kind == TokenKind::kEnd)) {
    Fail(token_.span, "expected ", what,
         ", but the text ends; is the file truncated?");
  }
  Fail(token_.span, "expected ", what, ", but found ",
       at_line_end              ? "the end of the line"
       : At(TokenKind::kString) ? "a string"
                                : Shown(token_.text));
}

void Reader::FailInList(TokenKind closer) const {
  FailExpecting(closer == TokenKind::kCloseParen     ? "`,` or `)`"
                : closer == TokenKind::kCloseBracket ? "`,` or `]`"
                                                     : "`,` or `|`");
}

void Reader::FailUnknown(std::string_view what, const Token& name,
                         List<std::string_view> known) const {
  FailIfInDoubt(name);
  const std::string_view nearest = NearestName(name.text, known);
  Fail(name.span, "unknown ", what, " ", Shown(name.text),
       nearest.empty() ? "" : "; did you mean " + Shown(nearest) + "?");
}

}  // namespace weft::text
