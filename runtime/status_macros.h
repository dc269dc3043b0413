// Early returns for functions that report errors as absl::Status.

#ifndef WEFT_RUNTIME_STATUS_MACROS_H_
#define WEFT_RUNTIME_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Evaluates an absl::Status, and returns it if it is an error.
#define WEFT_RETURN_IF_ERROR(...)                                      \
  do {                                                                 \
    if (::absl::Status weft_status = (__VA_ARGS__); !weft_status.ok()) \
        [[unlikely]] {                                                 \
      return weft_status;                                              \
    }                                                                  \
  } while (false)

// Evaluates an absl::StatusOr, and returns its error or moves its value into
// `target`, a declaration or an lvalue. This is several statements, so it needs
// braces under an `if` or a loop.
#define WEFT_ASSIGN_OR_RETURN(target, ...)                                  \
  WEFT_INTERNAL_ASSIGN_OR_RETURN(WEFT_INTERNAL_JOIN(weft_result, __LINE__), \
                                 target, __VA_ARGS__)

#define WEFT_INTERNAL_ASSIGN_OR_RETURN(result, target, ...) \
  auto result = (__VA_ARGS__);                              \
  if (!result.ok()) [[unlikely]] {                          \
    return std::move(result).status();                      \
  }                                                         \
  target = *std::move(result)

#define WEFT_INTERNAL_JOIN(a, b) WEFT_INTERNAL_JOIN_EXPANDED(a, b)
#define WEFT_INTERNAL_JOIN_EXPANDED(a, b) a##b

#endif  // WEFT_RUNTIME_STATUS_MACROS_H_
