#include "checking/validation/bounded_expr.h"

#include "checking/validation/bounded_sum.h"
#include "checking/validation/radius_rules.h"
#include "ir/match.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft::validation {
namespace {

// Either may be null.
Expr JoinDoubts(const Expr& a, const Expr& b) {
  return a && b ? Max(a, b) : a ? a : b;
}

}  // namespace

Var RadiusVariable(const Var& var) {
  const Type type =
      var.type().Is<TensorType>()
          ? Type(TensorType(StoredRadiusType(var.dtype()), DimsOf(var)))
          : RadiusType(var.type());
  return {"radius", type, var.var_kind()};
}

Expr Paired(const Bounded& x) { return Tuple({x.value, RadiusOrZero(x)}); }

Bounded Unpaired(const Expr& pair, Bindings& code) {
  const Expr held = code.Hold(pair);
  return {code.Hold(TupleItem(held, 0)), code.Hold(TupleItem(held, 1))};
}

Expr ExprBounder::RadiusOf(const Expr& var) const {
  const auto found = radii_.find(var);
  return found != radii_.end() ? found->second : Expr();
}

Var ExprBounder::NewRadiusOf(const Var& var) {
  const Var radius = RadiusVariable(var);
  radii_[var] = radius;
  return radius;
}

Bounded ExprBounder::Bound(const Expr& expr, Bindings& code) {
  Bounded x = WithStack([&] { return BoundByKind(expr, code); });
  x.value = code.Hold(x.value);
  x.radius = code.Hold(x.radius);
  return x;
}

std::vector<Bounded> ExprBounder::BoundAll(List<Expr> exprs, Bindings& code) {
  std::vector<Bounded> all;
  for (const Expr& expr : exprs) all.push_back(Bound(expr, code));
  return all;
}

std::vector<Expr> ExprBounder::ValuesOf(List<Expr> exprs, Expr& doubt,
                                        Bindings& code) {
  std::vector<Expr> values;
  for (const Bounded& x : BoundAll(exprs, code)) {
    values.push_back(x.value);
    doubt = JoinDoubts(doubt, x.radius);
  }
  return values;
}

Expr ExprBounder::Certain(const Expr& expr, Bindings& code) {
  if (!expr) return expr;
  const Bounded x = Bound(expr, code);
  if (x.radius) Require(x.radius, code);
  return x.value;
}

void ExprBounder::Require(const Expr& doubt, Bindings& code) {
  if (const auto* tuple = doubt.type().TryAs<TupleType>()) {
    for (size_t i = 0; i < tuple->items().size(); ++i)
      Require(TupleItem(doubt, i), code);
    return;
  }
  // An `assert` cannot stand in an expression, and this can.
  code.Hold(Checked(Cast(DType::kIndex, Ne(doubt, 0)), Index(1)));
}

Expr ExprBounder::CertainApart(const Expr& expr) {
  if (!expr) return expr;
  Bindings inner;
  const Expr value = Certain(expr, inner);
  return inner.Before(value);
}

Bounded ExprBounder::BoundByKind(const Expr& expr, Bindings& code) {
  return Match(
      expr, [&](const Var& var) { return Bounded{var, RadiusOf(var)}; },
      [&](const Unary& node) {
        const Bounded x = Bound(node.value(), code);
        const Expr value = code.Hold(Unary(node.op(), x.value));
        return Bounded{value, RadiusOfUnary(node.op(), x, value, code)};
      },
      [&](const Cast& node) {
        const Bounded x = Bound(node.value(), code);
        const Expr value = code.Hold(Cast(node.dtype(), x.value));
        return Bounded{value, RadiusOfCast(x, value, code)};
      },
      [&](const Binary& node) { return BoundBinary(node, code); },
      [&](const Compare& node) {
        const Bounded a = Bound(node.lhs(), code);
        const Bounded b = Bound(node.rhs(), code);
        // A value moves with itself, so `x != x` only asks whether it is NaN.
        return Bounded{Compare(node.op(), a.value, b.value),
                       a.radius && StructuralEqual(node.lhs(), node.rhs())
                           ? Wide(Not(IsFinite(a.radius)))
                           : RadiusOfCompare(a, b, code)};
      },
      [&](const Logical& node) { return BoundLogical(node, code); },
      [&](const Select& node) {
        const Bounded test = Bound(node.condition(), code);
        const Bounded a = Bound(node.if_true(), code);
        const Bounded b = Bound(node.if_false(), code);
        const Expr value = code.Hold(Select(test.value, a.value, b.value));
        return Bounded{value, RadiusOfSelect(test, a, b, value, code)};
      },
      [&](const Conditional& node) {
        return BoundChoice(Bound(node.condition(), code), node.if_true(),
                           node.if_false(), code);
      },
      [&](const Block& block) {
        Bindings inner;
        for (const Stmt& let : StatementsOf(block.body()))
          inner.Append(BoundLet(let.As<Let>(), inner));
        const Bounded x = Bound(block.result(), inner);
        return x.radius ? Unpaired(inner.Before(Paired(x)), code)
                        : Bounded{inner.Before(x.value)};
      },
      [&](const Load& load) { return BoundLoad(load, code); },
      [&](const Reduce& reduce) { return BoundReduce(reduce, code); },
      [&](const Call& call) { return BoundCall(call, code); },
      [&](const Checked& node) {
        const Bounded x = Bound(node.index(), code);
        return Bounded{Checked(x.value, node.extent(), node.predicate()),
                       x.radius};
      },
      [&](const Ramp& ramp) {
        const Expr base = Certain(ramp.base(), code);
        return Bounded{Ramp(base, Certain(ramp.stride(), code), ramp.lanes())};
      },
      [&](const Broadcast& node) {
        return Rearranged({node.value()}, code, [&](List<Expr> parts) {
          return Broadcast(parts[0], node.lanes());
        });
      },
      [&](const Shuffle& node) {
        return Rearranged(node.vectors(), code, [&](List<Expr> parts) {
          return Shuffle(parts, node.picks());
        });
      },
      [&](const Tuple& node) {
        return Rearranged(node.items(), code,
                          [](List<Expr> parts) { return Tuple(parts); });
      },
      [&](const TupleItem& node) {
        return Rearranged({node.tuple()}, code, [&](List<Expr> parts) {
          return TupleItem(parts[0], node.index());
        });
      },
      [](const Expr& leaf) { return Bounded{leaf}; });
}

Bounded ExprBounder::Rearranged(List<Expr> operands, Bindings& code,
                                absl::FunctionRef<Expr(List<Expr>)> build) {
  std::vector<Expr> values;
  std::vector<Expr> radii;
  bool is_exact = true;
  for (const Bounded& x : BoundAll(operands, code)) {
    values.push_back(x.value);
    radii.push_back(RadiusOrZero(x));
    is_exact &= !x.radius;
  }
  return {build(values), is_exact ? Expr() : build(radii)};
}

Bounded ExprBounder::BoundChoice(const Bounded& test, const Expr& if_true,
                                 const Expr& if_false, Bindings& code) {
  Bindings first;
  Bindings second;
  const Bounded a = Bound(if_true, first);
  const Bounded b = Bound(if_false, second);
  const Bounded chosen =
      a.radius || b.radius
          ? Unpaired(Conditional(test.value, first.Before(Paired(a)),
                                 second.Before(Paired(b))),
                     code)
          : Bounded{code.Hold(Conditional(test.value, first.Before(a.value),
                                          second.Before(b.value)))};
  return {chosen.value, UnlessInDoubt(test.radius, chosen)};
}

Bounded ExprBounder::BoundBinary(const Binary& node, Bindings& code) {
  const Bounded a = Bound(node.lhs(), code);
  const Bounded b = Bound(node.rhs(), code);
  const Expr value = code.Hold(Binary(node.op(), a.value, b.value));
  const Expr radius = RadiusOfBinary(node.op(), a, b, value, code);
  const Expr sum = SumCheckedBy(node);
  if (!sum) return {value, radius};
  // However far the terms move, this is within a rounding of their sum. By the
  // usual rules, the bound of a compensated sum would grow exponentially.
  const Ball total({sum, RadiusOf(sum)}, code);
  const Expr most = code.Hold((Abs(total.centre) + total.radius) *
                              (2 * FormatOf(node.dtype()).epsilon));
  const Expr usual = code.Hold(radius);
  return {value, Select(Gt(Abs(usual), most), most, usual)};
}

Expr ExprBounder::Unwrapped(Expr expr) const {
  while (true) {
    if (const auto let = lets_.find(expr); let != lets_.end()) {
      expr = let->second;
    } else if (expr.Is<Cast>() &&
               expr.As<Cast>().value().dtype() == expr.dtype()) {
      expr = Expr(expr.As<Cast>().value());
    } else {
      return expr;
    }
  }
}

// It matches `((sum - kept) - a) + (kept - b)`, where `sum` is `a + b` and
// `kept` is `sum - a`.
Expr ExprBounder::SumCheckedBy(const Binary& expr) const {
  if (!expr.Is<Add>() || !IsFloat(expr.dtype()) || !expr.lhs().Is<Sub>() ||
      !expr.rhs().Is<Sub>() || !expr.lhs().As<Sub>().lhs().Is<Sub>())
    return {};
  const Sub& of_a = expr.lhs().As<Sub>();
  const Expr& sum = of_a.lhs().As<Sub>().lhs();
  const Expr& kept = of_a.lhs().As<Sub>().rhs();
  const Expr& a = of_a.rhs();
  const Expr& b = expr.rhs().As<Sub>().rhs();
  const bool matches = sum.Is<Var>() && a.Is<Var>() && b.Is<Var>() &&
                       expr.rhs().As<Sub>().lhs() == kept &&
                       StructuralEqual(Unwrapped(sum), Add(a, b)) &&
                       StructuralEqual(Unwrapped(kept), Sub(sum, a));
  return matches ? sum : Expr();
}

Bounded ExprBounder::BoundLogical(const Logical& node, Bindings& code) {
  const Bounded a = Bound(node.lhs(), code);
  const bool must_be_lazy = Any(node.rhs(), [](const Expr& part) {
    return part.Is<Load>() || part.Is<Call>() || part.Is<Checked>();
  });
  if (node.lanes() == 1 && must_be_lazy) {
    return node.op() == LogicalOp::kOr
               ? BoundChoice(a, Bool(true), node.rhs(), code)
               : BoundChoice(a, node.rhs(), Bool(false), code);
  }
  const Bounded b = Bound(node.rhs(), code);
  return {Logical(node.op(), a.value, b.value),
          RadiusOfLogical(node.op(), a, b)};
}

Bounded ExprBounder::BoundLoad(const Load& load, Bindings& code) {
  Expr doubt;
  const std::vector<Expr> at = ValuesOf(load.indices(), doubt, code);
  const Expr predicate = Certain(load.predicate(), code);
  Bounded x = {code.Hold(Load(load.buffer(), at, predicate))};
  if (const Expr radii = RadiusOf(load.buffer()))
    x.radius = CastTo(DType::kF64, Load(radii, at, predicate));
  return {x.value, UnlessInDoubt(doubt, x)};
}

Bounded ExprBounder::BoundReduce(const Reduce& original, Bindings& code) {
  std::vector<Axis> axes;
  for (const Axis& axis : original.axes()) {
    axes.emplace_back(axis.var(), CertainApart(axis.begin()),
                      CertainApart(axis.end()));
  }
  const Reduce reduce(original.init(), original.combiner(), axes,
                      original.source(), CertainApart(original.condition()));
  const Bounded init = Bound(reduce.init(), code);
  Bindings term_code;
  if (reduce.combiner().AsOperator() == BinaryOp::kAdd &&
      IsFloat(reduce.dtype())) {
    const auto* product = reduce.source().TryAs<Mul>();
    const std::vector<Bounded> factors =
        product != nullptr
            ? BoundAll({product->lhs(), product->rhs()}, term_code)
            : BoundAll({reduce.source()}, term_code);
    return BoundSum(reduce, init, term_code, factors, code);
  }
  const Bounded term = Bound(reduce.source(), term_code);
  return BoundFold(reduce, init, term_code.Before(Paired(term)), code);
}

Bounded ExprBounder::BoundFold(const Reduce& reduce, const Bounded& init,
                               const Expr& term, Bindings& code) {
  const List<Var> params = reduce.combiner().params();
  const size_t count = params.size() / 2;
  std::vector<Var> pairs;
  Bindings step;
  for (size_t side = 0; side < 2; ++side) {
    const Var value("value", reduce.type());
    const Var radius = RadiusVariable(value);
    pairs.insert(pairs.end(), {value, radius});
    for (size_t i = 0; i < count; ++i) {
      const Var& param = params[(side * count) + i];
      step.Append(Let(param, count == 1 ? Expr(value) : TupleItem(value, i)));
      radii_[param] = count == 1 ? Expr(radius) : TupleItem(radius, i);
    }
  }
  const Bounded next = Bound(reduce.combiner().result(), step);
  return Unpaired(
      Reduce(Paired(init), Combiner(pairs, step.Before(Paired(next))),
             reduce.axes(), term, reduce.condition()),
      code);
}

Bounded ExprBounder::BoundCall(const Call& call, Bindings& code) {
  const auto* global = call.callee().TryAs<Global>();
  if (global == nullptr) return BoundExternCall(call, code);
  std::vector<Expr> args;
  std::vector<Expr> radii;
  std::vector<bool> has_radius;
  for (size_t i = 0; i < call.args().size(); ++i) {
    const Bounded arg = Bound(call.args()[i], code);
    args.push_back(arg.value);
    has_radius.push_back(!!arg.radius);
    if (arg.radius) radii.push_back(arg.radius);
  }
  args.insert(args.end(), radii.begin(), radii.end());
  const Global callee = with_radii_(global->name(), has_radius);
  const Call made(callee.signature().result(), callee, args);
  return IsVoid(call.type()) ? Bounded{made} : Unpaired(made, code);
}

Bounded ExprBounder::BoundExternCall(const Call& call, Bindings& code) {
  std::vector<Expr> args;
  for (const Expr& arg : call.args()) {
    const bool is_buffer = arg.type().Is<TensorType>();
    if (is_buffer && RadiusOf(arg))
      Require(Number(RadiusType(arg.type()), 1), code);
    args.push_back(is_buffer ? arg : Certain(arg, code));
  }
  return {Call(call.type(), call.callee(), args, call.attributes())};
}

Stmt ExprBounder::BoundLet(const Let& let, Bindings& code) {
  const Bounded x = Bound(let.value(), code);
  SetRadius(let.var(), x.radius);
  lets_[let.var()] = let.value();
  return Let(let.var(), x.value);
}

Bounded ExprBounder::BoundAccumulation(const Binary& sum, Bindings& code) {
  const Bounded a = Bound(sum.lhs(), code);
  const Bounded b = Bound(sum.rhs(), code);
  const Expr value = code.Hold(Binary(sum.op(), a.value, b.value));
  return {value, RadiusOfAccumulation(a, b, value, code)};
}

}  // namespace weft::validation
