#include "backends/host/program_compiler.h"

#include <concepts>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "backends/host/calls.h"
#include "backends/host/emitter.h"
#include "backends/host/intrinsics.h"
#include "backends/host/result_places.h"
#include "backends/host/type_checks.h"
#include "ir/free_variables.h"
#include "ir/match.h"
#include "ir/op.h"
#include "ir/stack.h"
#include "ir/subtype.h"
#include "ir/text/printer.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"

namespace weft::host {
namespace {

struct Capture {
  Var var;
  std::optional<uint32_t> routine;  // As in `InObject`.
};

// Hands out routines as they are asked for, and compiles them later, so that
// neither recursion nor a long chain of calls nests the compiler.
class ProgramCompiler {
 public:
  explicit ProgramCompiler(const Module& module) : module_(module) {}

  absl::StatusOr<Program> Compile(const Global& entry) &&;

  Program& program() { return program_; }
  void Fail(const absl::Status& error) { status_.Update(error); }

  // `function` is a `Global` or an `Extern`.
  Callee CalleeOf(const Expr& function);
  uint32_t AdapterOf(const Expr& function);
  // The routine of a nested function. Its adapter is the next one.
  uint32_t AddNested(const Function& function, std::vector<Capture> captures);
  const FunctionType& SignatureOf(uint32_t nested) const {
    return nested_signatures_.at(nested);
  }

  // Its adapters are listed at the end, when all are known.
  uint32_t AddFunctionPattern(const FunctionType& type) {
    const uint32_t index =
        Append(program_.patterns, {ValuePattern::Form::kFunction});
    function_patterns_.emplace_back(index, type);
    return index;
  }
  // For the routine that is being compiled.
  void NoteAdapter(const FunctionType& signature) {
    adapter_signatures_.emplace_back(program_.routines.size(), signature);
  }

 private:
  uint32_t Schedule(std::function<Routine()> compile) {
    pending_.push_back(std::move(compile));
    return static_cast<uint32_t>(pending_.size() - 1);
  }

  const Module& module_;
  Program program_;
  absl::Status status_;
  std::deque<std::function<Routine()>> pending_;
  absl::flat_hash_map<std::string, Callee> globals_;
  absl::flat_hash_map<std::string, uint32_t> global_adapters_;
  absl::flat_hash_map<uint32_t, FunctionType> nested_signatures_;
  std::vector<std::pair<uint32_t, FunctionType>> adapter_signatures_;
  std::vector<std::pair<uint32_t, FunctionType>> function_patterns_;
};

class RoutineCompiler final : public Emitter {
 public:
  RoutineCompiler(ProgramCompiler& parent, std::string name, bool is_adapter)
      : Emitter(parent.program(), std::move(name), is_adapter),
        parent_(parent) {}

  Routine CompileGlobalBody(const Function& function, const Expr& global) && {
    BindParams(function);
    if (function.self()) Bind(function.self(), Emit(global));
    return CompileBody(function);
  }

  Routine CompileNestedBody(const Function& function, List<Capture> captures,
                            uint32_t routine) && {
    const Register closure = builder().AddParam(Holds::kObject);
    BindParams(function);
    LoadCaptures(closure, captures);
    if (function.self()) Bind(function.self(), InObject{closure, routine});
    return CompileBody(function);
  }

  Routine CompileAdapter(Callee callee, Span span, bool passes_closure,
                         List<Capture> captures = {}) && {
    parent_.NoteAdapter(callee.signature);
    builder().Locate(span);
    const Register closure = builder().AddParam(Holds::kObject);
    if (passes_closure) callee.closure = closure;
    std::vector<TypedOperand> args(callee.signature.params().size());
    for (TypedOperand& arg : args) {
      arg = {InObject{builder().AddParam(Holds::kObject)},
             OpaqueType(Opaque::kObject)};
    }
    LoadCaptures(closure, captures);  // The signature may mention them.
    EmitReturn(convert().Object(EmitCall(*this, callee, std::move(args))));
    return std::move(builder()).Finish();
  }

  Operand Emit(const Expr& expr) override {
    // A variable's span is that of its definition.
    if (const auto* var = expr.TryAs<Var>()) return Lookup(*var);
    const Span outer = builder().Locate(expr.span());
    Operand value = WithStack([&] {
      return Dispatch(expr, [&](const std::derived_from<Expr> auto& node) {
        return Compute(node);
      });
    });
    builder().Locate(outer);
    return value;
  }

  uint32_t AddFunctionPattern(const FunctionType& type) override {
    return parent_.AddFunctionPattern(type);
  }

 private:
  void BindParams(const Function& function) {
    for (const List<Var> vars :
         {function.symbols().vars(), function.params()}) {
      for (const Var& var : vars) {
        Bind(var,
             InRegister(builder().AddParam(HoldsOf(var.type())), var.type()));
      }
    }
  }

  Routine CompileBody(const Function& function) {
    Walk<Sharing::kDag>(function.body(), [&](const Expr& expr) {
      if (const Call* place = AsCallOf(expr, "place")) {
        arenas_.insert(place->args()[0]);
      }
      return expr.Is<Function>() ? WalkStep::kSkip : WalkStep::kContinue;
    });
    result_ = function.result();
    builder().Locate(function.span());
    Run(function.body());
    EmitReturn(builder().Constant(TupleValue()));
    return std::move(builder()).Finish();
  }

  void Run(const Stmt& stmt) {
    const Span outer = builder().Locate(stmt.span());
    WithStack([&] {
      Dispatch(stmt, [&](const std::derived_from<Stmt> auto& node) {
        Execute(node);
      });
    });
    builder().Locate(outer);
  }

  void Execute(const Seq& seq) {
    for (const Stmt& stmt : seq.stmts()) Run(stmt);
  }
  void Execute(const Scope& scope) { Run(scope.body()); }
  void Execute(const Dataflow& block) { Run(block.body()); }
  void Execute(const Annotate& region) { Run(region.body()); }
  void Execute(const Evaluate& evaluate) { Emit(evaluate.value()); }

  void Execute(const Let& let) {
    const Var& var = let.var();
    const Call* empty = AsCallOf(let.value(), "empty");
    Operand value = empty != nullptr && arenas_.contains(var)
                        ? EmitArena(*this, *empty)
                        : Emit(let.value());
    // Its items will never be read directly, so build it once, not at each use.
    if (IsOpaque(var.type(), Opaque::kObject)) {
      value = InObject{convert().Object(value)};
    }
    Bind(var, std::move(value));
  }

  void Execute(const MatchCast& cast) {
    const TypedOperand value = Typed(cast.value());
    TypeChecks checks(*this, cast.symbols());
    checks.Expect(value, cast.var().type(),
                  absl::StrCat("the match_cast of `", cast.var().name(), "`"));
    checks.Finish();
    for (const Var& symbol : cast.symbols()) {
      Bind(symbol, InWord{checks.ValueOf(symbol), DType::kIndex});
    }
    Bind(cast.var(), value.operand);
  }

  void Execute(const Assert& assertion) {
    builder().Require(
        EmitWord(assertion.condition()), [&](MessageBuilder& out) {
          out.Text("assertion failed: ").Text(assertion.message().value());
        });
  }

  void Execute(const Return& exit) {
    const TypedOperand value =
        exit.value() ? Typed(exit.value())
                     : TypedOperand{convert().Tuple({}), VoidType()};
    if (!IsSubtype(value.type, result_)) {
      TypeChecks checks(*this, {});
      checks.Expect(value, result_, "the result");
      checks.Finish();
    }
    EmitReturn(convert().ToRegister(value.operand, result_));
  }

  void Execute(const If& branch) {
    builder().IfElse(
        EmitWord(branch.condition()), [&] { Run(branch.then_body()); },
        [&] { Run(branch.else_body()); });
  }

  void Execute(const Stmt& stmt) { Refuse(stmt); }

  Operand Compute(const IntConst& constant) {
    return InWord{builder().Int(constant.value()), constant.dtype()};
  }
  Operand Compute(const FloatConst& constant) {
    return InWord{builder().Word({.f = constant.value()}), constant.dtype()};
  }
  Operand Compute(const String& text) {
    return InObject{builder().Constant(text.value())};
  }
  Operand Compute(const Constant& constant) {
    return InObject{builder().Constant(constant.tensor())};
  }
  Operand Compute(const TypeValue& type) {
    return InObject{builder().Constant(TypeName{Print(type.value())})};
  }

  Operand Compute(const Unary& unary) {
    return Convert(Opcode::kUnary, unary, unary.tag(), unary.value());
  }
  Operand Compute(const Cast& cast) {
    const auto from = static_cast<uint32_t>(cast.value().dtype());
    return Convert(Opcode::kCast, cast, from, cast.value());
  }
  Operand Compute(const Binary& binary) {
    const std::vector<Register> in = EmitWords({binary.lhs(), binary.rhs()});
    return InWord{builder().Binary(binary.op(), binary.dtype(), in[0], in[1]),
                  binary.dtype()};
  }
  Operand Compute(const Compare& compare) {
    const std::vector<Register> in = EmitWords({compare.lhs(), compare.rhs()});
    return InWord{
        builder().Compare(compare.op(), compare.lhs().dtype(), in[0], in[1]),
        DType::kBool};
  }

  Operand Compute(const Logical& logical) {
    return logical.op() == LogicalOp::kAnd
               ? Choose(logical.type(), logical.lhs(), logical.rhs(),
                        Bool(false))
               : Choose(logical.type(), logical.lhs(), Bool(true),
                        logical.rhs());
  }
  Operand Compute(const Conditional& choice) {
    return Choose(choice.type(), choice.condition(), choice.if_true(),
                  choice.if_false());
  }
  Operand Compute(const Select& select) {
    const Type& type = select.type();
    return InRegister(
        builder().Emit(HoldsOf(type), {Opcode::kSelect},
                       {EmitWord(select.condition()),
                        convert().ToRegister(Emit(select.if_true()), type),
                        convert().ToRegister(Emit(select.if_false()), type)}),
        type);
  }
  Operand Compute(const Block& block) {
    Run(block.body());
    return Emit(block.result());
  }

  Operand Compute(const Load& load) {
    std::vector<Register> operands = {convert().Object(Emit(load.buffer()))};
    for (const Expr& index : load.indices()) {
      operands.push_back(EmitWord(index));
    }
    const Register element = builder().NewRegister(Holds::kWord);
    const auto read = [&] {
      builder().EmitInto({.opcode = Opcode::kElement, .result = element},
                         operands);
    };
    if (load.predicate()) {
      builder().IfElse(EmitWord(load.predicate()), read,
                       [&] { Move(element, builder().Int(0)); });
    } else {
      read();
    }
    return InWord{element, load.dtype()};
  }

  Operand Compute(const Tuple& tuple) {
    std::vector<Operand> items;
    for (const Expr& item : tuple.items()) items.push_back(Emit(item));
    return convert().Tuple(std::move(items));
  }
  Operand Compute(const TupleItem& item) {
    return convert().Item(Emit(item.tuple()), item.index());
  }
  Operand Compute(const Shape& shape) {
    if (std::optional<std::vector<int64_t>> dims = shape.constants()) {
      return InObject{builder().Constant(ShapeValue{*std::move(dims)})};
    }
    return InObject{builder().Emit(Holds::kObject, {Opcode::kMakeShape},
                                   EmitWords(shape.dims()))};
  }

  Operand Compute(const Global& global) {
    return InObject{MakeClosure(parent_.AdapterOf(global), {})};
  }
  Operand Compute(const Extern& external) {
    return InObject{MakeClosure(parent_.AdapterOf(external), {})};
  }
  Operand Compute(const Function& function) {
    if (function.is_kernel()) return Refuse(function);
    std::vector<Capture> captures;
    std::vector<Register> values;
    for (const Var& var : FreeVariables(function)) {
      const Operand& value = Lookup(var);
      const auto* object = std::get_if<InObject>(&value);
      captures.push_back(
          {var, object != nullptr ? object->routine : std::nullopt});
      values.push_back(convert().ToRegister(value, var.type()));
    }
    const uint32_t routine = parent_.AddNested(function, std::move(captures));
    return InObject{MakeClosure(routine + 1, values), routine};
  }

  Operand Compute(const Call& call) {
    if (call.op() != nullptr) {
      absl::StatusOr<Operand> value = EmitIntrinsic(*this, call);
      parent_.Fail(value.status());
      return value.ok() ? *std::move(value) : convert().Tuple({});
    }
    const Expr& callee = call.callee();
    if (callee.Is<Global>() || callee.Is<Extern>()) {
      return EmitCall(*this, parent_.CalleeOf(callee), Arguments(call));
    }
    const Operand function = Emit(callee);
    const auto* known = std::get_if<InObject>(&function);
    if (known == nullptr || !known->routine ||
        !SameType(callee.type(), parent_.SignatureOf(*known->routine))) {
      return EmitClosureCall(*this, function, Arguments(call), call.type());
    }
    return EmitCall(*this,
                    {Callee::Form::kRoutine, *known->routine, "the function",
                     callee.type().As<FunctionType>(), known->object},
                    Arguments(call));
  }

  Operand Compute(const Expr& expr) { return Refuse(expr); }

  Operand Refuse(const Node& node) {
    parent_.Fail(UnsupportedAt(node.span(), "a compiled func cannot hold this ",
                               node.info().name));
    return convert().Tuple({});
  }

  TypedOperand Typed(const Expr& expr) {
    return {Emit(expr), expr.type(), expr};
  }

  std::vector<TypedOperand> Arguments(const Call& call) {
    std::vector<TypedOperand> args;
    for (const Expr& arg : call.args()) args.push_back(Typed(arg));
    return args;
  }

  Operand Convert(Opcode opcode, const Expr& result, uint32_t immediate,
                  const Expr& value) {
    const Instruction instruction = {
        .opcode = opcode, .dtype = result.dtype(), .immediate = immediate};
    return InWord{builder().Emit(Holds::kWord, instruction, {EmitWord(value)}),
                  result.dtype()};
  }

  Operand Choose(const Type& type, const Expr& condition, const Expr& if_true,
                 const Expr& if_false) {
    const Register result = builder().NewRegister(HoldsOf(type));
    builder().IfElse(
        EmitWord(condition),
        [&] { Move(result, convert().ToRegister(Emit(if_true), type)); },
        [&] { Move(result, convert().ToRegister(Emit(if_false), type)); });
    return InRegister(result, type);
  }

  void Move(Register to, Register from) {
    builder().KeepAlive(to);
    builder().EmitInto({.opcode = Opcode::kMove, .result = to}, {from});
  }

  void EmitReturn(Register value) {
    builder().EmitInto({Opcode::kReturn}, {value});
  }

  Register MakeClosure(uint32_t adapter, List<Register> captures) {
    return builder().Emit(
        Holds::kObject, {.opcode = Opcode::kMakeClosure, .immediate = adapter},
        captures);
  }

  void LoadCaptures(Register closure, List<Capture> captures) {
    for (uint32_t i = 0; i < captures.size(); ++i) {
      const auto& [var, routine] = captures[i];
      const Register value = builder().Emit(
          HoldsOf(var.type()), {.opcode = Opcode::kCapture, .immediate = i},
          {closure});
      Bind(var,
           routine ? InObject{value, routine} : InRegister(value, var.type()));
    }
  }

  ProgramCompiler& parent_;
  Type result_;
  // What `place` is given as storage.
  absl::flat_hash_set<Expr> arenas_;
};

Callee ProgramCompiler::CalleeOf(const Expr& function) {
  if (const auto* external = function.TryAs<Extern>()) {
    const FunctionType& signature = external->signature();
    return {
        Callee::Form::kExtern,
        Append(program_.externs, DescribeExtern(external->name(), signature)),
        absl::StrCat("the external function \"", external->name(), "\""),
        signature};
  }
  const std::string& name = function.As<Global>().name();
  const auto [entry, is_new] = globals_.try_emplace(name);
  Callee& callee = entry->second;
  if (!is_new) return callee;
  const Function& definition = *module_.Find(name);
  callee.name = absl::StrCat("@", name);
  callee.signature = definition.signature();
  if (definition.is_kernel()) {
    callee.form = Callee::Form::kKernel;
    callee.index =
        Append(program_.kernels, DescribeKernel(name, callee.signature));
  } else {
    callee.form = Callee::Form::kRoutine;
    callee.index = Schedule([this, &definition, function, name = callee.name] {
      return RoutineCompiler(*this, name, /*is_adapter=*/false)
          .CompileGlobalBody(definition, function);
    });
  }
  return callee;
}

uint32_t ProgramCompiler::AdapterOf(const Expr& function) {
  const auto* global = function.TryAs<Global>();
  const Span span = global != nullptr ? module_.Find(global->name())->span()
                                      : function.span();
  const auto compile = [this, function, span] {
    const Callee callee = CalleeOf(function);
    return RoutineCompiler(*this, callee.name, /*is_adapter=*/true)
        .CompileAdapter(callee, span, /*passes_closure=*/false);
  };
  if (global == nullptr) return Schedule(compile);
  const auto [entry, is_new] = global_adapters_.try_emplace(global->name());
  if (is_new) entry->second = Schedule(compile);
  return entry->second;
}

uint32_t ProgramCompiler::AddNested(const Function& function,
                                    std::vector<Capture> captures) {
  const Callee callee = {Callee::Form::kRoutine,
                         static_cast<uint32_t>(pending_.size()), "the function",
                         function.signature()};
  Schedule([=, this] {
    return RoutineCompiler(*this, callee.name, /*is_adapter=*/false)
        .CompileNestedBody(function, captures, callee.index);
  });
  Schedule([=, this, captures = std::move(captures)] {
    return RoutineCompiler(*this, callee.name, /*is_adapter=*/true)
        .CompileAdapter(callee, function.span(), /*passes_closure=*/true,
                        captures);
  });
  nested_signatures_.emplace(callee.index, callee.signature);
  return callee.index;
}

absl::StatusOr<Program> ProgramCompiler::Compile(const Global& entry) && {
  AdapterOf(entry);
  while (status_.ok() && program_.routines.size() < pending_.size()) {
    Routine routine = pending_[program_.routines.size()]();
    program_.routines.push_back(std::move(routine));
  }
  if (!status_.ok()) return status_;
  for (const auto& [pattern, wanted] : function_patterns_) {
    for (const auto& [adapter, actual] : adapter_signatures_) {
      if (ClosureMayFit(actual, wanted)) {
        program_.patterns[pattern].adapters.push_back(adapter);
      }
    }
  }
  return std::move(program_);
}

}  // namespace

absl::StatusOr<Program> CompileProgram(const Module& module,
                                       std::string_view entry) {
  const Function* function = module.Find(entry);
  if (function == nullptr) {
    return absl::NotFoundError(absl::StrCat("there is no function @", entry));
  }
  if (function->is_kernel() && Any(function->result(), [](const Type& type) {
        return !type.Is<TupleType>() &&
               (!type.Is<ScalarType>() || type.lanes() > 1);
      })) {
    return ErrorAt(function->span(), "only a kernel can call @", entry,
                   ", since it returns more than scalars");
  }
  WEFT_ASSIGN_OR_RETURN(Program program, ProgramCompiler(module).Compile(
                                             module.Reference(entry)));
  MarkResultPlaces(program, TypeOfResults(function->signature()));
  return program;
}

}  // namespace weft::host
