// A call of a generated kernel, seen as a layer of a network: a product with
// weights, whose results lie in lines. The lines of an image are its rows of
// pixels, and those of a sequence are its tokens.

#ifndef WEFT_TRANSFORMS_FUSE_LAYER_H_
#define WEFT_TRANSFORMS_FUSE_LAYER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/module.h"
#include "transforms/fuse/kernel_call.h"
#include "transforms/pass.h"

namespace weft {

// Line `y` of a layer reads the lines of an operand from `stride * y + first`
// on, `span` of them.
struct Reach {
  bool IsOwnLine() const { return stride == 1 && first == 0 && span == 1; }

  int64_t stride = 1;
  int64_t first = 0;
  int64_t span = 1;
};

struct Layer {
  // Nothing if `stmt` binds no such call.
  static std::optional<Layer> Of(const Stmt& stmt, const Module& module,
                                 const PassContext& context);

  List<Expr> dims() const { return DimsOf(call.result); }
  // The axis before it, if there is one, counts the images.
  size_t line_axis() const { return dims().size() > 2 ? 1 : 0; }
  // The number of elements in one line of the result.
  Expr LineSize() const;
  // Nothing unless each image reads only its own, through a sliding window.
  std::optional<Reach> ReachInto(const Expr& operand) const;

  KernelCall call;
  // A lone image has a loop too, whose variable `body` does not use.
  Loop image;
  Loop line;
  std::vector<Loop> inner;
  Stmt body;
  // So many lines of padding come before the first that `body` stores.
  int64_t margin = 0;
  // What fills the padding, as one statement and as separate nests.
  Stmt padding;
  std::vector<ElementNest> borders;
  // The tensor that is multiplied with the weights.
  Expr input;
  int64_t weight_bytes = 0;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_LAYER_H_
