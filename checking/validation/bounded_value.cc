#include "checking/validation/bounded_value.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "runtime/value_text.h"

namespace weft::validation {
namespace {

constexpr double kWidestUseful = 0.1;
// The most that a reproducer lets an element be off by, of its own size.
constexpr double kLoosestRelative = 1e-3;

double SizeAt(const Tensor& tensor, int64_t position) {
  return std::abs(ScalarToDouble(tensor.dtype(), tensor.Get(position)));
}

std::string Place(const Tensor& tensor, int64_t position) {
  if (tensor.rank() == 0) return "the value";
  std::vector<int64_t> subscripts(tensor.rank());
  for (size_t axis = subscripts.size(); axis-- > 0;) {
    subscripts[axis] = position % tensor.shape()[axis];
    position /= tensor.shape()[axis];
  }
  return absl::StrCat("element [", absl::StrJoin(subscripts, ", "), "]");
}

// A file test has one tolerance for all elements. This one is as loose as the
// worst of the wrong elements allows, so that the right ones pass.
Tolerance ToleranceBelow(double worst, double size, double widest_radius) {
  return {.rtol = std::isfinite(worst)
                      ? std::min(worst / size / 4, kLoosestRelative)
                      : kLoosestRelative,
          .atol = std::min(worst / 4, widest_radius)};
}

Verdict CompareTensorWithin(const Tensor& actual, const BoundedTensor& expected,
                            Tolerance extra) {
  const Tensor& centre = expected.centre;
  const DType dtype = centre.dtype();
  int64_t wrong = 0;
  int64_t first = 0;
  double worst = 0;
  double size_of_worst = 0;
  double widest_radius = 0;
  bool is_equal = true;
  for (int64_t i = 0; i < centre.size(); ++i) {
    const double distance = Distance(dtype, actual.Get(i), centre.Get(i));
    const double size = SizeAt(centre, i);
    double radius = expected.RadiusAt(i);
    if (IsFloat(dtype) && std::isfinite(size))
      radius += extra.atol + (extra.rtol * size);
    if (std::isfinite(radius)) widest_radius = std::max(widest_radius, radius);
    is_equal &= distance == 0;
    if (distance <= radius) continue;
    if (wrong++ == 0) first = i;
    if (distance <= worst) continue;
    worst = distance;
    size_of_worst = size;
  }
  if (wrong == 0) return {.is_vacuous = !is_equal && expected.SaysLittle()};
  const double radius = expected.RadiusAt(first);
  std::string text = absl::StrCat(
      Place(centre, first), " is ", FormatScalar(dtype, actual.Get(first)),
      ", expected ", FormatScalar(dtype, centre.Get(first)),
      radius > 0 ? absl::StrFormat(" within %.2g", radius) : "");
  if (centre.rank() > 0)
    absl::StrAppend(&text, " (", wrong, " of ", centre.size(),
                    " elements differ)");
  return {.difference = absl::FailedPreconditionError(text),
          .tolerance = ToleranceBelow(worst, size_of_worst, widest_radius),
          .is_widespread = wrong > 3 + (centre.size() / 16)};
}

// `next` walks through the tensors of `centre`.
Verdict CompareParts(const Value& actual, const Value& centre,
                     const BoundedTensor*& next, Tolerance extra) {
  if (std::holds_alternative<Tensor>(centre) ||
      std::holds_alternative<ScalarValue>(centre))
    return CompareTensorWithin(TensorsIn(actual)[0], *next++, extra);
  const auto* tuple = std::get_if<TupleValue>(&centre);
  if (tuple == nullptr) return {CompareValues(actual, centre, {}), Tolerance()};
  bool is_vacuous = false;
  for (size_t i = 0; i < tuple->items.size(); ++i) {
    Verdict verdict = CompareParts(std::get<TupleValue>(actual).items[i],
                                   tuple->items[i], next, extra);
    is_vacuous |= verdict.is_vacuous;
    if (verdict.difference.ok()) continue;
    verdict.difference = absl::FailedPreconditionError(
        absl::StrCat("in result ", i, ", ", verdict.difference.message()));
    return verdict;
  }
  return {.is_vacuous = is_vacuous};
}

}  // namespace

double BoundedTensor::RadiusAt(int64_t position) const {
  return radii.defined() ? std::abs(radii.Get(position).f) : 0;
}

bool BoundedTensor::SaysLittle() const {
  if (!radii.defined()) return false;
  double mean = 0;
  for (int64_t i = 0; i < centre.size(); ++i) {
    const double size = SizeAt(centre, i);
    if (std::isfinite(size)) mean += size / static_cast<double>(centre.size());
  }
  int64_t wide = 0;
  for (int64_t i = 0; i < centre.size(); ++i) {
    const double radius = RadiusAt(i);
    const double size = std::max(mean, SizeAt(centre, i));
    wide += std::isinf(radius) || radius > kWidestUseful * size ? 1 : 0;
  }
  return wide > centre.size() / 2;
}

double Distance(DType dtype, Scalar a, Scalar b) {
  if (!IsFloat(dtype)) {
    // A double cannot tell all 64-bit integers apart.
    return a.i == b.i ? 0
                      : std::max(1.0, std::abs(ScalarToDouble(dtype, a) -
                                               ScalarToDouble(dtype, b)));
  }
  if (a.f == b.f || (std::isnan(a.f) && std::isnan(b.f))) return 0;
  return std::isfinite(a.f) && std::isfinite(b.f) ? std::abs(a.f - b.f)
                                                  : HUGE_VAL;
}

Verdict NowFails(const absl::Status& error, bool is_relaxed) {
  return {absl::FailedPreconditionError(
              absl::StrCat("the call now fails: ", error.message())),
          is_relaxed
              ? std::optional(Tolerance{kLoosestRelative, kLoosestRelative})
              : std::nullopt};
}

Verdict CompareWithin(const Value& actual, const BoundedValue& expected,
                      Tolerance extra) {
  if (FormatValueType(actual) != FormatValueType(expected.centre))
    return {CompareValues(actual, expected.centre, {}), Tolerance()};
  const BoundedTensor* next = expected.tensors.data();
  return CompareParts(actual, expected.centre, next, extra);
}

}  // namespace weft::validation
