// An op from a user's expression for one element. The user's function runs on
// stand-ins for the operands. The op's type, its preconditions and its element
// all follow from what that gives, once the verifier has passed it.

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/facts.h"
#include "analysis/verifier.h"
#include "ir/free_variables.h"
#include "ir/module.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "ops/define.h"
#include "ops/elements.h"
#include "ops/formula/builder.h"
#include "ops/own/safe_element.h"
#include "ops/type_rules.h"
#include "runtime/check.h"

namespace weft::formula {
namespace {

using Rule = std::function<Elements(const Arguments&)>;

struct Trace {
  std::vector<Expr> operands;
  Elements elements;
  std::vector<Assert> preconditions;
  Type type;
};

bool UsesOnly(const Node& node, List<Var> allowed) {
  return std::ranges::all_of(FreeVariables(node), [&](const Var& var) {
    return std::ranges::count(allowed, var) > 0;
  });
}

void CheckShapes(const Trace& trace) {
  std::vector<Var> symbols = FreeVariables(Tuple(trace.operands));
  std::erase_if(symbols,
                [](const Var& var) { return var.type().Is<TensorType>(); });
  for (const Expr& dim : trace.elements.dims) {
    if (!dim || !IsDimension(dim) || !UsesOnly(dim, symbols))
      Fail("the result's dimensions must follow from the operands'");
  }
  for (const Assert& check : trace.preconditions) {
    if (!check.condition().type().IsScalar(DType::kBool) ||
        !UsesOnly(check, symbols))
      Fail("a requirement must be a condition on the operands' dimensions");
  }
}

void CheckValue(const Trace& trace) {
  const Expr& value = trace.elements.value;
  if (!value.type().Is<ScalarType>() || value.type().lanes() != 1)
    Fail("an element must be a scalar, but is ", Print(value.type()));
  std::vector<Var> params = FreeVariables(Tuple(trace.operands));
  params.insert(params.end(), trace.elements.indices.begin(),
                trace.elements.indices.end());
  if (!UsesOnly(value, params))
    Fail("the element uses a value from another call or another reduction");
  Module module;
  module.Set(
      "element",
      Function(Signature(Level::kKernel, params, value.type()), Return(value)));
  Check(Verify(module));
  // Fusion replaces an operand by the expression for one of its elements.
  Walk<Sharing::kDag>(value, [](const Expr& part) {
    const auto* load = part.TryAs<Load>();
    if (load != nullptr && (load->predicate() || part.type().lanes() != 1))
      Fail("an element reads one scalar at a time, with no predicate");
    if (!part.Is<Call>()) return;
    for (const Expr& arg : part.As<Call>().args()) {
      if (arg.type().Is<TensorType>())
        Fail("an element can pass only scalars to an external function");
    }
  });
}

Trace Run(const Rule& rule, const OpCall& call) {
  Builder builder;
  builder.set_span(call.span());
  Trace trace;
  const std::vector<OperandSpec>& specs = call.op().operands;
  for (const Expr& arg : call.args()) {
    if (!arg.type().Is<TensorType>())
      Fail("an operand must be a tensor, not ", Print(arg.type()));
    const size_t spec = std::min(trace.operands.size(), specs.size() - 1);
    trace.operands.push_back(Var(std::string(specs[spec].name), arg.type()));
    builder.Declare(arg);
  }
  trace.elements = rule(
      Arguments(call.op(), trace.operands, call.attributes(), call.span()));
  if (!trace.elements.value ||
      trace.elements.indices.size() != trace.elements.dims.size())
    Fail("its function gives no elements; make them with `Compute`");

  const Block emitted = builder.FinishBlock(Bool(true)).As<Block>();
  for (const Stmt& stmt : StatementsOf(emitted.body())) {
    if (stmt.Is<Assert>()) {
      trace.preconditions.push_back(stmt.As<Assert>());
    } else if (Contains<Let>(stmt) || Contains<MatchCast>(stmt)) {
      Fail("an element cannot call an op on tensors; call it from a formula");
    }
  }
  CheckShapes(trace);
  trace.elements.value = own_ops::BindSharedValues(trace.elements.value);
  CheckValue(trace);
  trace.type =
      Check(ResultType(trace.elements.value.dtype(), trace.elements.dims));
  return trace;
}

absl::StatusOr<Trace> TraceOf(const Rule& rule, const OpCall& call) {
  try {
    return Run(rule, call);
  } catch (const Abandoned& abandoned) {
    return abandoned.status;
  }
}

// For a call that has its type.
Trace TraceAgain(const Rule& rule, const OpCall& call) {
  absl::StatusOr<Trace> trace = TraceOf(rule, call);
  WEFT_CHECK(
      trace.ok(), "the op `", call.op().name,
      "` refuses a call that it took before: ", trace.status().message());
  return *std::move(trace);
}

Expr ElementAt(const Trace& trace, List<Expr> indices, ReadElement read,
               Span span) {
  Facts facts;
  for (const Expr& operand : trace.operands) facts.LearnShapes(operand.type());
  for (const Assert& check : trace.preconditions)
    facts.Assume(check.condition());
  std::vector<Replacement> places;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    const Var& index = trace.elements.indices[axis];
    facts.LearnRange(index, Index(0), trace.elements.dims[axis]);
    places.emplace_back(index, indices[axis]);
  }
  const Expr value =
      own_ops::WithCheckedSubscripts(trace.elements.value, facts, span);
  return Rewrite<Sharing::kTree>(
      Substitute(value, places),
      [&](Load load) -> Expr {
        const size_t arg = std::ranges::find(trace.operands, load.buffer()) -
                           trace.operands.begin();
        // The caller's subscripts may have loads of their own.
        if (arg == trace.operands.size()) return load;
        return read(arg, load.indices());
      },
      [](const Block& block) { return own_ops::KeepChecks(block); });
}

}  // namespace

Elements Compute(const Dims& dims,
                 absl::FunctionRef<Expr(List<Expr> indices)> element) {
  Elements elements = {ToExprs(dims), {}, {}};
  for (size_t axis = 0; axis < dims.size(); ++axis)
    elements.indices.push_back(IndexVar("i"));
  elements.value = element(
      std::vector<Expr>(elements.indices.begin(), elements.indices.end()));
  return elements;
}

OpDefinition ByElement(OpDefinition op, Rule rule) {
  if (op.pattern != OpPattern::kInjective) op.pattern = OpPattern::kReduction;
  op.infer = [rule](const OpCall& call) -> absl::StatusOr<Type> {
    const absl::StatusOr<Trace> trace = TraceOf(rule, call);
    if (!trace.ok()) return trace.status();
    return trace->type;
  };
  op.preconditions = [rule](const OpCall& call) {
    return TraceAgain(rule, call).preconditions;
  };
  op.element = [rule = std::move(rule)](const OpCall& call, List<Expr> indices,
                                        ReadElement read) {
    return ElementAt(TraceAgain(rule, call), indices, read, call.span());
  };
  return op;
}

// The user's function never sees a shape, so the op suits any layout.
OpDefinition Elementwise(OpDefinition op,
                         std::function<Expr(const OpCall&)> element) {
  op = ByElement(
      std::move(op), [element = std::move(element)](const Arguments& call) {
        if (call.args().empty()) Fail("an elementwise op needs an operand");
        std::vector<Expr> dims;
        for (const Expr& arg : call.args())
          dims = Check(BroadcastDims(dims, DimsOf(arg)));
        return Compute(Dims(dims.begin(), dims.end()), [&](List<Expr> indices) {
          std::vector<Expr> scalars;
          std::vector<Replacement> loads;
          for (const Expr& arg : call.args()) {
            const Var scalar(arg.As<Var>().name(), ScalarType(arg.dtype()));
            scalars.push_back(scalar);
            loads.emplace_back(
                scalar, Load(arg, BroadcastIndices(DimsOf(arg), indices)));
          }
          const Expr value = element(
              OpCall(call.op(), scalars, call.attributes(), call.span()));
          if (!value) Fail("its function gives no element");
          return Substitute(value, loads);
        });
      });
  op.pattern = OpPattern::kElementwise;
  return op;
}

}  // namespace weft::formula
