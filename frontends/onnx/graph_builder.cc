#include "frontends/onnx/graph_builder.h"

#include <utility>

#include "frontends/onnx/errors.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/check.h"

namespace weft::onnx_import {
namespace {

// A longer dimension gets a symbol, so that no chain of ops grows one forever.
constexpr int kMaxDimensionNodes = 64;

thread_local GraphBuilder* current = nullptr;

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

GraphBuilder::GraphBuilder() : frames_(1) {
  WEFT_CHECK(std::exchange(current, this) == nullptr);
}

GraphBuilder::~GraphBuilder() { current = nullptr; }

GraphBuilder& GraphBuilder::Current() { return *current; }

GraphBuilder::Scope::Scope()
    : builder_(Current()),
      facts_(builder_.facts_),
      first_symbol_(builder_.symbols_.size()) {
  builder_.frames_.emplace_back();
}

GraphBuilder::Scope::~Scope() { builder_.frames_.pop_back(); }

Stmt GraphBuilder::Scope::Take() {
  return Sequence(std::exchange(builder_.frames_.back().stmts, {}));
}

bool GraphBuilder::Scope::Defines(const Var& var) const {
  const auto found = builder_.symbols_.find(var);
  return found != builder_.symbols_.end() &&
         found->second.number >= first_symbol_;
}

Var GraphBuilder::Bind(Expr value) {
  Var var = WithSpan(Var("t", value.type()), span_);
  if (value.Is<Call>()) value.set_span(span_);
  frames_.back().stmts.push_back(WithSpan(Let(var, std::move(value)), span_));
  return var;
}

Var GraphBuilder::BindAs(Expr tensor, List<Expr> dims) {
  if (!tensor.Is<Var>()) tensor = Bind(std::move(tensor));
  std::vector<Var> symbols;
  std::vector<Expr> complete;
  for (const Expr& dim : dims) {
    if (!dim) symbols.push_back(NewExtent("n"));
    complete.push_back(dim ? dim : Expr(symbols.back()));
  }
  Var var = WithSpan(Var("t", TensorType(tensor.dtype(), complete)), span_);
  frames_.back().stmts.push_back(
      WithSpan(MatchCast(var, std::move(tensor), symbols), span_));
  return var;
}

void GraphBuilder::Name(const Expr& value, const std::string& name) {
  if (value.Is<Var>()) names_.try_emplace(value, name);
}

Var GraphBuilder::NewExtent(std::string name) {
  Var symbol = IndexVar(std::move(name));
  facts_.LearnRange(symbol, Index(0), Index(kMaxTensorBytes + 1));
  // Only the inputs' symbols are made before any statement.
  symbols_.emplace(
      symbol,
      Symbol{symbols_.size(), frames_.size() == 1 && frames_[0].stmts.empty()});
  return symbol;
}

Expr GraphBuilder::FindSymbol(const Expr& key) const {
  for (const Frame& frame : frames_) {
    const auto found = frame.symbols.find(key);
    if (found != frame.symbols.end()) return found->second;
  }
  return {};
}

Expr GraphBuilder::AsDimension(const Expr& value, bool is_extent) {
  if (IsShortDimension(value)) return value;
  const Tuple key({value, Bool(is_extent)});
  if (Expr known = FindSymbol(key)) return known;
  const bool is_early =
      frames_.size() == 1 && !Contains<Load>(value) &&
      !Any(value, [&](const Var& var) { return !symbols_.at(var).is_early; });
  const Var symbol = is_extent ? NewExtent("n") : IndexVar("k");
  symbols_.try_emplace(symbol, Symbol{symbols_.size(), false})
      .first->second.is_early = is_early;
  (is_early ? prologue_ : frames_.back().stmts)
      .push_back(WithSpan(
          MatchCast(Var("t", ShapeType({symbol})), Shape({value}), {symbol}),
          span_));
  return frames_.back().symbols[key] = symbol;
}

bool GraphBuilder::MustBeEqual(const Expr& a, const Expr& b) {
  return IsCappedFormOf(a, b) || IsCappedFormOf(b, a);
}

Expr GraphBuilder::Broadcast(const Expr& a, const Expr& b) {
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
    frames_.back().symbols[Shape({x, y})] = result;
    frames_.back().symbols[Shape({y, x})] = result;
  }
  return result;
}

Expr GraphBuilder::SimplifyOperator(const Binary& binary) {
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

Expr GraphBuilder::Simplify(Expr scalar) {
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

void GraphBuilder::Require(const Expr& condition, std::string_view message) {
  const Expr holds = Simplify(condition);
  if (AsInt(holds) == 0) {
    if (frames_.size() == 1) Fail(message);
    throw SureToFail{std::string(message), span_};
  }
  if (AsInt(holds) == 1 || !frames_.back().symbols.try_emplace(holds).second)
    return;
  frames_.back().stmts.push_back(
      WithSpan(Assert(holds, std::string(message)), span_));
}

List<Expr> GraphBuilder::ElementsOf(const Expr& tensor) const {
  const auto found = elements_.find(tensor);
  return found != elements_.end() ? List<Expr>(found->second) : List<Expr>();
}

void GraphBuilder::SetElements(const Var& tensor, std::vector<Expr> elements) {
  elements_[tensor] = std::move(elements);
}

Function GraphBuilder::Finish(List<Var> params, const Expr& result,
                              Attributes attributes) {
  const Stmt bindings =
      Sequence({Sequence(prologue_), Sequence(frames_[0].stmts)});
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

}  // namespace weft::onnx_import
