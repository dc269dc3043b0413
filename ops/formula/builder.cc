#include "ops/formula/builder.h"

#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "ops/formula/errors.h"
#include "runtime/check.h"

namespace weft::formula {
namespace {

// A longer dimension gets a symbol, so that no chain of ops grows one forever.
constexpr int kMaxDimensionNodes = 64;

thread_local Builder* current = nullptr;

bool IsShortDimension(const Expr& value) {
  int nodes = 0;
  return IsDimension(value) &&
         !Any(value, [&](const Expr&) { return ++nodes > kMaxDimensionNodes; });
}

// Whether `a` is `b` cut to a length above 1, so that both are 1 or neither is.
bool IsCappedFormOf(const Expr& a, const Expr& b) {
  const auto* least = a.TryAs<Binary>();
  if (least == nullptr || least->op() != BinaryOp::kMin) return false;
  return (SameDimension(least->lhs(), b) && AsInt(least->rhs()) > 1) ||
         (SameDimension(least->rhs(), b) && AsInt(least->lhs()) > 1);
}

}  // namespace

Builder::Builder() : outer_(std::exchange(current, this)), memos_(1) {}

Builder::~Builder() { current = outer_; }

Builder& Builder::Current() {
  WEFT_CHECK(current != nullptr, "an Array is used outside any formula");
  return *current;
}

Builder::Scope::Scope()
    : builder_(Current()),
      facts_(builder_.facts_),
      first_symbol_(builder_.symbols_.size()) {
  builder_.memos_.emplace_back();
  builder_.block_.OpenScope();
}

Builder::Scope::~Scope() {
  builder_.block_.Close();
  builder_.memos_.pop_back();
}

Stmt Builder::Scope::Take() {
  Stmt stmts = builder_.block_.Close();
  builder_.block_.OpenScope();
  return stmts;
}

bool Builder::Scope::Defines(const Var& var) const {
  const auto found = builder_.symbols_.find(var);
  return found != builder_.symbols_.end() &&
         found->second.number >= first_symbol_;
}

void Builder::Append(Stmt stmt) {
  has_statements_ |= is_outermost();
  block_.Append(WithSpan(std::move(stmt), span_));
}

Var Builder::Bind(Expr value) {
  Var var = WithSpan(Var("t", value.type()), span_);
  if (value.Is<Call>()) value.set_span(span_);
  Append(Let(var, std::move(value)));
  return var;
}

Var Builder::BindAs(Expr tensor, List<Expr> dims) {
  if (!tensor.Is<Var>()) tensor = Bind(std::move(tensor));
  std::vector<Var> symbols;
  std::vector<Expr> complete;
  for (const Expr& dim : dims) {
    if (!dim) symbols.push_back(NewExtent("n"));
    complete.push_back(dim ? dim : Expr(symbols.back()));
  }
  Var var = WithSpan(Var("t", TensorType(tensor.dtype(), complete)), span_);
  Append(MatchCast(var, std::move(tensor), symbols));
  return var;
}

void Builder::Name(const Expr& value, const std::string& name) {
  if (value.Is<Var>()) names_.try_emplace(value, name);
}

Var Builder::NewExtent(std::string name) {
  Var symbol = IndexVar(std::move(name));
  facts_.LearnRange(symbol, Index(0), Index(kMaxTensorBytes + 1));
  // Only the inputs' symbols are made before any statement.
  symbols_.emplace(symbol,
                   Symbol{symbols_.size(), is_outermost() && !has_statements_});
  return symbol;
}

void Builder::Declare(const Expr& operand) {
  facts_.LearnShapes(operand.type());
  for (const Node& dim : operand.type().children()) {
    if (dim.Is<Binary>()) facts_.Assume(Ge(dim.As<Expr>(), 0));
  }
}

Expr Builder::FindSymbol(const Expr& key) const {
  for (const Memo& memo : memos_) {
    const auto found = memo.find(key);
    if (found != memo.end()) return found->second;
  }
  return {};
}

Expr Builder::AsDimension(const Expr& value, bool is_extent) {
  if (IsShortDimension(value)) return value;
  const Tuple key({value, Bool(is_extent)});
  if (Expr known = FindSymbol(key)) return known;
  const bool is_early =
      is_outermost() && !Contains<Load>(value) &&
      !Any(value, [&](const Var& var) {
        const auto symbol = symbols_.find(var);
        return symbol == symbols_.end() || !symbol->second.is_early;
      });
  const Var symbol = is_extent ? NewExtent("n") : IndexVar("k");
  symbols_.try_emplace(symbol, Symbol{symbols_.size(), false})
      .first->second.is_early = is_early;
  const MatchCast definition(Var("t", ShapeType({symbol})), Shape({value}),
                             {symbol});
  if (is_early) {
    prologue_.push_back(WithSpan(definition, span_));
  } else {
    Append(definition);
  }
  return memos_.back()[key] = symbol;
}

bool Builder::MustBeEqual(const Expr& a, const Expr& b) {
  return IsCappedFormOf(a, b) || IsCappedFormOf(b, a);
}

Expr Builder::Broadcast(const Expr& a, const Expr& b) {
  if (MustBeEqual(a, b)) {
    Require(Eq(a, b), "the shapes do not broadcast");
    return IsCappedFormOf(a, b) ? b : a;
  }
  if (Expr known = FindSymbol(Shape({a, b}))) return known;
  Expr result = AsInt(b) ? b
                         : AsDimension(Simplify(Choose(Eq(a, 1), b, a)),
                                       /*is_extent=*/true);
  for (const Expr& each : {a, b})
    Require(Or(Eq(each, result), Eq(each, 1)), "the shapes do not broadcast");
  for (const auto& [x, y] : {std::pair{a, b}, {a, result}, {b, result}}) {
    memos_.back()[Shape({x, y})] = result;
    memos_.back()[Shape({y, x})] = result;
  }
  return result;
}

Expr Builder::SimplifyOperator(const Binary& binary) {
  const Expr& a = binary.lhs();
  const Expr& b = binary.rhs();
  BinaryOp op = binary.op();
  if (op == BinaryOp::kMin || op == BinaryOp::kMax) {
    if (facts_.ProveLessOrEqual(a, b)) return op == BinaryOp::kMin ? a : b;
    if (facts_.ProveLessOrEqual(b, a)) return op == BinaryOp::kMin ? b : a;
  } else if (IsDivision(op) && IsDimension(binary)) {
    const bool is_remainder = op == BinaryOp::kMod || op == BinaryOp::kFloorMod;
    const auto quotient = Polynomial::Of(a).ExactlyDividedBy(Polynomial::Of(b));
    if (quotient) return is_remainder ? Expr(Index(0)) : quotient->ToExpr();
    // The type rules round down, and equal dimensions should look alike.
    if (op == BinaryOp::kDiv && facts_.CanProve(And(Ge(a, 0), Gt(b, 0))))
      op = BinaryOp::kFloorDiv;
  }
  return CanonicalDimension(Arithmetic(op, a, b));
}

Expr Builder::Simplify(Expr scalar) {
  if (scalar.children().empty()) return scalar;
  return Rewrite(
      std::move(scalar), Before{[](const Load& load) { return load; }},
      [&](const Binary& binary) -> Expr {
        return binary.dtype() == DType::kIndex ? SimplifyOperator(binary)
                                               : Expr(binary);
      },
      [](const Select& select) {
        return Choose(select.condition(), select.if_true(), select.if_false());
      },
      [&](Expr expr) -> Expr {
        if (!expr.type().IsScalar(DType::kBool)) return expr;
        const std::optional<bool> holds = facts_.Decide(expr);
        return holds ? Bool(*holds) : expr;
      });
}

void Builder::Require(const Expr& condition, std::string_view message) {
  const Expr holds = Simplify(condition);
  if (AsInt(holds) == 0) {
    if (is_outermost()) Fail(message);
    throw SureToFail{std::string(message), span_};
  }
  if (AsInt(holds) == 1 || !memos_.back().try_emplace(holds).second) return;
  Append(Assert(holds, std::string(message)));
}

List<Expr> Builder::ElementsOf(const Expr& tensor) const {
  const auto found = elements_.find(tensor);
  return found != elements_.end() ? List<Expr>(found->second) : List<Expr>();
}

void Builder::SetElements(const Var& tensor, std::vector<Expr> elements) {
  elements_[tensor] = std::move(elements);
}

Function Builder::Finish(List<Var> params, const Expr& result,
                         Attributes attributes) {
  const Stmt bindings = Sequence({Sequence(prologue_), block_.Close()});
  Function function(Signature(Level::kGraph, params,
                              EraseDefinitions(result.type(), bindings)),
                    Sequence({bindings, Return(result)}),
                    std::move(attributes));
  RewriteInPlace(function, [&](const Definition& definition) {
    const Var& var = definition.var();
    const auto name = names_.find(var);
    return name == names_.end()
               ? var
               : WithSpan(Var(name->second, var.type()), var.span());
  });
  return function;
}

Expr Builder::FinishBlock(const Expr& result) {
  const Stmt body = Sequence({Sequence(prologue_), block_.Close()});
  const List<Stmt> stmts = StatementsOf(body);
  // The last value is left unbound, so that the caller's variable can name it.
  const auto* last = stmts.empty() ? nullptr : stmts.back().TryAs<Let>();
  return last != nullptr && last->var() == result
             ? Block(Sequence(stmts.first(stmts.size() - 1)), last->value())
             : Block(body, result);
}

}  // namespace weft::formula
