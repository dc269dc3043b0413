// A sequence of tensors. Where its length is known it is a list of arrays, and
// costs nothing at run time. Otherwise it is packed into two tensors:
//
//   [[1, 2]], [[3], [4]]   =>   elements = [1, 2, 3, 4]
//                               shapes = [[1, 2], [2, 1]]
//
// The shape of an item whose rank is less than the others' starts with -1.

#ifndef WEFT_FRONTENDS_ONNX_VALUES_SEQUENCE_H_
#define WEFT_FRONTENDS_ONNX_VALUES_SEQUENCE_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "frontends/onnx/language.h"

namespace weft::onnx_import {

// What all the items of a sequence have in common.
struct ItemShape {
  // What holds for the items of both.
  ItemShape Shared(const ItemShape& other) const;
  // Without the dimensions that are symbolic, and so belong to one scope.
  ItemShape OnlyNumbers() const;
  int64_t rank() const { return dims ? std::ssize(*dims) : 0; }
  // How much it says. `Shared` gives the same as before unless this changes.
  std::tuple<bool, bool, int64_t, int64_t> Precision() const;

  // Absent if there can be no item. A dimension that varies is null.
  std::optional<Dims> dims;
  bool ranks_differ = false;
};

class Sequence {
 public:
  Sequence(DType dtype, Arrays items);
  Sequence(const Array& elements, const Array& shapes, ItemShape item_shape);
  // The parts of `x` along an axis. `lengths` is a list.
  static Sequence Split(const Array& x, int64_t axis, const Array& lengths);
  static Sequence Joined(const std::vector<Sequence>& parts);

  DType dtype() const { return dtype_; }
  const ItemShape& item_shape() const { return item_shape_; }
  // Absent if it is packed.
  const std::optional<Arrays>& items() const { return items_; }
  Dim length() const;

  // The positions must be in range.
  Array At(const Dim& position) const;
  Sequence Part(const Dim& first, const Dim& count) const;

  Array Concatenated(int64_t axis) const;
  Array Stacked(int64_t axis) const;
  // Each item without an axis whose extent is 1.
  Sequence Squeezed(int64_t axis) const;

  // The packed form, with shapes that have at least that rank.
  Array Elements() const;
  Array Shapes(int64_t rank = 0) const;

 private:
  Sequence Packed() const { return {Elements(), Shapes(), item_shape_}; }
  Dim StartOf(const Dim& position) const;
  Dims DimsAt(const Dim& position) const;
  // Checks that the items agree on all other axes. Gives the first one's.
  Dims DimsApartFrom(int64_t axis) const;

  DType dtype_;
  ItemShape item_shape_;
  std::optional<Arrays> items_;
  Array elements_;
  Array shapes_;
  // Where each item starts among the elements, and where the last one ends.
  Array starts_;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_VALUES_SEQUENCE_H_
