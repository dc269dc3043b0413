// Checks that a call gives the same results when its arguments are donated.

#ifndef WEFT_CHECKING_VALIDATION_DONATION_H_
#define WEFT_CHECKING_VALIDATION_DONATION_H_

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/context.h"

namespace weft::validation {

// Whether a func passes a kernel a buffer that is not new, which it may update
// in place.
bool MayUpdateInPlace(const Module& module);

// Calls again on copies of `args`. Each is donated that has the type of a
// tensor in `result`.
absl::StatusOr<Value> RunWithDonations(Context& context, List<Value> args,
                                       const Value& result);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_DONATION_H_
