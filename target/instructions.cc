#include "target/instructions.h"

#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/structural.h"

namespace weft {
namespace {

using enum DType;

// clang-format off
constexpr DotInstruction kDotInstructions[] = {
  // name      feature       types       lanes cost
  {"pmaddwd",  "x86_64",     kI16, kI16,  4,   1.0, "llvm.x86.sse2.pmadd.wd"},
  {"vpmaddwd", "avx2",       kI16, kI16,  8,   0.7, "llvm.x86.avx2.pmadd.wd"},
  {"vpmaddwd", "avx512bw",   kI16, kI16, 16,   1.0, "llvm.x86.avx512.pmaddw.d.512"},
  {"vpdpwssd", "avxvnni",    kI16, kI16,  8,   0.5, "llvm.x86.avx512.vpdpwssd.256"},
  {"vpdpwssd", "avx512vnni", kI16, kI16, 16,   0.5, "llvm.x86.avx512.vpdpwssd.512"},
  {"vpdpbusd", "avxvnni",    kU8,  kI8,   8,   0.5, "llvm.x86.avx512.vpdpbusd.256"},
  {"vpdpbusd", "avx512vnni", kU8,  kI8,  16,   0.5, "llvm.x86.avx512.vpdpbusd.512"},
  {"sdot",     "dotprod",    kI8,  kI8,   4,   0.5, "llvm.aarch64.neon.sdot"},
  {"udot",     "dotprod",    kU8,  kU8,   4,   0.5, "llvm.aarch64.neon.udot"},
  {"usdot",    "i8mm",       kU8,  kI8,   4,   0.5, "llvm.aarch64.neon.usdot"},
};
// clang-format on

// Element `position` of those of type `dtype` that `word` holds.
Expr ElementOf(const Expr& word, DType dtype, int position) {
  const int shift = position * BitWidth(dtype);
  return Cast(kI32, Cast(dtype, shift == 0 ? word
                                           : Binary(BinaryOp::kShiftRight, word,
                                                    IntConst(kI32, shift))));
}

// Vectorising may put a broadcast around any part that all lanes share.
const Expr& UnderBroadcast(const Expr& expr) {
  return expr.Is<Broadcast>() ? expr.As<Broadcast>().value() : expr;
}

// The reverse of `ElementOf`, or null.
Expr WordOf(const Expr& element, DType dtype, int position) {
  Expr word = UnderBroadcast(element);
  for (const DType cast : {kI32, dtype}) {
    if (!word.Is<Cast>() || word.dtype() != cast) return {};
    word = Expr(UnderBroadcast(word.As<Cast>().value()));
  }
  if (word.dtype() != kI32) return {};
  if (position == 0) return word;
  const auto* shift = word.TryAs<BinaryOf<BinaryOp::kShiftRight>>();
  return shift != nullptr && AsInt(UnderBroadcast(shift->rhs())) ==
                                 position * BitWidth(dtype)
             ? UnderBroadcast(shift->lhs())
             : Expr();
}

}  // namespace

Expr DotInstruction::Meaning(const Expr& first_word,
                             const Expr& second_word) const {
  Expr sum;
  for (int i = 0; i < group(); ++i) {
    const Mul product(ElementOf(first_word, first, i),
                      ElementOf(second_word, second, i));
    sum = sum ? Add(sum, product) : Expr(product);
  }
  return sum;
}

std::optional<std::pair<Expr, Expr>> DotInstruction::WordsOf(
    const Expr& meaning) const {
  if (meaning.type() != ScalarType(kI32, lanes)) return std::nullopt;
  std::optional<std::pair<Expr, Expr>> words;
  Expr rest = meaning;
  for (int i = group(); i-- > 0;) {
    if (i > 0 && !rest.Is<Add>()) return std::nullopt;
    const Expr product = i > 0 ? rest.As<Add>().rhs() : rest;
    if (i > 0) rest = Expr(rest.As<Add>().lhs());
    if (!product.Is<Mul>()) return std::nullopt;
    const Expr x = WordOf(product.As<Mul>().lhs(), first, i);
    const Expr y = WordOf(product.As<Mul>().rhs(), second, i);
    if (!x || !y ||
        (words && (!StructuralEqual(x, words->first) ||
                   !StructuralEqual(y, words->second))))
      return std::nullopt;
    words = {x, y};
  }
  return words;
}

List<DotInstruction> AllDotInstructions() { return kDotInstructions; }

std::vector<DotInstruction> DotInstructionsOf(const TargetDescription& target) {
  std::vector<DotInstruction> found;
  for (const DotInstruction& instruction : kDotInstructions) {
    if (target.Has(instruction.feature) &&
        instruction.lanes * 4 == target.vector_bytes)
      found.push_back(instruction);
  }
  return found;
}

}  // namespace weft
