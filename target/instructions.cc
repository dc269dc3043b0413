#include "target/instructions.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft {
namespace {

using enum DType;

// clang-format off
constexpr DotInstruction kDotInstructions[] = {
  // name      feature       types       lanes cost
  {"pmaddwd",  "x86_64",     kI16, kI16,  4,   1.0, "llvm.x86.sse2.pmadd.wd"},
  {"vpmaddwd", "avx2",       kI16, kI16,  8,   0.7, "llvm.x86.avx2.pmadd.wd"},
  {"vpmaddwd", "avx512bw",   kI16, kI16, 16,   1.0, "llvm.x86.avx512.pmaddw.d.512"},
  {"vpmaddubsw", "avx2",     kU8,  kI8,   8,   1.0, "llvm.x86.avx2.pmadd.ub.sw", true},
  {"vpmaddubsw", "avx512bw", kU8,  kI8,  16,   1.5, "llvm.x86.avx512.pmaddubs.w.512", true},
  {"vpdpwssd", "avxvnni",    kI16, kI16,  8,   0.5, "llvm.x86.avx512.vpdpwssd.256"},
  {"vpdpwssd", "avx512vnni", kI16, kI16, 16,   0.5, "llvm.x86.avx512.vpdpwssd.512"},
  {"vpdpbusd", "avxvnni",    kU8,  kI8,   8,   0.5, "llvm.x86.avx512.vpdpbusd.256"},
  {"vpdpbusd", "avx512vnni", kU8,  kI8,  16,   0.5, "llvm.x86.avx512.vpdpbusd.512"},
  {"sdot",     "dotprod",    kI8,  kI8,   4,   0.5, "llvm.aarch64.neon.sdot"},
  {"udot",     "dotprod",    kU8,  kU8,   4,   0.5, "llvm.aarch64.neon.udot"},
  {"usdot",    "i8mm",       kU8,  kI8,   4,   0.5, "llvm.aarch64.neon.usdot"},
};
// clang-format on

bool Holds(DType dtype, const Interval& values) {
  return Interval::Of(dtype).Hull(values) == Interval::Of(dtype);
}

const Expr& InEachLane(const Expr& value) {
  return value.Is<Broadcast>() ? value.As<Broadcast>().value() : value;
}

// What one factor of a product reads. Its load is null if it is no operand.
DotOperand OperandIn(const Expr& factor) {
  const auto* cast = InEachLane(factor).TryAs<Cast>();
  if (cast == nullptr) return {};
  Expr value = cast->value();
  DotOperand::Part part = DotOperand::Part::kWhole;
  if (const auto* half = cast->value().TryAs<Binary>();
      half != nullptr && half->dtype() == kU8) {
    const std::optional<int64_t> number = AsInt(InEachLane(half->rhs()));
    if (half->op() == BinaryOp::kBitAnd && number == 15)
      part = DotOperand::Part::kLowNibble;
    if (half->op() == BinaryOp::kShiftRight && number == 4)
      part = DotOperand::Part::kHighNibble;
    if (part != DotOperand::Part::kWhole) value = half->lhs();
  }
  const auto* load = value.TryAs<Load>();
  const bool is_plain = load != nullptr && IsInteger(load->dtype()) &&
                        !load->predicate() && !load->indices().empty() &&
                        !Contains<Call>(*load) && !Contains<Checked>(*load);
  return {is_plain ? *load : Load(), part};
}

// Whether each lane of `load` is `distance` elements after that of `first`, and
// the lanes are `group` elements apart.
bool Follows(const Load& load, const Load& first, int distance, int group) {
  const size_t last = first.indices().size() - 1;
  if (load.buffer() != first.buffer() || load.lanes() != first.lanes())
    return false;
  for (size_t axis = 0; axis < last; ++axis) {
    if (load.indices()[axis].lanes() > 1 ||
        !StructuralEqual(load.indices()[axis], first.indices()[axis]))
      return false;
  }
  const auto start = [&](const Expr& index) {
    if (index.lanes() == 1) return index;
    return index.Is<Ramp>() && AsInt(index.As<Ramp>().stride()) == group
               ? index.As<Ramp>().base()
               : Expr();
  };
  const Expr from = start(first.indices()[last]);
  return from && SameDimension(start(load.indices()[last]), from + distance);
}

}  // namespace

Expr Nibble(const Expr& byte, bool is_high) {
  return Binary(is_high ? BinaryOp::kShiftRight : BinaryOp::kBitAnd, byte,
                Number(byte.type(), is_high ? 4 : 15));
}

bool DotInstruction::Suits(const Interval& firsts,
                           const Interval& seconds) const {
  if (!Holds(first, firsts) || !Holds(second, seconds)) return false;
  const Interval product =
      ApplyToIntervals(BinaryOp::kMul, firsts, seconds).interval;
  return !saturates || Holds(kI16, {2 * product.min, 2 * product.max});
}

Expr DotInstruction::Meaning(List<Expr> products) const {
  Expr sum;
  for (size_t i = 0; i < products.size(); i += saturates ? 2 : 1) {
    const Expr term =
        saturates
            ? Min(Max(Add(products[i], products[i + 1]), INT16_MIN), INT16_MAX)
            : products[i];
    sum = sum ? Add(sum, term) : term;
  }
  return sum;
}

std::optional<std::array<DotOperand, 2>> DotInstruction::OperandsOf(
    const Expr& meaning) const {
  if (meaning.type() != ScalarType(kI32, lanes) || !meaning.Is<Add>())
    return std::nullopt;
  std::vector<Expr> products;
  int budget = 8 * group();
  Walk(meaning, [&](const Expr& part) {
    if (part.Is<Mul>()) products.push_back(part);
    if (--budget < 0) return WalkStep::kStop;
    return part.Is<Binary>() && !part.Is<Mul>() ? WalkStep::kContinue
                                                : WalkStep::kSkip;
  });
  if (std::ssize(products) != group() ||
      !StructuralEqual(Meaning(products), meaning))
    return std::nullopt;
  std::array<DotOperand, 2> operands;
  for (size_t side = 0; side < 2; ++side) {
    for (int i = 0; i < group(); ++i) {
      const DotOperand own = OperandIn(products[i].children()[side].As<Expr>());
      if (i == 0) operands[side] = own;
      if (!own.first || own.part != operands[side].part ||
          !Holds(side == 0 ? first : second, own.values()) ||
          !Follows(own.first, operands[side].first, i, group()))
        return std::nullopt;
    }
  }
  return operands;
}

List<DotInstruction> AllDotInstructions() { return kDotInstructions; }

std::vector<DotInstruction> DotInstructionsOf(const TargetDescription& target) {
  std::vector<DotInstruction> found;
  for (const DotInstruction& instruction : kDotInstructions) {
    if (target.Has(instruction.feature) &&
        instruction.lanes * 4 == target.vector_bytes)
      found.push_back(instruction);
  }
  std::ranges::sort(found, {}, [](const DotInstruction& dot) {
    return std::pair(dot.cost, dot.name);
  });
  return found;
}

std::optional<DotInstruction> FindDotInstruction(
    const TargetDescription& target, std::string_view name) {
  const std::vector<DotInstruction> dots = DotInstructionsOf(target);
  const auto found = std::ranges::find(dots, name, &DotInstruction::name);
  return found != dots.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace weft
