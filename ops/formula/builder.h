// What a formula or an importer writes into: a block builder, and what is known
// of the symbols so far. Methods throw `Abandoned`.

#ifndef WEFT_OPS_FORMULA_BUILDER_H_
#define WEFT_OPS_FORMULA_BUILDER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/facts.h"
#include "ir/block_builder.h"
#include "ir/nodes.h"
#include "ir/structural.h"

namespace weft::formula {

class Builder {
 public:
  // The newest builder of a thread is its current one, so that formulas need
  // not pass it around.
  Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();
  static Builder& Current();

  // Thrown within a `Scope`, whose code may never run, in place of an error.
  struct SureToFail {
    std::string message;
    Span span;
  };

  // Collects the statements of a branch or a loop's body.
  class Scope {
   public:
    Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
    Stmt Take();
    // Whether `var` is a symbol that was made since the scope opened.
    bool Defines(const Var& var) const;

   private:
    Builder& builder_;
    Facts::Scope facts_;
    size_t first_symbol_;
  };

  Span span() const { return span_; }
  void set_span(Span span) { span_ = span; }

  Var Bind(Expr value);
  // Checks a tensor against `dims` when it runs. A null one becomes a new
  // symbol.
  Var BindAs(Expr tensor, List<Expr> dims);
  // Gives `value` this name in the text, if it is a variable that has none yet.
  void Name(const Expr& value, const std::string& name);

  // A symbol that the caller defines, from 0 to the size of the largest tensor.
  Var NewExtent(std::string name);
  // Declares a tensor or a shape from outside, whose dimensions are valid.
  void Declare(const Expr& operand);

  // The `index` value in a form that a type can hold: itself, or a symbol that
  // is bound to it. Equal values share a symbol.
  Expr AsDimension(const Expr& value, bool is_extent);
  // The extent to which two symbolic ones broadcast.
  Expr Broadcast(const Expr& a, const Expr& b);
  // Whether they can broadcast only by being equal.
  static bool MustBeEqual(const Expr& a, const Expr& b);

  // `scalar`, less the choices and divisions that the facts settle.
  Expr Simplify(Expr scalar);
  // Fails now if `condition` is sure to be false, and otherwise when it is.
  void Require(const Expr& condition, std::string_view message);
  void Assume(const Expr& condition) { facts_.Assume(condition); }

  // What is known of a small tensor that is computed at run time: null for each
  // element that is not.
  List<Expr> ElementsOf(const Expr& tensor) const;
  void SetElements(const Var& tensor, std::vector<Expr> elements);

  Function Finish(List<Var> params, const Expr& result, Attributes attributes);
  // The statements and then `result`, as one expression.
  Expr FinishBlock(const Expr& result);

 private:
  // The symbols that stand for values, and the conditions that are checked.
  using Memo =
      absl::flat_hash_map<Node, Expr, StructuralHasher, StructuralEquality>;

  void Append(Stmt stmt);
  bool is_outermost() const { return memos_.size() == 1; }
  Expr FindSymbol(const Expr& key) const;
  Expr SimplifyOperator(const Binary& binary);

  Builder* outer_;
  BlockBuilder block_;
  bool has_statements_ = false;
  Span span_;
  Facts facts_;
  std::vector<Memo> memos_;  // One for each open scope.
  // Symbols that follow from the inputs' shapes stand first, where the memory
  // plan can use them.
  std::vector<Stmt> prologue_;
  struct Symbol {
    size_t number;
    bool is_early;
  };
  absl::flat_hash_map<Expr, Symbol> symbols_;
  absl::flat_hash_map<Expr, std::string> names_;
  absl::flat_hash_map<Expr, std::vector<Expr>> elements_;
};

}  // namespace weft::formula

#endif  // WEFT_OPS_FORMULA_BUILDER_H_
