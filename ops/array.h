// The tensors of the formula language, with NumPy's operators:
//
//   const Array centered = x - x.Reduce("mean", {-1});
//
// Each operator binds a call of an op, unless its result is already known.
// Where symbolic dimensions may or may not fit each other, they are checked at
// run time. An `Array` can be used only while a formula (ops/formula.h) or an
// importer runs, and a misuse throws `Abandoned`, which those report.

#ifndef WEFT_OPS_ARRAY_H_
#define WEFT_OPS_ARRAY_H_

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/nodes.h"
#include "ops/dims.h"

namespace weft::formula {

class Array;
using Arrays = std::vector<Array>;

class Array {
 public:
  // An optional value that is left out.
  Array();
  explicit Array(Expr tensor);
  Array(const Array&);
  Array& operator=(const Array&);
  ~Array();

  // Of rank 0.
  static Array Of(double value, DType dtype);
  static Array Of(const Dim& value, DType dtype = DType::kI64);
  static Array ListOf(const Dims& values);
  // 0, 1, 2, ... as `i64`.
  static Array Iota(const Dim& count);

  explicit operator bool() const { return !!tensor_; }
  const Expr& expr() const { return tensor_; }
  DType dtype() const { return tensor_.dtype(); }
  int64_t rank() const;
  // Throughout, a negative axis counts from the end.
  Dim dim(int64_t axis) const;
  Dims dims(int64_t begin = 0, int64_t end = kMaxRank) const;
  Dim size() const { return Product(dims()); }

  // The axes before `end` as three: those before `axis`, itself, and the rest.
  Dims Around(const Dim& axis, int64_t end = kMaxRank) const;

  // These fail unless it is so, and give the tensor. `what` names it.
  const Array& OfRank(int64_t rank, std::string_view what) const;
  const Array& OfFloats() const;
  Array OfShape(const Dims& dims) const;

  // The scalar at a row-major position. For integers, it is an `index`.
  Expr Element(int64_t position = 0) const;

  Array Cast(DType dtype) const;
  // A 16-bit float as `f32`, for a formula that may round only at its end.
  Array Widened() const;
  // The elementwise op of that name.
  Array Map(std::string_view op) const;

  Array Reshape(const Dims& dims) const;
  Array Flat() const { return Reshape({size()}); }
  Array Unsqueeze(int64_t axis) const;
  Array Squeeze(int64_t axis) const;
  // A vector, or a scalar, that broadcasts along one axis of that rank.
  Array Along(int64_t axis, int64_t rank) const;
  Array Transpose(const Ints& order) const;
  Array MoveAxis(int64_t from, int64_t to) const;
  Array BroadcastTo(const Dims& dims) const;

  // The positions must be in range.
  Array Slice(int64_t axis, const Dim& first, const Dim& count,
              const Dim& step = 1) const;
  Array At(int64_t axis, const Dim& position) const {
    return Slice(axis, position, 1).Squeeze(axis);
  }
  Array Flip(int64_t axis) const {
    return Slice(axis, dim(axis) - 1, dim(axis), -1);
  }
  // Negative pads crop first. `value` is for the mode "constant", and 0 if
  // null.
  Array Pad(const Dims& before, const Dims& after, const Array& value = {},
            std::string_view mode = "constant") const;
  Array PadAxis(int64_t axis, const Dim& before, const Dim& after,
                const Array& value = {}) const;
  Array Gather(const Array& positions, int64_t axis = 0) const;

  // `op` is "sum", "prod", "mean", "min" or "max".
  Array Reduce(std::string_view op, const Ints& axes,
               bool keep_dims = true) const;
  Array ReduceAll(std::string_view op) const {
    return Reduce(op, Count(0, rank()), false);
  }

 private:
  Expr tensor_;
};

// A call of one of Weft's ops. An elementwise one broadcasts its operands.
Array Apply(std::string_view op, Arrays operands,
            List<Attribute> attributes = {});
// The same for an op with other operands than tensors, which must fit.
Array CallOf(std::string_view op, List<Expr> args,
             List<Attribute> attributes = {});

// The shape to which all of `shapes` broadcast.
Dims BroadcastShapes(const std::vector<Dims>& shapes);
// Of two dimensions that must be equal, the one to go on with.
Dim Simpler(const Dim& a, const Dim& b);

Array Concat(Arrays parts, int64_t axis);
Array Matmul(const Array& a, const Array& b, List<Attribute> attributes = {});
// The operands of that, with the same batch and the same length of sum.
std::pair<Array, Array> MatchedForMatmul(Array a, Array b);

// An array, or a number that takes its partner's dtype.
class ArrayLike {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  ArrayLike(const Array& array);
  ArrayLike(double number);
  ArrayLike(const Expr& index);
  // NOLINTEND(google-explicit-constructor)
  ArrayLike(const ArrayLike&) = delete;
  ArrayLike& operator=(const ArrayLike&) = delete;
  ~ArrayLike();

  Array Beside(const ArrayLike& partner) const;

 private:
  Expr value_;
};

Array operator+(const ArrayLike& a, const ArrayLike& b);
Array operator-(const ArrayLike& a, const ArrayLike& b);
Array operator*(const ArrayLike& a, const ArrayLike& b);
Array operator/(const ArrayLike& a, const ArrayLike& b);
Array operator<(const ArrayLike& a, const ArrayLike& b);
Array operator<=(const ArrayLike& a, const ArrayLike& b);
Array operator>(const ArrayLike& a, const ArrayLike& b);
Array operator>=(const ArrayLike& a, const ArrayLike& b);
Array Equal(const ArrayLike& a, const ArrayLike& b);
Array NotEqual(const ArrayLike& a, const ArrayLike& b);
Array Minimum(const ArrayLike& a, const ArrayLike& b);
Array Maximum(const ArrayLike& a, const ArrayLike& b);
// With the sign of `b`.
Array Remainder(const ArrayLike& a, const ArrayLike& b);
Array Where(const Array& condition, const ArrayLike& a, const ArrayLike& b);
inline Array operator-(const Array& x) { return x.Map("neg"); }
inline Array operator&(const Array& a, const Array& b) { return Minimum(a, b); }
inline Array operator|(const Array& a, const Array& b) { return Maximum(a, b); }
inline Array Clamp(const Array& x, const ArrayLike& low,
                   const ArrayLike& high) {
  return Minimum(Maximum(x, low), high);
}

// A float attribute of one of Weft's ops.
inline Expr Real(double value) { return FloatConst(DType::kF64, value); }

}  // namespace weft::formula

#endif  // WEFT_OPS_ARRAY_H_
