// Rewrites the expressions of a kernel so that each also gives its radius.

#ifndef WEFT_CHECKING_VALIDATION_BOUNDED_EXPR_H_
#define WEFT_CHECKING_VALIDATION_BOUNDED_EXPR_H_

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "checking/validation/ball.h"

namespace weft::validation {

// The variable that holds the radius of `var`, or the radii of its elements.
Var RadiusVariable(const Var& var);
// A value and its radius as one tuple, and the reverse.
Expr Paired(const Bounded& x);
Bounded Unpaired(const Expr& pair, Bindings& code);

// The original variables keep their values, so any piece of the original code
// may stand in the new one. What an expression needs first goes to `code`.
class ExprBounder {
 public:
  // Gives the form of a kernel that takes radii for the marked parameters.
  using Callees = std::function<Global(const std::string& kernel,
                                       const std::vector<bool>& has_radius)>;

  explicit ExprBounder(Callees with_radii)
      : with_radii_(std::move(with_radii)) {}

  // A variable with a null radius is exact.
  void SetRadius(const Var& var, Expr radius) {
    radii_[var] = std::move(radius);
  }
  Expr RadiusOf(const Expr& var) const;
  Var NewRadiusOf(const Var& var);

  Stmt BoundLet(const Let& let, Bindings& code);
  // For one step of a loop that adds floats into an element.
  Bounded BoundAccumulation(const Binary& sum, Bindings& code);
  Bounded Bound(const Expr& expr, Bindings& code);
  std::vector<Bounded> BoundAll(List<Expr> exprs, Bindings& code);
  // The value of `expr`, which may be null, in code that fails unless that is
  // certain.
  Expr Certain(const Expr& expr, Bindings& code);
  // As `Certain`, for an expression that is evaluated in a place of its own.
  Expr CertainApart(const Expr& expr);

 private:
  // Gives the values, and joins their radii into `doubt`.
  std::vector<Expr> ValuesOf(List<Expr> exprs, Expr& doubt, Bindings& code);
  static void Require(const Expr& doubt, Bindings& code);
  Bounded BoundByKind(const Expr& expr, Bindings& code);
  // For a node that only moves its operands' lanes or items.
  Bounded Rearranged(List<Expr> operands, Bindings& code,
                     absl::FunctionRef<Expr(List<Expr>)> build);
  // The arm that is not taken may be out of range, so it is not looked at.
  Bounded BoundChoice(const Bounded& test, const Expr& if_true,
                      const Expr& if_false, Bindings& code);
  Bounded BoundBinary(const Binary& node, Bindings& code);
  // `expr`, less the lets and the casts that change nothing at its top.
  Expr Unwrapped(Expr expr) const;
  // The sum whose rounding error `expr` finds by Knuth's two-sum, or null.
  Expr SumCheckedBy(const Binary& expr) const;
  Bounded BoundLogical(const Logical& node, Bindings& code);
  Bounded BoundLoad(const Load& load, Bindings& code);
  Bounded BoundReduce(const Reduce& original, Bindings& code);
  // Folds pairs of a value and its radius, in the interpreter's order.
  Bounded BoundFold(const Reduce& reduce, const Bounded& init, const Expr& term,
                    Bindings& code);
  Bounded BoundCall(const Call& call, Bindings& code);
  // Nothing is known of what C code makes of operands that move, nor of the
  // radii of what it writes.
  Bounded BoundExternCall(const Call& call, Bindings& code);

  Callees with_radii_;
  absl::flat_hash_map<Expr, Expr> radii_;
  absl::flat_hash_map<Expr, Expr> lets_;
};

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_BOUNDED_EXPR_H_
