// ONNX Runtime's highest level of optimisation keeps images in blocks of
// channels, under the shape of an ordinary image. Weft chooses its own layouts,
// so it holds those images as their shape says, and unblocks only the weights.

#ifndef WEFT_FRONTENDS_ONNX_OPS_ORT_BLOCKED_CHANNELS_H_
#define WEFT_FRONTENDS_ONNX_OPS_ORT_BLOCKED_CHANNELS_H_

#include "frontends/onnx/file/model.h"

namespace weft::onnx_import {

// Moves each standard node that reads such an image into their domain, unless
// its result does not depend on the layout.
void MarkUsersOfBlockedChannels(ModelGraph& graph);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_ORT_BLOCKED_CHANNELS_H_
