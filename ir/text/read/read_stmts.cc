// Parses statements. read_cfg.cc has control-flow graphs.

#include "ir/text/read/reader.h"

namespace weft::text {

void Reader::OpenBraces() {
  if (next_.kind == TokenKind::kOpenBrace) Accept(TokenKind::kLineEnd);
  Expect(TokenKind::kOpenBrace, "`{`");
  SkipSeparators();
}

void Reader::SkipSeparators() {
  while (At(TokenKind::kLineEnd) || At(TokenKind::kSemicolon)) Take();
}

bool Reader::AtStatementEnd() const {
  return At(TokenKind::kLineEnd) || At(TokenKind::kSemicolon) ||
         At(TokenKind::kCloseBrace) || At(TokenKind::kEnd);
}

void Reader::EndStatement() {
  if (!AtStatementEnd()) FailExpecting("the end of the statement");
}

void Reader::NextStatement() {
  EndStatement();
  SkipSeparators();
}

Stmt Reader::SequenceAt(List<Stmt> stmts, Span span) {
  return stmts.size() == 1 ? stmts[0] : WithSpan(Sequence(stmts), span);
}

// `bound` is the kind of variable that a `let` in them defines.
Stmt Reader::ReadBraces(VarKind bound) {
  const Span span = token_.span;
  absl::InlinedVector<Stmt, 4> stmts;
  OpenBraces();
  if (At(TokenKind::kLabel) && next_.kind == TokenKind::kCloseBrace &&
      AtStatement()) {
    Stmt body = ReadLabelUse().As<Stmt>();
    Take();
    return body;
  }
  std::optional<Token> label;
  if (At(TokenKind::kLabel) && next_.kind == TokenKind::kColon) {
    label = Take();
    Take();
    SkipSeparators();
  }
  for (; !Accept(TokenKind::kCloseBrace); SkipSeparators()) {
    Recovering([&] {
      stmts.push_back(ReadStatement(bound));
      EndStatement();
    });
  }
  Stmt body = SequenceAt(stmts, span);
  if (label) DefineLabel(*label, body, /*is_body=*/true);
  return body;
}

Stmt Reader::ReadScope() {
  const size_t outer = names_.Mark();
  Stmt body = ReadBraces();
  names_.Restore(outer);
  return body;
}

// Whether a statement starts here, other than a store or an expression alone.
bool Reader::AtStatement() const {
  if (At(TokenKind::kLabel)) {
    const auto entry = labels_.find(token_.text);
    return next_.kind == TokenKind::kAssign ||
           (entry != labels_.end() && entry->second.Is<Stmt>());
  }
  switch (KeywordHere()) {
    using enum Keyword;
    case kAlloc:
    case kAssert:
    case kBranch:
    case kCfg:
    case kDataflow:
    case kFor:
    case kFree:
    case kGoto:
    case kIf:
    case kLet:
    case kMatchCast:
    case kOutput:
    case kPrefetch:
    case kRealize:
    case kReturn:
    case kView:
    case kWhile:
    case kWith:
      return true;
    case kNode:
      return InfoOf(KindNamed(next_)).category == Category::kStmt;
    default:
      return At(TokenKind::kOpenBrace);
  }
}

Stmt Reader::ReadStatement(VarKind bound) {
  if (At(TokenKind::kLabel) && AtStatement()) return ReadLabelledStatement();
  const Span span = token_.span;
  return WithSpan(WithStack([&] { return ReadAnyStatement(bound); }), span);
}

Stmt Reader::ReadAnyStatement(VarKind bound) {
  if (!AtStatement()) {
    MaybeBare operand = ReadOperand();
    if (At(TokenKind::kAssign)) return ReadStore(std::move(operand));
    return Evaluate(numbers_.Settle(std::move(operand)));
  }
  if (At(TokenKind::kOpenBrace)) return Scope(ReadScope());
  if (token_.keyword == Keyword::kNode) return ReadGeneric().As<Stmt>();
  const Token word = Take();
  switch (word.keyword) {
    case Keyword::kLet:
      return ReadLet(bound);
    case Keyword::kMatchCast:
      return ReadMatchCast(bound);
    case Keyword::kOutput:
      if (bound != VarKind::kDataflow) {
        Fail(word.span, "`output` belongs directly in a `dataflow` block");
      }
      return next_.kind == TokenKind::kName && Accept("match_cast")
                 ? ReadMatchCast(VarKind::kPlain)
                 : ReadLet(VarKind::kPlain);
    case Keyword::kDataflow:
      return ReadDataflow();
    case Keyword::kAssert:
      return ReadAssert();
    case Keyword::kReturn:
      return Return(AtStatementEnd() ? Expr() : ReadExpr(returned_));
    case Keyword::kIf:
      return ReadIf();
    case Keyword::kFor:
      return next_.kind == TokenKind::kAssign || next_.kind == TokenKind::kColon
                 ? ReadGeneralFor()
                 : ReadFor();
    case Keyword::kWhile: {
      Expr condition = ReadExpr();
      return While(std::move(condition), ReadScope());
    }
    case Keyword::kWith:
      return ReadAnnotate();
    case Keyword::kAlloc:
      return ReadAlloc();
    case Keyword::kRealize:
      return ReadRealize();
    case Keyword::kView:
      return ReadView();
    case Keyword::kFree:
      return Free(ReadVariable());
    case Keyword::kPrefetch:
      return ReadPrefetch();
    case Keyword::kCfg:
      return ReadCfg();
    default:
      Fail(word.span, "`", word.text,
           "` can only be the last statement of a block of a `cfg`");
  }
}

// Reads `= value`, after a target that has been read as a load.
[[gnu::noinline]] Stmt Reader::ReadStore(MaybeBare target) {
  const Span span = Take().span;
  if (target.expr.Is<Var>()) {
    Fail(span,
         "a variable cannot be assigned to; define a new one with `let`, ",
         "or store to an element of a buffer");
  }
  const auto* load = target.expr.TryAs<Load>();
  if (load == nullptr || !load->buffer().Is<Var>()) {
    Fail(span, "only an element of a named buffer can be stored to");
  }
  return Store(load->buffer().As<Var>(), load->indices(),
               ReadExpr(load->type()), load->predicate());
}

[[gnu::noinline]] Stmt Reader::ReadLabelledStatement() {
  if (next_.kind != TokenKind::kAssign) {
    const Span span = token_.span;
    Stmt shared = ReadLabelUse().As<Stmt>();
    if (shared.info().exports) {
      Fail(span, "this label is a whole body, and must stand alone in braces");
    }
    return shared;
  }
  const Token label = Take();
  Take();
  Stmt stmt = Chained([&] { return ReadStatement(); });
  DefineLabel(label, stmt);
  return stmt;
}

// Reads `x = value` or `x: T = value`, and defines the variable.
std::pair<Var, Expr> Reader::ReadBinding(VarKind kind) {
  const Token name = ExpectNewName();
  Var var = At(TokenKind::kColon) ? ReadTypeOf(name, kind) : Var();
  Expect(TokenKind::kAssign, "`=`");
  Expr value = ReadExpr(var ? var.type() : Type());
  if (!var) var = NewVariable(name, value.type(), kind);
  Define(name, var);
  return {std::move(var), std::move(value)};
}

Stmt Reader::ReadLet(VarKind kind) {
  auto [var, value] = ReadBinding(kind);
  return Let(std::move(var), std::move(value));
}

[[gnu::noinline]] Stmt Reader::ReadMatchCast(VarKind kind) {
  const Token name = ExpectNewName();
  std::vector<Var> symbols;
  const Var var = ReadTypeOf(name, kind, &symbols);
  Expect(TokenKind::kAssign, "`=`");
  Expr value = ReadExpr();
  Define(name, var);
  return MatchCast(var, std::move(value), symbols);
}

// A dataflow variable that hides nothing keeps its name after the block, so
// that the verifier can say what is wrong with a use of it.
[[gnu::noinline]] Stmt Reader::ReadDataflow() {
  const size_t outer = hidden_by_dataflow_.size();
  Stmt body = ReadBraces(VarKind::kDataflow);
  for (; hidden_by_dataflow_.size() > outer; hidden_by_dataflow_.pop_back()) {
    const auto& [spelling, hidden] = hidden_by_dataflow_.back();
    const Var* const visible = names_.Find(spelling);
    if (visible != nullptr && visible->var_kind() == VarKind::kDataflow) {
      names_.Bind(spelling, hidden);
    }
  }
  return Dataflow(std::move(body));
}

[[gnu::noinline]] Stmt Reader::ReadAssert() {
  Expr condition = ReadExpr();
  Expect(TokenKind::kComma, "`,` and a message");
  const Token message = Expect(TokenKind::kString, "a message, as a string");
  Assert check(std::move(condition), ValueOf(message));
  check.set_message(WithSpan(check.take_message(), message.span));
  return check;
}

Stmt Reader::ReadIf() {
  const Span span = token_.span;
  Expr condition = ReadExpr();
  Stmt then_body = ReadScope();
  Stmt else_body;
  if (!Accept("else")) {
    else_body = SequenceAt({}, span);
  } else if (token_.keyword == Keyword::kIf || At(TokenKind::kLabel)) {
    else_body = Chained([&] { return ReadStatement(); });
  } else {
    else_body = ReadScope();
  }
  return If(std::move(condition), std::move(then_body), std::move(else_body));
}

[[gnu::noinline]] Stmt Reader::ReadFor() {
  const size_t outer = names_.Mark();
  const Token name = ExpectNewName();
  Expect("in");
  Expr begin = ReadExpr(IndexType());
  Expect(TokenKind::kDots, "`..`");
  Expr end = ReadExpr(IndexType());
  Expr step =
      Accept("step") ? ReadExpr(IndexType()) : WithSpan(Index(1), name.span);
  std::optional<ForKind> kind = ForKind::kSerial;
  if (At(TokenKind::kName)) {
    const Token word = Take();
    kind = FindByName<ForKind>(kForKindNames, word.text);
    if (!kind) FailUnknown("kind of loop", word, kForKindNames);
  }
  const Var var = NewVariable(name, IndexType());
  Define(name, var);
  Stmt body = ReadBraces();
  names_.Restore(outer);
  return For(var, std::move(begin), std::move(end), std::move(step),
             std::move(body), *kind);
}

[[gnu::noinline]] Stmt Reader::ReadGeneralFor() {
  const size_t outer = names_.Mark();
  auto [var, init] = ReadBinding(VarKind::kPlain);
  Expect(TokenKind::kSemicolon, "`;` and a condition");
  Expr condition = ReadExpr();
  Expect(TokenKind::kSemicolon, "`;` and the next value");
  Expr next = ReadExpr(var.type());
  Stmt body = ReadBraces();
  names_.Restore(outer);
  return While(std::move(var), std::move(init), std::move(condition),
               std::move(next), std::move(body));
}

[[gnu::noinline]] Stmt Reader::ReadAnnotate() {
  Attributes attributes = ReadAttributes();
  return Annotate(std::move(attributes), ReadScope());
}

[[gnu::noinline]] Stmt Reader::ReadAlloc() {
  const Token name = ExpectNewName();
  const Var buffer = ReadTypeOf(name, VarKind::kMutable);
  Expr condition = Accept("if") ? ReadExpr() : Expr();
  String allocator;
  if (Accept("using")) {
    const Token text = Expect(TokenKind::kString, "an allocator, as a string");
    allocator = WithSpan(String(ValueOf(text)), text.span);
  }
  Define(name, buffer);
  return Alloc(buffer, std::move(condition), std::move(allocator));
}

[[gnu::noinline]] Stmt Reader::ReadRealize() {
  const Token name = ExpectNewName();
  const Var buffer = ReadTypeOf(name, VarKind::kMutable);
  Expect("at");
  const Exprs origins = ReadIndexList();
  Define(name, buffer);
  return Realize(buffer, origins);
}

[[gnu::noinline]] Stmt Reader::ReadView() {
  const Token name = ExpectNewName();
  Var buffer = ReadTypeOf(name, VarKind::kPlain);
  Expect(TokenKind::kAssign, "`=`");
  const Var source = ReadVariable();
  if (source.is_mutable()) {
    buffer = NewVariable(name, buffer.type(), VarKind::kMutable);
  }
  Expr offset =
      Accept("at") ? ReadExpr(IndexType()) : WithSpan(Index(0), name.span);
  Define(name, buffer);
  return View(buffer, source, std::move(offset));
}

[[gnu::noinline]] Stmt Reader::ReadPrefetch() {
  const Var buffer = ReadVariable();
  return Prefetch(buffer, ReadIndexList());
}

}  // namespace weft::text
