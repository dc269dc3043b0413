// The importer's two kinds of error, and how they quote names from a file.

#ifndef WEFT_FRONTENDS_ONNX_ERRORS_H_
#define WEFT_FRONTENDS_ONNX_ERRORS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "ops/formula/errors.h"

namespace weft::onnx_import {

using formula::Abandoned;
using formula::Check;
using formula::Fail;
using formula::Invalid;
using formula::kRunTimeRefusal;
using formula::Lacking;
using formula::Unsupported;

// Gives up on what the inputs of a call may settle, such as a rank.
struct NeedsCall {
  std::string feature;
};
template <class... Pieces>
[[noreturn]] void UnsupportedBeforeCall(const Pieces&... pieces) {
  throw NeedsCall{absl::StrCat(pieces...)};
}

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
