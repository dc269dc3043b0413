#include "analysis/loops/bounds.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "ir/arithmetic.h"

namespace weft {

BoundsVerdict JudgeSubscript(const Expr& index, const Expr& extent,
                             const Expr& predicate, int lanes,
                             Surroundings& around, bool wants_witness) {
  const Surroundings::Scope scope(around);
  around.EnterLane(lanes, predicate);
  const Expr at = around.Pin(index);
  const Expr is_outside = Or(Lt(at, 0), Ge(at, around.Pin(extent)));
  const auto failures = [&](IndexData data) {
    IntegerSet points = around.Reached(data);
    points.Require(is_outside);
    return points;
  };
  if (failures(IndexData::kMayWrap).HasPoint() == false)
    return {BoundsVerdict::kInRange};

  if (!wants_witness) return {BoundsVerdict::kUnknown};
  const IntegerSet exact = failures(IndexData::kIsExact);
  const bool is_followed =
      exact.is_exact() && around.knows_all() &&
      std::ranges::none_of(around.enclosures(), [](const Enclosure& e) {
        return e.is_loop && !e.first;
      });
  const auto point = is_followed ? exact.SmallPoint() : std::nullopt;
  if (!point) return {BoundsVerdict::kUnknown};
  std::string witness;
  for (const auto& [var, value] : *point) {
    if (around.IsOpaque(var)) return {BoundsVerdict::kUnknown};
    absl::StrAppend(&witness, witness.empty() ? "" : ", ", var.name(), " = ",
                    value);
  }
  return {BoundsVerdict::kOutOfRange, witness};
}

}  // namespace weft
