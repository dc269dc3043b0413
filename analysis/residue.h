// What is known of an integer modulo some number, and what arithmetic does to
// it.

#ifndef WEFT_ANALYSIS_RESIDUE_H_
#define WEFT_ANALYSIS_RESIDUE_H_

#include <cstdint>

#include "analysis/interval.h"
#include "runtime/numbers/operators.h"

namespace weft {

// The value is `remainder` plus a multiple of `modulus`. So a modulus of 0
// means an exact value, and 1 means that nothing is known.
struct Residue {
  int64_t modulus = 1;
  int64_t remainder = 0;

  static Residue Exactly(int64_t value) { return {0, value}; }
  // What holds of a value that has either residue.
  Residue Hull(const Residue& other) const;
  // What still holds after wrapping to `bits` bits.
  Residue Wrapped(int bits) const;
  // Whether some value has both residues.
  bool Meets(const Residue& other) const;
  // `interval` without the values at its ends that lack this residue.
  Interval Trim(const Interval& interval) const;

  friend bool operator==(const Residue&, const Residue&) = default;
};

// On the integers, with no wrapping.
Residue ApplyToResidues(BinaryOp op, const Residue& a, const Residue& b);

}  // namespace weft

#endif  // WEFT_ANALYSIS_RESIDUE_H_
