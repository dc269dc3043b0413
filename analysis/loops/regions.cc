#include "analysis/loops/regions.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/walk.h"

namespace weft {
namespace {

// Far above any memory, and far enough below overflow to multiply two.
constexpr int64_t kHuge = int64_t{1} << 31;

Toward Opposite(Toward toward) {
  return toward == Toward::kLeast ? Toward::kGreatest : Toward::kLeast;
}

struct Bounder {
  const Var& var;
  const Expr& first;
  const Expr& last;

  Expr OfSum(const Expr& expr, Toward toward) const {
    if (!Uses(expr, var)) return expr;
    const Polynomial sum = Polynomial::Of(expr);
    Expr total = Index(sum.constant());
    for (const Polynomial::Term& term : sum.terms()) {
      Expr factor = Product(term.atoms);
      if (Uses(factor, var))
        factor =
            OfAtom(factor, term.coefficient > 0 ? toward : Opposite(toward));
      if (!factor) return {};
      total = std::move(total) + (factor * term.coefficient);
    }
    return CanonicalDimension(total);
  }

  Expr OfAtom(const Expr& atom, Toward toward) const {
    if (atom == var) return toward == Toward::kLeast ? first : last;
    const auto* binary = atom.TryAs<Binary>();
    if (binary == nullptr) return {};
    const BinaryOp op = binary->op();
    const Expr& rhs = binary->rhs();
    const bool is_extreme = op == BinaryOp::kMin || op == BinaryOp::kMax;
    if (!is_extreme && (!IsDivision(op) || AsInt(rhs).value_or(0) <= 0))
      return {};
    if (op == BinaryOp::kFloorMod || op == BinaryOp::kMod) {
      if (toward == Toward::kGreatest) return rhs - 1;
      return op == BinaryOp::kMod ? 1 - rhs : Index(0);
    }
    const Expr a = OfSum(binary->lhs(), toward);
    const Expr b = OfSum(rhs, toward);
    return a && b ? Arithmetic(op, a, b) : Expr();
  }
};

Expr BoundOnPath(Expr index, List<Enclosure> path, Toward toward,
                 const Surroundings& around) {
  for (const Enclosure& enclosure : std::views::reverse(path)) {
    if (!enclosure.var || !Uses(index, enclosure.var)) continue;
    if (!enclosure.first) return {};
    index = BoundOver(index, enclosure.var, enclosure.first, enclosure.last,
                      toward);
    if (!index || !IsStable(index)) return {};
  }
  // It is evaluated even where no access is made.
  const bool may_overflow = Any(index, [&](const Expr& part) {
    const int64_t number = AsInt(part).value_or(0);
    return number < -kHuge || number > kHuge ||
           around.facts().MayOverflow(part);
  });
  return may_overflow || around.HasInvented(index) ? Expr() : index;
}

Expr Widened(const Expr& known, const Expr& next, Toward toward, Facts& facts) {
  if (!known) return next;
  const bool is_least = toward == Toward::kLeast;
  if (facts.ProveLessOrEqual(known, next)) return is_least ? known : next;
  if (facts.ProveLessOrEqual(next, known)) return is_least ? next : known;
  return is_least ? Min(known, next) : Max(known, next);
}

AxisRange RangeAlong(List<const Access*> accesses, size_t axis,
                     const Expr& extent, Surroundings& around) {
  Facts& facts = around.facts();
  AxisRange range = {Expr(), Expr(), true, std::nullopt};
  for (const Access* access : accesses) {
    const auto bound = [&](Toward toward) {
      return access->position ? BoundOnPath(access->indices[axis], access->path,
                                            toward, around)
                              : Expr();
    };
    const Expr first = bound(Toward::kLeast);
    const Expr last = bound(Toward::kGreatest);
    if (first && last) {
      range.first = Widened(range.first, first, Toward::kLeast, facts);
      range.last = Widened(range.last, last, Toward::kGreatest, facts);
    }
    if (!first || !last || !IsStable(range.first) || !IsStable(range.last)) {
      range = {Index(0), CanonicalDimension(extent - 1), false, std::nullopt};
      break;
    }
  }
  const Interval span =
      facts.Bounds(Polynomial::Of(Sub(range.last, range.first)));
  const int64_t most =
      std::min(std::min(span.max, kHuge) + 1, facts.Bounds(extent).max);
  if (most < kHuge) range.most = std::max<int64_t>(most, 0);
  return range;
}

}  // namespace

Expr BoundOver(const Expr& expr, const Var& var, const Expr& first,
               const Expr& last, Toward toward) {
  return Bounder{var, first, last}.OfSum(expr, toward);
}

std::optional<Box> BoxOf(const Accesses& accesses, const Var& buffer,
                         Touching touching, Surroundings& around) {
  std::vector<const Access*> chosen;
  for (const Access& access : accesses.list) {
    const bool fits = touching == Touching::kAll ||
                      access.is_write == (touching == Touching::kWrites);
    if (access.buffer == buffer && fits) chosen.push_back(&access);
  }
  if (chosen.empty()) return std::nullopt;
  Box box;
  for (const Expr& extent : DimsOf(buffer))
    box.push_back(RangeAlong(chosen, box.size(), extent, around));
  return box;
}

std::vector<Var> OuterBuffers(const Accesses& accesses) {
  std::vector<Var> buffers;
  for (const Access& access : accesses.list) {
    if (std::ranges::find(access.path, access.buffer, &Enclosure::var) ==
            access.path.end() &&
        Uses(access.node, access.buffer) &&
        std::ranges::find(buffers, access.buffer) == buffers.end()) {
      buffers.push_back(access.buffer);
    }
  }
  return buffers;
}

std::optional<int64_t> MostBytes(const Box& box, DType dtype) {
  int64_t bytes = ByteWidth(dtype);
  for (const AxisRange& range : box) {
    if (!range.most || __builtin_mul_overflow(bytes, *range.most, &bytes))
      return std::nullopt;
  }
  return bytes;
}

std::optional<int64_t> Footprint(const Accesses& accesses,
                                 Surroundings& around) {
  if (!accesses.is_complete) return std::nullopt;
  int64_t total = 0;
  for (const Var& buffer : OuterBuffers(accesses)) {
    const std::optional<Box> box =
        BoxOf(accesses, buffer, Touching::kAll, around);
    const std::optional<int64_t> bytes =
        box ? MostBytes(*box, buffer.dtype()) : 0;
    if (!bytes || __builtin_add_overflow(total, *bytes, &total))
      return std::nullopt;
  }
  return total;
}

}  // namespace weft
