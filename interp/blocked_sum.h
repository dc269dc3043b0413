// The running state of a sum of floats, as ir/algebra/sums.h defines it.

#ifndef WEFT_INTERP_BLOCKED_SUM_H_
#define WEFT_INTERP_BLOCKED_SUM_H_

#include <cstdint>

#include "interp/datum.h"

namespace weft::interp {

class BlockedSum {
 public:
  explicit BlockedSum(DType dtype) : dtype_(dtype) {}

  // Call it before each point of the axes. If a block is full, this takes over
  // `partial`, its sum, and resets that for the next block.
  void StartPoint(Datum& partial);
  // Turns the sum of the last block into that of all.
  void Finish(Datum& partial);

 private:
  void AddBlock(absl::Span<Lane> partial);

  DType dtype_;
  int64_t points_ = 0;
  // Both are empty during the first block.
  Lanes total_;
  std::vector<Scalar> excess_;
};

}  // namespace weft::interp

#endif  // WEFT_INTERP_BLOCKED_SUM_H_
