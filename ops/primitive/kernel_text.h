// What the ops that are written as kernels share.

#ifndef WEFT_OPS_PRIMITIVE_KERNEL_TEXT_H_
#define WEFT_OPS_PRIMITIVE_KERNEL_TEXT_H_

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "ir/op.h"
#include "ops/type_rules.h"

namespace weft {

// `text` with each of `holes` filled in turn. Then T is the dtype of the first
// operand, and WIDE the one in which its sums are worked out.
std::string KernelText(
    std::string_view text, const OpCall& call,
    std::initializer_list<std::pair<std::string_view, std::string_view>> holes =
        {});

// Checks the first operand. A null dimension may be any.
absl::Status CheckFirst(const OpCall& call, Domain domain, List<Expr> dims);

// The one value of the shape operand `arg`.
absl::StatusOr<Expr> OnlyExtent(const OpCall& call, size_t arg);

}  // namespace weft

#endif  // WEFT_OPS_PRIMITIVE_KERNEL_TEXT_H_
