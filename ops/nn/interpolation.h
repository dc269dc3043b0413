// The weights with which a point between samples takes from those around it.

#ifndef WEFT_OPS_NN_INTERPOLATION_H_
#define WEFT_OPS_NN_INTERPOLATION_H_

#include <cstdint>

#include "ops/array.h"

namespace weft::formula {

struct Filter {
  bool is_cubic = false;
  double cubic_coefficient = -0.75;

  // No sample that is this far away has weight.
  int64_t radius() const { return is_cubic ? 2 : 1; }
  Array Weight(const Array& distance) const {
    const Array x = distance.Map("abs");
    if (!is_cubic) return Maximum(1 - x, 0);
    const double a = cubic_coefficient;
    // As factors, so that the weight of a whole distance is exactly 0.
    const Array near = (x - 1) * (((((a + 2) * x) - 1) * x) - 1);
    const Array far = a * (x - 1) * (x - 2) * (x - 2);
    return Where(x <= 1, near, Where(x < 2, far, 0));
  }
};

}  // namespace weft::formula

#endif  // WEFT_OPS_NN_INTERPOLATION_H_
