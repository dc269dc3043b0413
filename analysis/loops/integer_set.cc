#include "analysis/loops/integer_set.h"

#include <algorithm>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"

namespace weft {
namespace {

constexpr size_t kMaxAlternatives = 256;
// The search recurses once for each choice.
constexpr size_t kMaxChoices = 64;
constexpr size_t kMaxUnknowns = 256;

bool IsOperator(const Expr& expr, BinaryOp op) {
  return expr.Is<Binary>() && expr.As<Binary>().op() == op;
}

Disjunction Either(Disjunction a, const Disjunction& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Disjunction Only(Linear sum, bool is_equality = false) {
  return {Conjunction{Constraint{std::move(sum), is_equality}}};
}

}  // namespace

Linear IntegerSet::Plus(Linear a, const Linear& b, int64_t scale) {
  a.resize(std::max(a.size(), b.size()));
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t scaled = 0;
    if (__builtin_mul_overflow(b[i], scale, &scaled) ||
        __builtin_add_overflow(a[i], scaled, &a[i])) {
      throw TooLarge();
    }
  }
  return a;
}

Disjunction IntegerSet::Both(const Disjunction& a, const Disjunction& b) {
  if (a.size() * b.size() > kMaxAlternatives) throw TooLarge();
  Disjunction product;
  for (const Conjunction& left : a) {
    for (const Conjunction& right : b) {
      Conjunction& both = product.emplace_back(left);
      both.insert(both.end(), right.begin(), right.end());
    }
  }
  return product;
}

void IntegerSet::Add(Disjunction alternatives) {
  if (alternatives.size() == 1) {
    system_.always.insert(system_.always.end(), alternatives[0].begin(),
                          alternatives[0].end());
    return;
  }
  if (system_.choices.size() == kMaxChoices) throw TooLarge();
  system_.choices.push_back(std::move(alternatives));
}

void IntegerSet::Require(const Expr& condition) {
  const auto* logical = condition.TryAs<Logical>();
  if (logical != nullptr && logical->op() == LogicalOp::kAnd) {
    Require(logical->lhs());
    return Require(logical->rhs());
  }
  try {
    Add(Where(condition, true));
  } catch (const TooLarge&) {
    is_exact_ = false;
  }
}

Disjunction IntegerSet::Where(const Expr& condition, bool holds) {
  if (const std::optional<int64_t> value = AsInt(condition)) {
    return Disjunction((*value != 0) == holds ? 1 : 0);
  }
  if (const auto* negation = condition.TryAs<Unary>())
    return Where(negation->value(), !holds);
  if (const auto* logical = condition.TryAs<Logical>()) {
    Disjunction a = Where(logical->lhs(), holds);
    const Disjunction b = Where(logical->rhs(), holds);
    return (logical->op() == LogicalOp::kAnd) == holds
               ? Both(a, b)
               : Either(std::move(a), b);
  }
  const auto* compare = condition.TryAs<Compare>();
  if (compare == nullptr || compare->lhs().dtype() != DType::kIndex) {
    return Only(Plus(LinearOf(condition), {holds ? -1 : 0}), true);
  }
  const CompareOp op = compare->op();
  const Expr& a = compare->lhs();
  const Expr& b = compare->rhs();
  if (op == CompareOp::kEq || op == CompareOp::kNe) {
    return (op == CompareOp::kEq) == holds
               ? Only(Plus(LinearOf(a), LinearOf(b), -1), true)
               : Either(WhereOrdered(a, b, 1), WhereOrdered(b, a, 1));
  }
  const bool ascends = (op == CompareOp::kLt || op == CompareOp::kLe) == holds;
  const int64_t gap =
      (op == CompareOp::kLt || op == CompareOp::kGt) == holds ? 1 : 0;
  return ascends ? WhereOrdered(a, b, gap) : WhereOrdered(b, a, gap);
}

// `a + gap <= b`. The extremes in a loop's bounds need no alternatives.
Disjunction IntegerSet::WhereOrdered(const Expr& a, const Expr& b,
                                     int64_t gap) {
  if (IsOperator(a, BinaryOp::kMax)) {
    return Both(WhereOrdered(a.As<Binary>().lhs(), b, gap),
                WhereOrdered(a.As<Binary>().rhs(), b, gap));
  }
  if (IsOperator(b, BinaryOp::kMin)) {
    return Both(WhereOrdered(a, b.As<Binary>().lhs(), gap),
                WhereOrdered(a, b.As<Binary>().rhs(), gap));
  }
  const Linear less = LinearOf(a);
  return Only(Plus(Plus(LinearOf(b), less, -1), {-gap}));
}

bool IntegerSet::MayWrap(const Expr& expr) const {
  return data_ == IndexData::kMayWrap && !expr.children().empty() &&
         facts_->MayOverflow(expr);
}

Linear IntegerSet::LinearOf(const Expr& expr) {
  const auto of_atom = [&](const Expr& atom) {
    if (const auto known = atoms_.find(atom); known != atoms_.end())
      return known->second;
    Linear value = Define(atom);
    atoms_.emplace(atom, value);
    return value;
  };
  if (expr.dtype() != DType::kIndex) return of_atom(expr);
  const Polynomial sum =
      Polynomial::Of(expr, [&](const Expr& part) { return MayWrap(part); });
  Linear linear = {sum.constant()};
  for (const Polynomial::Term& term : sum.terms()) {
    linear =
        Plus(std::move(linear), of_atom(Product(term.atoms)), term.coefficient);
  }
  return linear;
}

Linear IntegerSet::Define(const Expr& atom) {
  if (atom.dtype() != DType::kIndex || MayWrap(atom)) return Opaque(atom);
  if (atom.Is<Select>() || atom.Is<Conditional>()) {
    const List<Node> parts = atom.children();
    return DefineChoice(parts[0].As<Expr>(), parts[1].As<Expr>(),
                        parts[2].As<Expr>());
  }
  if (const auto* unary = atom.TryAs<Unary>()) {
    const Expr& x = unary->value();
    if (unary->op() == UnaryOp::kNeg) return Plus({}, LinearOf(x), -1);
    if (unary->op() == UnaryOp::kAbs)
      return DefineChoice(Ge(x, 0), x, Unary(UnaryOp::kNeg, x));
  }
  const auto* binary = atom.TryAs<Binary>();
  if (binary == nullptr) return Opaque(atom);
  const Expr& a = binary->lhs();
  const Expr& b = binary->rhs();
  if (binary->op() == BinaryOp::kMin) return DefineChoice(Le(a, b), a, b);
  if (binary->op() == BinaryOp::kMax) return DefineChoice(Ge(a, b), a, b);
  const std::optional<int64_t> divisor = AsInt(b);
  return IsDivision(binary->op()) && divisor && *divisor != INT64_MIN
             ? DefineDivision(*binary, *divisor)
             : Opaque(atom);
}

Linear IntegerSet::DefineChoice(const Expr& condition, const Expr& a,
                                const Expr& b) {
  Linear value = NewUnknown();
  const auto arm = [&](const Expr& result, bool holds) {
    return Both(Where(condition, holds),
                Only(Plus(LinearOf(result), value, -1), true));
  };
  Add(Either(arm(a, true), arm(b, false)));
  return value;
}

Linear IntegerSet::DefineDivision(const Binary& division, int64_t divisor) {
  if (divisor == 0) return {};
  const Expr& x = division.lhs();
  const auto with = [&](BinaryOp op) { return Binary(op, x, division.rhs()); };
  switch (division.op()) {
    case BinaryOp::kMod:
      return Plus(LinearOf(x), LinearOf(with(BinaryOp::kDiv)), -divisor);
    case BinaryOp::kFloorMod:
      return Plus(LinearOf(x), LinearOf(with(BinaryOp::kFloorDiv)), -divisor);
    case BinaryOp::kDiv:
      return DefineChoice(divisor > 0 ? Ge(x, 0) : Le(x, 0),
                          with(BinaryOp::kFloorDiv), with(BinaryOp::kCeilDiv));
    default:
      break;
  }
  // What is left of the dividend has the divisor's sign when rounding down, and
  // the other when rounding up.
  const bool is_positive =
      (division.op() == BinaryOp::kFloorDiv) == (divisor > 0);
  Linear quotient = NewUnknown();
  const Linear rest =
      Plus({}, Plus(LinearOf(x), quotient, -divisor), is_positive ? 1 : -1);
  Add(Both(Only(rest), Only(Plus({std::abs(divisor) - 1}, rest, -1))));
  return quotient;
}

Linear IntegerSet::NewUnknown() {
  if (system_.unknowns == kMaxUnknowns) throw TooLarge();
  Linear unknown(++system_.unknowns + 1);
  unknown.back() = 1;
  return unknown;
}

Linear IntegerSet::Opaque(const Expr& atom) {
  Linear unknown = NewUnknown();
  if (const auto* var = atom.TryAs<Var>()) {
    variables_.emplace_back(*var, unknown);
  } else {
    is_exact_ = false;
  }
  const Interval range =
      atom.dtype() == DType::kBool ? Interval{0, 1} : facts_->Bounds(atom);
  if (range.min > -INT64_MAX) Add(Only(Plus(unknown, {-range.min})));
  // One short of the limit says only that a loop's variable is below its end.
  if (range.max < INT64_MAX / 2) Add(Only(Plus({range.max}, unknown, -1)));
  return unknown;
}

std::optional<bool> IntegerSet::HasPoint() const {
  return system_.HasSolution();
}

Interval IntegerSet::RangeOf(const Expr& value) {
  try {
    const Linear linear = LinearOf(value);
    const std::optional<int64_t> negated_least =
        system_.Maximum(Plus({}, linear, -1));
    return {negated_least ? -*negated_least : INT64_MIN,
            system_.Maximum(linear).value_or(INT64_MAX)};
  } catch (const TooLarge&) {
    return {};
  }
}

std::optional<std::vector<std::pair<Var, int64_t>>> IntegerSet::SmallPoint()
    const {
  ConstraintSystem system = system_;
  std::vector<std::pair<Var, int64_t>> point;
  for (const auto& [var, unknown] : variables_) {
    const Linear negated = Plus({}, unknown, -1);
    system.always.push_back({unknown});
    std::optional<int64_t> value = system.Maximum(negated);
    if (value) value = -*value;
    system.always.pop_back();
    if (!value) value = system.Maximum(unknown);
    if (!value) return std::nullopt;
    system.always.push_back({Plus(unknown, {-*value}), true});
    point.emplace_back(var, *value);
  }
  if (system.HasSolution() != true) return std::nullopt;
  return point;
}

}  // namespace weft
