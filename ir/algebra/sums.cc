#include "ir/algebra/sums.h"

#include <algorithm>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/type_lattice.h"

namespace weft {

std::optional<int64_t> CountPoints(List<Axis> axes) {
  constexpr int64_t kMost = int64_t{1} << 30;
  int64_t points = 1;
  for (const Axis& axis : axes) {
    if (!IsDimension(axis.begin()) || !IsDimension(axis.end()))
      return std::nullopt;
    const std::optional<int64_t> extent =
        Polynomial::Of(Sub(axis.end(), axis.begin())).AsConstant();
    if (!extent) return std::nullopt;
    points = std::min(points, kMost) * std::clamp<int64_t>(*extent, 0, kMost);
  }
  return points;
}

bool IsLongSum(const Reduce& reduce) {
  return reduce.combiner().AsOperator() == BinaryOp::kAdd &&
         IsFloat(reduce.dtype()) &&
         CountPoints(reduce.axes()).value_or(INT64_MAX) > kSumBlock;
}

Expr RoundingExcess(const Expr& total, const Expr& addend) {
  const Expr excess = ((total + addend) - total) - addend;
  return Select(Lt(Unary(UnaryOp::kAbs, excess), Highest(total.dtype())),
                excess, Number(total.type(), 0));
}

Expr AsPlainFold(const Reduce& sum) {
  const Type& type = sum.type();
  // Adding -0 changes nothing, not even the sign of a zero.
  const Expr nothing = Number(type, -0.0);
  const Expr zero = Number(type, 0);
  const Var partial("partial", type);
  const Var total("total", type);
  const Var excess("excess", type);
  const Var count = IndexVar("count");
  const Var term("term", type);
  const Expr addend = partial - excess;
  const Combiner step(
      {partial, total, excess, count, term, Var("unused", type),
       Var("unused", type), IndexVar("unused")},
      Conditional(Lt(count, kSumBlock),
                  Tuple({partial + term, total, excess, count + 1}),
                  Tuple({term, total + addend, RoundingExcess(total, addend),
                         Index(1)})));
  const Expr source = sum.condition()
                          ? Conditional(sum.condition(), sum.source(), nothing)
                          : sum.source();
  const Reduce fold(Tuple({sum.init(), nothing, zero, Index(0)}), step,
                    sum.axes(), Tuple({source, zero, zero, Index(0)}));
  const Var last("sum", fold.type());
  return WithSpan(
      Block(Let(last, WithSpan(fold, sum.span())),
            TupleItem(last, 1) + (TupleItem(last, 0) - TupleItem(last, 2))),
      sum.span());
}

}  // namespace weft
