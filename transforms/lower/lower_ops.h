// Replaces each call of an op, or of a fused group, by a call of a kernel that
// is generated from the ops' definitions. Equal kernels are generated once:
//
//   let y = relu(x)  =>  let y = @relu(x, empty(f32[n]))
//                        kernel @relu(x: f32[n], out: mut f32[n]) {
//                          for i in 0..n parallel { out[i] = max(x[i], 0) }
//                        }

#ifndef WEFT_TRANSFORMS_LOWER_LOWER_OPS_H_
#define WEFT_TRANSFORMS_LOWER_LOWER_OPS_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

// A kernel is one nest of parallel loops that stores each element of the
// result. Its attribute `constants` lists the parameters that get constant
// arguments.
absl::Status LowerOps(Module& module);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_LOWER_OPS_H_
