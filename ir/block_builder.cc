#include "ir/block_builder.h"

#include <algorithm>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/mutator.h"
#include "ir/op.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/type_inference.h"
#include "runtime/status_macros.h"

namespace weft {

// Rewrites an expression bottom-up, and binds each call below the root. Regions
// that are evaluated lazily get scopes of their own, so nothing runs earlier.
class BlockBuilder::Normalizer : public Mutator<Normalizer> {
 public:
  static constexpr Sharing kSharing = Sharing::kDag;

  explicit Normalizer(BlockBuilder& builder) : builder_(builder) {}

  // Normalises `value`, but does not bind it.
  Expr Root(Expr value) {
    if (value.Is<Call>()) {
      return Retype(MutateChildren(std::move(value).As<Call>()));
    }
    if (value.Is<Conditional>()) {
      return WithArms(std::move(value).As<Conditional>());
    }
    if (value.Is<Function>()) return WithBody(std::move(value).As<Function>());
    if (MustStayWhole(value)) return InOwnScope(value);
    return Mutate(std::move(value));
  }
  const absl::Status& status() const { return status_; }

  Expr Visit(Call call) {
    const bool is_destination = AsCallOf(call, "empty") != nullptr ||
                                AsCallOf(call, "place") != nullptr;
    Expr normal = Root(std::move(call));
    return is_destination ? std::move(normal) : Bound(std::move(normal));
  }
  Expr Visit(Conditional conditional) {
    return Bound(Root(std::move(conditional)));
  }
  Expr Visit(Function function) { return Bound(Root(std::move(function))); }
  Expr Visit(Logical logical) {
    MutateSlot(logical, Logical::lhs_slot);
    logical.set_rhs(InOwnScope(logical.rhs()));
    return logical;
  }
  // Its statements join the enclosing scope, under fresh variables since the
  // block may stand in several places.
  Expr Visit(Block block) {
    if (MustStayWhole(block)) return Bound(InOwnScope(block));
    const bool outer = std::exchange(refreshing_, true);
    Statements(block.body());
    refreshing_ = outer;
    return Mutate(block.result());
  }
  Var VisitDefinition(Var var) const {
    return refreshing_ ? var.Fresh() : std::move(var);
  }

 private:
  // Whether `value` is a block with a statement that cannot stand here.
  bool MustStayWhole(const Expr& value) const {
    return value.Is<Block>() && builder_.in_dataflow() &&
           std::ranges::any_of(
               StatementsOf(value.As<Block>().body()), [](const Stmt& stmt) {
                 return !stmt.Is<Let>() && !stmt.Is<MatchCast>() &&
                        !stmt.Is<Assert>() && !stmt.Is<Evaluate>();
               });
  }

  Expr Bound(Expr value) {
    return builder_.Bind(std::move(value), "t", builder_.LocalKind());
  }

  Expr Retype(Call call) {
    if (!status_.ok()) return call;
    // A shared node is evaluated at each use, which its effects would show.
    const auto* signature = call.callee().type().TryAs<FunctionType>();
    if (signature != nullptr && signature->purity() == Purity::kImpure) {
      RedoOnEachPath();
    }
    absl::StatusOr<Type> type = InferCallType(Level::kGraph, call.callee(),
                                              call.args(), call.attributes());
    if (!type.ok()) {
      status_ = Locate(type.status(),
                       call.span().known() ? call.span() : builder_.span_);
      return call;
    }
    if (StructuralEqual(*type, call.type())) return call;
    return WithSpan(
        Call(*std::move(type), call.callee(), call.args(), call.attributes()),
        call.span());
  }

  Expr WithArms(Conditional conditional) {
    MutateSlot(conditional, Conditional::condition_slot);
    conditional.set_if_true(InOwnScope(conditional.if_true()));
    conditional.set_if_false(InOwnScope(conditional.if_false()));
    return conditional;
  }

  Expr WithBody(Function function) {
    for (const size_t slot : {Function::self_slot, Function::symbols_slot,
                              Function::params_slot, Function::result_slot}) {
      MutateSlot(function, slot);
    }
    function.set_body(Region(function.body()));
    return function;
  }

  Expr InOwnScope(const Expr& value) {
    const MemoScope memo(*this);
    builder_.OpenScope();
    const auto* block = value.TryAs<Block>();
    if (block != nullptr) Statements(block->body());
    Expr result = Mutate(block != nullptr ? block->result() : value);
    Stmt body =
        Reusing(block != nullptr ? block->body() : Stmt(), builder_.Close());
    if (block != nullptr && body == block->body() &&
        result == block->result()) {
      return value;
    }
    return IsNop(body) ? std::move(result)
                       : WithSpan(Block(std::move(body), std::move(result)),
                                  value.span());
  }

  Stmt Region(const Stmt& body) {
    const MemoScope memo(*this);
    builder_.OpenScope();
    Statements(body);
    return Reusing(body, builder_.Close());
  }

  static Stmt Reusing(const Stmt& old, const Stmt& rebuilt) {
    return old && StatementsOf(old) == StatementsOf(rebuilt) ? old : rebuilt;
  }

  void Statements(const Stmt& body) {
    for (const Stmt& stmt : StatementsOf(body)) {
      WithStack([&] { builder_.Append(Statement(stmt)); });
    }
  }

  Stmt Statement(Stmt stmt) {
    for (size_t slot = 0; slot < stmt.info().slots.size(); ++slot) {
      const Node child =
          slot < stmt.children().size() ? stmt.children()[slot] : Node();
      if (stmt.Is<Dataflow>()) {
        const MemoScope memo(*this);
        builder_.Open(++builder_.dataflow_blocks_, /*is_block=*/false);
        Statements(child.As<Stmt>());
        stmt.set_child(slot, Reusing(child.As<Stmt>(), builder_.Close()));
      } else if (child.Is<Stmt>()) {
        stmt.set_child(slot, Region(child.As<Stmt>()));
      } else if (slot == 0 && (stmt.Is<Let>() || stmt.Is<Evaluate>())) {
        stmt.set_child(slot, Root(child.As<Expr>()));
      } else {
        MutateSlot(stmt, slot);
      }
    }
    return stmt;
  }

  BlockBuilder& builder_;
  absl::Status status_;
  bool refreshing_ = false;
};

absl::StatusOr<Expr> BlockBuilder::Normalize(Expr value) {
  Normalizer normalizer(*this);
  Expr normal = normalizer.Root(std::move(value));
  WEFT_RETURN_IF_ERROR(normalizer.status());
  return normal;
}

absl::StatusOr<Expr> BlockBuilder::Atomize(Expr value) {
  Normalizer normalizer(*this);
  Expr atom = normalizer.Mutate(std::move(value));
  WEFT_RETURN_IF_ERROR(normalizer.status());
  return atom;
}

Var BlockBuilder::Bind(Expr value, std::string name, VarKind kind) {
  const Span span = value.span().known() ? value.span() : span_;
  if (value.Is<Call>()) value.set_span(span);
  Var var = WithSpan(Var(std::move(name), value.type(), kind), span);
  Append(WithSpan(Let(var, std::move(value)), span));
  return var;
}

absl::StatusOr<Var> BlockBuilder::Emit(Expr value, std::string name) {
  WEFT_ASSIGN_OR_RETURN(Expr normal, Normalize(std::move(value)));
  return Bind(std::move(normal), std::move(name), LocalKind());
}

absl::StatusOr<Var> BlockBuilder::EmitOutput(Expr value, std::string name) {
  WEFT_ASSIGN_OR_RETURN(Expr normal, Normalize(std::move(value)));
  return Bind(std::move(normal), std::move(name), VarKind::kPlain);
}

absl::StatusOr<Var> BlockBuilder::EmitMatchCast(Expr value, Type type,
                                                List<Var> symbols,
                                                std::string name) {
  WEFT_ASSIGN_OR_RETURN(Expr atom, Atomize(std::move(value)));
  Var var = WithSpan(Var(std::move(name), std::move(type), LocalKind()), span_);
  Append(WithSpan(MatchCast(var, std::move(atom), symbols), span_));
  return var;
}

absl::StatusOr<Var> BlockBuilder::EmitOp(std::string_view op, List<Expr> args,
                                         List<Attribute> attributes,
                                         std::string name) {
  absl::StatusOr<Call> call = MakeOpCall(op, args, attributes);
  if (!call.ok()) return Locate(call.status(), span_);
  const bool is_normal = std::ranges::all_of(
      args, [](const Expr& arg) { return arg.children().empty(); });
  if (is_normal) return Bind(*std::move(call), std::move(name), LocalKind());
  return Emit(*std::move(call), std::move(name));
}

void BlockBuilder::Append(Stmt stmt) {
  Remember(stmt);
  frames_.back().stmts.push_back(std::move(stmt));
}

void BlockBuilder::Open(size_t dataflow, bool is_block) {
  frames_.push_back({.dataflow = dataflow,
                     .is_block = is_block,
                     .outer_extents = extents_.Mark()});
}

void BlockBuilder::OpenScope(List<Var> params) {
  OpenScope();
  for (const Var& param : params) Declare(param);
}

Stmt BlockBuilder::Close() {
  WEFT_CHECK(!frames_.empty(), "no scope is open");
  Stmt body = Sequence(frames_.back().stmts);
  const bool is_block = frames_.back().is_block;
  extents_.Restore(frames_.back().outer_extents);
  frames_.pop_back();
  return is_block && !IsNop(body) ? Dataflow(std::move(body)) : std::move(body);
}

absl::StatusOr<Stmt> BlockBuilder::Finish(Expr result) {
  WEFT_CHECK(frames_.size() == 1, "an inner scope is still open");
  WEFT_ASSIGN_OR_RETURN(Expr atom, Atomize(std::move(result)));
  Append(Return(std::move(atom)));
  return Close();
}

void BlockBuilder::Remember(const Stmt& binding) {
  if (const auto* let = binding.TryAs<Let>()) {
    bindings_.push_back({let->var(), let->value(), frames_.back().dataflow});
  } else if (const auto* cast = binding.TryAs<MatchCast>()) {
    Declare(cast->var());
  }
}

void BlockBuilder::Declare(const Var& var) {
  // It may have been a `let` in another scope.
  bindings_.push_back({var, Expr()});
  Walk<Sharing::kDag>(var.type(), [&](const Type& type) {
    if (!type.Is<TensorType>()) {
      return type.Is<TupleType>() ? WalkStep::kContinue : WalkStep::kSkip;
    }
    for (const Expr& dim : type.As<TensorType>().dims()) {
      if (dim.Is<Var>()) extents_.Bind(dim.As<Var>(), {});
    }
    return WalkStep::kSkip;
  });
}

bool BlockBuilder::IsNonNegative(const Expr& dim) const {
  return !Any(CanonicalDimension(dim), [&](const Expr& part) {
    if (part.Is<Var>()) return extents_.Find(part) == nullptr;
    return part.Is<Binary>() ? part.Is<Sub>() : AsInt(part).value_or(-1) < 0;
  });
}

Expr BlockBuilder::Lookup(const Expr& expr) {
  if (!expr.Is<Var>()) return expr;
  for (; indexed_ < bindings_.size(); ++indexed_) {
    positions_[bindings_[indexed_].var.address()] = indexed_;
  }
  const auto found = positions_.find(expr.address());
  if (found == positions_.end()) return expr;
  const Binding& binding = bindings_[found->second];
  const bool is_hidden =
      binding.dataflow != 0 && binding.dataflow != frames_.back().dataflow &&
      Any(binding.value,
          [](const Var& var) { return var.var_kind() == VarKind::kDataflow; });
  return !binding.value || is_hidden ? expr : binding.value;
}

}  // namespace weft
