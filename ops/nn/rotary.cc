// Rotary position embedding. A pair is element i and element i + width / 2, or
// if it is interleaved, two neighbours.

#include <cstddef>

#include "ir/algebra/polynomial.h"
#include "ops/formula.h"

namespace weft::formula {
namespace {

Array Rotary(const Arguments& call) {
  const Array whole = call[0].OfFloats().Widened();
  const Dim width = call.Find("width") ? Dim(call.Int("width")) : whole.dim(-1);
  Require(And(Eq(FloorMod(width, 2), 0),
              And(Ge(width, 0), Le(width, whole.dim(-1)))),
          "the rotated width must be even, and fit in a head");
  const Array x = whole.Slice(-1, 0, width);
  const Dim half = FloorDiv(width, 2);
  const bool is_interleaved = call.Flag("interleaved");
  const Array a = x.Slice(-1, 0, half, is_interleaved ? 2 : 1);
  const Array b =
      is_interleaved ? x.Slice(-1, 1, half, 2) : x.Slice(-1, half, half);
  const auto paired = [&](const Array& first, const Array& second) {
    const Array both =
        is_interleaved ? Concat({first.Unsqueeze(-1), second.Unsqueeze(-1)}, -1)
                       : Concat({first, second}, -1);
    return both.Reshape(x.dims());
  };

  const bool has_full_tables = SameDimension(call[1].dim(-1), width);
  const auto table = [&](size_t arg) {
    return call[arg]
        .OfFloats()
        .OfShape(
            Join({call[arg].dims(0, -1), {has_full_tables ? width : half}}))
        .Cast(x.dtype());
  };
  const Array cosines = table(1);
  const Array sines = table(2);
  Array y = has_full_tables ? (x * cosines) + (paired(-b, a) * sines)
                            : paired((cosines * a) - (sines * b),
                                     (sines * a) + (cosines * b));
  if (!SameDimension(width, whole.dim(-1)))
    y = Concat({y, whole.Slice(-1, width, whole.dim(-1) - width)}, -1);
  return y.Cast(call.dtype(0)).OfShape(whole.dims());
}

const bool kRegistered = RegisterOps({
    Composite(
        {.name = "rotary",
         .summary = "Rotates pairs of the last axis. The tables have an angle "
                    "for each pair, or for each element.",
         .operands = {{"x"}, {"cosines"}, {"sines"}},
         .attributes = {{"interleaved", AttributeKind::kBool, Bool(false)},
                        {.name = "width",
                         .kind = AttributeKind::kInt,
                         .optional = true}}},
        Rotary),
});

}  // namespace
}  // namespace weft::formula
