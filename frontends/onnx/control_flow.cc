#include "frontends/onnx/control_flow.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frontends/onnx/errors.h"
#include "ir/algebra/polynomial.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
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

// `value`, with a symbol for each dimension that is unknown.
Array Completed(const Expr& value) {
  const Var tensor = formula::Builder::Current().Bind(value);
  const bool is_complete = tensor.type().As<TensorType>().is_complete();
  return Array(
      is_complete ? tensor
                  : formula::Builder::Current().BindAs(tensor, DimsOf(tensor)));
}
Arrays Unpack(Expr tuple) {
  const Var all = formula::Builder::Current().Bind(std::move(tuple));
  Arrays items;
  for (size_t i = 0; i < all.type().As<TupleType>().items().size(); ++i) {
    items.push_back(Completed(TupleItem(all, i)));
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

// The parameters of a loop's body, and what a step gives for each.
struct Carried {
  // A null dimension may change from step to step.
  Array AddTensor(DType dtype, std::vector<Expr> dims) {
    for (Expr& dim : dims) {
      if (!dim)
        dim = symbols.emplace_back(formula::Builder::Current().NewExtent("n"));
    }
    return Array(params.emplace_back("state", TensorType(dtype, dims)));
  }

  Dim AddCount(std::string name) {
    return params.emplace_back(
        formula::Builder::Current().NewExtent(std::move(name)));
  }

  std::vector<Var> params;
  std::vector<Var> symbols;
  std::vector<Expr> next;
};

// Takes the next item off the front of a loop's results.
Expr Next(List<Expr>& results) {
  const Expr item = results.front();
  results.remove_prefix(1);
  return item;
}

// Joins what the steps give along its first axis, in a buffer that each step
// writes in place.
class Collector {
 public:
  // `rows` is the total if that is known before the loop.
  Collector(const Array& piece, const Dim& rows, const Dim& step,
            const formula::Builder::Scope& body, Carried& carried)
      : dtype_(piece.dtype()), rows_(rows) {
    Dims fixed;
    Dims varying;
    for (const Dim& dim : piece.dims(1)) {
      const bool varies =
          Any(dim, [&](const Var& var) { return body.Defines(var); });
      dims_.push_back(varies ? Dim() : Dim(Simplify(Max(dim, 0))));
      (varies ? varying : fixed).push_back(varies ? dim : dims_.back());
    }
    if (!varying.empty()) rows_ = {};
    width_ = CanonicalDimension(Product(fixed));

    Array buffer = carried.AddTensor(dtype_, {Index(1), rows_, width_});
    const Dim held = rows_ ? step : carried.AddCount("rows");
    const Dim first = Extent(held * Product(varying));
    const Dim count = Extent(piece.dim(0) * Product(varying));
    for (const Dim& dim : varying)
      Require(Or(Eq(step, 0), Eq(carried.AddCount("size"), dim)),
              "the steps of a loop give outputs of different shapes");
    if (!rows_) {
      const Dim end = Extent(first + count);
      buffer = Branch(
          Le(end, buffer.dim(1)), [&] { return Arrays{buffer}; },
          [&] { return Arrays{Concat({buffer, Zeros(end)}, 1)}; })[0];
    }
    carried.next.push_back(formula::Materialized(
        Apply("write_rows", {buffer, piece.Reshape({1, count, width_}),
                             Array::ListOf({first}), Array::Of(first + count)})
            .expr()));
    if (!rows_) carried.next.push_back(held + piece.dim(0));
    carried.next.insert(carried.next.end(), varying.begin(), varying.end());
  }

  void AppendInitial(std::vector<Expr>& args) const {
    args.push_back(formula::Materialized(Zeros(rows_ ? rows_ : Dim(0)).expr()));
    if (!rows_)
      args.insert(args.end(), 1 + std::ranges::count(dims_, Dim()), Index(0));
  }

  Array Final(List<Expr>& results) const {
    const Array buffer = Completed(Next(results));
    Dims dims = {rows_ ? rows_ : Extent(Next(results))};
    Dim used = dims[0];
    for (const Dim& dim : dims_) {
      dims.push_back(dim ? dim : Extent(Next(results)));
      if (!dim) used = used * dims.back();
    }
    return buffer.Slice(1, 0, used).Reshape(dims);
  }

 private:
  Array Zeros(const Dim& count) const {
    return Array::Of(0.0, dtype_).BroadcastTo({1, count, width_});
  }

  DType dtype_;
  Dim rows_;
  // The axes after the first. Each is null if it is not known before the loop.
  Dims dims_;
  // The product of those that are known.
  Dim width_;
};

// Makes a function of one step, and a call of `loop` that repeats it.
class LoopBuilder {
 public:
  using StepFunction = absl::FunctionRef<Step(const Dim&, const Arrays&)>;

  LoopBuilder(const Dim& count, const Arrays& initial, StepFunction step)
      : count_(formula::Builder::Current().AsDimension(Simplify(Max(count, 0)),
                                                       /*is_extent=*/false)),
        initial_(initial),
        step_(step) {
    for (const Array& value : initial)
      state_dims_.push_back(ToExprs(value.dims()));
  }

  Step Build() {
    Function body;
    try {
      while (!body) body = TryBody();
    } catch (const formula::Builder::SureToFail& failure) {
      FailUnless(Bool(false), failure);
    }
    formula::Builder& builder = formula::Builder::Current();
    std::vector<Expr> args = {builder.Bind(body), Gt(count_, 0), Index(0)};
    for (const Array& value : initial_)
      args.push_back(formula::Materialized(value.expr()));
    for (const Collector& collector : collectors_)
      collector.AppendInitial(args);
    const Var last =
        builder.Bind(WithSpan(Check(MakeOpCall("loop", args)), builder.span()));

    std::vector<Expr> items;
    for (size_t i = 2; i + 1 < args.size(); ++i)
      items.push_back(TupleItem(last, i));
    List<Expr> results = items;
    Step all;
    while (all.state.size() < initial_.size())
      all.state.push_back(Completed(Next(results)));
    for (const Collector& collector : collectors_)
      (all.outputs.size() < output_count_ ? all.outputs : all.pieces)
          .push_back(collector.Final(results));
    return all;
  }

 private:
  // Null if a dimension of the state turned out to vary.
  Function TryBody() {
    formula::Builder::Scope scope;
    Carried carried;
    const Dim i = carried.AddCount("step");
    Arrays state;
    for (size_t k = 0; k < initial_.size(); ++k)
      state.push_back(carried.AddTensor(initial_[k].dtype(), state_dims_[k]));
    const Step step = step_(i, state);
    if (!Settle(step.state)) return {};

    const Expr holds = step.goes_on ? step.goes_on.Element() : Bool(true);
    carried.next = {And(holds, Lt(i + 1, count_)), i + 1};
    for (const Array& value : step.state)
      carried.next.push_back(formula::Materialized(value.expr()));
    output_count_ = step.outputs.size();
    for (const Array& output : step.outputs)
      collectors_.emplace_back(output.Unsqueeze(0),
                               AsInt(holds) == 1 ? count_ : Dim(), i, scope,
                               carried);
    for (const Array& piece : step.pieces)
      collectors_.emplace_back(piece, Dim(), i, scope, carried);

    const Tuple next(carried.next);
    const FunctionType signature(
        Level::kGraph, Purity::kPure, Definitions(carried.symbols),
        carried.params, EraseVariables(next.type(), [&](const Var& var) {
          return scope.Defines(var);
        }));
    return WithSpan(
        Function(signature, weft::Sequence({scope.Take(), Return(next)})),
        formula::Builder::Current().span());
  }

  // Says whether the state kept its types, and otherwise opens the dimensions
  // that changed.
  bool Settle(const Arrays& next) {
    if (next.size() != initial_.size())
      Fail("the body gives ", next.size(), " values for a state of ",
           initial_.size());
    bool is_settled = true;
    for (size_t i = 0; i < next.size(); ++i) {
      CheckAlike(initial_[i].expr(), next[i].expr(), "the steps of a loop");
      for (size_t d = 0; d < state_dims_[i].size(); ++d) {
        Expr& dim = state_dims_[i][d];
        if (!dim || SameDimension(dim, DimsOf(next[i].expr())[d])) continue;
        dim = {};
        is_settled = false;
      }
    }
    return is_settled;
  }

  const Dim count_;
  const Arrays& initial_;
  StepFunction step_;
  // Null where the steps change one.
  std::vector<std::vector<Expr>> state_dims_;
  // Those of the outputs, and then those of the pieces.
  std::vector<Collector> collectors_;
  size_t output_count_ = 0;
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
  if (AsInt(simple) != 1) return LoopBuilder(simple, initial, step).Build();
  Step only = step(0, initial);
  for (Array& output : only.outputs) output = output.Unsqueeze(0);
  return only;
}

}  // namespace weft::onnx_import
