// The integers of the formula language: extents, axes, bounds and pads.
// Each may be a number, symbolic, or read from a tensor at run time, and one
// formula serves all three, since whatever is known folds.

#ifndef WEFT_OPS_DIMS_H_
#define WEFT_OPS_DIMS_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/nodes.h"

namespace weft::formula {

// A scalar of type `index`.
class Dim : public Expr {
 public:
  Dim() = default;
  Dim(Expr value)
      : Expr(std::move(value)) {}  // NOLINT(google-explicit-constructor)
  template <std::integral I>
  Dim(I value)
      : Expr(Index(static_cast<int64_t>(value))) {
  }  // NOLINT(google-explicit-constructor)
};
using Dims = std::vector<Dim>;
using Ints = std::vector<int64_t>;

Dims ToDims(const Ints& numbers);
// Empty unless all are numbers.
std::optional<Ints> ToInts(const Dims& dims);
std::vector<Expr> ToExprs(const Dims& dims);
Dims Join(std::initializer_list<Dims> parts);
Dim Product(const Dims& dims);
std::string Format(const Dims& dims);
// begin, begin + 1, ... up to `end`.
Ints Count(int64_t begin, int64_t end);

Expr Simplify(const Expr& scalar);
// Fails unless `condition` holds: now if it never does, and else at run time.
void Require(const Expr& condition, std::string_view message);
// The same, for a feature that Weft lacks.
void UnsupportedUnless(const Expr& condition, std::string_view feature);
// `value` as a dimension of a tensor, checked to be one.
Dim Extent(const Dim& value);

// A negative axis counts from the end.
int64_t AxisAmong(int64_t axis, int64_t rank);
Dim AxisAmong(const Dim& axis, int64_t rank);

// Some axes of a tensor, each listed once.
class AxisList {
 public:
  AxisList(const Dims& listed, int64_t rank);

  const std::optional<Ints>& numbers() const { return numbers_; }
  // A condition.
  Expr Contains(int64_t axis) const;
  // For every axis: the entry of `values` if it is listed, else of `otherwise`.
  Dims Spread(const Dims& values, Dims otherwise) const;
  // `dims` without the listed axes, and the reverse, with extents of 1.
  Dims RemoveFrom(const Dims& dims) const;
  Dims InsertInto(const Dims& dims) const;

 private:
  // How many axes before `axis` are not listed.
  Dim UnlistedBefore(int64_t axis) const;

  Dims axes_;
  int64_t rank_;
  std::optional<Ints> numbers_;
};

}  // namespace weft::formula

#endif  // WEFT_OPS_DIMS_H_
