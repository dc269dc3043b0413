// Named affine maps and integer sets. Each is a private kernel that only
// returns its results, so calls, types and the interpreter need nothing new:
//
//   map @window(i)[n] = (i + 4, n)
//   set @interior(i)[n] = (i > 0, i < n - 1)

#ifndef WEFT_IR_ALGEBRA_AFFINE_MAP_H_
#define WEFT_IR_ALGEBRA_AFFINE_MAP_H_

#include <optional>
#include <vector>

#include "ir/nodes.h"

namespace weft {

struct AffineMap {
  std::vector<Var> dimensions;
  std::vector<Var> symbols;
  // All `index`; or for a set, comparisons that must all hold.
  std::vector<Expr> results;

  bool is_set() const { return results[0].dtype() == DType::kBool; }
};

// Whether `result` is made of sums, extremes, and products and quotients by
// numbers, or is a comparison of two such.
bool IsAffine(const Expr& result);

// It takes the dimensions and then the symbols. A map gives one `index` or a
// tuple of them, and a set gives a `bool`.
Function ToFunction(const AffineMap& map);
std::optional<AffineMap> AsAffineMap(const Function& function);

}  // namespace weft

#endif  // WEFT_IR_ALGEBRA_AFFINE_MAP_H_
