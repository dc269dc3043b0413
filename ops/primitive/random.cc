// Random numbers from a counter. An element is a hash of a key and of its own
// position, so it is the same on any target and any number of threads.

#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>

#include "ops/formula.h"

namespace weft::formula {
namespace {

Array Word(uint64_t bits) { return Array::Of(Dim(bits), DType::kU64); }

Array ShiftedRight(const Array& x, int count) {
  return Apply("shift_right", {x, Word(count)});
}

// The output function of the generator SplitMix64.
Array Mixed(Array x) {
  x = Apply("bit_xor", {x, ShiftedRight(x, 30)}) * Word(0xBF58476D1CE4E5B9);
  x = Apply("bit_xor", {x, ShiftedRight(x, 27)}) * Word(0x94D049BB133111EB);
  return Apply("bit_xor", {x, ShiftedRight(x, 31)});
}

Array Hash(const Array& key, const Array& counter) {
  if (key.OfRank(0, "the key").dtype() != DType::kU64)
    Fail("the key must be a u64");
  return Mixed(Mixed(key) +
               ((counter.Cast(DType::kU64) + 1) * Word(0x9E3779B97F4A7C15)));
}

Array SplitKey(const Arguments& call) { return Hash(call[0], call[1]); }

// The top bits of the hash fill the mantissa, so the result is exact.
Array Uniform(const Array& key, const Arguments& call) {
  const Dims dims = call.ShapeAt(1);
  const Array bits = Hash(key, Array::Iota(Product(dims))).Reshape(dims);
  const Type to = call.TypeArgument("to");
  if (to.IsScalar(DType::kF64))
    return ShiftedRight(bits, 11).Cast(DType::kI64).Cast(DType::kF64) * 0x1p-53;
  if (!to.IsScalar(DType::kF32)) Fail("`to` must be f32 or f64");
  return ShiftedRight(bits, 40).Cast(DType::kI32).Cast(DType::kF32) * 0x1p-24;
}

Array RandomUniform(const Arguments& call) { return Uniform(call[0], call); }

// The Box-Muller transform.
Array RandomNormal(const Arguments& call) {
  const Array radius =
      ((1 - Uniform(Hash(call[0], Word(0)), call)).Map("log") * -2).Map("sqrt");
  const Array angle =
      Uniform(Hash(call[0], Word(1)), call) * (2 * std::numbers::pi);
  return radius * angle.Map("cos");
}

OpDefinition Distribution(std::string_view name, std::string_view summary,
                          Formula formula) {
  return Composite({.name = name,
                    .summary = summary,
                    .operands = {{"key"}, {"shape", OperandKind::kShape}},
                    .attributes = {{"to", AttributeKind::kType,
                                    TypeValue(ScalarType(DType::kF32))}}},
                   std::move(formula));
}

const bool kRegistered = RegisterOps({
    Composite({.name = "split_key",
               .summary = "An independent u64 key for each integer.",
               .operands = {{"key"}, {"numbers"}}},
              SplitKey),
    Distribution("random_uniform",
                 "Numbers from 0 to just below 1, which follow from a u64 key.",
                 RandomUniform),
    Distribution("random_normal",
                 "Standard normal numbers, which follow from a u64 key.",
                 RandomNormal),
});

}  // namespace
}  // namespace weft::formula
