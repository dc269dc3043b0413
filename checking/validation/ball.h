// A value with a radius, as IR: the pieces that the rules for radii are made
// of.

#ifndef WEFT_CHECKING_VALIDATION_BALL_H_
#define WEFT_CHECKING_VALIDATION_BALL_H_

#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/nodes.h"

namespace weft::validation {

// What a correct program may be off by, in units of the rounding error, which
// is half of the ε of docs/semantics.md. The first two are what that page
// promises, and are of the sum of the sizes of the terms.
inline constexpr double kSumRoundings = 512;
inline constexpr double kWinogradRoundings = 2048;
inline constexpr double kOperatorRoundings = 16;
inline constexpr double kFunctionRoundings = 64;
// A 16-bit float is only rounded or not, since it is computed in `f32`.
inline constexpr double kStorageRoundings = 3;

// The errors of a sum's terms add in quadrature, or else bounds would grow
// thirty times with each layer of a network. In case the errors are all alike,
// their plain sum counts too, divided by the least that a radius exceeds a real
// error by. A step, such as that of `floor`, is multiplied by this to make up.
inline constexpr double kSlack = 64;

// A scalar or a vector, and how far a correct optimised program may be from it.
// Both are variables or numbers.
struct Bounded {
  Expr value;
  // An `f64` for each lane, or null if the value is always exact. Infinity
  // allows anything, NaN included. A NaN or an infinity is otherwise certain,
  // with a radius of 0. Only the magnitude counts, except that a negative
  // radius marks a sum that can round in just one way: see `RadiusOfBinary`.
  Expr radius = {};
};

// The statements that a piece of code is being built from.
class Bindings {
 public:
  // A variable for `value`, unless that is a leaf or null.
  Expr Hold(Expr value);
  void Append(Stmt stmt) { stmts_.push_back(std::move(stmt)); }

  Stmt AsStatement() const { return Sequence(stmts_); }
  // The statements must all be lets.
  Expr Before(Expr result) const;

 private:
  std::vector<Stmt> stmts_;
};

// The type of the radius of a scalar, a vector or a tuple.
Type RadiusType(const Type& type);
// The radius, with zeros in place of null.
Expr RadiusOrZero(const Bounded& x);
// The dtype in which the radii of a buffer's elements are stored.
DType StoredRadiusType(DType dtype);

// The radius of `x` where `doubt` is 0, and infinity elsewhere.
Expr UnlessInDoubt(const Expr& doubt, const Bounded& x);

struct FloatFormat {
  double epsilon;
  double largest;
  // What underflow may lose. Devices and vector functions flush subnormals.
  double tiny;
};

FloatFormat FormatOf(DType dtype);

// These give an `f64` or a `bool` for each lane of their operands.
Expr Real(const Expr& like, double value);
Expr Wide(const Expr& x);
Expr IsFinite(const Expr& x);
Expr IsNan(const Expr& x);
Expr IsWhole(const Expr& x);
// `x` where the condition holds, and elsewhere 0 or infinity.
Expr OrZero(const Expr& condition, const Expr& x);
Expr OrAnything(const Expr& condition, const Expr& x);

Expr IsInRange(DType dtype, const Expr& size);
// Whole numbers this small are added and multiplied exactly, in any order.
Expr IsSmall(DType dtype, const Expr& size);

// The radius of a float: `radius` if it is finite and stays so. For one that is
// not finite, it is 0 where `is_certain`, and elsewhere infinite.
Expr Settle(DType dtype, const Expr& centre, Expr radius,
            const Expr& is_certain, Bindings& code);

// A value and its radius as `f64`, the latter neither null nor negative.
struct Ball {
  Ball(const Bounded& x, Bindings& code)
      : centre(code.Hold(Wide(x.value))),
        radius(code.Hold(x.radius ? Abs(x.radius) : Real(centre, 0))) {}

  Expr IsExact() const { return Eq(radius, 0); }
  Expr IsExactly(double size) const {
    return And(IsExact(), Eq(Abs(centre), size));
  }
  Expr IsCertainlyNan() const { return And(IsExact(), IsNan(centre)); }
  Expr HasCertainSign() const { return Or(IsExact(), Gt(Abs(centre), radius)); }

  Expr centre;
  Expr radius;
};

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_BALL_H_
