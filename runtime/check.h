// Assertions of Weft's own invariants, which are on in every build. A fault in
// a user's input is an absl::Status instead.

#ifndef WEFT_RUNTIME_CHECK_H_
#define WEFT_RUNTIME_CHECK_H_

#include <initializer_list>

#include "absl/strings/str_cat.h"

// Aborts unless `condition` holds. Further arguments are evaluated only on
// failure, and are joined into the message as by absl::StrCat.
#define WEFT_CHECK(condition, ...)                         \
  (__builtin_expect(static_cast<bool>(condition), 1)       \
       ? static_cast<void>(0)                              \
       : ::weft::internal::CheckFailed(__FILE__, __LINE__, \
                                       #condition __VA_OPT__(, ) __VA_ARGS__))

#define WEFT_UNREACHABLE() \
  ::weft::internal::CheckFailed(__FILE__, __LINE__, "unreachable code")

namespace weft::internal {

[[noreturn]] void ReportFailedCheck(
    const char* file, int line, const char* condition,
    std::initializer_list<absl::string_view> details);

// Out of line, so that a check adds little to the function that makes it.
template <class... Details>
[[noreturn, gnu::cold, gnu::noinline]] void CheckFailed(
    const char* file, int line, const char* condition,
    const Details&... details) {
  ReportFailedCheck(file, line, condition,
                    {absl::AlphaNum(details).Piece()...});
}

}  // namespace weft::internal

#endif  // WEFT_RUNTIME_CHECK_H_
