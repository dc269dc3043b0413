// Emits the intrinsic ops, such as `empty`, `place` and `loop`, and the arenas
// that placed tensors live in.

#ifndef WEFT_BACKENDS_HOST_INTRINSICS_H_
#define WEFT_BACKENDS_HOST_INTRINSICS_H_

#include "absl/status/statusor.h"
#include "backends/host/emitter.h"

namespace weft::host {

// Fails for any other op.
absl::StatusOr<Operand> EmitIntrinsic(Emitter& emitter, const Call& call);

// Emits a call of `empty` whose memory is kept for the routine's next call.
Operand EmitArena(Emitter& emitter, const Call& empty);

// Whether a kernel may write to the value of `expr` with no copy.
bool IsFreshTensor(const Expr& expr);

// Emits the check that two tensors share no byte, if they share an arena.
void RequireDisjoint(Emitter& emitter, const Operand& a, const Operand& b,
                     absl::FunctionRef<void(MessageBuilder&)> explain);

}  // namespace weft::host

#endif  // WEFT_BACKENDS_HOST_INTRINSICS_H_
