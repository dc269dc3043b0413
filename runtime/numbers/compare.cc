#include "runtime/numbers/compare.h"

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/check.h"
#include "runtime/value_text.h"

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

std::string FormatSubscripts(Extents shape, int64_t flat) {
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

absl::Status CompareValues(const Value& actual, const Value& expected,
                           Tolerance tolerance) {
  if (FormatValueType(actual) != FormatValueType(expected)) {
    return absl::FailedPreconditionError(
        absl::StrCat("the type is ", FormatValueType(actual), ", expected ",
                     FormatValueType(expected)));
  }
  if (const auto* tensor = std::get_if<Tensor>(&expected)) {
    return CompareTensors(std::get<Tensor>(actual), *tensor, tolerance);
  }
  if (const auto* tuple = std::get_if<TupleValue>(&expected)) {
    for (size_t i = 0; i < tuple->items.size(); ++i) {
      const absl::Status status = CompareValues(
          std::get<TupleValue>(actual).items[i], tuple->items[i], tolerance);
      if (!status.ok()) {
        return {status.code(),
                absl::StrCat("in result ", i, ", ", status.message())};
      }
    }
    return absl::OkStatus();
  }
  const auto* scalar = std::get_if<ScalarValue>(&expected);
  const std::string got = FormatValue(actual, 0);
  const std::string wanted = FormatValue(expected, 0);
  if (scalar != nullptr
          ? Matches(scalar->dtype, std::get<ScalarValue>(actual).scalar,
                    scalar->scalar, tolerance)
          : got == wanted) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the value is ", got, ", expected ", wanted));
}

}  // namespace weft
