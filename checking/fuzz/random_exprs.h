// The text of random scalar and vector expressions that are well typed. Many
// are instances of the simplifier's rules, or just miss being so.

#ifndef WEFT_CHECKING_FUZZ_RANDOM_EXPRS_H_
#define WEFT_CHECKING_FUZZ_RANDOM_EXPRS_H_

#include <string>
#include <vector>

#include "checking/fuzz/dice.h"
#include "runtime/dtype.h"

namespace weft {

class RandomExprs {
 public:
  explicit RandomExprs(Dice& dice) : dice_(dice) {}

  struct Variable {
    std::string name;
    DType dtype;
  };
  // A buffer of rank 1.
  struct Buffer {
    std::string name;
    DType dtype;
    std::string extent;
  };
  // What is in scope. The caller adds to these, and cuts them back.
  std::vector<Variable> variables;
  std::vector<Buffer> buffers;

  DType AnyDType();
  std::string NewName();
  std::string Constant(DType dtype);
  std::string Scalar(DType dtype, int depth);
  // Of four lanes.
  std::string Vector(DType dtype, int depth);
  // Sums, products and divisions by small numbers, as tiling leaves them.
  std::string Subscript(int depth);
  // Nearly always in range.
  std::string Element(const Buffer& buffer, int depth);

 private:
  std::string Leaf(DType dtype);
  std::string Operation(DType dtype, int depth);
  std::string Condition(int depth);
  std::string RuleInstance(DType dtype, int depth);

  Dice& dice_;
  int names_ = 0;
};

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_RANDOM_EXPRS_H_
