#include "frontends/onnx/values/sequence.h"

#include <algorithm>
#include <utility>

#include "frontends/onnx/errors.h"
#include "frontends/onnx/ops/subscripts.h"
#include "ir/algebra/polynomial.h"

namespace weft::onnx_import {
namespace {

Array Zeros(DType dtype, const Dims& dims) {
  return Array::Of(0.0, dtype).BroadcastTo(dims);
}

// 0, and then the running sum of a list.
Array Offsets(const Array& lengths) {
  return RunningSum(lengths.PadAxis(0, 1, 0));
}

// Take a tensor of [outer, total, inner] that is cut along its middle axis into
// parts of these `lengths`. This gives, for each row of `inner` elements, its
// position among the packed rows of the parts.
Array PackedPositions(const Array& lengths, const Dim& outer,
                      const Dim& total) {
  const Array offsets = Offsets(lengths);
  const Array ends = offsets.Slice(0, 1, lengths.size());
  const Array ending_here =
      ScatterRows(Zeros(DType::kI64, {total + 1}), ends,
                  Array::Of(Dim(1)).BroadcastTo(ends.dims()), {}, "add");
  const Array parts = RunningSum(ending_here).Slice(0, 0, total);
  const Array first = offsets.Gather(parts);
  return (first * outer) +
         (Array::Iota(outer).Unsqueeze(1) * lengths.Gather(parts)) +
         (Array::Iota(total) - first);
}

}  // namespace

ItemShape ItemShape::Shared(const ItemShape& other) const {
  if (!dims || !other.dims) return dims ? *this : other;
  if (ranks_differ || other.ranks_differ || rank() != other.rank())
    return {Dims(std::max(rank(), other.rank())), true};
  Dims shared = *dims;
  for (size_t d = 0; d < shared.size(); ++d) {
    const Dim& theirs = (*other.dims)[d];
    if (!shared[d] || !theirs || !SameDimension(shared[d], theirs))
      shared[d] = {};
  }
  return {shared};
}

std::tuple<bool, bool, int64_t, int64_t> ItemShape::Precision() const {
  return {dims.has_value(), ranks_differ, rank(),
          std::ranges::count_if(dims.value_or(Dims()),
                                [](const Dim& dim) { return !dim; })};
}

ItemShape ItemShape::OnlyNumbers() const {
  ItemShape numbers = *this;
  for (int64_t d = 0; d < rank(); ++d) {
    if (!(*dims)[d].Is<IntConst>()) (*numbers.dims)[d] = {};
  }
  return numbers;
}

Sequence::Sequence(DType dtype, Arrays items)
    : dtype_(dtype), items_(std::move(items)) {
  for (const Array& item : *items_) {
    if (item.dtype() != dtype)
      Fail("a sequence of ", DTypeName(dtype), " cannot hold ",
           DTypeName(item.dtype()));
    item_shape_ = item_shape_.Shared({item.dims()});
  }
}

Sequence::Sequence(const Array& elements, const Array& shapes,
                   ItemShape item_shape)
    : dtype_(elements.dtype()),
      item_shape_(std::move(item_shape)),
      elements_(elements),
      shapes_(shapes),
      starts_(Offsets(shapes.Map("abs").Reduce("prod", {1}, false))) {}

Sequence Sequence::Split(const Array& x, int64_t axis, const Array& lengths) {
  const Dims view = x.Around(axis);
  const Array rows = x.Reshape({view[0] * view[1], view[2]});
  const Array packed =
      AsInt(view[0]) == 1
          ? rows
          : ScatterRows(rows, PackedPositions(lengths, view[0], view[1]), rows,
                        {view[2]});
  Dims dims = x.dims();
  dims[axis] = {};
  return {packed.Flat(),
          Where(Equal(Array::Iota(x.rank()), Index(axis)), lengths.Unsqueeze(1),
                Array::ListOf(x.dims())),
          {dims}};
}

Sequence Sequence::Joined(const std::vector<Sequence>& parts) {
  const DType dtype = parts[0].dtype_;
  ItemShape shared;
  std::vector<Sequence> filled;
  for (const Sequence& part : parts) {
    if (part.dtype_ != dtype)
      Fail("a sequence of ", DTypeName(dtype), " cannot hold ",
           DTypeName(part.dtype_));
    if (AsInt(part.length()) == 0) continue;
    shared = shared.Shared(part.item_shape_);
    filled.push_back(part);
  }
  if (filled.size() == 1) return filled[0];
  if (std::ranges::all_of(filled, [](const Sequence& each) {
        return each.items_.has_value();
      })) {
    Arrays items;
    for (const Sequence& part : filled)
      items.insert(items.end(), part.items_->begin(), part.items_->end());
    return {dtype, items};
  }
  Arrays elements;
  Arrays shapes;
  for (const Sequence& part : filled) {
    elements.push_back(part.Elements());
    shapes.push_back(part.Shapes(shared.rank()));
  }
  return {Concat(elements, 0), Concat(shapes, 0), shared};
}

Dim Sequence::length() const {
  return items_ ? Dim(items_->size()) : shapes_.dim(0);
}

Dim Sequence::StartOf(const Dim& position) const {
  if (AsInt(position) == 0) return 0;
  if (SameDimension(position, length())) return elements_.size();
  return Extent(starts_.At(0, position).Element());
}

Dims Sequence::DimsAt(const Dim& position) const {
  if (item_shape_.ranks_differ)
    UnsupportedBeforeCall(
        "reading a sequence whose items differ in rank, where its "
        "length or the position is data");
  Require(Bool(item_shape_.dims.has_value()), "the sequence is empty");
  const Array shape = shapes_.At(0, position);
  Dims dims = *item_shape_.dims;
  for (int64_t d = 0; d < std::ssize(dims); ++d) {
    if (!dims[d]) dims[d] = Extent(shape.Element(d));
  }
  return dims;
}

Array Sequence::At(const Dim& position) const {
  if (items_) {
    const std::optional<int64_t> known = AsInt(Simplify(position));
    return known ? (*items_)[*known] : Packed().At(position);
  }
  const Dims dims = DimsAt(position);
  return elements_.Slice(0, StartOf(position), Product(dims)).Reshape(dims);
}

Sequence Sequence::Part(const Dim& first, const Dim& count) const {
  if (AsInt(Simplify(count)) == 0) return {dtype_, {}};
  if (SameDimension(count, length())) return *this;
  if (items_) {
    const std::optional<Ints> known =
        ToInts({Simplify(first), Simplify(count)});
    if (!known) return Packed().Part(first, count);
    const auto begin = items_->begin() + (*known)[0];
    return {dtype_, {begin, begin + (*known)[1]}};
  }
  const Dim start = StartOf(first);
  return {elements_.Slice(0, start, StartOf(Extent(first + count)) - start),
          shapes_.Slice(0, first, count), item_shape_};
}

Dims Sequence::DimsApartFrom(int64_t axis) const {
  const Dims dims = DimsAt(0);
  const Array agrees = Equal(shapes_, Array::ListOf(dims)) |
                       Equal(Array::Iota(dims.size()), Index(axis));
  Require(agrees.ReduceAll("min").Element(), "the items differ in shape");
  return dims;
}

Array Sequence::Concatenated(int64_t axis) const {
  Require(Gt(length(), 0), "the sequence is empty");
  if (items_) return Concat(*items_, axis);
  axis = AxisAmong(axis, item_shape_.rank());
  Dims dims = DimsApartFrom(axis);
  const Array lengths = shapes_.At(1, axis);
  dims[axis] = Extent(lengths.ReduceAll("sum").Element());
  const Dim outer = Product({dims.begin(), dims.begin() + axis});
  if (AsInt(outer) == 1) return elements_.Reshape(dims);
  const Dim inner = Product({dims.begin() + axis + 1, dims.end()});
  return elements_.Reshape({outer * dims[axis], inner})
      .Gather(PackedPositions(lengths, outer, dims[axis]))
      .Reshape(dims);
}

Array Sequence::Stacked(int64_t axis) const {
  Require(Gt(length(), 0), "the sequence is empty");
  if (!items_)
    return elements_.Reshape(Join({{length()}, DimsApartFrom(-1)}))
        .MoveAxis(0, axis);
  Arrays slices;
  for (const Array& item : *items_) slices.push_back(item.Unsqueeze(axis));
  return Concat(slices, axis);
}

Sequence Sequence::Squeezed(int64_t axis) const {
  Ints others = Count(0, item_shape_.rank());
  others.erase(others.begin() + axis);
  Dims dims = *item_shape_.dims;
  dims.erase(dims.begin() + axis);
  return {
      Elements(), Shapes().Gather(Array::ListOf(ToDims(others)), 1), {dims}};
}

Array Sequence::Elements() const {
  if (!items_) return elements_;
  Arrays lists;
  for (const Array& item : *items_) lists.push_back(item.Flat());
  return lists.empty() ? Zeros(dtype_, {0}) : Concat(lists, 0);
}

Array Sequence::Shapes(int64_t rank) const {
  rank = std::max(rank, item_shape_.rank());
  if (!items_)
    return shapes_.PadAxis(1, rank - item_shape_.rank(), 0, Array::Of(Dim(-1)));
  Dims all;
  for (const Array& item : *items_) {
    const Dims dims = Join({Dims(rank - item.rank(), -1), item.dims()});
    all.insert(all.end(), dims.begin(), dims.end());
  }
  return Array::ListOf(all).Reshape({length(), rank});
}

}  // namespace weft::onnx_import
