// Keeps the bounds of a deep program sharp. Where the optimised program held a
// tensor that is within the bounds of one in the reference, the reference goes
// on from that tensor, and its bounds start afresh. So each layer is checked on
// the inputs that it really had, and no pass has to say which tensor is which.

#ifndef WEFT_CHECKING_VALIDATION_FOLLOWING_H_
#define WEFT_CHECKING_VALIDATION_FOLLOWING_H_

#include "absl/status/statusor.h"
#include "checking/validation/bounded_value.h"
#include "ir/nodes/categories.h"

namespace weft::validation {

// The one of `held` that is closest to `expected`, in the layout of the latter
// and with small radii; or `expected` itself, if none is close. A held tensor
// may have its channels last, and a border around its image.
absl::StatusOr<BoundedTensor> Follow(const BoundedTensor& expected,
                                     List<Tensor> held);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_FOLLOWING_H_
