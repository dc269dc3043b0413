// The instructions that do part of a contraction. A schedule writes the meaning
// of one as ordinary IR, so the interpreter checks that schedule on any host,
// and the back end turns the meaning back into the instruction.

#ifndef WEFT_TARGET_INSTRUCTIONS_H_
#define WEFT_TARGET_INSTRUCTIONS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/interval.h"
#include "ir/nodes.h"
#include "target/target.h"

namespace weft {

// Half of a byte of `u8`, in the form that `OperandsOf` knows.
Expr Nibble(const Expr& byte, bool is_high);

// Where an instruction finds one operand.
struct DotOperand {
  enum class Part : uint8_t { kWhole, kLowNibble, kHighNibble };

  Interval values() const {
    return part == Part::kWhole ? Interval::Of(first.dtype()) : Interval{0, 15};
  }

  // Of the first elements. One that all lanes share is a scalar, and it may
  // have a narrower dtype than the instruction takes.
  Load first;
  Part part = Part::kWhole;
};

// In each 32-bit lane, it multiplies `group()` consecutive narrow integers of
// one operand with those of the other, and adds the products. All of that
// wraps.
struct DotInstruction {
  int group() const { return 4 / ByteWidth(first); }

  // Whether it gives the exact sum for operands with these values.
  bool Suits(const Interval& firsts, const Interval& seconds) const;

  // The same with no saturation. The back end makes that of two instructions
  // that saturate, each with half of the first operand's elements.
  DotInstruction Exact() const {
    DotInstruction exact = *this;
    exact.saturates = false;
    return exact;
  }

  // What it adds to an accumulator, given the `i32` products.
  Expr Meaning(List<Expr> products) const;
  // The reverse, for a vector.
  std::optional<std::array<DotOperand, 2>> OperandsOf(
      const Expr& meaning) const;

  std::string_view name;
  std::string_view feature;
  DType first;
  DType second;
  int lanes;
  // Cycles for one vector, with its addition to the accumulator.
  double cost;
  std::string_view llvm_intrinsic;
  // It adds pairs of products in 16 bits, where they saturate. A second
  // instruction, the one on `i16`, then adds the pairs.
  bool saturates = false;
};

List<DotInstruction> AllDotInstructions();

// Those that `target` has, for its own width of vector, the cheapest first.
std::vector<DotInstruction> DotInstructionsOf(const TargetDescription& target);

// The one of those that has this name.
std::optional<DotInstruction> FindDotInstruction(
    const TargetDescription& target, std::string_view name);

}  // namespace weft

#endif  // WEFT_TARGET_INSTRUCTIONS_H_
