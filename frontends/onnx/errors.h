// The importer's two kinds of error, and how they quote names from a file.

#ifndef WEFT_FRONTENDS_ONNX_ERRORS_H_
#define WEFT_FRONTENDS_ONNX_ERRORS_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace weft::onnx_import {

// A fault in the file.
template <class... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// The pieces name a feature, so that it can be listed among others.
template <class... Pieces>
absl::Status Lacking(const Pieces&... pieces) {
  return absl::UnimplementedError(absl::StrCat(pieces...));
}

// Thrown to give up one node, so that an importer reads as the op's formula.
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

// Control bytes must not reach the terminal.
inline std::string Escape(std::string_view text) {
  return absl::Utf8SafeCEscape(text);
}
inline std::string Quote(std::string_view name) {
  return absl::StrCat("\"", Escape(name), "\"");
}

// `status` with "context: " in front.
inline absl::Status Within(std::string_view context,
                           const absl::Status& status) {
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_ERRORS_H_
