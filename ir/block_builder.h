// Builds graph-level code in A-normal form, in which the operands of a call are
// atoms: variables, constants, scalar arithmetic, tuples of atoms, and the
// destinations that `empty` and `place` make.

#ifndef WEFT_IR_BLOCK_BUILDER_H_
#define WEFT_IR_BLOCK_BUILDER_H_

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/functors/scoped_map.h"
#include "ir/nodes.h"

namespace weft {

class BlockBuilder {
 public:
  // Starts with one open scope.
  BlockBuilder() { OpenScope(); }

  // Binds each nested call in `value`, and infers every call's type afresh.
  // What is returned is not yet bound. A shared subexpression is bound once,
  // if it is pure.
  absl::StatusOr<Expr> Normalize(Expr value);
  // The same, and binds the result too unless it is an atom.
  absl::StatusOr<Expr> Atomize(Expr value);
  // Binds `value` to a new variable: a dataflow one inside a dataflow block.
  absl::StatusOr<Var> Emit(Expr value, std::string name = "t");
  // Binds `value` to a variable that outlives the dataflow block.
  absl::StatusOr<Var> EmitOutput(Expr value, std::string name = "t");
  // Binds `value` to a variable of `type`, which defines `symbols`.
  absl::StatusOr<Var> EmitMatchCast(Expr value, Type type, List<Var> symbols,
                                    std::string name = "t");
  // Emits a call of an op. An error has the current span.
  absl::StatusOr<Var> EmitOp(std::string_view op, List<Expr> args,
                             List<Attribute> attributes = {},
                             std::string name = "t");
  // Emits a statement that is already normal, such as an existing binding.
  void Append(Stmt stmt);

  // What is emitted between these two is returned as one statement. A dataflow
  // block is not made if it would be empty.
  void OpenScope() { Open(0, false); }
  void OpenDataflow() { Open(++dataflow_blocks_, true); }
  // A scope for the body of a function that has these parameters.
  void OpenScope(List<Var> params);
  Stmt Close();
  // Closes the first scope with `return result`, and gives the function's body.
  absl::StatusOr<Stmt> Finish(Expr result);

  // The value that `expr` is bound to if it is a known variable, else `expr`.
  // A value that mentions dataflow variables is known only inside their block.
  Expr Lookup(const Expr& expr);
  // Tells the builder of a `let` or a `match_cast` that is not emitted here.
  void Remember(const Stmt& binding);
  // Tells it of a variable, until the current scope is closed.
  void Declare(const Var& var);
  // Whether `dim` is sure not to be negative, since it is built from whole
  // dimensions of the tensors that were declared or cast in the open scopes.
  bool IsNonNegative(const Expr& dim) const;

  // The place of what is emitted from now on, where that has none of its own.
  void set_span(Span span) { span_ = span; }
  bool in_dataflow() const { return frames_.back().dataflow != 0; }

 private:
  friend class GraphMutatorBase;

  struct Frame {
    std::vector<Stmt> stmts = {};
    // Identifies the dataflow block that the statements will stand in, or is 0.
    size_t dataflow = 0;
    bool is_block = false;
    size_t outer_extents = 0;
  };
  struct Binding {
    Var var;
    Expr value;  // Null if the variable is no `let`.
    size_t dataflow = 0;
  };
  class Normalizer;

  void Open(size_t dataflow, bool is_block);
  Var Bind(Expr value, std::string name, VarKind kind);
  VarKind LocalKind() const {
    return in_dataflow() ? VarKind::kDataflow : VarKind::kPlain;
  }

  std::vector<Frame> frames_;
  size_t dataflow_blocks_ = 0;
  // Indexed only when there is a lookup, since most builders never make one.
  std::vector<Binding> bindings_;
  size_t indexed_ = 0;
  absl::flat_hash_map<const void*, size_t> positions_;
  ScopedMap<std::monostate> extents_;
  Span span_;
};

}  // namespace weft

#endif  // WEFT_IR_BLOCK_BUILDER_H_
