#include "ir/text/parser.h"

#include "ir/text/read/encoding.h"
#include "ir/text/read/reader.h"
#include "runtime/status_macros.h"

namespace weft {
namespace text {
namespace {

bool StartsFunction(const Token& token) {
  return token.keyword == Keyword::kFunc || token.keyword == Keyword::kKernel ||
         token.keyword == Keyword::kImpure;
}

}  // namespace

bool Reader::AtDeclaration() const {
  return StartsFunction(token_) || AtAffineMap() ||
         token_.keyword == Keyword::kExtern ||
         token_.keyword == Keyword::kConst;
}

Module Reader::ReadModule() {
  Survey();
  Rewind();
  Module module;
  bool is_lost = false;
  for (SkipSeparators(); !At(TokenKind::kEnd); SkipSeparators()) {
    const bool is_named = At(TokenKind::kName) &&
                          next_.kind == TokenKind::kGlobalName &&
                          token_.keyword == Keyword::kNone;
    // What follows a broken declaration may be the rest of it.
    if (broken_declarations_.contains(token_.text.data()) ||
        (is_lost && !AtDeclaration() && !is_named)) {
      SkipLine(0);
      is_lost = true;
    } else {
      is_lost = !Recovering([&] { ReadDefinitionInto(module); });
    }
  }
  return module;
}

void Reader::ReadDefinitionInto(Module& module) {
  if (!AtDeclaration()) {
    FailExpecting("`func`, `kernel`, `extern`, `const`, `map` or `set`");
  }
  if (Accept("extern") || Accept("const")) {
    while (!AtStatementEnd()) Take();  // The survey has read it.
    return;
  }
  labels_.clear();
  doubtful_locals_.clear();
  if (AtAffineMap()) {
    const auto [name, map] = ReadAffineMap();
    module.Set(ValueOf(name), map);
    return EndStatement();
  }
  const Head head = ReadHead();
  const Token name = Take();
  std::optional<Token> self;
  if (Accept("as")) self = ExpectNewName();
  numbers_ = BareNumbers();
  module.Set(ValueOf(name), ReadFunction(head, self, name.span));
  EndStatement();
}

// A first pass, for what must be known before it is reached: the declarations,
// and which `if` or `{` may be the value of its braces instead of a statement.
void Reader::Survey() {
  bool starts_item = true;
  for (Rewind(); !At(TokenKind::kEnd);) {
    if (const char* const start = token_.text.data();
        starts_item && !Recovering([&] { ReadDeclaration(); })) {
      broken_declarations_.insert(start);
    }
    starts_item = At(TokenKind::kLineEnd) || At(TokenKind::kSemicolon);
    // This may be the name after a misspelled `func`.
    if (At(TokenKind::kGlobalName) || At(TokenKind::kConstantName)) {
      DoubtGlobal(token_);
    }
    if (!IsOpener(token_.kind)) {
      Take();
      continue;
    }
    lexer_ = Lexer(source_, faults_, token_.text.data());
    for (const char* item : lexer_.SkipBrackets()) last_items_.insert(item);
    lexer_.Next(token_);
    lexer_.Next(next_);
  }
}

// Reads an `extern` or a `const` whole, and a function up to its body.
void Reader::ReadDeclaration() {
  labels_.clear();
  if (Accept("const")) return ReadConstantDefinition();
  if (AtAffineMap()) {
    const auto [name, map] = ReadAffineMap();
    maps_.insert(ValueOf(name));
    return DeclareGlobal(name, Global(ValueOf(name), map.signature()));
  }
  const bool is_extern = Accept("extern");
  if (!is_extern && !StartsFunction(token_)) return;
  const Head head = is_extern && !StartsFunction(token_)
                        ? Head{Level::kGraph, Purity::kPure}
                        : ReadHead();
  const Token name = Expect(TokenKind::kGlobalName, "a name such as `@main`");
  if (!is_extern && Accept("as")) ExpectNewName();
  const FunctionType signature = ReadSignature(head);
  names_.Restore(0);
  if (!is_extern) return DeclareGlobal(name, Global(ValueOf(name), signature));
  const Token host_name =
      Accept(TokenKind::kAssign)
          ? Expect(TokenKind::kString, "the host's name for it, as a string")
          : name;
  DeclareGlobal(name, Extern(ValueOf(host_name), signature));
  EndStatement();
}

void Reader::DeclareGlobal(const Token& name, Expr global) {
  const auto [entry, is_new] = globals_.try_emplace(
      ValueOf(name), WithSpan(std::move(global), name.span));
  if (!is_new) {
    // A call may mean either, so it is checked against neither.
    const Span first = globals_.extract(entry).mapped().span();
    Fail(name.span, name.text, " is already defined, at ", first.Location());
  }
}

Expr Reader::ReadGlobal() {
  const Token name = Take();
  const auto entry = globals_.find(ValueOf(name));
  if (entry != globals_.end()) return WithSpan(entry->second, name.span);
  std::vector<std::string> known;
  for (const auto& [other, global] : globals_) {
    known.push_back("@" + QuotedIfNeeded(other));
  }
  FailUnknown("function", name,
              std::vector<std::string_view>(known.begin(), known.end()));
}

Reader::Head Reader::ReadHead() {
  const Purity purity = Accept("impure") ? Purity::kImpure : Purity::kPure;
  if (Accept("kernel")) return {Level::kKernel, purity};
  if (!Accept("func")) FailExpecting("`func` or `kernel`");
  return {Level::kGraph, purity};
}

// Leaves the symbols and the parameters in scope.
FunctionType Reader::ReadSignature(Head head) {
  const Span span = Expect(TokenKind::kOpenParen, "`(`").span;
  const size_t outer = names_.Mark();
  std::vector<Var> symbols;
  std::vector<Var> params;
  ReadList(TokenKind::kCloseParen, [&] {
    const Token name = ExpectNewName();
    params.push_back(ReadTypeOf(name, VarKind::kPlain, &symbols));
    if (names_.Find(name.text, outer) != nullptr) {
      Fail(name.span, "this signature already has a parameter or a symbol `",
           params.back().name(), "`");
    }
    Define(name, params.back());
  });
  const Type result = Accept(TokenKind::kArrow)
                          ? Chained([&] { return ReadType(); })
                          : WithSpan(VoidType(), span);
  return WithSpan(
      FunctionType(head.level, head.purity,
                   WithSpan(Definitions(symbols), span), params, result),
      span);
}

Function Reader::ReadFunction(Head head, std::optional<Token> self_name,
                              Span span) {
  const size_t outer = names_.Mark();
  const FunctionType signature = ReadSignature(head);
  const Attributes attributes =
      Accept("with") ? ReadAttributes() : Attributes();
  Var self;
  if (self_name) {
    self = NewVariable(*self_name, signature);
    // It is defined before the parameters, which may therefore hide it.
    if (names_.Find(self_name->text, outer) == nullptr) {
      Define(*self_name, self);
    }
  }
  const Level outer_level = std::exchange(level_, head.level);
  Type outer_returned = std::exchange(returned_, signature.result());
  Stmt body = ReadBraces();
  level_ = outer_level;
  returned_ = std::move(outer_returned);
  names_.Restore(outer);
  return WithSpan(Function(signature, std::move(body), attributes, self), span);
}

Expr Reader::ReadClosure() {
  const Span span = token_.span;
  const Head head = ReadHead();
  if (At(TokenKind::kGlobalName)) {
    Fail(span, "a function named with `@` belongs at the top level");
  }
  std::optional<Token> self;
  if (At(TokenKind::kName)) self = ExpectNewName();
  return ReadFunction(head, self, span);
}

}  // namespace text

absl::StatusOr<Module> ParseModule(std::string_view text,
                                   std::string_view file_name) {
  WEFT_ASSIGN_OR_RETURN(const text::SourceText source,
                        text::DecodeSource(text, file_name));
  text::Faults faults{text::ErrorList(source.text)};
  while (true) {
    try {
      Module module = text::Reader(source, faults).ReadModule();
      if (faults.errors.empty()) return module;
      return faults.errors.Joined();
    } catch (const text::StopParsing&) {
      return faults.errors.Joined();
    } catch (const text::StartAgain&) {
      continue;
    }
  }
}

}  // namespace weft
