#include "transforms/lower/size_tasks.h"

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/match.h"
#include "ir/module.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/schedule/attributes.h"

namespace weft {
namespace {

// Operations on data, which take a few microseconds.
constexpr int64_t kLeastParallelWork = 24'000;
// A function such as `exp` counts as this many.
constexpr int64_t kWorkOfFunction = 12;

// Estimates the operations in one iteration of a loop, in terms of what is
// known before it.
class WorkEstimate {
 public:
  explicit WorkEstimate(const For& loop) {
    Walk<Sharing::kDag>(
        loop, [&](const Definition& own) { inner_.insert(own.var()); });
  }

  // Null if it cannot be told.
  Expr Of(const Stmt& stmt) const {
    if (const auto* loop = stmt.TryAs<For>()) {
      const Expr trips =
          UpperBound(CanonicalDimension(loop->end() - loop->begin()));
      const Expr body = WithStack([&] { return Of(loop->body()); });
      return trips && body ? Min(trips, kLeastParallelWork) *
                                 Min(body, kLeastParallelWork)
                           : Expr();
    }
    if (stmt.Is<While>() || stmt.Is<Cfg>()) return {};
    Expr work = Index(0);
    for (const Node& child : stmt.children()) {
      if (!child) continue;
      const Expr part = child.Is<Stmt>()
                            ? WithStack([&] { return Of(child.As<Stmt>()); })
                            : Operations(child);
      if (!part) return {};
      work = stmt.Is<If>() ? Max(work, part) : work + part;
    }
    return work;
  }

 private:
  static Expr Operations(const Node& code) {
    int64_t count = 0;
    const bool is_plain = Walk<Sharing::kDag>(code, [&](const Expr& part) {
      if (!part.children().empty() && !part.Is<Var>() &&
          part.type().Is<ScalarType>() && part.dtype() != DType::kIndex)
        count += part.Is<Unary>() && part.As<Unary>().op() > UnaryOp::kSqrt
                     ? kWorkOfFunction * ((part.lanes() + 7) / 8)
                     : 1;
      return part.Is<Reduce>() || part.Is<Call>() ? WalkStep::kStop
                                                  : WalkStep::kContinue;
    });
    return is_plain ? Index(count) : Expr();
  }

  Expr UpperBound(const Expr& trips) const {
    if (IsDimension(trips) &&
        !Any(trips, [&](const Var& var) { return inner_.contains(var); }))
      return trips;
    const auto* least = trips.TryAs<BinaryOf<BinaryOp::kMin>>();
    if (least == nullptr) return {};
    const Expr bound = UpperBound(least->lhs());
    return bound ? bound : UpperBound(least->rhs());
  }

  absl::flat_hash_set<Var> inner_;
};

Stmt WithGrain(const For& loop) {
  const Expr work = AsInt(loop.begin()) == 0 && AsInt(loop.step()) == 1 &&
                            IsDimension(loop.end())
                        ? WorkEstimate(loop).Of(loop)
                        : Expr();
  if (!work) return loop;
  For serial = loop;
  serial.set_for_kind(ForKind::kSerial);
  if (const std::optional<int64_t> known = AsInt(work))
    return *known < kLeastParallelWork ? serial : loop;

  const Var grain = IndexVar("grain");
  const Var first = IndexVar("first");
  serial.set_begin(first);
  serial.set_end(first + grain);
  return Scope(Sequence(
      {Let(grain,
           Select(Lt(work, kLeastParallelWork), Max(loop.end(), 1), Index(1))),
       For(first, Index(0), loop.end(), grain, serial, ForKind::kParallel)}));
}

}  // namespace

Function SizeTasks(Function kernel) {
  if (!IsGenerated(kernel) || IsScheduled(kernel)) return kernel;
  RewriteInPlace(
      kernel, Before{[](const For& loop) {
        return loop.for_kind() == ForKind::kParallel ? WithGrain(loop) : Stmt();
      }});
  return kernel;
}

}  // namespace weft
