// Merges consecutive layers depth-first: the two products of an MLP, the
// convolutions of an inverted bottleneck, or any others in a row. A band of
// lines goes through all of them, so what lies between them stays in the cache:
//
//   let hidden = @expand(x)
//   let y = @depthwise(hidden)
//   =>
//   for band parallel {
//     alloc window: f32[lines + 2, width, channels]
//     for i in lines + 2, .. { window[i, ..] = expand(x[first + i, ..]) }
//     for i in lines, .. { y[first + i, ..] = depthwise(window[i..i + 3, ..]) }
//   }
//
// Each call picks the height of a band. Where that would leave too few for the
// threads there is one band, and they share each layer in it.

#ifndef WEFT_TRANSFORMS_FUSE_FUSE_LAYERS_H_
#define WEFT_TRANSFORMS_FUSE_FUSE_LAYERS_H_

#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

void FuseLayers(Module& module, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_FUSE_LAYERS_H_
