#include "ops/dims.h"

#include <numeric>

#include "ir/type_lattice.h"
#include "ops/formula/builder.h"
#include "ops/formula/errors.h"
#include "ops/type_rules.h"

namespace weft::formula {

Dims ToDims(const Ints& numbers) { return {numbers.begin(), numbers.end()}; }

std::optional<Ints> ToInts(const Dims& dims) {
  return Shape(ToExprs(dims)).constants();
}

std::vector<Expr> ToExprs(const Dims& dims) {
  return {dims.begin(), dims.end()};
}

Dims Join(std::initializer_list<Dims> parts) {
  Dims all;
  for (const Dims& part : parts)
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

Dim Product(const Dims& dims) { return Simplify(weft::Product(ToExprs(dims))); }

std::string Format(const Dims& dims) { return FormatDims(ToExprs(dims)); }

Ints Count(int64_t begin, int64_t end) {
  Ints numbers(std::max<int64_t>(end - begin, 0));
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

Expr Simplify(const Expr& scalar) {
  return Builder::Current().Simplify(scalar);
}

void Require(const Expr& condition, std::string_view message) {
  Builder::Current().Require(condition, message);
}

void UnsupportedUnless(const Expr& condition, std::string_view feature) {
  if (AsInt(Simplify(condition)) == 0) Unsupported(feature);
  Require(condition, absl::StrCat(kRunTimeRefusal, feature));
}

Dim Extent(const Dim& value) {
  const Expr simple = Simplify(value);
  // A tensor's type checks a dimension that is made of shapes.
  if (!IsDimension(simple)) {
    Require(And(Ge(simple, 0), Le(simple, kMaxTensorBytes)),
            "a dimension is negative or too large");
  }
  return Builder::Current().AsDimension(simple, /*is_extent=*/true);
}

int64_t AxisAmong(int64_t axis, int64_t rank) {
  return static_cast<int64_t>(Check(ResolveAxis(axis, rank)));
}

Dim AxisAmong(const Dim& axis, int64_t rank) {
  if (const std::optional<int64_t> number = AsInt(axis))
    return AxisAmong(*number, rank);
  Require(And(Ge(axis, -rank), Lt(axis, rank)),
          absl::StrCat("there is no such axis in a tensor of rank ", rank));
  return Builder::Current().AsDimension(FloorMod(axis, rank),
                                        /*is_extent=*/true);
}

AxisList::AxisList(const Dims& listed, int64_t rank) : rank_(rank) {
  for (const Dim& given : listed) {
    const Dim axis = AxisAmong(given, rank);
    for (const Dim& earlier : axes_)
      Require(Ne(axis, earlier), "an axis is listed twice");
    axes_.push_back(axis);
  }
  if (std::ssize(axes_) > rank)
    Fail("there are ", axes_.size(), " axes for a tensor of rank ", rank);
  numbers_ = ToInts(axes_);
}

Expr AxisList::Contains(int64_t axis) const {
  Expr is_listed = Bool(false);
  for (const Dim& listed : axes_) is_listed = Or(is_listed, Eq(listed, axis));
  return is_listed;
}

Dims AxisList::Spread(const Dims& values, Dims otherwise) const {
  if (values.size() != axes_.size())
    Fail("expected a value for each of ", axes_.size(), " axes, but got ",
         values.size());
  for (int64_t axis = 0; axis < rank_; ++axis) {
    for (size_t i = 0; i < axes_.size(); ++i)
      otherwise[axis] = Choose(Eq(axes_[i], axis), values[i], otherwise[axis]);
  }
  return otherwise;
}

Dim AxisList::UnlistedBefore(int64_t axis) const {
  Dim count = axis;
  for (const Dim& listed : axes_)
    count = count - CastTo(DType::kIndex, Lt(listed, axis));
  return count;
}

Dims AxisList::RemoveFrom(const Dims& dims) const {
  Dims kept(rank_ - axes_.size(), 0);
  for (int64_t axis = 0; axis < rank_; ++axis) {
    for (int64_t i = 0; i < std::ssize(kept); ++i)
      kept[i] = Choose(And(Not(Contains(axis)), Eq(UnlistedBefore(axis), i)),
                       dims[axis], kept[i]);
  }
  return kept;
}

Dims AxisList::InsertInto(const Dims& dims) const {
  Dims all(rank_, 1);
  for (int64_t axis = 0; axis < rank_; ++axis) {
    for (int64_t i = 0; i < std::ssize(dims); ++i)
      all[axis] = Choose(And(Not(Contains(axis)), Eq(UnlistedBefore(axis), i)),
                         dims[i], all[axis]);
  }
  return all;
}

}  // namespace weft::formula
