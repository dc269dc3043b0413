#include "frontends/onnx/export/function_writer.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "frontends/onnx/export/elements.h"
#include "frontends/onnx/export/operators.h"
#include "frontends/onnx/export/rules.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/text/printer.h"
#include "ir/text/spelling.h"
#include "ir/walk.h"

namespace weft::onnx_export {
namespace {

// Inlining lets a small module stand for any number of nodes.
constexpr int64_t kMaxSteps = int64_t{1} << 24;

const Rule* FindRule(std::string_view op) {
  static const Rules* const rules = [] {
    auto* all = new Rules;
    // The first rule for an op wins.
    for (const Rules& some :
         {ProductRules(), NetworkRules(), SequentialRules(), PrimitiveRules()})
      all->insert(some.begin(), some.end());
    return all;
  }();
  const auto found = rules->find(op);
  return found != rules->end() ? &found->second : nullptr;
}

// Does `work`, and gives what it refuses the place `span`.
template <class Work>
auto At(Span span, Work work) {
  try {
    return WithStack(work);
  } catch (formula::Abandoned& abandoned) {
    if (span.known()) abandoned.status = Locate(abandoned.status, span);
    throw;
  }
}

bool IsEmptyTensor(const Expr& expr) {
  return expr.type().Is<TensorType>() &&
         std::ranges::any_of(DimsOf(expr),
                             [](const Expr& dim) { return AsInt(dim) == 0; });
}

// Whether it does no harm to evaluate a scalar that is not asked for.
bool CannotFail(const Expr& scalar) {
  return !Contains<Call>(scalar) && !Contains<Block>(scalar) &&
         !Any(scalar, [](const Load& load) {
           return !std::ranges::equal(load.indices(), DimsOf(load.buffer()),
                                      [](const Expr& index, const Expr& dim) {
                                        return AsInt(index) >= 0 &&
                                               AsInt(index) < AsInt(dim);
                                      });
         });
}

// The dimensions of a tensor or the entries of a shape, if their count is
// known.
std::optional<List<Expr>> ExtentsIn(const Type& type) {
  if (const auto* tensor = type.TryAs<TensorType>())
    return tensor->has_rank() ? std::optional(tensor->dims()) : std::nullopt;
  if (const auto* shape = type.TryAs<ShapeType>())
    return shape->has_rank() ? std::optional(shape->dims()) : std::nullopt;
  return List<Expr>();
}

// A leaf of a value, on its way into a variable.
struct Leaf {
  Value value;
  Type type;
  // Null where they must be read from the value.
  Values extents = {};
};
using Leaves = std::vector<Leaf>;

class FunctionWriter {
 public:
  FunctionWriter(Builder& builder, const Module& module)
      : builder_(builder), module_(module) {}

  // For values that have the types of the parameters, but for their symbols.
  Values InlineOn(const Function& function, const Values& args) {
    Leaves leaves;
    for (const Var& param : function.params()) {
      for (const Type& type : LeavesOf(param.type())) {
        Leaf& leaf = leaves.emplace_back(Leaf{args[leaves.size()], type});
        for (const Expr& dim : ExtentsIn(type).value_or(List<Expr>()))
          leaf.extents.push_back(AsInt(dim) ? Scalar(dim) : Value());
      }
    }
    return Inline(function, leaves);
  }

 private:
  struct Environment {
    absl::flat_hash_map<Var, Values> values;
    // A closure cannot leave its scope, so what it captures is always at hand.
    absl::flat_hash_map<Var, Function> closures;
  };

  Values Inline(const Function& function, const Leaves& args) {
    if (std::ranges::count(under_way_, function) > 0)
      CannotExport("a function that calls itself");
    under_way_.push_back(function);
    Environment outer = environment_;
    Bind(function.params(), function.symbols().vars(), args);
    Values results = Run(function.body()).value_or(Values());
    environment_ = std::move(outer);
    under_way_.pop_back();
    return results;
  }

  Leaves LeavesFor(const Expr& expr) {
    const Values values = Evaluate(expr);
    Leaves leaves;
    for (const Type& type : LeavesOf(expr.type())) {
      Leaf& leaf = leaves.emplace_back(Leaf{values[leaves.size()], type});
      for (const Expr& dim : ExtentsIn(type).value_or(List<Expr>()))
        leaf.extents.push_back(dim ? Scalar(dim) : Value());
    }
    return leaves;
  }

  // The first `count` extents of a leaf, which must have no more.
  Values ExtentsOf(const Leaf& leaf, size_t count, const std::string& message) {
    const Value all =
        leaf.type.Is<TensorType>() ? ShapeOf(leaf.value) : leaf.value;
    if (!ExtentsIn(leaf.type) || leaf.extents.size() != count) {
      builder_.Require(Equal(EmitAs(DType::kI64, "Size", {all}),
                             builder_.Integer(static_cast<int64_t>(count))),
                       message);
    }
    Values extents = leaf.extents;
    extents.resize(count);
    for (int64_t d = 0; d < std::ssize(extents); ++d) {
      if (!extents[d]) extents[d] = Gather(all, builder_.Integer(d));
    }
    return extents;
  }

  // Defines `vars`, takes `symbols` from their extents, and checks the rest.
  void Bind(List<Var> vars, List<Var> symbols, const Leaves& leaves) {
    struct Expectation {
      Expr dim;
      Value extent;
      std::string message;
    };
    std::vector<Expectation> expectations;
    absl::flat_hash_set<Expr> unbound(symbols.begin(), symbols.end());
    auto leaf = leaves.begin();
    for (const Var& var : vars) {
      const std::string message =
          absl::StrCat("`", var.name(), "` must be ", Print(var.type()));
      Values values;
      for (const Type& type : LeavesOf(var.type())) {
        if (leaf == leaves.end() || !IsHeldAs(type, *leaf))
          CannotExport("a value that never has the type ", Print(var.type()));
        const List<Expr> dims = ExtentsIn(type).value_or(List<Expr>());
        const Values extents = ExtentsIn(type) && !type.Is<ScalarType>()
                                   ? ExtentsOf(*leaf, dims.size(), message)
                                   : Values();
        for (size_t d = 0; d < dims.size(); ++d) {
          if (unbound.erase(dims[d]) > 0) {
            environment_.values[dims[d].As<Var>()] = {extents[d]};
          } else if (dims[d]) {
            expectations.push_back({dims[d], extents[d], message});
          }
        }
        values.push_back((leaf++)->value);
      }
      Define(var, values);
    }
    for (const auto& [dim, extent, message] : expectations) {
      const Value wanted = Scalar(dim);
      if (wanted.id != extent.id)
        builder_.Require(Equal(wanted, extent), message);
    }
  }

  static bool IsHeldAs(const Type& type, const Leaf& leaf) {
    const auto* tensor = type.TryAs<TensorType>();
    return type.kind() == leaf.type.kind() &&
           (type.Is<ShapeType>() ||
            (tensor != nullptr && !tensor->has_dtype()) ||
            ElementCode(type.dtype()) == ElementCode(leaf.value.dtype));
  }

  void Define(const Var& var, const Values& values) {
    environment_.values[var] = values;
    if (values.size() != 1 || builder_.ProducerOf(values[0]) == nullptr) return;
    // The variables of a formula have no names worth keeping.
    std::string& name = builder_.InfoOf(values[0]).name;
    if (name.empty() || name == "t") name = var.name();
  }

  // Gives what is returned, if control does not reach the end.
  std::optional<Values> Run(const Stmt& body) {
    const List<Stmt> stmts = StatementsOf(body);
    for (size_t i = 0; i < stmts.size(); ++i) {
      const auto* branch = stmts[i].TryAs<If>();
      const Stmt inner = BodyOf(stmts[i]);
      const auto followed = [&](const Stmt& first) {
        return Sequence({first, Sequence(stmts.subspan(i + 1))});
      };
      // ONNX cannot leave a graph early, so each arm takes in what follows.
      if (branch != nullptr && Returns(*branch)) {
        return At(branch->span(), [&] {
          return RunBranch(branch->condition(), followed(branch->then_body()),
                           followed(branch->else_body()));
        });
      }
      if (inner && Returns(inner))
        return WithStack([&] { return Run(followed(inner)); });
      if (const auto* exit = stmts[i].TryAs<Return>()) {
        return At(exit->span(), [&] {
          return exit->value() ? Evaluate(exit->value()) : Values();
        });
      }
      At(stmts[i].span(), [&] { RunToEnd(stmts[i]); });
    }
    return std::nullopt;
  }

  // Null unless the statement only groups others.
  static Stmt BodyOf(const Stmt& stmt) {
    if (stmt.Is<Scope>()) return stmt.As<Scope>().body();
    if (stmt.Is<Dataflow>()) return stmt.As<Dataflow>().body();
    return stmt.Is<Annotate>() ? stmt.As<Annotate>().body() : Stmt();
  }

  static bool Returns(const Stmt& stmt) {
    return !Walk<Sharing::kDag>(stmt, [](const Node& node) {
      if (node.Is<Return>()) return WalkStep::kStop;
      return node.Is<Expr>() ? WalkStep::kSkip : WalkStep::kContinue;
    });
  }

  Values RunBranch(const Expr& condition, const Stmt& if_true,
                   const Stmt& if_false) {
    return builder_.Branch(
        Scalar(condition), [&] { return Run(if_true).value_or(Values()); },
        [&] { return Run(if_false).value_or(Values()); });
  }

  void RunToEnd(const Stmt& stmt) {
    if (const auto* let = stmt.TryAs<Let>()) {
      if (let->value().type().Is<FunctionType>()) {
        const Function function = FunctionIn(let->value());
        environment_.closures[let->var()] = function;
      } else {
        Define(let->var(), Evaluate(let->value()));
      }
    } else if (const auto* cast = stmt.TryAs<MatchCast>()) {
      Bind({cast->var()}, cast->symbols(), LeavesFor(cast->value()));
    } else if (const auto* check = stmt.TryAs<Assert>()) {
      builder_.Require(Scalar(check->condition()), check->message().value());
    } else if (const auto* branch = stmt.TryAs<If>()) {
      RunBranch(branch->condition(), branch->then_body(), branch->else_body());
    } else if (stmt.Is<weft::Evaluate>()) {
      Evaluate(stmt.As<weft::Evaluate>().value());
    } else if (const Stmt inner = BodyOf(stmt)) {
      Run(inner);
    } else {
      CannotExport("a statement of the kind ", stmt.info().name);
    }
  }

  Value Scalar(const Expr& expr) { return Evaluate(expr)[0]; }

  Values Evaluate(const Expr& expr) {
    if (++steps_ > kMaxSteps)
      CannotExport("a function that, with its calls inlined, has over ",
                   kMaxSteps, " expressions");
    return At(expr.Is<Call>() ? expr.span() : Span(),
              [&] { return EvaluateOnThisStack(expr); });
  }

  Values EvaluateOnThisStack(const Expr& expr) {
    if (expr.type().Is<FunctionType>()) CannotExport("a function as a value");
    if (const auto* var = expr.TryAs<Var>()) {
      const auto found = environment_.values.find(*var);
      if (found == environment_.values.end())
        CannotExport("the shape variable `", var->name(), "`");
      return found->second;
    }
    if (const auto* constant = expr.TryAs<Constant>())
      return {builder_.Constant(constant->tensor(), text::NameOf(*constant))};
    if (const auto* call = expr.TryAs<Call>()) return EvaluateCall(*call);
    if (const auto* load = expr.TryAs<Load>()) return {EvaluateLoad(*load)};
    if (expr.Is<Tuple>() || expr.Is<Shape>()) {
      Values all;
      for (const Node& item : expr.children()) {
        for (const Value& leaf : Evaluate(item.As<Expr>())) all.push_back(leaf);
      }
      return expr.Is<Shape>() ? Values{Stack(builder_, all)} : all;
    }
    if (const auto* item = expr.TryAs<TupleItem>()) {
      const Values all = Evaluate(item->tuple());
      const List<Type> before =
          item->tuple().type().As<TupleType>().items().first(item->index());
      const auto first = all.begin() + std::ssize(LeavesOf(TupleType(before)));
      return {first, first + std::ssize(LeavesOf(expr.type()))};
    }
    if (const auto* block = expr.TryAs<Block>()) {
      Run(block->body());
      return Evaluate(block->result());
    }
    if (const auto* choice = expr.TryAs<Conditional>())
      return EvaluateChoice(*choice);
    if (const auto* logical = expr.TryAs<Logical>()) {
      const Expr& a = logical->lhs();
      const Expr& b = logical->rhs();
      const bool is_and = logical->op() == LogicalOp::kAnd;
      if (!CannotFail(b))
        return EvaluateChoice(is_and ? Conditional(a, b, Bool(false))
                                     : Conditional(a, Bool(true), b));
      const Value first = Scalar(a);
      return {is_and ? first & Scalar(b) : first | Scalar(b)};
    }
    return {WriteOperator(
        builder_, expr, [&](const Expr& operand) { return Scalar(operand); })};
  }

  Values EvaluateChoice(const Conditional& choice) {
    const Value holds = Scalar(choice.condition());
    if (choice.type().Is<ScalarType>() && CannotFail(choice)) {
      const Value if_true = Scalar(choice.if_true());
      return {Where(holds, if_true, Scalar(choice.if_false()))};
    }
    return builder_.Branch(
        holds, [&] { return Evaluate(choice.if_true()); },
        [&] { return Evaluate(choice.if_false()); });
  }

  Value EvaluateLoad(const Load& load) {
    if (load.predicate()) CannotExport("a load with a predicate");
    Value x = Scalar(load.buffer());
    for (const Expr& index : load.indices())
      x = Gather(x, FromStart(Scalar(index)));
    return x;
  }

  Function FunctionIn(const Expr& callee) const {
    if (const auto* external = callee.TryAs<Extern>())
      CannotExport("the external function `", external->name(), "`");
    Function function;
    if (callee.Is<Function>()) {
      function = callee.As<Function>();
    } else if (callee.Is<Global>()) {
      function = *module_.Find(callee.As<Global>().name());
    } else if (callee.Is<Var>() &&
               environment_.closures.contains(callee.As<Var>())) {
      function = environment_.closures.at(callee.As<Var>());
    } else {
      CannotExport("a call of ", Print(callee),
                   ", which calls itself or is chosen at run time,");
    }
    if (function.is_kernel()) CannotExport("the kernel ", Print(callee));
    return function;
  }

  Values EvaluateCall(const Call& call) {
    if (call.op() == nullptr) {
      const Function function = FunctionIn(call.callee());
      return Inline(function, LeavesFor(Tuple(call.args())));
    }
    if (call.op()->name == "loop") return EvaluateLoop(call);
    if (call.op()->name == "shape_of") return {ShapeOf(Scalar(call.args()[0]))};
    if (call.op()->pattern == OpPattern::kIntrinsic ||
        !call.type().Is<TensorType>())
      CannotExport("the op `", call.op()->name, "`");

    // A definition may use an operand many times.
    std::vector<Expr> args(call.args().begin(), call.args().end());
    for (Expr& arg : args) {
      if (arg.Is<Var>() || arg.Is<Constant>() || !arg.type().Is<TensorType>())
        continue;
      const Var var("t", arg.type());
      Define(var, Evaluate(arg));
      arg = var;
    }
    return {EvaluateOp(OpCall(*call.op(), args, call.attributes(), call.span()),
                       call)};
  }

  // Weft refuses a negative dimension, where ONNX's ops give an empty tensor.
  void RequireSizes(const OpCall& call, const TensorType& result) {
    if (!result.is_complete()) return;
    const auto subtracts = [](const Expr& part) {
      return part.Is<Sub>() || AsInt(part).value_or(0) < 0;
    };
    for (const Expr& dim : result.dims()) {
      const auto has_dim = [&](const Expr& arg) {
        const auto* type = arg.type().TryAs<TensorType>();
        return type != nullptr && type->is_complete() &&
               std::ranges::any_of(type->dims(), [&](const Expr& other) {
                 return StructuralEqual(dim, other);
               });
      };
      if (Any(dim, subtracts) && std::ranges::none_of(call.args(), has_dim))
        builder_.Require(
            Scalar(Ge(dim, 0)),
            absl::StrCat("the dimension ", Print(dim), " is negative"));
    }
  }

  // `call` has the operands of `original`, bound to variables.
  Value EvaluateOp(const OpCall& call, const Call& original) {
    for (const Assert& check : PreconditionsOf(call)) RunToEnd(check);
    const OpDefinition& op = call.op();
    const auto& type = original.type().As<TensorType>();
    RequireSizes(call, type);
    const auto value_of = [&](const Expr& expr) { return Scalar(expr); };
    if (IsEmptyTensor(original) && type.is_complete())
      return Expand(builder_.Number(type.dtype(), 0.0),
                    Scalar(Shape(type.dims())));
    const auto by_definition = [&] {
      if (op.compose) {
        const Expr composition = op.compose(call);
        if (Contains<Extern>(composition))
          CannotExport("the external op `", op.name, "`");
        return Scalar(composition);
      }
      if (!op.element) CannotExport("the op `", op.name, "`");
      const auto read = [&](size_t arg, List<Expr> indices) -> Expr {
        return Load(call.args()[arg], indices);
      };
      try {
        return WriteElements(
            builder_, type.dims(),
            [&](List<Expr> indices) { return op.element(call, indices, read); },
            value_of);
      } catch (const formula::Abandoned& abandoned) {
        formula::Unsupported("the op `", op.name,
                             "`: ", abandoned.status.message());
      }
    };
    const Rule* rule = FindRule(op.name);
    // Runtimes refuse an empty operand of many ops that Weft defines there.
    const bool is_degenerate = op.pattern != OpPattern::kInjective &&
                               !op.kernel &&
                               std::ranges::any_of(call.args(), IsEmptyTensor);
    Value result;
    if (rule != nullptr && !is_degenerate)
      result = (*rule)({call, type, builder_, value_of, by_definition});
    return result ? result : by_definition();
  }

  // The last part of the Loop's state carries the checks of its steps.
  Values EvaluateLoop(const Call& call) {
    const Function body = FunctionIn(call.args()[0]);
    Values inputs = Evaluate(Tuple(call.args().subspan(1)));
    inputs.push_back(builder_.Integer(0));
    const std::vector<Type> types = LeavesOf(call.type());
    const Subgraph step = builder_.Nest([&] {
      builder_.Input(DType::kI64, 0);
      builder_.Input(DType::kBool, 0);
      Values state;
      for (size_t i = 1; i < types.size(); ++i) {
        const auto* tensor = types[i].TryAs<TensorType>();
        const DType dtype = inputs[i].dtype;
        state.push_back(
            tensor != nullptr && tensor->has_rank()
                ? builder_.Input(dtype, tensor->rank())
                : builder_.Input(dtype,
                                 Port{.element_type = ElementCode(dtype)}));
      }
      builder_.AddCheck(builder_.Input(DType::kI64, 0));
      Values next = InlineOn(body, state);
      next.push_back(builder_.TakeChecks());
      return next;
    });
    std::vector<DType> dtypes;
    for (size_t i = 1; i < inputs.size(); ++i)
      dtypes.push_back(inputs[i].dtype);
    inputs.insert(inputs.begin(), Value());
    Values results = builder_.Emit(dtypes, "Loop", inputs, {{"body", step}});
    builder_.AddCheck(results.back());
    results.pop_back();
    results.insert(results.begin(), builder_.Number(DType::kBool, 0.0));
    return results;
  }

  Builder& builder_;
  const Module& module_;
  Environment environment_;
  std::vector<Function> under_way_;
  int64_t steps_ = 0;
};

}  // namespace

std::vector<Type> LeavesOf(const Type& type) {
  if (type.Is<TensorType>() || type.Is<ScalarType>() || type.Is<ShapeType>())
    return {type};
  if (!type.Is<TupleType>()) CannotExport("a value of type ", Print(type));
  std::vector<Type> leaves;
  for (const Type& item : type.As<TupleType>().items()) {
    for (const Type& leaf : LeavesOf(item)) leaves.push_back(leaf);
  }
  return leaves;
}

Values WriteFunction(Builder& builder, const Module& module,
                     const Function& function, const Values& args) {
  return FunctionWriter(builder, module).InlineOn(function, args);
}

}  // namespace weft::onnx_export
