// Random schedules by hand, and programs that give them something to do.

#ifndef WEFT_CHECKING_FUZZ_RANDOM_SCHEDULE_H_
#define WEFT_CHECKING_FUZZ_RANDOM_SCHEDULE_H_

#include <string>

#include "checking/fuzz/dice.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

// The text of a kernel `@main`: a product, a sum or a stencil of two stages.
std::string RandomStages(Dice& dice);

// Passes that schedule one kernel of `module` by steps which Weft has accepted,
// or if `may_plan` perhaps by an edited plan. Empty if there is no such kernel.
std::string RandomSchedule(Dice& dice, const Module& module,
                           const PassContext& context, bool may_plan);

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_RANDOM_SCHEDULE_H_
