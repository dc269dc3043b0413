// Narrows a mismatch from its pass to a function, a rewrite and a place.

#ifndef WEFT_CHECKING_VALIDATION_NARROW_H_
#define WEFT_CHECKING_VALIDATION_NARROW_H_

#include "absl/functional/function_ref.h"
#include "checking/validation/mismatch.h"
#include "transforms/pass_manager.h"

namespace weft {

// `check` says whether a module gives the right result. It is called a number
// of times that is logarithmic in the functions and the rewrites.
void Narrow(Mismatch& mismatch, const PipelineStep& step,
            const PassContext& context,
            absl::FunctionRef<absl::Status(const Module&)> check);

// The least number in (good, bad] for which `fails` holds, if it holds from
// there on.
size_t Bisect(size_t good, size_t bad, absl::FunctionRef<bool(size_t)> fails);

}  // namespace weft

#endif  // WEFT_CHECKING_VALIDATION_NARROW_H_
