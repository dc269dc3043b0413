// Parses calls, and the built-in expressions that are written as calls.

#include <algorithm>

#include "ir/op.h"
#include "ir/text/read/reader.h"
#include "ir/type_inference.h"

namespace weft::text {
namespace {

bool IsTensor(const MaybeBare& operand) {
  return !operand.is_bare() && operand.expr.type().Is<TensorType>();
}

// A number, as a tensor of rank 0. Anything else stays as it is.
Expr AsTensor(Expr value) {
  Scalar scalar{};
  if (const auto* integer = value.TryAs<IntConst>()) {
    scalar.i = integer->value();
  } else if (const auto* real = value.TryAs<FloatConst>()) {
    scalar.f = real->value();
  } else {
    return value;
  }
  Tensor tensor =
      ValueOrFail(Tensor::Allocate(value.dtype(), {}), value.span());
  tensor.Set(0, scalar);
  return WithSpan(Constant(std::move(tensor)), value.span());
}

bool TakesTensorAt(const OpDefinition& op, size_t position) {
  return !op.operands.empty() &&
         op.operands[std::min(position, op.operands.size() - 1)].kind ==
             OperandKind::kTensor;
}

// The type for bare numbers among tensors: the elements of the last one, since
// a condition comes first.
Type ElementTypeAmong(List<MaybeBare> operands) {
  const auto last = std::find_if(operands.rbegin(), operands.rend(), IsTensor);
  return last == operands.rend() ? Type() : ScalarType(last->expr.dtype());
}

std::vector<std::string_view> CallableNames() {
  std::vector<std::string_view> names = {"broadcast", "checked", "ramp",
                                         "reduce",    "select",  "shuffle"};
  names.insert(names.end(), kUnaryOpNames.begin(), kUnaryOpNames.end());
  names.insert(names.end(), kBinaryOpNames.begin(), kBinaryOpNames.end());
  for (const OpDefinition* op : AllOps()) names.push_back(op->name);
  return names;
}

}  // namespace

Reader::Arguments Reader::ReadArguments() {
  const Span span = Expect(TokenKind::kOpenParen, "`(`").span;
  Arguments arguments;
  std::vector<Attribute> attributes;
  ReadList(TokenKind::kCloseParen, [&] {
    if (At(TokenKind::kName) && next_.kind == TokenKind::kAssign) {
      const Token key = Take();
      Take();
      attributes.push_back(
          WithSpan(Attribute(ValueOf(key), ReadExpr()), key.span));
    } else if (attributes.empty()) {
      arguments.operands.push_back(ReadOperand());
    } else {
      FailExpecting("`name = value`, since attributes come last");
    }
  });
  if (attributes.empty()) return arguments;
  arguments.attributes = WithSpan(Attributes(attributes), span);
  const List<Attribute> sorted = arguments.attributes.all();
  const auto* twice = std::ranges::adjacent_find(sorted, {}, &Attribute::name);
  if (twice != sorted.end()) {
    Fail(twice[1].span(), "the attribute `", twice->name(), "` is given twice");
  }
  return arguments;
}

// Reads what follows `with`.
Attributes Reader::ReadAttributes() {
  const Span span = token_.span;
  Arguments arguments = ReadArguments();
  if (!arguments.operands.empty() || !arguments.attributes) {
    Fail(span, "expected attributes, as in `with(name = value)`");
  }
  return std::move(arguments.attributes);
}

Reader::Exprs Reader::SettleArguments(Arguments& arguments, List<Var> params) {
  Exprs args;
  for (MaybeBare& operand : arguments.operands) {
    args.push_back(numbers_.Settle(
        std::move(operand),
        args.size() < params.size() ? params[args.size()].type() : Type()));
  }
  return args;
}

Expr Reader::ReadCall(Expr callee, Span span) {
  Arguments arguments = ReadArguments();
  const auto* signature = callee.type().TryAs<FunctionType>();
  const Exprs args = SettleArguments(
      arguments, signature != nullptr ? signature->params() : List<Var>());
  return WithSpan(ValueOrFail(MakeCall(level_, std::move(callee), args,
                                       std::move(arguments.attributes)),
                              span),
                  span);
}

Expr Reader::CallOp(const Token& name, Arguments arguments) {
  const OpDefinition* const op = FindOp(ValueOf(name));
  if (op == nullptr) {
    if (name.keyword == Keyword::kOperator) {
      Fail(name.span, name.text, " takes scalars or vectors, not tensors");
    }
    if (globals_.contains(ValueOf(name))) {
      Fail(name.span, "unknown op `", name.text, "`; did you mean `@",
           name.text, "`?");
    }
    if (names_.Find(name.text) != nullptr) {
      Fail(name.span, "the variable `", ValueOf(name), "` is not a function");
    }
    FailUnknown("op", name, CallableNames());
  }
  const Type element = ElementTypeAmong(arguments.operands);
  Exprs args;
  for (MaybeBare& operand : arguments.operands) {
    args.push_back(operand.is_bare() && TakesTensorAt(*op, args.size())
                       ? AsTensor(numbers_.Settle(std::move(operand), element))
                       : numbers_.Settle(std::move(operand)));
  }
  return WithSpan(ValueOrFail(MakeCall(level_, WithSpan(Op(*op), name.span),
                                       args, std::move(arguments.attributes)),
                              name.span),
                  name.span);
}

// Reads `name(…)`, where the name is no variable that can be called.
MaybeBare Reader::ReadNamedCall() {
  switch (token_.keyword) {
    case Keyword::kScalarType:
      return ReadCast();
    case Keyword::kSelect:
      return ReadSelect();
    case Keyword::kRamp:
    case Keyword::kBroadcast:
      return ReadVector();
    case Keyword::kShuffle:
      return ReadShuffle();
    case Keyword::kChecked:
      return ReadChecked();
    case Keyword::kReduce:
      return ReadReduce();
    default:
      break;
  }
  const Token name = Take();
  if (name.keyword != Keyword::kOperator) return CallOp(name, ReadArguments());
  const auto unary = FindByName<uint16_t>(kUnaryOpNames, name.text);
  return ApplyOperator(
      unary ? Kind::kUnary : Kind::kBinary,
      unary ? *unary : *FindByName<uint16_t>(kBinaryOpNames, name.text),
      name.span, ReadArguments());
}

// A Unary or a Binary, or with a tensor operand, the op of the same name.
MaybeBare Reader::ApplyOperator(Kind kind, uint16_t tag, Span span,
                                Arguments arguments) {
  const bool is_unary = kind == Kind::kUnary;
  const std::string_view name =
      is_unary ? kUnaryOpNames[tag] : kBinaryOpNames[tag];
  if (std::ranges::any_of(arguments.operands, IsTensor)) {
    return CallOp({TokenKind::kName, Keyword::kOperator, span, name},
                  std::move(arguments));
  }
  if ((name == "min" || name == "max") && arguments.operands.size() == 1 &&
      !arguments.operands[0].is_bare() && !arguments.attributes) {
    const Exprs items = Spread(arguments.operands[0].expr);
    Expr extreme = items[0];
    for (const Expr& item : List<Expr>(items).subspan(1)) {
      extreme = WithSpan(
          Binary(static_cast<BinaryOp>(tag), std::move(extreme), item), span);
    }
    if (items.size() > 1) return extreme;
  }
  if (arguments.operands.size() != (is_unary ? 1 : 2) || arguments.attributes) {
    Fail(span, name, " takes ", is_unary ? "one operand" : "two operands");
  }
  BareNumbers::Recipe recipe{kind, span, tag};
  for (MaybeBare& operand : arguments.operands) {
    recipe.parts.push_back(std::move(operand));
  }
  return numbers_.Combine(std::move(recipe));
}

[[gnu::noinline]] Expr Reader::ReadCast() {
  const Token name = Take();
  const ScalarType type = ScalarTypeNamed(name);
  Take();
  MaybeBare operand = ReadOperand();
  Expect(TokenKind::kCloseParen, "`)`");
  Expr value =
      numbers_.TakesTypeFromCast(operand, type.dtype())
          ? numbers_.Settle(std::move(operand), ScalarType(type.dtype()))
          : WithSpan(Cast(type.dtype(), numbers_.Settle(std::move(operand))),
                     name.span);
  if (type.lanes() == 1 || value.lanes() == type.lanes()) return value;
  if (value.lanes() != 1) {
    Fail(name.span, "cannot cast ", value.lanes(), " lanes to ", name.text);
  }
  return WithSpan(Broadcast(std::move(value), type.lanes()), name.span);
}

[[gnu::noinline]] MaybeBare Reader::ReadSelect() {
  BareNumbers::Recipe select{Kind::kSelect, Take().span};
  Arguments arguments = ReadArguments();
  if (arguments.operands.size() != 3 || arguments.attributes) {
    Fail(select.span, "select takes a condition and two values");
  }
  select.head = numbers_.Settle(std::move(arguments.operands[0]));
  select.parts.push_back(std::move(arguments.operands[1]));
  select.parts.push_back(std::move(arguments.operands[2]));
  return numbers_.Combine(std::move(select));
}

// Reads `ramp(base, stride, lanes)` or `broadcast(value, lanes)`.
[[gnu::noinline]] MaybeBare Reader::ReadVector() {
  const bool is_ramp = token_.keyword == Keyword::kRamp;
  BareNumbers::Recipe vector{is_ramp ? Kind::kRamp : Kind::kBroadcast,
                             Take().span};
  Take();
  for (int i = 0; i < (is_ramp ? 2 : 1); ++i) {
    vector.parts.push_back(ReadOperand());
    Expect(TokenKind::kComma, "`,`");
  }
  if (!At(TokenKind::kInteger)) FailExpecting("the number of lanes");
  const Span span = token_.span;
  const uint64_t lanes = TakeIndex();
  if (lanes < 1 || lanes > kMaxLanes) {
    Fail(span, "a vector has from 1 to ", kMaxLanes, " lanes");
  }
  vector.tag = lanes;
  Expect(TokenKind::kCloseParen, "`)`");
  return numbers_.Combine(std::move(vector));
}

[[gnu::noinline]] Expr Reader::ReadShuffle() {
  const Span span = Take().span;
  Arguments arguments = ReadArguments();
  auto& operands = arguments.operands;
  if (operands.size() < 2 || !operands[0].expr.Is<Shape>() ||
      arguments.attributes) {
    Fail(span, "shuffle takes a list of lanes, and then vectors");
  }
  const Expr& picks = operands[0].expr;
  if (picks.children().empty() || picks.children().size() > kMaxLanes) {
    Fail(picks.span(), "a vector has from 1 to ", kMaxLanes, " lanes");
  }
  Type element;
  for (size_t i = 1; i < operands.size(); ++i) {
    if (!operands[i].is_bare()) element = ScalarType(operands[i].expr.dtype());
  }
  Exprs vectors;
  for (size_t i = 1; i < operands.size(); ++i) {
    vectors.push_back(numbers_.Settle(std::move(operands[i]), element));
  }
  return WithSpan(Shuffle(vectors, picks), span);
}

[[gnu::noinline]] Expr Reader::ReadChecked() {
  const Span span = Take().span;
  Take();
  Expr index = ReadExpr(IndexType());
  Expect(TokenKind::kComma, "`,` and the extent");
  Expr extent = ReadExpr(IndexType());
  Expr predicate = Accept("where") ? ReadExpr() : Expr();
  Expect(TokenKind::kCloseParen, "`)`");
  return WithSpan(
      Checked(std::move(index), std::move(extent), std::move(predicate)), span);
}

[[gnu::noinline]] Expr Reader::ReadReduce() {
  const Span span = Take().span;
  Take();
  const size_t outer = names_.Mark();
  std::vector<Axis> axes;
  Expr condition;
  while (!condition && next_.kind != TokenKind::kAssign) {
    if (KeywordHere() != Keyword::kWhere) axes.push_back(ReadAxis());
    if (Accept("where")) condition = ReadExpr();
    Expect(TokenKind::kComma, "`,` and then `init = …`");
  }
  Expect("init");
  Expect(TokenKind::kAssign, "`=`");
  MaybeBare init = ReadOperand();

  std::optional<BinaryOp> op = BinaryOp::kAdd;
  Combiner combiner;
  if (Accept(TokenKind::kComma)) {
    Expect("with");
    Expect(TokenKind::kAssign, "`=`");
    if (At(TokenKind::kBar)) {
      init = numbers_.Settle(std::move(init));
      combiner = ReadCombiner(init.expr.type());
    } else {
      op = FindByName<BinaryOp>(kBinaryOpNames, token_.text);
      if (!op) FailExpecting("a binary operator such as `max`, or `|a, b| …`");
      Take();
    }
  }
  Expect(TokenKind::kCloseParen, "`)`");
  MaybeBare source = ReadBracedValue(/*always_block=*/false);
  names_.Restore(outer);
  numbers_.SettleTogether(init, source);
  if (!combiner) {
    const Var a = WithSpan(Var("a", init.expr.type()), span);
    const Var b = WithSpan(Var("b", init.expr.type()), span);
    combiner =
        WithSpan(Combiner({a, b}, WithSpan(Binary(*op, a, b), span)), span);
  }
  return WithSpan(Reduce(std::move(init.expr), std::move(combiner), axes,
                         std::move(source.expr), std::move(condition)),
                  span);
}

// Reads `i in 0..n`, and leaves the variable in scope.
Axis Reader::ReadAxis() {
  const Token name = ExpectNewName();
  Expect("in");
  Expr begin = ReadExpr(IndexType());
  Expect(TokenKind::kDots, "`..`");
  Expr end = ReadExpr(IndexType());
  Var var = NewVariable(name, IndexType());
  Define(name, var);
  return WithSpan(Axis(std::move(var), std::move(begin), std::move(end)),
                  name.span);
}

Combiner Reader::ReadCombiner(const Type& running) {
  const Span span = Take().span;
  std::vector<Token> names;
  std::vector<Var> params;
  ReadList(TokenKind::kBar, [&] {
    names.push_back(ExpectNewName());
    params.push_back(At(TokenKind::kColon)
                         ? ReadTypeOf(names.back(), VarKind::kPlain)
                         : Var());
  });
  const size_t outer = names_.Mark();
  for (size_t i = 0; i < params.size(); ++i) {
    if (!params[i]) {
      params[i] = NewVariable(names[i],
                              CombinerParameterType(running, i, params.size()));
    }
    Define(names[i], params[i]);
  }
  Expr result = ReadExpr(running);
  names_.Restore(outer);
  return WithSpan(Combiner(params, std::move(result)), span);
}

}  // namespace weft::text
