// Parses expressions, by precedence climbing. read_calls.cc has those that are
// written as calls.

#include "ir/text/read/reader.h"

namespace weft::text {
namespace {

template <class Op>
Op OperatorOf(TokenKind kind, TokenKind first) {
  return static_cast<Op>(static_cast<int>(kind) - static_cast<int>(first));
}

// kBraced, which no operand accepts, if the token is no infix operator.
Precedence InfixPrecedence(TokenKind kind) {
  using enum TokenKind;
  if (kind >= kPlus) return PrecedenceOf(OperatorOf<BinaryOp>(kind, kPlus));
  if (kind >= kEqual) return PrecedenceOf(OperatorOf<CompareOp>(kind, kEqual));
  if (kind == kAnd) return Precedence::kAnd;
  return kind == kOr ? Precedence::kOr : Precedence::kBraced;
}

bool IsUnsignedNumber(const Token& token) {
  return token.kind == TokenKind::kInteger || token.kind == TokenKind::kFloat ||
         token.keyword == Keyword::kInf || token.keyword == Keyword::kNan;
}

// A label may stand for a type, which is then a value.
Expr AsExpr(Node node, Span span) {
  if (node.Is<Type>()) return WithSpan(TypeValue(node.As<Type>()), span);
  if (!node.Is<Expr>()) Fail(span, "this label is not an expression's");
  return std::move(node).As<Expr>();
}

}  // namespace

Expr Reader::ReadExpr(const Type& wanted) {
  return numbers_.Settle(ReadOperand(), wanted);
}

MaybeBare Reader::ReadOperand(Precedence least) {
  MaybeBare lhs = WithStack([&] { return ReadPrefixed(); });
  while (InfixPrecedence(token_.kind) >= least) {
    const Token op = Take();
    MaybeBare rhs = ReadOperand(Tighter(InfixPrecedence(op.kind)));
    lhs = ApplyInfix(op, std::move(lhs), std::move(rhs));
  }
  return lhs;
}

[[gnu::noinline]] MaybeBare Reader::ApplyInfix(const Token& op, MaybeBare lhs,
                                               MaybeBare rhs) {
  if (op.kind >= TokenKind::kPlus) {
    // Scalars of one type, which are most operands, leave nothing to settle.
    if (!lhs.is_bare() && !rhs.is_bare() && lhs.expr.type().Is<ScalarType>() &&
        lhs.expr.type() == rhs.expr.type()) {
      return WithSpan(Binary(OperatorOf<BinaryOp>(op.kind, TokenKind::kPlus),
                             std::move(lhs.expr), std::move(rhs.expr)),
                      op.span);
    }
    Arguments arguments;
    arguments.operands.push_back(std::move(lhs));
    arguments.operands.push_back(std::move(rhs));
    return ApplyOperator(Kind::kBinary,
                         OperatorOf<uint16_t>(op.kind, TokenKind::kPlus),
                         op.span, std::move(arguments));
  }
  numbers_.SettleTogether(lhs, rhs);
  if (op.kind >= TokenKind::kEqual) {
    return WithSpan(Compare(OperatorOf<CompareOp>(op.kind, TokenKind::kEqual),
                            std::move(lhs.expr), std::move(rhs.expr)),
                    op.span);
  }
  return WithSpan(
      Logical(op.kind == TokenKind::kAnd ? LogicalOp::kAnd : LogicalOp::kOr,
              std::move(lhs.expr), std::move(rhs.expr)),
      op.span);
}

MaybeBare Reader::ReadPrefixed() {
  const Span start = token_.span;
  if (At(TokenKind::kBang) || (At(TokenKind::kMinus) && !AtNumber())) {
    const UnaryOp op =
        Take().kind == TokenKind::kBang ? UnaryOp::kNot : UnaryOp::kNeg;
    Arguments arguments;
    arguments.operands.push_back(Chained([&] { return ReadPrefixed(); }));
    return ApplyOperator(Kind::kUnary, static_cast<uint16_t>(op), start,
                         std::move(arguments));
  }
  MaybeBare operand = ReadPrimary();
  while (At(TokenKind::kOpenBracket) || At(TokenKind::kOpenParen) ||
         At(TokenKind::kItem)) {
    operand = ReadSuffix(std::move(operand), start);
  }
  return operand;
}

[[gnu::noinline]] MaybeBare Reader::ReadSuffix(MaybeBare base, Span start) {
  Expr expr = numbers_.Settle(std::move(base));
  if (At(TokenKind::kOpenBracket)) return ReadLoad(std::move(expr), start);
  if (At(TokenKind::kOpenParen)) return ReadCall(std::move(expr), start);
  const Span span = token_.span;
  const uint64_t index = TakeIndex();
  if (index > TupleItem::kMaxIndex) {
    Fail(span, "a tuple has at most ", TupleItem::kMaxIndex + 1, " items");
  }
  return WithSpan(TupleItem(std::move(expr), index), span);
}

MaybeBare Reader::ReadPrimary() {
  if (AtNumber()) return numbers_.Number(ReadLiteral());
  const Span span = token_.span;
  switch (token_.kind) {
    case TokenKind::kName:
      return ReadWord();
    case TokenKind::kOpenParen:
      return ReadParenthesized();
    case TokenKind::kOpenBracket:
      return ReadShape();
    case TokenKind::kOpenBrace:
      return ReadBracedValue(/*always_block=*/true);
    case TokenKind::kString:
      return WithSpan(String(ValueOf(Take())), span);
    case TokenKind::kGlobalName:
      return ReadGlobal();
    case TokenKind::kConstantName:
      return ReadConstantUse();
    case TokenKind::kLabel:
      return AsExpr(ReadLabelUse(), span);
    default:
      FailExpecting("an expression");
  }
}

[[gnu::noinline]] MaybeBare Reader::ReadWord() {
  // A variable hides what is called by its name only if it can be called too.
  const bool is_called = next_.kind == TokenKind::kOpenParen;
  if (const Var* var = FindVariable(token_);
      var != nullptr && (!is_called || var->type().Is<FunctionType>())) {
    Take();
    return *var;
  }
  const Span span = token_.span;
  switch (token_.keyword) {
    case Keyword::kTrue:
    case Keyword::kFalse:
      return WithSpan(Bool(Take().keyword == Keyword::kTrue), span);
    case Keyword::kIf:
      return ReadConditional();
    case Keyword::kFunc:
    case Keyword::kKernel:
    case Keyword::kImpure:
      return ReadClosure();
    case Keyword::kConst:
      return ReadInlineConstant();
    case Keyword::kNode:
      return ReadGenericAs<Expr>("an expression");
    case Keyword::kOp: {
      if (next_.kind != TokenKind::kName) break;
      Take();
      const Token name = Take();
      return CallOp(name, ReadArguments());
    }
    case Keyword::kOpaqueType:
      Accept("type");
      return WithSpan(TypeValue(ReadType()), span);
    case Keyword::kScalarType:
    case Keyword::kShape:
    case Keyword::kTensor:
      if (is_called) break;
      return WithSpan(TypeValue(ReadType()), span);
    default:
      if (IsReserved(token_.keyword)) FailExpecting("an expression");
  }
  return is_called ? ReadNamedCall() : MaybeBare(ReadVariable());
}

bool Reader::AtNumber() const {
  return IsUnsignedNumber(At(TokenKind::kMinus) ? next_ : token_);
}

Literal Reader::ReadLiteral() {
  if (!AtNumber()) FailExpecting("a number");
  const Span span = token_.span;
  const bool is_negative = Accept(TokenKind::kMinus);
  const Token number = Take();
  return {number.text, number.kind != TokenKind::kInteger, is_negative, span};
}

MaybeBare Reader::ReadParenthesized() {
  const Span span = Take().span;
  if (At(TokenKind::kLabel) && next_.kind == TokenKind::kAssign) {
    return ReadLabelled();
  }
  if (Accept(TokenKind::kCloseParen)) {
    return WithSpan(Tuple(List<Expr>()), span);
  }
  MaybeBare first = ReadOperand();
  if (Accept(TokenKind::kCloseParen)) return first;
  return ReadTuple(std::move(first), span);
}

[[gnu::noinline]] MaybeBare Reader::ReadTuple(MaybeBare first, Span span) {
  if (!Accept(TokenKind::kComma)) FailInList(TokenKind::kCloseParen);
  BareNumbers::Recipe tuple{Kind::kTuple, span};
  tuple.parts.push_back(std::move(first));
  ReadList(TokenKind::kCloseParen,
           [&] { tuple.parts.push_back(ReadOperand()); });
  if (tuple.parts.size() > TupleItem::kMaxIndex + 1) {
    Fail(span, "a tuple has at most ", TupleItem::kMaxIndex + 1, " items");
  }
  return numbers_.Combine(std::move(tuple));
}

// Reads `#1 = value)`.
[[gnu::noinline]] Expr Reader::ReadLabelled() {
  const Token label = Take();
  Take();
  Expr value = ReadExpr();
  Expect(TokenKind::kCloseParen, "`)`");
  DefineLabel(label, value);
  return value;
}

Reader::Exprs Reader::ReadIndexList() {
  Expect(TokenKind::kOpenBracket, "`[`");
  Exprs indices;
  ReadList(TokenKind::kCloseBracket,
           [&] { indices.push_back(ReadExpr(IndexType())); });
  return indices;
}

[[gnu::noinline]] Expr Reader::ReadShape() {
  const Span span = token_.span;
  return WithSpan(Shape(ReadIndexList()), span);
}

Load Reader::ReadLoad(Expr buffer, Span span) {
  Expect(TokenKind::kOpenBracket, "`[`");
  Exprs indices;
  Expr predicate;
  ReadList(TokenKind::kCloseBracket, [&] {
    if (predicate) FailExpecting("`]` after the predicate");
    if (KeywordHere() != Keyword::kWhere) {
      for (Expr& index : Spread(ReadExpr(IndexType())))
        indices.push_back(std::move(index));
    }
    if (Accept("where")) predicate = ReadExpr();
  });
  return WithSpan(Load(std::move(buffer), indices, std::move(predicate)), span);
}

[[gnu::noinline]] MaybeBare Reader::ReadConditional() {
  BareNumbers::Recipe conditional{Kind::kConditional, Take().span};
  conditional.head = Chained([&] { return ReadExpr(); });
  conditional.parts.push_back(ReadBracedValue(/*always_block=*/false));
  if (!Accept("else")) FailExpecting("`else`, since this `if` gives a value");
  conditional.parts.push_back(token_.keyword == Keyword::kIf
                                  ? Chained([&] { return ReadConditional(); })
                                  : ReadBracedValue(/*always_block=*/false));
  return numbers_.Combine(std::move(conditional));
}

// Reads statements and then a value, in braces. With no statements, the braces
// of an `if` or a `reduce` make no node of their own.
[[gnu::noinline]] MaybeBare Reader::ReadBracedValue(bool always_block) {
  BareNumbers::Recipe block{Kind::kBlock, token_.span};
  const size_t outer = names_.Mark();
  std::vector<Stmt> stmts;
  OpenBraces();
  while (block.parts.empty()) {
    if (At(TokenKind::kCloseBrace)) FailExpecting("the value of this block");
    if (AtStatement() && !last_items_.contains(token_.text.data())) {
      const bool is_read = Recovering([&] {
        stmts.push_back(ReadStatement());
        EndStatement();
      });
      SkipSeparators();
      // The value may have been on the same line.
      if (!is_read && At(TokenKind::kCloseBrace)) throw ParseError();
      continue;
    }
    const Span start = token_.span;
    MaybeBare value = ReadOperand();
    if (At(TokenKind::kAssign)) {
      stmts.push_back(WithSpan(ReadStore(std::move(value)), start));
      NextStatement();
      continue;
    }
    NextStatement();
    if (Accept(TokenKind::kCloseBrace)) {
      block.parts.push_back(std::move(value));
    } else {
      stmts.push_back(
          WithSpan(Evaluate(numbers_.Settle(std::move(value))), start));
    }
  }
  names_.Restore(outer);
  if (stmts.empty() && !always_block) return std::move(block.parts[0]);
  block.head = SequenceAt(stmts, block.span);
  return numbers_.Combine(std::move(block));
}

}  // namespace weft::text
