// Prints expressions, with the fewest parentheses and types on numbers that
// still parse back to the same nodes.

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/op.h"
#include "ir/text/write/writer.h"
#include "ir/walk.h"

namespace weft::text {
namespace {

bool IsNumber(const Expr& expr) {
  return expr.Is<IntConst>() || expr.Is<FloatConst>();
}

Precedence PrecedenceOf(const Expr& expr) {
  switch (expr.kind()) {
    case Kind::kUnary:
      return expr.As<Unary>().op() <= UnaryOp::kNeg ? Precedence::kPrefix
                                                    : Precedence::kPostfix;
    case Kind::kBinary:
      return text::PrecedenceOf(expr.As<Binary>().op());
    case Kind::kCompare:
      return text::PrecedenceOf(expr.As<Compare>().op());
    case Kind::kLogical:
      return expr.As<Logical>().op() == LogicalOp::kAnd ? Precedence::kAnd
                                                        : Precedence::kOr;
    case Kind::kConditional:
    case Kind::kBlock:
    case Kind::kFunction:
      return Precedence::kBraced;
    default:
      // A registered kind may end with `-> T`, which would take a `[`.
      return expr.kind() < Kind::kFirstRegistered ? Precedence::kPostfix
                                                  : Precedence::kPrefix;
  }
}

bool IsInfix(const Expr& expr) {
  return expr.Is<Binary>() &&
         text::PrecedenceOf(expr.As<Binary>().op()) != Precedence::kPostfix;
}

// What `lhs` and `rhs`, which have one type, may each assume. One of them fixes
// that type, and the other follows.
std::pair<BareType, BareType> ShareType(const Expr& lhs, const Expr& rhs,
                                        BareType bare) {
  if (!lhs || !rhs) return {kNeverBare, kNeverBare};
  if (lhs.type() != rhs.type() && !StructuralEqual(lhs.type(), rhs.type())) {
    return {kNeverBare, kNeverBare};
  }
  if (IsNumber(lhs) && !IsNumber(rhs)) return {lhs.dtype(), bare};
  return {bare, IsNumber(rhs) ? rhs.dtype() : BareType()};
}

// Whether the parser would take the op's name alone for something else.
bool NeedsOpKeyword(const Call& call) {
  const std::string_view name = call.op()->name;
  const Keyword keyword = FindKeyword(name);
  if (keyword != Keyword::kOperator) {
    return keyword != Keyword::kNone || !IsIdentifier(name);
  }
  return std::ranges::none_of(call.args(), [](const Expr& arg) {
    return arg && arg.type().Is<TensorType>();
  });
}

}  // namespace

void Writer::WriteExpr(const Expr& expr, BareType bare, Precedence least) {
  if (expr && !expr.children().empty() && !expr.Is<TypeValue>()) {
    if (bare != kNeverBare) bare = std::nullopt;
    return WriteOnce(expr, PrecedenceOf(expr) < least,
                     [&] { WriteExprInFull(expr, bare); });
  }
  ++nodes_written_;
  if (!expr) return Write("?");
  if (expr.Is<Var>()) return WriteName(expr.As<Var>());
  const bool in_parentheses = PrecedenceOf(expr) < least;
  if (in_parentheses) Write("(");
  WriteExprInFull(expr, bare);
  if (in_parentheses) Write(")");
}

void Writer::WriteExprs(List<Expr> exprs, BareType bare) {
  WriteList(exprs, [&](const Expr& expr) { WriteExpr(expr, bare); });
}

void Writer::WriteExprInFull(const Expr& expr, BareType bare) {
  switch (expr.kind()) {
    case Kind::kIntConst:
      return WriteNumber(expr.dtype(), {.i = expr.As<IntConst>().value()},
                         bare);
    case Kind::kFloatConst:
      return WriteNumber(expr.dtype(), {.f = expr.As<FloatConst>().value()},
                         bare);
    case Kind::kString:
      return Write(Quoted(expr.As<String>().value(), '"'));
    case Kind::kUnary:
      return WriteUnary(expr.As<Unary>(), bare);
    case Kind::kBinary:
      return WriteBinary(expr.As<Binary>(), bare);
    case Kind::kCompare: {
      const auto& compare = expr.As<Compare>();
      return WritePair(compare.lhs(), OperatorName(compare.op()), compare.rhs(),
                       std::nullopt, PrecedenceOf(expr));
    }
    case Kind::kLogical: {
      const auto& logical = expr.As<Logical>();
      return WritePair(logical.lhs(),
                       logical.op() == LogicalOp::kAnd ? "&&" : "||",
                       logical.rhs(), std::nullopt, PrecedenceOf(expr));
    }
    case Kind::kCast:
      Write(DTypeName(expr.dtype()));
      Write("(");
      WriteExpr(expr.As<Cast>().value(), kNeverBare);
      return Write(")");
    case Kind::kSelect: {
      const auto& select = expr.As<Select>();
      Write("select(");
      WriteExpr(select.condition());
      Write(", ");
      WritePair(select.if_true(), ",", select.if_false(), bare);
      return Write(")");
    }
    case Kind::kConditional:
      return WriteConditional(expr.As<Conditional>(), bare);
    case Kind::kBlock:
      return WriteBlock(expr.As<Block>(), bare);
    case Kind::kLoad: {
      const auto& load = expr.As<Load>();
      WriteExpr(load.buffer(), std::nullopt, Precedence::kPostfix);
      return WriteSubscripts(load.indices(), load.predicate());
    }
    case Kind::kChecked: {
      const auto& checked = expr.As<Checked>();
      Write("checked(");
      WriteExpr(checked.index(), DType::kIndex);
      Write(", ");
      WriteExpr(checked.extent(), DType::kIndex);
      if (checked.predicate()) {
        Write(" where ");
        WriteExpr(checked.predicate());
      }
      return Write(")");
    }
    case Kind::kRamp:
      Write("ramp(");
      WritePair(expr.As<Ramp>().base(), ",", expr.As<Ramp>().stride(), bare);
      return Write(absl::StrCat(", ", expr.lanes(), ")"));
    case Kind::kBroadcast:
      Write("broadcast(");
      WriteExpr(expr.As<Broadcast>().value(), bare);
      return Write(absl::StrCat(", ", expr.lanes(), ")"));
    case Kind::kShuffle:
      Write("shuffle(");
      WriteExpr(expr.As<Shuffle>().picks());
      Write(", ");
      WriteExprs(expr.As<Shuffle>().vectors());
      return Write(")");
    case Kind::kReduce:
      return WriteReduce(expr.As<Reduce>());
    case Kind::kConstant:
      return WriteConstant(expr.As<Constant>());
    case Kind::kTuple:
      Write("(");
      WriteExprs(expr.As<Tuple>().items(), bare);
      return Write(expr.children().size() == 1 ? ",)" : ")");
    case Kind::kTupleItem:
      WriteExpr(expr.As<TupleItem>().tuple(), std::nullopt,
                Precedence::kPostfix);
      return Write(absl::StrCat(".", expr.As<TupleItem>().index()));
    case Kind::kShape:
      return WriteDims(expr.As<Shape>().dims());
    case Kind::kTypeValue:
      return WriteTypeValue(expr.As<TypeValue>().value());
    case Kind::kGlobal:
      return Write("@" + QuotedIfNeeded(expr.As<Global>().name()));
    case Kind::kExtern:
      return WriteExtern(expr.As<Extern>());
    case Kind::kOp:
      return Write(QuotedIfNeeded(expr.As<Op>().definition().name));
    case Kind::kCall:
      return WriteCall(expr.As<Call>());
    case Kind::kFunction:
      return WriteFunction(expr.As<Function>());
    default:
      return WriteGeneric(expr);
  }
}

void Writer::WriteNumber(DType dtype, Scalar value, BareType bare) {
  const bool is_bare =
      dtype == DType::kBool ||
      (bare ? dtype == *bare : dtype == DType::kIndex || dtype == DType::kF32);
  if (is_bare) return Write(FormatScalar(dtype, value));
  absl::StrAppend(&out_, DTypeName(dtype), "(", FormatScalar(dtype, value),
                  ")");
}

void Writer::WriteUnary(const Unary& unary, BareType bare) {
  const bool is_prefix = PrecedenceOf(unary) == Precedence::kPrefix;
  if (!is_prefix) {
    Write(OperatorName(unary.op()));
  } else {
    Write(unary.op() == UnaryOp::kNot ? "!" : "-");
  }
  // In `-5`, the minus would belong to the number.
  if (is_prefix && !IsNumber(unary.value())) {
    return WriteExpr(unary.value(), bare, Precedence::kPrefix);
  }
  Write("(");
  WriteExpr(unary.value(), bare);
  Write(")");
}

// Writes `((a + b) * c) - d` with no recursion into left operands, which is
// where long chains are deep. For each of those it does what `WriteOnce` would.
void Writer::WriteInfix(const Binary& root, BareType bare) {
  internal::PrefetchPast(root);
  const size_t outer = open_operators_.size();
  for (OpenOperator open = {.binary = &root};;) {
    const Expr& lhs = open.binary->lhs();
    const Precedence precedence = text::PrecedenceOf(open.binary->op());
    std::tie(bare, open.rhs_bare) = ShareType(lhs, open.binary->rhs(), bare);
    open_operators_.push_back(open);
    if (!IsInfix(lhs) || shared_.LabelOf(lhs) != 0) {
      WriteExpr(lhs, bare, precedence);
      break;
    }
    if (bare != kNeverBare) bare = std::nullopt;
    open.binary = &lhs.As<Binary>();
    open.in_parentheses = text::PrecedenceOf(open.binary->op()) < precedence;
    if (open.in_parentheses) out_ += '(';
    open.begin = out_.size();
    open.nodes_before = nodes_written_++;
  }
  while (true) {
    const OpenOperator open = open_operators_.back();
    open_operators_.pop_back();
    constexpr std::string_view kSymbols = " + - * / % ";
    Write(kSymbols.substr(size_t{2} * open.binary->tag(), 3));
    WriteExpr(open.binary->rhs(), open.rhs_bare,
              Tighter(text::PrecedenceOf(open.binary->op())));
    if (open_operators_.size() == outer) return;
    RememberIfLarge(*open.binary, open.nodes_before, open.begin,
                    open.in_parentheses ? SharedNodes::Form::kBare
                                        : SharedNodes::Form::kInParentheses);
    if (open.in_parentheses) out_ += ')';
  }
}

void Writer::WriteBinary(const Binary& binary, BareType bare) {
  if (IsInfix(binary)) return WriteInfix(binary, bare);
  Write(OperatorName(binary.op()));
  Write("(");
  WritePair(binary.lhs(), ",", binary.rhs(), bare);
  Write(")");
}

// Two operands of one type, around an infix operator or else a comma.
void Writer::WritePair(const Expr& lhs, std::string_view between,
                       const Expr& rhs, BareType bare, Precedence precedence) {
  const auto [lhs_bare, rhs_bare] = ShareType(lhs, rhs, bare);
  const bool is_infix = precedence != Precedence::kBraced;
  WriteExpr(lhs, lhs_bare, precedence);
  if (is_infix) out_ += ' ';
  Write(between);
  out_ += ' ';
  WriteExpr(rhs, rhs_bare, is_infix ? Tighter(precedence) : precedence);
}

void Writer::WriteConditional(const Conditional& conditional, BareType bare) {
  const auto [true_bare, false_bare] =
      ShareType(conditional.if_true(), conditional.if_false(), bare);
  Write("if ");
  WriteExpr(conditional.condition(), std::nullopt, Precedence::kOr);
  Write(" ");
  WriteBracedValue(conditional.if_true(), true_bare);
  Write(" else ");
  WriteBracedValue(conditional.if_false(), false_bare);
}

void Writer::WriteBlock(const Block& block, BareType bare) {
  const size_t outer = names_.Mark();
  Write("{");
  ++depth_;
  WriteLines(block.body());
  NewLine();
  WriteExpr(block.result(), bare);
  --depth_;
  NewLine();
  Write("}");
  names_.Restore(outer);
}

// A block that has statements can share the braces that it stands in.
void Writer::WriteBracedValue(const Expr& value, BareType bare) {
  if (value.Is<Block>() && !IsNop(value.As<Block>().body())) {
    return WriteBlock(value.As<Block>(), bare);
  }
  Write("{ ");
  WriteExpr(value, bare);
  Write(" }");
}

void Writer::WriteSubscripts(List<Expr> indices, const Expr& predicate) {
  Write("[");
  WriteExprs(indices, DType::kIndex);
  if (predicate) {
    Write(indices.empty() ? "where " : " where ");
    WriteExpr(predicate);
  }
  Write("]");
}

void Writer::WriteReduce(const Reduce& reduce) {
  const size_t outer = names_.Mark();
  Write("reduce(");
  WriteList(reduce.axes(), [&](const Axis& axis) {
    names_.Define(axis.var());
    WriteName(axis.var());
    Write(" in ");
    WriteExpr(axis.begin(), DType::kIndex, Precedence::kOr);
    Write("..");
    WriteExpr(axis.end(), DType::kIndex, Precedence::kOr);
  });
  if (reduce.condition()) {
    Write(reduce.axes().empty() ? "where " : " where ");
    WriteExpr(reduce.condition());
  }
  if (reduce.condition() || !reduce.axes().empty()) Write(", ");
  const auto [init_bare, source_bare] =
      ShareType(reduce.init(), reduce.source(), std::nullopt);
  Write("init = ");
  // A combiner takes its parameters' types from `init`, before the source.
  WriteExpr(reduce.init(), init_bare == kNeverBare ? kNeverBare : BareType());
  Write(", with = ");
  WriteCombiner(reduce.combiner(), reduce.type());
  Write(") ");
  WriteBracedValue(reduce.source(),
                   source_bare == kNeverBare ? kNeverBare : BareType());
  names_.Restore(outer);
}

void Writer::WriteCombiner(const Combiner& combiner, const Type& running) {
  const List<Var> params = combiner.params();
  const auto type_is_implied = [&](const Var& param) {
    return param.var_kind() == VarKind::kPlain &&
           param.type() == CombinerParameterType(
                               running, &param - params.data(), params.size());
  };
  const std::optional<BinaryOp> op = combiner.AsOperator();
  if (op && std::ranges::all_of(params, type_is_implied)) {
    return Write(OperatorName(*op));
  }
  const size_t outer = names_.Mark();
  Write("|");
  WriteList(params, [&](const Var& param) {
    names_.Define(param);
    type_is_implied(param) ? WriteName(param) : WriteTypedName(param);
  });
  Write("| ");
  WriteExpr(combiner.result());
  names_.Restore(outer);
}

void Writer::WriteCall(const Call& call) {
  if (call.op() != nullptr && NeedsOpKeyword(call)) Write("op ");
  WriteExpr(call.callee(), std::nullopt, Precedence::kPostfix);
  const auto* signature = call.callee().type().TryAs<FunctionType>();
  List<Var> params = signature != nullptr ? signature->params() : List<Var>();
  Write("(");
  WriteList(call.args(), [&](const Expr& arg) {
    if (params.empty()) return WriteExpr(arg);
    WriteExpr(arg, BareTypeOf(params.front().type()));
    params.remove_prefix(1);
  });
  if (call.attributes() && !call.args().empty()) Write(", ");
  WriteAttributes(call.attributes());
  Write(")");
}

void Writer::WriteTypeValue(const Type& type) {
  const bool reads_as_type =
      type.Is<ScalarType>() || type.Is<TensorType>() || type.Is<ShapeType>() ||
      (type.Is<OpaqueType>() && !IsOpaque(type, Opaque::kType));
  if (!reads_as_type) Write("type ");
  WriteType(type);
}

}  // namespace weft::text
