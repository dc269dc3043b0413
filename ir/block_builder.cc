#include "ir/block_builder.h"

#include <utility>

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
    const bool outer = std::exchange(refreshing_, true);
    Statements(block.body());
    refreshing_ = outer;
    return Mutate(block.result());
  }
  Var VisitDefinition(Var var) const {
    return refreshing_ ? var.Fresh() : std::move(var);
  }

 private:
  Expr Bound(Expr value) {
    return builder_.Bind(std::move(value), "t", builder_.LocalKind());
  }

  Expr Retype(Call call) {
    if (!status_.ok()) return call;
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
                       : Block(std::move(body), std::move(result));
  }

  Stmt Region(const Stmt& body) {
    const MemoScope memo(*this);
    builder_.OpenScope();
    Statements(body);
    return Reusing(body, builder_.Close());
  }

  static Stmt Reusing(const Stmt& old, Stmt rebuilt) {
    return old && StatementsOf(old) == StatementsOf(rebuilt)
               ? old
               : std::move(rebuilt);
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
        builder_.OpenScope();
        builder_.set_in_dataflow(true);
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
  const OpDefinition* const definition = FindOp(op);
  if (definition == nullptr) return ErrorAt(span_, "there is no op named ", op);
  // Normalising supplies the real type.
  return Emit(Call(BoolType(), Op(*definition), args, Attributes(attributes)),
              std::move(name));
}

void BlockBuilder::Append(Stmt stmt) {
  if (const auto* let = stmt.TryAs<Let>()) Remember(*let);
  frames_.back().stmts.push_back(std::move(stmt));
}

void BlockBuilder::OpenScope() { frames_.emplace_back(); }

void BlockBuilder::OpenDataflow() {
  frames_.push_back({.stmts = {}, .in_dataflow = true, .is_block = true});
}

Stmt BlockBuilder::Close() {
  WEFT_CHECK(!frames_.empty(), "no scope is open");
  Stmt body = Sequence(frames_.back().stmts);
  const bool is_block = frames_.back().is_block;
  frames_.pop_back();
  return is_block && !IsNop(body) ? Dataflow(std::move(body)) : std::move(body);
}

absl::StatusOr<Stmt> BlockBuilder::Finish(Expr result) {
  WEFT_CHECK(frames_.size() == 1, "an inner scope is still open");
  WEFT_ASSIGN_OR_RETURN(Expr atom, Atomize(std::move(result)));
  Append(Return(std::move(atom)));
  return Close();
}

Expr BlockBuilder::Lookup(const Expr& expr) const {
  if (!expr.Is<Var>()) return expr;
  const auto bound = values_.find(expr.As<Var>());
  return bound == values_.end() ? expr : bound->second;
}

}  // namespace weft
