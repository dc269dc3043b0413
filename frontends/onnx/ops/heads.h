// Tensors with an axis of heads, which all forms of attention share.

#ifndef WEFT_FRONTENDS_ONNX_OPS_HEADS_H_
#define WEFT_FRONTENDS_ONNX_OPS_HEADS_H_

#include "frontends/onnx/language.h"

namespace weft::onnx_import {

// [batch, tokens, heads * width] as [batch, heads, tokens, width], and back.
Array SplitHeads(const Array& x, const Dim& heads);
Array JoinHeads(const Array& x);

// The product of [batch, heads, rows, depth] and a matrix for each group of
// heads.
Array GroupedProduct(const Array& x, const Array& shared);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_HEADS_H_
