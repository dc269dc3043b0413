// How far a result may be from its reference.

#ifndef WEFT_DRIVER_VALIDATION_TOLERANCE_H_
#define WEFT_DRIVER_VALIDATION_TOLERANCE_H_

#include <string>

#include "absl/status/status.h"
#include "ir/module.h"
#include "runtime/compare.h"
#include "runtime/value.h"

namespace weft {

// Strict floats, and all integers, must be equal. Otherwise an element may be
// off by `t * (its size + the largest in its tensor) + 4 * eps * the largest
// input`. There, `t` is `eps * max(16 * sqrt(k), k / 2)` for the longest
// reduction `k`, and `eps` is that of the program's coarsest float.
class ResultJudge {
 public:
  // `lowered` has kernels in place of its ops, and only what the call reaches.
  ResultJudge(const Module& lowered, List<Value> args, bool strict_fp);

  bool is_exact() const { return epsilon_ == 0; }
  double epsilon() const { return epsilon_; }
  absl::Status Compare(const Value& actual, const Value& expected) const;
  Tolerance ToleranceFor(const Value& expected) const;
  std::string Describe() const;
  double relative() const;

 private:
  double epsilon_ = 0;
  int64_t longest_reduction_ = 1;
  double largest_input_ = 0;
};

// `value` with each float moved by up to `epsilon` of itself.
Value Perturbed(const Value& value, double epsilon, int seed);

// `lowered`, with each float product moved by a rounding error. That shows what
// fusing it with a sum could do.
Module WithRoundingNoise(Module lowered, int seed);

}  // namespace weft

#endif  // WEFT_DRIVER_VALIDATION_TOLERANCE_H_
