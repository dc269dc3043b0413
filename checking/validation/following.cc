#include "checking/validation/following.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/status_macros.h"

namespace weft::validation {
namespace {

// Real errors use a hundredth of their radii on average, so a tensor that uses
// more than this is another one, or is wrong.
constexpr double kMostShareOfRadius = 1.0 / 8;
// Radii widen after a wrong layer, until they would let its error in. So a
// tensor may also differ by no more than this share of its size, on average.
constexpr double kMostShareOfSize = 0x1p-13;
constexpr double kMostShareOfNarrowSize = 0x1p-9;
// What is left of a radius, in case the tensor is another after all.
constexpr double kShareLeft = 1.0 / 64;
constexpr double kMostLeftOfSize = 0x1p-18;

// Where the elements of an expected tensor lie in a held one.
struct Layout {
  const Tensor* held;
  int64_t offset = 0;
  std::vector<int64_t> strides;
};

std::vector<int64_t> StridesOf(Extents shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::optional<Layout> AsChannelsLast(const Tensor& held, Extents shape) {
  const size_t rank = shape.size();
  const Extents own = held.shape();
  if (rank < 3 || own.size() != rank || own[0] != shape[0] ||
      own.back() != shape[1])
    return std::nullopt;
  const std::vector<int64_t> strides = StridesOf(own);
  Layout layout = {&held, 0, {strides[0], 1}};
  for (size_t axis = 2; axis < rank; ++axis) {
    const int64_t border = own[axis - 1] - shape[axis];
    if (border < 0) return std::nullopt;
    layout.offset += border / 2 * strides[axis - 1];
    layout.strides.push_back(strides[axis - 1]);
  }
  return layout;
}

// Calls `visit` with each position and the held element, until it says false.
template <class F>
bool ForEachElement(const Tensor& expected, const Layout& layout, F visit) {
  const Extents shape = expected.shape();
  std::vector<int64_t> point(shape.size());
  int64_t there = layout.offset;
  for (int64_t position = 0; position < expected.size(); ++position) {
    if (!visit(position, layout.held->Get(there))) return false;
    for (size_t axis = shape.size(); axis-- > 0;) {
      there += layout.strides[axis];
      if (++point[axis] < shape[axis]) break;
      there -= std::exchange(point[axis], 0) * layout.strides[axis];
    }
  }
  return true;
}

// The sum of the shares of their radii that the elements use. It is infinite if
// one is out of bounds, or if it would exceed `most`.
double Misfit(const BoundedTensor& expected, const Layout& layout,
              double most) {
  const Tensor& centre = expected.centre;
  double misfit = 0;
  const bool fits =
      ForEachElement(centre, layout, [&](int64_t position, Scalar element) {
        const double distance =
            Distance(centre.dtype(), element, centre.Get(position));
        if (distance == 0) return true;
        const double radius = expected.RadiusAt(position);
        if (!std::isinf(radius)) misfit += distance / radius;
        return distance <= radius && misfit <= most;
      });
  return fits ? misfit : HUGE_VAL;
}

bool IsNear(const Tensor& centre, const Layout& layout) {
  const DType dtype = centre.dtype();
  double distances = 0;
  double sizes = 0;
  ForEachElement(centre, layout, [&](int64_t position, Scalar element) {
    const double distance = Distance(dtype, element, centre.Get(position));
    const double size = std::abs(ScalarToDouble(dtype, element));
    if (std::isfinite(distance + size)) {
      distances += distance;
      sizes += size;
    }
    return true;
  });
  const bool is_wide = IsFloat(dtype) && BitWidth(dtype) >= 32;
  return distances <=
         sizes * (is_wide ? kMostShareOfSize : kMostShareOfNarrowSize);
}

absl::StatusOr<BoundedTensor> Adopt(const BoundedTensor& expected,
                                    const Layout& layout) {
  const Tensor& centre = expected.centre;
  const DType dtype = centre.dtype();
  BoundedTensor adopted;
  WEFT_ASSIGN_OR_RETURN(adopted.centre, centre.Clone());
  if (IsFloat(dtype)) {
    WEFT_ASSIGN_OR_RETURN(adopted.radii, expected.radii.Clone());
  }
  ForEachElement(centre, layout, [&](int64_t position, Scalar element) {
    adopted.centre.Set(position, element);
    if (!IsFloat(dtype)) return true;
    const double old = expected.radii.Get(position).f;
    const double radius =
        std::isinf(old) ? 0
                        : (2 * Distance(dtype, element, centre.Get(position))) +
                              std::min(std::abs(old) * kShareLeft,
                                       std::abs(element.f) * kMostLeftOfSize);
    // The sign tells of a sum that can round in only one way.
    adopted.radii.Set(position, {.f = std::copysign(radius, old)});
    return true;
  });
  return adopted;
}

}  // namespace

absl::StatusOr<BoundedTensor> Follow(const BoundedTensor& expected,
                                     List<Tensor> held) {
  const Tensor& centre = expected.centre;
  if (!expected.radii.defined()) return expected;
  std::optional<Layout> best;
  double least = kMostShareOfRadius * static_cast<double>(centre.size());
  const auto consider = [&](const Layout& layout) {
    const double misfit = Misfit(expected, layout, least);
    if (misfit >= least) return;
    least = misfit;
    best = layout;
  };
  for (const Tensor& each : held) {
    if (each.dtype() != centre.dtype() || least == 0) continue;
    if (each.size() == centre.size())
      consider({&each, 0, StridesOf(centre.shape())});
    if (const auto layout = AsChannelsLast(each, centre.shape()))
      consider(*layout);
  }
  if (!best || !IsNear(centre, *best)) return expected;
  // Bounds that anything fits would let a wrong tensor in, but quantised codes
  // that equal the reference's own are not wrong.
  const auto is_same = [&](int64_t position, Scalar element) {
    return element.i == centre.Get(position).i;
  };
  if (expected.SaysLittle() &&
      (IsFloat(centre.dtype()) || !ForEachElement(centre, *best, is_same)))
    return expected;
  return Adopt(expected, *best);
}

}  // namespace weft::validation
