#include "ir/text/read/bare_numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "ir/stack.h"
#include "ir/text/literals.h"
#include "ir/text/read/parse_error.h"
#include "ir/text/spelling.h"

namespace weft::text {
namespace {

Expr BuildNumber(const Literal& literal, const Type& type) {
  const DType dtype = type.dtype();
  const Scalar value = ValueAs(dtype, literal);
  Expr number = IsFloat(dtype) ? Expr(FloatConst(dtype, value.f))
                               : Expr(IntConst(dtype, value.i));
  if (type.lanes() == 1) return number;
  return Broadcast(WithSpan(std::move(number), literal.span), type.lanes());
}

bool TakesOnlyFloats(const BareNumbers::Recipe& recipe) {
  return recipe.kind == Kind::kUnary
             ? static_cast<UnaryOp>(recipe.tag) > UnaryOp::kAbs
             : recipe.kind == Kind::kBinary &&
                   static_cast<BinaryOp>(recipe.tag) == BinaryOp::kPow;
}

bool MakesVector(Kind kind) {
  return kind == Kind::kRamp || kind == Kind::kBroadcast;
}

// Broadcasts a scalar that meets a vector of its own dtype.
void MatchLanes(Expr& a, Expr& b) {
  const auto widen = [](Expr& scalar, const Expr& vector) {
    if (vector.lanes() == 1 || !scalar.type().IsScalar(vector.dtype())) return;
    scalar = WithSpan(Broadcast(scalar, vector.lanes()), scalar.span());
  };
  widen(a, b);
  widen(b, a);
}

}  // namespace

Scalar ValueAs(DType dtype, const Literal& literal) {
  return ValueOrFail(NumberAs(dtype, literal.digits, literal.is_negative),
                     literal.span);
}

MaybeBare BareNumbers::Number(const Literal& literal) {
  return Defer({.recipe = {Kind::kIntConst, literal.span},
                .literal = literal,
                .is_float = literal.is_float});
}

MaybeBare BareNumbers::Combine(Recipe recipe) {
  auto& parts = recipe.parts;
  const bool is_tuple = recipe.kind == Kind::kTuple;
  if (!is_tuple && parts.size() == 2 &&
      parts[0].is_bare() != parts[1].is_bare()) {
    SettleTogether(parts[0], parts[1]);
  }
  if (std::ranges::none_of(parts, &MaybeBare::is_bare)) {
    return WithSpan(Build(recipe, Type()), recipe.span);
  }
  Draft draft{.recipe = std::move(recipe), .is_tuple = is_tuple};
  draft.is_float = TakesOnlyFloats(draft.recipe);
  for (const MaybeBare& part : draft.recipe.parts) {
    if (!part.is_bare()) continue;
    draft.is_float |= drafts_[part.draft].is_float;
    draft.is_tuple |= drafts_[part.draft].is_tuple;
    draft.lanes = std::max(draft.lanes, drafts_[part.draft].lanes);
  }
  if (MakesVector(draft.recipe.kind)) draft.lanes = draft.recipe.tag;
  if (draft.recipe.kind == Kind::kSelect) {
    draft.lanes = std::max(draft.lanes, draft.recipe.head.As<Expr>().lanes());
  }
  return Defer(std::move(draft));
}

void BareNumbers::SettleTogether(MaybeBare& a, MaybeBare& b) {
  if (a.is_bare() && b.is_bare()) {
    const Draft& left = drafts_[a.draft];
    const Draft& right = drafts_[b.draft];
    const ScalarType common(
        left.is_float || right.is_float ? DType::kF32 : DType::kIndex,
        std::max(left.lanes, right.lanes));
    b.expr = Finish(b.draft, common);
  }
  if (a.is_bare()) a.expr = Finish(a.draft, b.expr.type());
  if (b.is_bare()) b.expr = Finish(b.draft, a.expr.type());
  MatchLanes(a.expr, b.expr);
}

bool BareNumbers::TakesTypeFromCast(const MaybeBare& operand,
                                    DType dtype) const {
  if (!operand.is_bare()) return false;
  const Draft& draft = drafts_[operand.draft];
  if (draft.is_tuple) return false;
  if (draft.is_float) return IsFloat(dtype);
  return draft.recipe.kind == Kind::kIntConst && dtype != DType::kBool;
}

MaybeBare BareNumbers::Defer(Draft draft) {
  MaybeBare operand;
  operand.draft = drafts_.size();
  drafts_.push_back(std::move(draft));
  return operand;
}

Expr BareNumbers::Finish(size_t position, const Type& wanted) {
  // No draft is added meanwhile, and its parts all come before it.
  Draft& draft = drafts_[position];
  Type type = wanted;
  if (!draft.is_tuple) {
    type =
        wanted.Is<ScalarType>() && wanted.dtype() != DType::kBool
            ? ScalarType(wanted.dtype(), std::max(wanted.lanes(), draft.lanes))
            : ScalarType(draft.is_float ? DType::kF32 : DType::kIndex,
                         draft.lanes);
  }
  Expr expr = draft.recipe.kind == Kind::kIntConst
                  ? BuildNumber(draft.literal, type)
                  : WithStack([&] { return Build(draft.recipe, type); });
  expr.set_span(draft.recipe.span);
  if (position + 1 == drafts_.size()) drafts_.pop_back();
  return expr;
}

Expr BareNumbers::Build(Recipe& recipe, const Type& type) {
  auto& parts = recipe.parts;
  if (recipe.kind == Kind::kTuple) {
    const bool fits =
        type.Is<TupleType>() && type.children().size() == parts.size();
    std::vector<Expr> items(parts.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      items[i] = Settle(std::move(parts[i]),
                        fits ? type.As<TupleType>().items()[i] : Type());
    }
    return Tuple(items);
  }
  const Type part_type = MakesVector(recipe.kind) && type.Is<ScalarType>()
                             ? ScalarType(type.dtype())
                             : type;
  Expr a = Settle(std::move(parts[0]), part_type);
  Expr b = parts.size() > 1 ? Settle(std::move(parts[1]), part_type) : Expr();
  switch (recipe.kind) {
    case Kind::kUnary:
      return Unary(static_cast<UnaryOp>(recipe.tag), std::move(a));
    case Kind::kBinary:
      MatchLanes(a, b);
      return Binary(static_cast<BinaryOp>(recipe.tag), std::move(a),
                    std::move(b));
    case Kind::kSelect:
      MatchLanes(a, b);
      return Select(std::move(recipe.head).As<Expr>(), std::move(a),
                    std::move(b));
    case Kind::kConditional:
      return Conditional(std::move(recipe.head).As<Expr>(), std::move(a),
                         std::move(b));
    case Kind::kBlock:
      return Block(std::move(recipe.head).As<Stmt>(), std::move(a));
    case Kind::kRamp:
      return Ramp(std::move(a), std::move(b), recipe.tag);
    case Kind::kBroadcast:
      return Broadcast(std::move(a), recipe.tag);
    default:
      WEFT_UNREACHABLE();
  }
}

}  // namespace weft::text
