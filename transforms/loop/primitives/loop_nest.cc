#include "transforms/loop/primitives/loop_nest.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"

namespace weft {
namespace {

bool IsFixedOnEntry(const For& loop, List<Loop> outer) {
  const auto is_fixed = [&](const Expr& bound) {
    return IsDimension(bound) &&
           std::ranges::none_of(outer, [&](const Loop& around) {
             return Uses(bound, around.var);
           });
  };
  return is_fixed(loop.begin()) && is_fixed(loop.end()) &&
         AsInt(loop.step()) > 0;
}

// How many leading statements of `body` affect only buffers that it allocates.
size_t PrivatePrefix(List<Stmt> body) {
  absl::flat_hash_set<Var> own;
  size_t length = 0;
  for (size_t i = 0; i < body.size(); ++i) {
    Walk(body[i], [&](const Alloc& alloc) { own.insert(alloc.buffer()); });
    const bool escapes = Any(body[i], [&](const Node& node) {
      return node.Is<Call>() || node.Is<Return>() ||
             (node.Is<Store>() && !own.contains(node.As<Store>().buffer()));
    });
    if (escapes) break;
    if (!body[i].Is<Let>()) length = i + 1;
  }
  return length;
}

Stmt Clamped(const Stmt& body, const Var& var, const Expr& position,
             const Expr& extent) {
  const List<Stmt> stmts = StatementsOf(body);
  const size_t prefix = PrivatePrefix(stmts);
  // One substitution for both parts, since the second uses what the first
  // defines.
  const Var clamped = var.Fresh();
  const Stmt rest = If(Lt(var, extent), Sequence(stmts.subspan(prefix)));
  return Substitute(
      Sequence({Substitute(Sequence(stmts.first(prefix)), var, clamped), rest}),
      {{clamped, Min(position, extent - 1)}, {var, position}});
}

}  // namespace

LoopNest LoopNest::Of(Stmt root, absl::FunctionRef<bool(const For&)> accept) {
  std::vector<Loop> loops;
  std::vector<Replacement> originals;
  while (root.Is<For>()) {
    const For loop = root.As<For>();
    if (!accept(loop) || !IsFixedOnEntry(loop, loops)) break;
    loops.push_back({loop.var(),
                     ExtentOf(loop.begin(), loop.end(), loop.step()),
                     loop.for_kind()});
    originals.emplace_back(loop.var(),
                           loop.begin() + (loop.var() * loop.step()));
    root = loop.body();
  }
  return {std::move(loops), Substitute(std::move(root), originals)};
}

LoopNest LoopNest::Of(Stmt root) {
  return Of(std::move(root), [](const For& /*loop*/) { return true; });
}

size_t LoopNest::PositionOf(const Var& var) const {
  const auto found = std::ranges::find(loops_, var, &Loop::var);
  WEFT_CHECK(found != loops_.end(), "no loop over ", var.name());
  return found - loops_.begin();
}

const Loop& LoopNest::loop(const Var& var) const {
  return loops_[PositionOf(var)];
}

void LoopNest::set_kind(const Var& var, ForKind kind) {
  loops_[PositionOf(var)].kind = kind;
}

LoopNest::Parts LoopNest::Split(const Var& var, int64_t factor, Tail tail) {
  const Loop whole = loop(var);
  Loop outer = {IndexVar(whole.var.name() + "o"), CeilDiv(whole.extent, factor),
                whole.kind};
  Loop inner = {IndexVar(whole.var.name() + "i"), Index(factor), whole.kind};
  const Expr position = (outer.var * factor) + inner.var;
  const auto exact =
      Polynomial::Of(whole.extent).ExactlyDividedBy(Polynomial(factor));
  if (exact) {
    outer.extent = exact->ToExpr();
  } else if (tail == Tail::kShorten) {
    inner.extent = Min(factor, whole.extent - (outer.var * factor));
  } else if (tail == Tail::kGuard) {
    body_ = If(Lt(whole.var, whole.extent), std::move(body_));
  }
  body_ = !exact && tail == Tail::kClamp
              ? Clamped(body_, whole.var, position, whole.extent)
              : Substitute(std::move(body_), whole.var, position);
  return Replace(whole.var, outer, inner, position);
}

LoopNest::Parts LoopNest::Split(const Var& var, const Expr& factor) {
  if (const std::optional<int64_t> known = AsInt(factor))
    return Split(var, *known, Tail::kShorten);
  const Loop whole = loop(var);
  const Loop outer = {IndexVar(whole.var.name() + "o"),
                      CeilDiv(whole.extent, factor), whole.kind};
  const Loop inner = {IndexVar(whole.var.name() + "i"),
                      Min(factor, whole.extent - (outer.var * factor)),
                      whole.kind};
  const Expr position = (outer.var * factor) + inner.var;
  body_ = Substitute(std::move(body_), whole.var, position);
  return Replace(whole.var, outer, inner, position);
}

LoopNest::Parts LoopNest::Replace(const Var& var, const Loop& outer,
                                  const Loop& inner, const Expr& position) {
  const size_t at = PositionOf(var);
  for (Loop& loop : loops_)
    loop.extent = Substitute(loop.extent, var, position);
  loops_[at] = inner;
  loops_.insert(loops_.begin() + static_cast<ptrdiff_t>(at), outer);
  return {outer.var, inner.var};
}

Var LoopNest::Fuse(List<Var> vars) {
  if (vars.size() == 1) return vars[0];
  const size_t first = PositionOf(vars[0]);
  Loop fused = {IndexVar(vars.front().name() + "_" + vars.back().name()),
                Expr(), loops_[first].kind};
  std::vector<Expr> extents;
  for (size_t i = 0; i < vars.size(); ++i) {
    WEFT_CHECK(PositionOf(vars[i]) == first + i,
               "fused loops must be adjacent");
    extents.push_back(loops_[first + i].extent);
    if (loops_[first + i].kind != fused.kind) fused.kind = ForKind::kSerial;
  }
  fused.extent = CanonicalDimension(Product(extents));
  const std::vector<Expr> digits = SplitIndex(fused.var, extents);
  std::vector<Replacement> replacements;
  replacements.reserve(vars.size());
  for (size_t i = 0; i < vars.size(); ++i) {
    replacements.emplace_back(vars[i], digits[i]);
  }

  const auto begin = loops_.begin() + static_cast<ptrdiff_t>(first);
  *begin = fused;
  loops_.erase(begin + 1, begin + std::ssize(vars));
  for (Loop& loop : loops_) loop.extent = Substitute(loop.extent, replacements);
  body_ = Substitute(std::move(body_), replacements);
  return fused.var;
}

void LoopNest::MoveInnermost(List<Var> vars) {
  for (const Var& var : vars) {
    const auto at = loops_.begin() + static_cast<ptrdiff_t>(PositionOf(var));
    std::rotate(at, at + 1, loops_.end());
  }
}

std::vector<Loop> LoopNest::TakeOuter(size_t count) {
  const auto end = loops_.begin() + static_cast<ptrdiff_t>(count);
  std::vector<Loop> outer(loops_.begin(), end);
  loops_.erase(loops_.begin(), end);
  return outer;
}

std::vector<Loop> LoopNest::TakeBlocks(int64_t most) {
  size_t outer = loops_.size();
  for (; outer > 0; --outer) {
    const Loop loop = loops_[outer - 1];
    const int64_t extent =
        std::max<int64_t>(1, EstimateTrips({loop}, INT64_MAX));
    if (extent > most) {
      if (most > 1)
        Split(loop.var, EvenFactor(loop.extent, most), Tail::kShorten);
      break;
    }
    most /= extent;
  }
  return TakeOuter(outer);
}

Stmt LoopNest::Build() const {
  Stmt nest = body_;
  for (size_t i = loops_.size(); i-- > 0;) {
    const Loop& loop = loops_[i];
    nest = AsInt(loop.extent) == 1
               ? Substitute(std::move(nest), loop.var, Index(0))
               : For(loop.var, loop.extent, std::move(nest), loop.kind);
  }
  return nest;
}

std::vector<Var> VariablesOf(List<Loop> loops) {
  std::vector<Var> vars;
  for (const Loop& loop : loops) vars.push_back(loop.var);
  return vars;
}

int64_t EvenFactor(const Expr& extent, int64_t most) {
  const std::optional<int64_t> known = AsInt(extent);
  if (!known || *known == 0) return most;
  const int64_t parts = ((*known - 1) / most) + 1;
  return ((*known - 1) / parts) + 1;
}

int64_t EstimateTrips(List<Loop> loops, int64_t guess) {
  // Saturates far below the limit, so that callers can scale it.
  constexpr int64_t kHuge = int64_t{1} << 30;
  int64_t trips = 1;
  for (const Loop& loop : loops) {
    const auto* least = loop.extent.TryAs<BinaryOf<BinaryOp::kMin>>();
    const Expr& bound =
        least != nullptr
            ? (least->lhs().Is<IntConst>() ? least->lhs() : least->rhs())
            : loop.extent;
    trips =
        std::min(kHuge, trips * std::min(kHuge, AsInt(bound).value_or(guess)));
  }
  return trips;
}

}  // namespace weft
