#include "frontends/onnx/control_flow.h"

#include <optional>
#include <utility>
#include <vector>

#include "frontends/onnx/errors.h"
#include "ir/algebra/polynomial.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ops/formula/builder.h"
#include "ops/formula/known_values.h"

namespace weft::onnx_import {
namespace {

// Code that is not yet placed.
struct Arm {
  Stmt body;
  std::vector<Expr> results;
};

Arm Trace(absl::FunctionRef<Arrays()> build) {
  formula::Builder::Scope scope;
  std::vector<Expr> results;
  for (const Array& result : build())
    results.push_back(formula::Materialized(result.expr()));
  return {scope.Take(), std::move(results)};
}

// Fails as `failure` says, unless `condition` holds.
void FailUnless(const Expr& condition,
                const formula::Builder::SureToFail& failure) {
  formula::Builder& builder = formula::Builder::Current();
  const Span span = builder.span();
  builder.set_span(failure.span);
  builder.Require(condition, failure.message);
  builder.set_span(span);
}

// Empty if the arm is sure to fail. It then runs only to do so.
std::optional<Arm> TraceIf(const Expr& condition,
                           absl::FunctionRef<Arrays()> build) {
  try {
    return Trace(build);
  } catch (const formula::Builder::SureToFail& failure) {
    FailUnless(Not(condition), failure);
    return std::nullopt;
  }
}

// The items of a tuple, with a symbol for each dimension that is unknown.
Arrays Unpack(Expr tuple) {
  formula::Builder& builder = formula::Builder::Current();
  const Var all = builder.Bind(std::move(tuple));
  Arrays items;
  for (size_t i = 0; i < all.type().As<TupleType>().items().size(); ++i) {
    const Var item = builder.Bind(TupleItem(all, i));
    const bool is_complete = item.type().As<TensorType>().is_complete();
    items.emplace_back(is_complete ? item : builder.BindAs(item, DimsOf(item)));
  }
  return items;
}

void CheckAlike(const Expr& a, const Expr& b, std::string_view where) {
  if (a.dtype() != b.dtype())
    Fail(where, " give ", Print(a.type()), " and ", Print(b.type()));
  if (DimsOf(a).size() != DimsOf(b).size())
    Unsupported("a rank that differs between ", where);
}

Arrays Merge(const Expr& condition, const Arm& if_true, const Arm& if_false) {
  if (if_true.results.size() != if_false.results.size())
    Fail("the branches give ", if_true.results.size(), " and ",
         if_false.results.size(), " values");
  for (size_t i = 0; i < if_true.results.size(); ++i)
    CheckAlike(if_true.results[i], if_false.results[i], "the branches");
  const auto value = [](const Arm& arm) -> Expr {
    if (IsNop(arm.body)) return Tuple(arm.results);
    return Block(arm.body, Tuple(arm.results));
  };
  return Unpack(Conditional(condition, value(if_true), value(if_false)));
}

// A func has no loops, so a loop is a function that runs a range of steps by
// running each half of it. The depth of calls, and the times that an output is
// copied, then grow only with the logarithm of the count.
//
// Its results are the state, the outputs, the pieces, and whether to go on.
class LoopBuilder {
 public:
  using StepFunction = absl::FunctionRef<Step(const Dim&, const Arrays&)>;

  LoopBuilder(const Arrays& initial, StepFunction step)
      : initial_(initial), step_(step) {
    for (const Array& value : initial)
      state_dims_.push_back(ToExprs(value.dims()));
  }

  Step Build(const Dim& count) {
    Function function;
    try {
      while (!function) function = TryFunction();
    } catch (const formula::Builder::SureToFail& failure) {
      FailUnless(Bool(false), failure);
    }
    const Var run = formula::Builder::Current().Bind(function);
    const Arrays all = Branch(
        Gt(count, 0), [&] { return Call(run, 0, count, initial_); },
        [&] { return WithoutSteps(); });
    const auto pieces = all.end() - 1 - piece_count_;
    Step last = {.state = StateIn(all),
                 .outputs = {all.begin() + std::ssize(initial_), pieces},
                 .pieces = {pieces, all.end() - 1}};
    if (!may_stop_) {
      for (Array& output : last.outputs)
        output = output.OfShape(Join({{Max(count, 0)}, output.dims(1)}));
    }
    return last;
  }

 private:
  Arrays StateIn(const Arrays& results) const {
    return {results.begin(), results.begin() + std::ssize(initial_)};
  }

  // Null if a dimension of the state turned out to vary.
  Function TryFunction() {
    formula::Builder& builder = formula::Builder::Current();
    formula::Builder::Scope scope;
    const Var first = builder.NewExtent("first");
    const Var count = IndexVar("count");
    std::vector<Var> params = {first, count};
    std::vector<Var> symbols;
    Arrays state;
    for (size_t i = 0; i < initial_.size(); ++i) {
      std::vector<Expr> dims = state_dims_[i];
      for (Expr& dim : dims) {
        if (!dim) dim = symbols.emplace_back(builder.NewExtent("n"));
      }
      state.emplace_back(
          params.emplace_back("state", TensorType(initial_[i].dtype(), dims)));
    }
    const Arm once = Trace([&] { return Once(first, state); });
    if (!Settle(once.results, scope)) return {};
    const FunctionType signature(Level::kGraph, Purity::kPure,
                                 Definitions(symbols), params,
                                 TupleType(result_types_));
    const Var self("steps", signature);
    const Arm halves = Trace([&] { return Halves(self, first, count, state); });
    std::vector<Expr> results;
    for (const Array& result : Merge(Eq(count, 1), once, halves))
      results.push_back(result.expr());
    return WithSpan(
        Function(signature, Sequence({scope.Take(), Return(Tuple(results))}),
                 Attributes(), self),
        builder.span());
  }

  Arrays Once(const Var& i, const Arrays& state) {
    const Step next = step_(i, state);
    if (next.state.size() != state.size())
      Fail("the body gives ", next.state.size(), " values for a state of ",
           state.size());
    Arrays results = next.state;
    for (const Array& output : next.outputs)
      results.push_back(output.Unsqueeze(0));
    results.insert(results.end(), next.pieces.begin(), next.pieces.end());
    piece_count_ = std::ssize(next.pieces);
    may_stop_ = next.goes_on && AsInt(next.goes_on.Element()) != 1;
    results.push_back(may_stop_ ? next.goes_on : Array::Of(1.0, DType::kBool));
    return results;
  }

  // Sets the types of the results, and says whether the state kept its own.
  bool Settle(List<Expr> results, const formula::Builder::Scope& scope) {
    bool is_settled = true;
    result_types_.clear();
    for (size_t i = 0; i < results.size(); ++i) {
      std::vector<Expr> dims(DimsOf(results[i]).begin(),
                             DimsOf(results[i]).end());
      if (i < initial_.size()) {
        CheckAlike(initial_[i].expr(), results[i], "the steps of a loop");
        for (size_t d = 0; d < dims.size(); ++d) {
          if (!state_dims_[i][d] || SameDimension(state_dims_[i][d], dims[d]))
            continue;
          state_dims_[i][d] = {};
          is_settled = false;
        }
        dims = state_dims_[i];
      } else if (!dims.empty()) {
        dims[0] = {};
      }
      result_types_.push_back(
          EraseVariables(TensorType(results[i].dtype(), dims),
                         [&](const Var& var) { return scope.Defines(var); }));
    }
    return is_settled;
  }

  Arrays Halves(const Var& self, const Var& first, const Var& count,
                const Arrays& state) const {
    const Dim half = FloorDiv(count, 2);
    const Arrays front = Call(self, first, half, state);
    const auto with_back = [&] {
      Arrays all = Call(self, first + half, count - half, StateIn(front));
      for (size_t i = state.size(); i + 1 < all.size(); ++i)
        all[i] = Concat({front[i], all[i]}, 0);
      return all;
    };
    return may_stop_ ? Branch(front.back().Element(), with_back,
                              [&] { return front; })
                     : with_back();
  }

  Arrays WithoutSteps() const {
    Arrays results = initial_;
    for (size_t i = results.size(); i < result_types_.size(); ++i) {
      Dims dims;
      for (const Expr& dim : result_types_[i].As<TensorType>().dims())
        dims.push_back(dim ? Dim(Simplify(Max(dim, 0))) : Dim(0));
      results.push_back(
          Array::Of(0.0, result_types_[i].dtype()).BroadcastTo(dims));
    }
    return results;
  }

  static Arrays Call(const Var& function, const Dim& first, const Dim& count,
                     const Arrays& state) {
    std::vector<Expr> args = {first, count};
    for (const Array& value : state)
      args.push_back(formula::Materialized(value.expr()));
    return Unpack(Check(MakeCall(Level::kGraph, function, args)));
  }

  const Arrays& initial_;
  StepFunction step_;
  // Null where the steps change one.
  std::vector<std::vector<Expr>> state_dims_;
  std::vector<Type> result_types_;
  ptrdiff_t piece_count_ = 0;
  bool may_stop_ = false;
};

}  // namespace

Arrays Branch(const Expr& condition, absl::FunctionRef<Arrays()> if_true,
              absl::FunctionRef<Arrays()> if_false) {
  const Expr holds = Simplify(condition);
  if (const std::optional<int64_t> known = AsInt(holds))
    return *known != 0 ? if_true() : if_false();
  const std::optional<Arm> first = TraceIf(holds, if_true);
  if (!first) return if_false();
  const std::optional<Arm> second = TraceIf(Not(holds), if_false);
  return second ? Merge(holds, *first, *second) : if_true();
}

Step Iterate(const Dim& count, const Arrays& initial,
             absl::FunctionRef<Step(const Dim&, const Arrays&)> step) {
  const Dim simple = Simplify(count);
  if (AsInt(simple) != 1) return LoopBuilder(initial, step).Build(simple);
  Step only = step(0, initial);
  for (Array& output : only.outputs) output = output.Unsqueeze(0);
  return only;
}

}  // namespace weft::onnx_import
