// The mean and the variance of a tensor over some of its axes.

#ifndef WEFT_OPS_NN_MOMENTS_H_
#define WEFT_OPS_NN_MOMENTS_H_

#include "ops/array.h"

namespace weft::formula {

struct Moments {
  Moments(const Array& x, const Ints& axes)
      : mean(x.OfFloats().Reduce("mean", axes)),
        centered(x - mean),
        variance((centered * centered).Reduce("mean", axes)) {}

  Array mean;
  Array centered;
  Array variance;
};

}  // namespace weft::formula

#endif  // WEFT_OPS_NN_MOMENTS_H_
