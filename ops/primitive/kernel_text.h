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

// Exactly how much `new` exceeds `old + addend`, by Knuth's two-sum, or 0 if
// that is not finite.
inline constexpr std::string_view kExcessText = R"({
  let kept = new - old
  let error = ((new - kept) - old) + (kept - addend)
  select(abs(error) < inf, error, 0)
})";

// Whether the boxes i and j of the list r overlap by more than the threshold.
inline constexpr std::string_view kOverlapsText = R"({
  let height = min(boxes[r, i, 2], boxes[r, j, 2]) - max(boxes[r, i, 0], boxes[r, j, 0])
  let width = min(boxes[r, i, 3], boxes[r, j, 3]) - max(boxes[r, i, 1], boxes[r, j, 1])
  height > 0 && width > 0 && {
    let mine = (boxes[r, i, 2] - boxes[r, i, 0]) * (boxes[r, i, 3] - boxes[r, i, 1])
    let other = (boxes[r, j, 2] - boxes[r, j, 0]) * (boxes[r, j, 3] - boxes[r, j, 1])
    let shared = height * width
    shared / (mine + other - shared) > threshold[]
  }
})";

// The fold of `old` and `new` that the attribute `with` names.
std::string CombinerText(const OpCall& call);
bool AddsFloats(const OpCall& call);

// The last extent of the first operand: 1, or else the symbol b. A loop that is
// known to run once is not vectorised.
std::string_view WidthText(const OpCall& call);

// Checks the first operand. A null dimension may be any.
absl::Status CheckFirst(const OpCall& call, Domain domain, List<Expr> dims);

// The one value of the shape operand `arg`.
absl::StatusOr<Expr> OnlyExtent(const OpCall& call, size_t arg);

}  // namespace weft

#endif  // WEFT_OPS_PRIMITIVE_KERNEL_TEXT_H_
