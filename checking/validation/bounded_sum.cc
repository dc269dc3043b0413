#include "checking/validation/bounded_sum.h"

#include <cstdint>
#include <vector>

#include "ir/substitute.h"

namespace weft::validation {
namespace {

Expr Fold(const Reduce& over, const Expr& init, const Combiner& combiner,
          const Expr& source) {
  return Instantiate(
      Reduce(init, combiner, over.axes(), source, over.condition()));
}

// The sums of `terms`, as `f64`, over the axes of a reduction.
std::vector<Expr> Totals(const Reduce& over, const Bindings& term_code,
                         List<Expr> terms, Bindings& code) {
  std::vector<Var> params;
  params.reserve(2 * terms.size());
  for (size_t i = 0; i < 2 * terms.size(); ++i)
    params.emplace_back("part", terms[0].type());
  std::vector<Expr> sums;
  sums.reserve(terms.size());
  for (size_t i = 0; i < terms.size(); ++i)
    sums.push_back(Add(params[i], params[terms.size() + i]));
  const Expr all = code.Hold(
      Fold(over, Tuple(std::vector(terms.size(), Real(terms[0], 0))),
           Combiner(params, Tuple(sums)), term_code.Before(Tuple(terms))));
  for (size_t i = 0; i < terms.size(); ++i)
    sums[i] = code.Hold(TupleItem(all, i));
  return sums;
}

Expr AreAllWhole(const Reduce& sum, const Bindings& term_code,
                 List<Bounded> factors) {
  const Expr yes = Number(ScalarType(DType::kBool, sum.lanes()), 1);
  Expr are_whole = yes;
  for (const Bounded& factor : factors)
    are_whole = And(are_whole, IsWhole(factor.value));
  // A term with a factor of 0 is whole, whatever the others are.
  for (const Bounded& factor : factors)
    are_whole = Or(are_whole, Eq(factor.value, 0));
  return Fold(sum, yes, Combiner::Of(BinaryOp::kMin, yes.type()),
              term_code.Before(are_whole));
}

// A sum of products over a window of 3 by 3 or a line of taps, and over
// channels.
bool MayUseWinograd(const Reduce& sum) {
  constexpr int64_t kLeastChannels = 16;
  constexpr int64_t kMostTaps = 20;
  const List<Axis> axes = sum.axes();
  if (!sum.source().Is<Mul>() || axes.empty() ||
      AsInt(axes.back().end()).value_or(kLeastChannels) < kLeastChannels)
    return false;
  std::vector<int64_t> window;
  for (const Axis& tap : axes.first(axes.size() - 1)) {
    if (AsInt(tap.end()) != 1) window.push_back(AsInt(tap.end()).value_or(0));
  }
  return window == std::vector<int64_t>{3, 3} ||
         (window.size() == 1 && window[0] >= 3 && window[0] <= kMostTaps);
}

}  // namespace

Bounded BoundSum(const Reduce& sum, const Bounded& init,
                 const Bindings& term_code, List<Bounded> factors,
                 Bindings& code) {
  const DType dtype = sum.dtype();
  // A radius that is known to be 0 is left out, since this is the inner loop.
  Bindings inner = term_code;
  Expr term;
  Expr moved;
  for (const Bounded& factor : factors) {
    const Expr centre = inner.Hold(Wide(factor.value));
    const Expr radius = factor.radius ? inner.Hold(Abs(factor.radius)) : Expr();
    if (moved) moved = moved * (radius ? Abs(centre) + radius : Abs(centre));
    if (radius) {
      const Expr own = term ? Abs(term) * radius : radius;
      moved = moved ? moved + own : own;
    }
    moved = inner.Hold(moved);
    term = inner.Hold(term ? term * centre : centre);
  }
  std::vector<Expr> terms = {term, OrZero(IsFinite(term), Abs(term))};
  if (moved) terms.insert(terms.end(), {moved, moved * moved});
  const std::vector<Expr> totals = Totals(sum, inner, terms, code);

  const Ball first(init, code);
  // The wide total of `f32` terms is all but exact, and saves a second loop.
  const Expr value =
      code.Hold(dtype == DType::kF32 ? CastTo(dtype, first.centre + totals[0])
                                     : Expr(Instantiate(sum)));
  const Expr size =
      code.Hold(totals[1] + OrZero(IsFinite(first.centre), Abs(first.centre)));
  const Expr spread =
      code.Hold(moved ? first.radius + Max(totals[2] / kSlack,
                                           Unary(UnaryOp::kSqrt, totals[3]))
                      : first.radius);
  const Expr may_be_whole = And(And(IsWhole(value), IsWhole(first.centre)),
                                And(Eq(spread, 0), IsSmall(dtype, size)));
  const Expr is_exact =
      Or(Eq(size + spread, 0),
         And(may_be_whole, AreAllWhole(sum, term_code, factors)));
  const FloatFormat format = FormatOf(dtype);
  const Expr rounding =
      ((size * format.epsilon) + format.tiny) *
      (MayUseWinograd(sum) ? kWinogradRoundings : kSumRoundings);
  // Terms that could overflow in some order may give anything.
  const Expr is_safe = code.Hold(And(IsFinite(spread), IsInRange(dtype, size)));
  return {value,
          code.Hold(Settle(
              dtype, code.Hold(Wide(value)),
              OrAnything(is_safe, spread + OrZero(Not(is_exact), rounding)),
              is_safe, code))};
}

}  // namespace weft::validation
