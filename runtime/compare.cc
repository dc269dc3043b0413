#include "runtime/compare.h"

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/check.h"

namespace weft {
namespace {

bool Matches(DType dtype, Scalar actual, Scalar expected, Tolerance tolerance) {
  if (!IsFloat(dtype)) return actual.i == expected.i;
  if (actual.f == expected.f) return true;
  if (!std::isfinite(actual.f) || !std::isfinite(expected.f)) {
    return std::isnan(actual.f) && std::isnan(expected.f);
  }
  return std::abs(actual.f - expected.f) <=
         tolerance.atol + tolerance.rtol * std::abs(expected.f);
}

std::string FormatSubscripts(const std::vector<int64_t>& shape, int64_t flat) {
  std::vector<int64_t> subscripts(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    subscripts[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return absl::StrCat("[", absl::StrJoin(subscripts, ", "), "]");
}

}  // namespace

absl::Status CompareTensors(const Tensor& actual, const Tensor& expected,
                            Tolerance tolerance) {
  WEFT_CHECK(actual.defined() && expected.defined());
  const DType dtype = expected.dtype();
  if (actual.dtype() != dtype || actual.shape() != expected.shape()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the type is ", FormatTensorType(actual.dtype(), actual.shape()),
        ", expected ", FormatTensorType(dtype, expected.shape())));
  }

  int64_t first = 0;
  int64_t mismatches = 0;
  for (int64_t flat = 0; flat < expected.size(); ++flat) {
    if (Matches(dtype, actual.Get(flat), expected.Get(flat), tolerance)) {
      continue;
    }
    if (mismatches++ == 0) first = flat;
  }
  if (mismatches == 0) return absl::OkStatus();

  const std::string values =
      absl::StrCat(FormatScalar(dtype, actual.Get(first)), ", expected ",
                   FormatScalar(dtype, expected.Get(first)));
  if (expected.rank() == 0) {
    return absl::FailedPreconditionError(absl::StrCat("the value is ", values));
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "element ", FormatSubscripts(expected.shape(), first), " is ", values,
      " (", mismatches, " of ", expected.size(), " elements differ)"));
}

}  // namespace weft
