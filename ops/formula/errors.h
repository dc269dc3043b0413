// How a formula gives up: on a fault in its operands, or on a feature that Weft
// lacks.

#ifndef WEFT_OPS_FORMULA_ERRORS_H_
#define WEFT_OPS_FORMULA_ERRORS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace weft::formula {

template <class... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// The pieces name a feature, so that it can be listed among others.
template <class... Pieces>
absl::Status Lacking(const Pieces&... pieces) {
  return absl::UnimplementedError(absl::StrCat(pieces...));
}

// A formula throws this, so that it need not test each step for an error.
struct Abandoned {
  absl::Status status;
};
template <class... Pieces>
[[noreturn]] void Fail(const Pieces&... pieces) {
  throw Abandoned{Invalid(pieces...)};
}
template <class... Pieces>
[[noreturn]] void Unsupported(const Pieces&... pieces) {
  throw Abandoned{Lacking(pieces...)};
}
inline void Check(const absl::Status& status) {
  if (!status.ok()) throw Abandoned{status};
}
template <class T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Starts the message of a call whose inputs chose an unsupported feature.
inline constexpr std::string_view kRunTimeRefusal = "unsupported at run time: ";

}  // namespace weft::formula

#endif  // WEFT_OPS_FORMULA_ERRORS_H_
