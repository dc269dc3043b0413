// Builds graph-level code in A-normal form, in which the operands of a call are
// atoms: variables, constants, scalar arithmetic, tuples of atoms, and the
// destinations that `empty` and `place` make.

#ifndef WEFT_IR_BLOCK_BUILDER_H_
#define WEFT_IR_BLOCK_BUILDER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/nodes.h"

namespace weft {

class BlockBuilder {
 public:
  // Starts with one open scope.
  BlockBuilder() { OpenScope(); }

  // Binds each nested call in `value`, and infers every call's type afresh.
  // What is returned is not yet bound. A shared subexpression is bound once.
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
  void OpenScope();
  void OpenDataflow();
  Stmt Close();
  // Closes the first scope with `return result`, and gives the function's body.
  absl::StatusOr<Stmt> Finish(Expr result);

  // The value that `expr` is bound to if it is a known variable, else `expr`.
  Expr Lookup(const Expr& expr) const;
  // Tells `Lookup` of a binding that is not emitted here.
  void Remember(const Let& let) { values_[let.var()] = let.value(); }

  // The place of what is emitted from now on, where that has none of its own.
  void set_span(Span span) { span_ = span; }
  // Whether new bindings are dataflow variables; for code that is spliced into
  // an existing dataflow block.
  void set_in_dataflow(bool inside) { frames_.back().in_dataflow = inside; }
  bool in_dataflow() const { return frames_.back().in_dataflow; }

 private:
  struct Frame {
    std::vector<Stmt> stmts;
    bool in_dataflow = false;
    bool is_block = false;
  };
  class Normalizer;

  Var Bind(Expr value, std::string name, VarKind kind);
  VarKind LocalKind() const {
    return in_dataflow() ? VarKind::kDataflow : VarKind::kPlain;
  }

  std::vector<Frame> frames_;
  absl::flat_hash_map<Var, Expr> values_;
  Span span_;
};

}  // namespace weft

#endif  // WEFT_IR_BLOCK_BUILDER_H_
