// The instructions that do part of a contraction. A schedule writes the meaning
// of one as ordinary IR, so the interpreter checks that schedule on any host,
// and the back end turns the meaning back into the instruction.

#ifndef WEFT_TARGET_INSTRUCTIONS_H_
#define WEFT_TARGET_INSTRUCTIONS_H_

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/nodes.h"
#include "target/target.h"

namespace weft {

// In each 32-bit lane, it multiplies the narrow integers that two words hold,
// and adds the products. All of that wraps, and nothing saturates.
struct DotInstruction {
  int group() const { return 4 / ByteWidth(first); }

  // What it adds to one lane's accumulator, given that lane's two `i32` words.
  Expr Meaning(const Expr& first_word, const Expr& second_word) const;

  // The reverse, for a vector. A word that all lanes share comes as a scalar.
  std::optional<std::pair<Expr, Expr>> WordsOf(const Expr& meaning) const;

  std::string_view name;
  std::string_view feature;
  DType first;
  DType second;
  int lanes;
  // Cycles for one vector, with its addition to the accumulator.
  double cost;
  std::string_view llvm_intrinsic;
};

List<DotInstruction> AllDotInstructions();

// Those that `target` has, for its own width of vector.
std::vector<DotInstruction> DotInstructionsOf(const TargetDescription& target);

}  // namespace weft

#endif  // WEFT_TARGET_INSTRUCTIONS_H_
