// The methods of `Array` that rearrange, cut and extend it.

#include <algorithm>
#include <array>
#include <string>

#include "ir/algebra/polynomial.h"
#include "ir/type_inference.h"
#include "ops/array.h"
#include "ops/formula/builder.h"
#include "ops/formula/errors.h"

namespace weft::formula {
namespace {

Dim AsDimension(const Dim& value) {
  return Builder::Current().AsDimension(Simplify(value),
                                        /*is_extent=*/false);
}

// For pads that are not numbers: a gather along one axis.
Array PadByGather(const Array& whole, int64_t axis, const Dim& before,
                  const Dim& after, const Array& value, std::string_view mode) {
  constexpr int64_t kMost = kMaxTensorBytes;
  Require(And(Ge(Min(before, after), -kMost), Le(Max(before, after), kMost)),
          "a pad is too large");
  const Array places = Array::Iota(whole.dim(axis) + before + after);
  if (mode == "constant") {
    const Dim n = whole.dim(axis);
    const Array at = places - before;
    Dims one_slice = whole.dims();
    one_slice[axis] = 1;
    return Concat({whole, value.BroadcastTo(one_slice)}, axis)
        .Gather(Where((at >= 0) & (at < n), at, n), axis);
  }
  const Dim kept = whole.dim(axis) + Min(before, 0) + Min(after, 0);
  Require(Or(Gt(kept, 0), Le(Max(before, after), 0)),
          absl::StrCat("axis ", axis, " has no elements to pad with"));
  const Array x = whole.Slice(axis, 0 - Min(before, 0), kept);
  const Dim n = x.dim(axis);
  const Array at = places - Max(before, 0);
  if (mode == "edge") return x.Gather(Clamp(at, 0, n - 1), axis);
  if (mode == "wrap") return x.Gather(Remainder(at, n), axis);
  const Array phase = Remainder(at, (n - 1) * 2);
  return x.Gather(Minimum(phase, ((n - 1) * 2) - phase), axis);
}

}  // namespace

Array Array::Reshape(const Dims& dims) const {
  Dims extents;
  for (const Dim& dim : dims) extents.push_back(Extent(dim));
  const Shape shape(ToExprs(extents));
  if (SameDimensions(DimsOf(tensor_), shape.dims())) return *this;
  const Dim own = CanonicalDimension(weft::Product(DimsOf(tensor_)));
  const Dim wanted = CanonicalDimension(weft::Product(shape.dims()));
  if (!SameDimension(own, wanted) && !(AsInt(own) && AsInt(wanted))) {
    Require(Eq(own, wanted),
            absl::StrCat("cannot reshape ", Format(this->dims()), " to ",
                         Format(extents)));
    const Array flat = CallOf("reshape", {tensor_, Shape({own})});
    return CallOf("reshape",
                  {Builder::Current().BindAs(flat.expr(), {wanted}), shape});
  }
  if (const std::optional<Ints> numbers = shape.constants();
      numbers && tensor_.Is<Constant>()) {
    Check(MakeOpCall("reshape", {tensor_, shape}));
    return Array(Constant(tensor_.As<Constant>().tensor().Reshaped(*numbers)));
  }
  return CallOf("reshape", {tensor_, shape});
}

Array Array::Unsqueeze(int64_t axis) const {
  axis = AxisAmong(axis, rank() + 1);
  return Reshape(Join({dims(0, axis), {1}, dims(axis)}));
}

Array Array::Squeeze(int64_t axis) const {
  axis = AxisAmong(axis, rank());
  return Reshape(Join({dims(0, axis), dims(axis + 1)}));
}

Array Array::Along(int64_t axis, int64_t rank) const {
  Dims shape(rank - AxisAmong(axis, rank), 1);
  shape[0] = size();
  return Reshape(shape);
}

Array Array::Transpose(const Ints& order) const {
  if (order == Count(0, rank())) return *this;
  return Apply("transpose", {*this}, {{"order", Shape::Of(order)}});
}

Array Array::MoveAxis(int64_t from, int64_t to) const {
  Ints order = Count(0, rank());
  order.erase(order.begin() + AxisAmong(from, rank()));
  order.insert(order.begin() + AxisAmong(to, rank()), AxisAmong(from, rank()));
  return Transpose(order);
}

Array Array::Slice(int64_t axis, const Dim& first, const Dim& count,
                   const Dim& step) const {
  axis = AxisAmong(axis, rank());
  Dims starts(rank(), 0);
  Dims steps(rank(), 1);
  Dims shape = dims();
  starts[axis] = AsDimension(first);
  steps[axis] = AsDimension(step);
  shape[axis] = Extent(count);
  if (AsInt(starts[axis]) == 0 && AsInt(steps[axis]) == 1 &&
      SameDimension(shape[axis], dim(axis)))
    return *this;
  // `slice` can follow a change of layout, which `crop` cannot.
  if (const auto numbers = ToInts({starts[axis], shape[axis], dim(axis)});
      numbers && AsInt(steps[axis]) == 1) {
    const auto [begin, length, extent] =
        std::array{(*numbers)[0], (*numbers)[1], (*numbers)[2]};
    if (begin < 0 || length < 0 || length > extent - begin)
      Fail("axis ", axis, " of ", Format(dims()), " has no ", length,
           " elements from ", begin, " on");
    return Apply("slice", {*this},
                 {{"axes", Shape::Of({axis})},
                  {"starts", Shape::Of({begin})},
                  {"ends", Shape::Of({begin + length})}});
  }
  return CallOf("crop", {tensor_, Shape(ToExprs(starts)), Shape(ToExprs(steps)),
                         Shape(ToExprs(shape))});
}

Array Array::Pad(const Dims& before, const Dims& after, const Array& value,
                 std::string_view mode) const {
  Dims all = Join({before, after});
  for (Dim& pad : all) pad = Simplify(pad);
  Dims fixed = all;
  Array x = *this;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (ToInts({all[axis], all[rank() + axis]})) continue;
    x = PadByGather(x, axis, all[axis], all[rank() + axis],
                    value ? value : Of(0.0, dtype()), mode);
    fixed[axis] = fixed[rank() + axis] = 0;
  }
  if (std::ranges::all_of(fixed,
                          [](const Dim& pad) { return AsInt(pad) == 0; }))
    return x;
  return Apply(
      "pad", value && mode == "constant" ? Arrays{x, value} : Arrays{x},
      {{"pads", Shape(ToExprs(fixed))}, {"mode", String(std::string(mode))}});
}

Array Array::PadAxis(int64_t axis, const Dim& before, const Dim& after,
                     const Array& value) const {
  const AxisList axes({axis}, rank());
  return Pad(axes.Spread({before}, Dims(rank(), 0)),
             axes.Spread({after}, Dims(rank(), 0)), value);
}

Array Array::Gather(const Array& positions, int64_t axis) const {
  return Apply("gather", {*this, positions},
               {{"axis", Index(AxisAmong(axis, rank()))}});
}

}  // namespace weft::formula
