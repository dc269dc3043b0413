// Expressions whose values may be of any type.

#include <utility>

#include "absl/strings/str_cat.h"
#include "interp/activation.h"
#include "interp/fault.h"
#include "interp/observed.h"
#include "ir/algebra/sums.h"
#include "ir/free_variables.h"
#include "ir/match.h"
#include "ir/stack.h"
#include "ir/text/printer.h"

namespace weft::interp {

Datum Activation::Evaluate(const Expr& expr) {
  if (!expr.type().Is<ScalarType>()) {
    return WithStack([&] { return EvaluateByKind(expr); });
  }
  if (expr.lanes() > 1) return EvaluateLanes(expr);
  return ScalarDatum{expr.dtype(), EvaluateScalar(expr)};
}

std::vector<Datum> Activation::EvaluateAll(List<Expr> exprs) {
  std::vector<Datum> values;
  values.reserve(exprs.size());
  for (const Expr& expr : exprs) values.push_back(Evaluate(expr));
  return values;
}

// The kinds that give only scalars and vectors are in arithmetic.cc.
Datum Activation::EvaluateByKind(const Expr& expr) {
  return Match(
      expr, [&](const Var& var) -> Datum { return frame_.Get(var); },
      [](const String& string) -> Datum { return string.value(); },
      [&](const Select& select) { return EvaluateSelect(select); },
      [&](const Conditional& node) {
        const bool holds = EvaluateCondition(node.condition());
        const Observed arm = Observed::Arm(run_.observer, node, holds);
        return Evaluate(holds ? node.if_true() : node.if_false());
      },
      [&](const Block& block) {
        const Frame::Region region(frame_);
        Execute(block.body());
        return Evaluate(block.result());
      },
      [&](const Reduce& reduce) { return EvaluateReduce(reduce); },
      [](const Constant& constant) {
        return MakeBuffer(Buffer::Borrow(constant.tensor()));
      },
      [&](const Tuple& tuple) { return MakeTuple(EvaluateAll(tuple.items())); },
      [&](const TupleItem& item) -> Datum {
        return std::get<TupleRef>(Evaluate(item.tuple()))
            ->items()[item.index()];
      },
      [&](const Shape& shape) -> Datum {
        return ShapeValue{EvaluateIndices(shape.dims())};
      },
      [&](const TypeValue& type) -> Datum {
        return TypeName{Print(Concrete(type.value()))};
      },
      [&](const Global& global) -> Datum {
        return std::make_shared<const Callable>(
            *run_.module.Find(global.name()), "@" + global.name());
      },
      [](const Extern& function) -> Datum {
        return std::make_shared<const Callable>(function, function.name());
      },
      [&](const Call& call) {
        return call.op() != nullptr
                   ? AtSpan(call.span(), [&] { return EvaluateOp(call); })
                   : EvaluateCall(call);
      },
      [&](const Function& function) { return MakeClosure(function); },
      [](const Expr& other) -> Datum {
        throw Fault{UnsupportedAt(other.span(), "the interpreter cannot run a ",
                                  other.info().name, " expression")};
      });
}

Datum Activation::EvaluateSelect(const Select& select) {
  const bool condition = EvaluateCondition(select.condition());
  Datum if_true = Evaluate(select.if_true());
  Datum if_false = Evaluate(select.if_false());
  return std::move(condition ? if_true : if_false);
}

Datum Activation::EvaluateReduce(const Reduce& reduce) {
  Datum total = Evaluate(reduce.init());
  const Frame::Region region(frame_);
  if (IsLongSum(reduce)) {
    BlockedSum blocks(reduce.dtype());
    Fold(reduce, reduce.axes(), total, &blocks);
    blocks.Finish(total);
  } else {
    Fold(reduce, reduce.axes(), total, nullptr);
  }
  return total;
}

// Folds over `axes`, with the reduction's earlier axes bound.
void Activation::Fold(const Reduce& reduce, List<Axis> axes, Datum& total,
                      BlockedSum* blocks) {
  if (axes.empty()) {
    if (blocks != nullptr) blocks->StartPoint(total);
    if (reduce.condition() && !EvaluateCondition(reduce.condition())) return;
    Datum next = Evaluate(reduce.source());
    total = Combine(reduce.combiner(), std::move(total), std::move(next));
    return;
  }
  const Axis& axis = axes.front();
  const int64_t begin = EvaluateIndex(axis.begin());
  const int64_t end = EvaluateIndex(axis.end());
  const Iterations iterations(begin, end, 1);
  Observed observed = Observed::Loop(run_.observer, axis, iterations.count);
  while (true) {
    const uint64_t number = observed.NextIteration();
    if (number == iterations.count) break;
    const int64_t i = iterations[number];
    BindIndex(axis.var(), i);
    Step();
    Within([&] { return absl::StrCat("with ", axis.var().name(), " = ", i); },
           [&] {
             WithStack([&] { Fold(reduce, axes.subspan(1), total, blocks); });
           });
  }
}

Datum Activation::Combine(const Combiner& combiner, Datum total, Datum next) {
  const Frame::Region region(frame_);
  const List<Var> params = combiner.params();
  const size_t count = params.size() / 2;
  if (count == 1) {
    frame_.Bind(params[0], std::move(total));
    frame_.Bind(params[1], std::move(next));
  } else {
    for (size_t i = 0; i < count; ++i) {
      frame_.Bind(params[i], std::get<TupleRef>(total)->items()[i]);
      frame_.Bind(params[count + i], std::get<TupleRef>(next)->items()[i]);
    }
  }
  return Evaluate(combiner.result());
}

Datum Activation::MakeClosure(const Function& function) {
  const auto [entry, is_new] = run_.captures.try_emplace(function);
  if (is_new) entry->second = FreeVariables(function);
  auto closure = std::make_shared<Callable>(
      function, function.self() ? function.self().name() : "this function");
  for (const Var& var : entry->second) {
    closure->captures.emplace_back(var, frame_.Get(var));
  }
  return CallableRef(std::move(closure));
}

}  // namespace weft::interp
