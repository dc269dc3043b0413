#include "ir/graph_mutator.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "ir/structural.h"
#include "ir/subtype.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

size_t IndexOf(Kind kind) { return static_cast<size_t>(kind); }

// The least type of all that `function` returns, in its signature's terms.
Type ReturnedType(const Function& function) {
  Type returned;
  Walk<Sharing::kDag>(function.body(), [&](const Node& node) {
    if (const auto* exit = node.TryAs<Return>()) {
      const Type type = exit->value() ? exit->value().type() : VoidType();
      returned = returned ? CommonSupertype(returned, type) : type;
    }
    return node.Is<Stmt>() && !node.Is<Let>() ? WalkStep::kContinue
                                              : WalkStep::kSkip;
  });
  if (!returned || IsSubtype(returned, function.result())) {
    return function.result();
  }
  return EraseVariables(returned, [&](const Var& var) {
    return Any(function.body(),
               [&](const Definition& d) { return d.var() == var; });
  });
}

// Whether `node` is sure to be an atom, after a look to that depth.
bool IsPlainAtom(const Node& node, int depth = 4) {
  if (!node || node.children().empty()) return true;
  const bool is_plain = node.Is<Shape>() || node.Is<Tuple>() ||
                        node.Is<TupleItem>() || node.Is<Binary>() ||
                        node.Is<Compare>();
  return is_plain && depth > 0 &&
         std::ranges::all_of(node.children(), [&](const Node& child) {
           return IsPlainAtom(child, depth - 1);
         });
}

// Inference may write a formula in a dimension another way, but not a number or
// a symbol.
bool IsPlainCall(const Call& call) {
  const auto* type = call.type().TryAs<TensorType>();
  return call.op() != nullptr && type != nullptr && type->is_complete() &&
         std::ranges::all_of(
             type->dims(),
             [](const Expr& dim) { return dim.children().empty(); }) &&
         std::ranges::all_of(call.args(),
                             [](const Expr& arg) { return IsPlainAtom(arg); });
}

// Whether `body` is straight code that `Normalized` would leave as it is. Most
// graphs are, and so are spared a second inference of every type.
bool IsPlainlyNormal(const Stmt& body, bool in_dataflow = false) {
  return std::ranges::all_of(StatementsOf(body), [&](const Stmt& stmt) {
    if (const auto* block = stmt.TryAs<Dataflow>()) {
      return !in_dataflow && IsPlainlyNormal(block->body(), true);
    }
    if (const auto* let = stmt.TryAs<Let>()) {
      const auto* call = let->value().TryAs<Call>();
      return call != nullptr ? IsPlainCall(*call) : IsPlainAtom(let->value());
    }
    return (stmt.Is<Return>() || stmt.Is<Assert>() || stmt.Is<MatchCast>()) &&
           IsPlainAtom(stmt.children()[0]);
  });
}

// What decides the type of a call: the op, the attributes, and each operand or,
// if that is a variable, its type.
struct CallSignature {
  explicit CallSignature(const Call& call) : op(call.op()) {
    parts.push_back(call.attributes());
    for (const Expr& arg : call.args())
      parts.push_back(arg.Is<Var>() && arg.type().Is<TensorType>()
                          ? Node(arg.type())
                          : Node(arg));
  }

  bool operator==(const CallSignature& other) const {
    return op == other.op &&
           std::ranges::equal(parts, other.parts, StructuralEquality());
  }

  const OpDefinition* op;
  std::vector<Node> parts;
};

// Whether each call of a plainly normal `body` has the type that inference
// gives. To infer a composite op is to run its formula, and layers repeat, so
// the last few answers are kept.
bool HasCurrentTypes(const Stmt& body) {
  constexpr size_t kRemembered = 8;
  std::deque<std::pair<CallSignature, Type>> recent;
  return !Any(body, [&](const Let& let) {
    if (!StructuralEqual(let.var().type(), let.value().type())) return true;
    const auto* call = let.value().TryAs<Call>();
    if (call == nullptr) return false;
    const auto infer = [&] {
      return InferCallType(Level::kGraph, call->callee(), call->args(),
                           call->attributes())
          .value_or(Type());
    };
    if (!call->op()->compose) return !StructuralEqual(infer(), call->type());
    CallSignature signature(*call);
    auto found = std::ranges::find_if(
        recent, [&](const auto& each) { return each.first == signature; });
    if (found == recent.end()) {
      if (recent.size() == kRemembered) recent.pop_back();
      recent.emplace_front(std::move(signature), infer());
      found = recent.begin();
    }
    return !StructuralEqual(found->second, call->type());
  });
}

// Whether a pass can change a `let` only through its value, which is then
// normalised on the spot.
bool RewritesOnlyValues(const MutatorBase::Hooks& hooks) {
  for (size_t i = 0; i < KindCount(); ++i) {
    const auto kind = static_cast<Kind>(i);
    if ((hooks.visit[i] != nullptr || hooks.leave[i] != nullptr) &&
        (InfoOf(kind).category != Category::kExpr || kind == Kind::kFunction)) {
      return false;
    }
  }
  return true;
}

struct RefreshGlobals : GraphMutator<RefreshGlobals> {
  Expr Leave(Global global) {
    const Function* const function = module().Find(global.name());
    if (function == nullptr ||
        StructuralEqual(function->signature(), global.signature())) {
      return global;
    }
    return module().Reference(global.name());
  }
};

}  // namespace

absl::StatusOr<Function> Normalized(Function function) {
  WEFT_ASSIGN_OR_RETURN(Expr normal,
                        BlockBuilder().Normalize(std::move(function)));
  return std::move(normal).As<Function>();
}

GraphMutatorBase::WrappedHooks::WrappedHooks(const Hooks& own)
    : own(own), wrapped(own) {
  for (const Kind kind :
       {Kind::kLet, Kind::kMatchCast, Kind::kEvaluate, Kind::kAssert,
        Kind::kReturn, Kind::kIf, Kind::kScope, Kind::kAnnotate}) {
    wrapped.visit[IndexOf(kind)] = &OnStatement;
    wrapped.leave[IndexOf(kind)] = nullptr;
  }
  wrapped.visit[IndexOf(Kind::kDataflow)] = &OnDataflow;
  wrapped.visit[IndexOf(Kind::kFunction)] = &OnFunction;
  wrapped.leave[IndexOf(Kind::kCall)] = &OnCall;
  wrapped.region = &OnRegion;
}

bool GraphMutatorBase::VisitAsPassWould(Node& node) {
  const Hook visit = own_->visit[IndexOf(node.kind())];
  return visit != nullptr ? RunHook(visit, node) : EditChildren(node);
}

void GraphMutatorBase::OnStatement(MutatorBase& base, Node& node) {
  auto& self = static_cast<GraphMutatorBase&>(base);
  BlockBuilder& builder = self.builder_;
  const auto* let = node.TryAs<Let>();
  const Var original = let != nullptr ? let->var() : Var();
  const bool follows_value =
      let != nullptr && StructuralEqual(original.type(), let->value().type());

  builder.Open(builder.frames_.back().dataflow, /*is_block=*/false);
  builder.set_span(node.span());
  bool changed = self.VisitAsPassWould(node);
  if (const Hook leave = self.own_->leave[IndexOf(node.kind())]) {
    changed |= self.RunHook(leave, node);
  }
  if (changed && node.Is<Let>()) {
    self.Rebind(static_cast<Let&>(node), original, follows_value);
  }
  const Stmt emitted = builder.Close();
  builder.Remember(node.As<Stmt>());
  if (!IsNop(emitted)) node = Sequence({emitted, node.As<Stmt>()});
}

void GraphMutatorBase::Rebind(Let& let, const Var& original,
                              bool follows_value) {
  // The bindings inside these two were rebound already. Doing that again at
  // each level would be quadratic, and `Run` normalises what is left.
  if (!let.value().Is<Conditional>() && !let.value().Is<Function>()) {
    absl::StatusOr<Expr> value = builder_.Normalize(let.value());
    if (!value.ok()) return Fail(value.status());
    let.set_value(*std::move(value));
  }
  const Type& type = let.value().type();
  if (follows_value ? SameType(type, let.var().type())
                    : IsSubtype(type, let.var().type())) {
    return;
  }
  let.set_var(let.var().WithType(type));
  if (original) Remap(original, let.var());
}

void GraphMutatorBase::OnDataflow(MutatorBase& base, Node& node) {
  auto& self = static_cast<GraphMutatorBase&>(base);
  self.builder_.OpenDataflow();
  self.VisitAsPassWould(node);
  const Stmt emitted = self.builder_.Close();
  if (node.Is<Dataflow>() && IsNop(node.As<Dataflow>().body())) node = Nop();
  if (!IsNop(emitted)) node = Sequence({emitted, node.As<Stmt>()});
}

// What a hook emits or learns in a region has to stay inside it.
void GraphMutatorBase::OnRegion(MutatorBase& base, Node& node) {
  auto& self = static_cast<GraphMutatorBase&>(base);
  const MemoScope memo(self);
  self.builder_.OpenScope();
  self.Apply(node);
  const Stmt emitted = self.builder_.Close();
  if (IsNop(emitted)) return;
  if (node.Is<Stmt>()) {
    node = Sequence({emitted, node.As<Stmt>()});
  } else if (node.Is<Combiner>()) {
    node.set_child(Combiner::result_slot,
                   Block(emitted, node.As<Combiner>().result()));
  } else {
    node = Block(emitted, node.As<Expr>());
  }
}

void GraphMutatorBase::OnFunction(MutatorBase& base, Node& node) {
  auto& self = static_cast<GraphMutatorBase&>(base);
  self.builder_.OpenScope(node.As<Function>().params());
  const bool changed = self.VisitAsPassWould(node);
  const Stmt emitted = self.builder_.Close();
  if (!changed || !node.Is<Function>()) return;
  auto& function = static_cast<Function&>(node);
  if (!IsNop(emitted)) function.set_body(Sequence({emitted, function.body()}));
  self.UpdateResult(function);
  if (function.self()) self.UpdateSelf(function);
}

void GraphMutatorBase::UpdateResult(Function& function) const {
  const Type returned = ReturnedType(function);
  function.set_result(widens_ ? CommonSupertype(function.result(), returned)
                              : returned);
}

// A closure's calls of itself follow its signature, which may change its result
// again.
void GraphMutatorBase::UpdateSelf(Function& closure) {
  static const WrappedHooks no_hooks((Hooks()));
  while (status_.ok() &&
         !SameType(closure.self().type(), closure.signature())) {
    absl::StatusOr<Function> normal = Normalized(closure);
    if (!normal.ok()) return Fail(normal.status());
    closure = *std::move(normal);
    const Var self = closure.self().WithType(closure.signature());
    GraphMutatorBase retyper(no_hooks);
    retyper.widens_ = true;
    retyper.Remap(closure.self(), self);
    closure.set_self(self);
    retyper.MutateSlot(closure, Function::body_slot);
    retyper.UpdateResult(closure);
    Fail(retyper.status_);
  }
}

// The pass sees each call with the type that its new operands give it.
void GraphMutatorBase::OnCall(MutatorBase& base, Node& node) {
  auto& self = static_cast<GraphMutatorBase&>(base);
  const Hook leave = self.own_->leave[IndexOf(Kind::kCall)];
  if (leave == nullptr || !self.status_.ok()) return;
  // A call whose operands changed is a copy, and has no other owner.
  if (!node.unique()) return leave(base, node);
  const Call& call = node.As<Call>();
  absl::StatusOr<Type> type = InferCallType(Level::kGraph, call.callee(),
                                            call.args(), call.attributes());
  if (!type.ok()) return self.Fail(Locate(type.status(), call.span()));
  if (!StructuralEqual(*type, call.type())) {
    node =
        Call(*std::move(type), call.callee(), call.args(), call.attributes());
  }
  leave(base, node);
}

Var GraphMutatorBase::Emit(Expr value, std::string name) {
  const Type type = value.type();
  absl::StatusOr<Var> var = builder_.Emit(std::move(value), std::move(name));
  if (var.ok()) return *std::move(var);
  Fail(var.status());
  return {"invalid", type};
}

absl::StatusOr<Function> GraphMutatorBase::Run(Function function) {
  builder_ = BlockBuilder();
  status_ = absl::OkStatus();
  if (!IsPlainlyNormal(function.body()) || !HasCurrentTypes(function.body())) {
    WEFT_ASSIGN_OR_RETURN(function, Normalized(std::move(function)));
  }
  const bool changed = Apply(function);
  builder_ = BlockBuilder();
  WEFT_RETURN_IF_ERROR(status_);
  // A hook may have put a call anywhere, not only in a binding.
  if (changed &&
      !(RewritesOnlyValues(*own_) && IsPlainlyNormal(function.body()))) {
    return Normalized(std::move(function));
  }
  return function;
}

absl::StatusOr<bool> GraphMutatorBase::RunOnEach(Module& module) {
  module_ = &module;
  bool signature_changed = false;
  for (size_t i = 0, count = module.size(); i < count; ++i) {
    if (module.function(i).is_kernel()) continue;
    // The module keeps its reference, so that hooks can look at any function.
    WEFT_ASSIGN_OR_RETURN(Function result, Run(module.function(i)));
    signature_changed |=
        !StructuralEqual(result.signature(), module.function(i).signature());
    module.function(i) = std::move(result);
  }
  module_ = nullptr;
  return signature_changed;
}

absl::Status GraphMutatorBase::Run(Module& module) {
  WEFT_ASSIGN_OR_RETURN(bool signature_changed, RunOnEach(module));
  for (size_t round = 0; signature_changed; ++round) {
    RefreshGlobals refresh;
    // Only a cycle of calls can carry a change this far.
    refresh.widens_ = round >= module.size();
    WEFT_ASSIGN_OR_RETURN(signature_changed, refresh.RunOnEach(module));
  }
  return absl::OkStatus();
}

}  // namespace weft
