// The checks that the type rules of several op families share. Their errors
// have no place: whoever builds the call adds that.

#ifndef WEFT_OPS_TYPE_RULES_H_
#define WEFT_OPS_TYPE_RULES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "ir/nodes.h"
#include "ir/op.h"

namespace weft {

// Strides, pads and the like stay below this, so that subscripts built from
// them cannot overflow.
inline constexpr int64_t kMaxWindowAttribute = (int64_t{1} << 31) - 1;

template <class... Pieces>
absl::Status Refuse(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// The tensor type with these dimensions in canonical form, unless one is
// negative, or the rank or the size is too large.
absl::StatusOr<Type> ResultType(DType dtype, List<Expr> dims);

enum class Domain : uint8_t { kAny, kNumbers, kIntegers, kFloats, kBools };

absl::Status CheckDomain(DType dtype, Domain domain);
// The dtype of the operands from `first` on, which must agree.
absl::StatusOr<DType> CommonDType(const OpCall& call, Domain domain,
                                  size_t first = 0);

// A null dimension stands for any.
absl::Status CheckOperand(const OpCall& call, size_t arg, DType dtype,
                          List<Expr> dims);

// The dtype of a sum of products of the operands: the attribute `to`, in which
// narrower integers are multiplied and added, or else their own.
absl::StatusOr<DType> ProductDType(const OpCall& call);

// `what` is plural, such as "the inner dimensions".
absl::Status CheckSameDimension(const Expr& a, const Expr& b,
                                std::string_view what);
// NumPy's rule. Only a literal 1 stretches.
absl::StatusOr<std::vector<Expr>> BroadcastDims(List<Expr> a, List<Expr> b);

// A negative axis counts from the end.
absl::StatusOr<size_t> ResolveAxis(int64_t axis, size_t rank);
// The same for a list, which must not repeat an axis.
absl::StatusOr<std::vector<int64_t>> ResolveAxes(List<int64_t> axes,
                                                 size_t rank);
// Where a valid axis lands when its tensor is transposed by `order`.
int64_t PermutedAxis(int64_t axis, List<int64_t> order);
// The `permute` rule of an op whose only positional attribute is `axis`.
Attributes PermuteAxisAttribute(const OpCall& call, List<int64_t> order);
// The same for a list of `axes`.
Attributes PermuteAxesAttribute(const OpCall& call, List<int64_t> order);

// Such as "[n, 3]".
std::string FormatDims(List<Expr> dims);

}  // namespace weft

#endif  // WEFT_OPS_TYPE_RULES_H_
