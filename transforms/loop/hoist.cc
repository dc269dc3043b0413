#include "transforms/loop/hoist.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/loops/dependences.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/mutator.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/simplify/overflow.h"

namespace weft {
namespace {

class Hoister : public Mutator<Hoister> {
 public:
  Hoister(const For& loop, Site& site)
      : loop_(loop), site_(site), accesses_(CollectAccesses(loop, site)) {
    Walk<Sharing::kDag>(loop, [&](const Definition& inner) {
      inner_.insert(inner.var());
      Walk<Sharing::kDag>(inner.var().type(),
                          [&](const Var& size) { sizes_.insert(size); });
    });
  }

  const std::vector<Stmt>& lets() const { return lets_; }

  static Type Visit(Type type) { return type; }
  static Attributes Visit(Attributes attributes) { return attributes; }

  Stmt Visit(const Let& let) {
    const Expr value = Mutate(let.value());
    if (value.Is<Var>() && value != let.value() &&
        !inner_.contains(value.As<Var>()) && !sizes_.contains(let.var())) {
      Remap(let.var(), value);
      return Nop();
    }
    Let same = let;
    if (value != let.value()) same.set_value(value);
    return same;
  }

  Stmt Visit(Store store) {
    // Reading an element that is only copied could fail.
    const auto* source = store.value().TryAs<Load>();
    if (source != nullptr && !site_.IsSurelyWritten(source->buffer().As<Var>()))
      copied_.insert(*source);
    return MutateChildren(std::move(store));
  }

  Node Visit(Node node) {
    if (node.Is<Var>()) return MutateChildren(std::move(node));
    if (node.Is<Expr>() && IsWorthMoving(node.As<Expr>()) &&
        IsInvariant(node)) {
      if (Expr moved = Move(node.As<Expr>())) return moved;
    }
    for (size_t slot = 0; slot < node.info().slots.size(); ++slot) {
      const bool outer = std::exchange(
          is_certain_, is_certain_ && IsAlwaysEvaluated(node, slot));
      MutateSlot(node, slot);
      is_certain_ = outer;
    }
    // What follows these may count on them, or may not run.
    has_stopped_ |= node.Is<Assert>() || node.Is<Return>() || node.Is<Call>() ||
                    node.Is<While>() || node.Is<Cfg>();
    // A let that has moved can make its users invariant.
    if (node.Is<Expr>() && IsWorthMoving(node.As<Expr>()) &&
        IsInvariant(node)) {
      if (Expr moved = Move(node.As<Expr>())) return moved;
    }
    return node;
  }

 private:
  bool IsWorthMoving(const Expr& expr) const {
    if (!expr.type().Is<ScalarType>() || expr.children().empty() ||
        copied_.contains(expr))
      return false;
    return (!expr.Is<Broadcast>() && !expr.Is<Ramp>()) ||
           !expr.children()[0].children().empty();
  }

  bool IsInvariant(const Node& node) {
    if (!node) return true;
    if (node.Is<Var>()) return !inner_.contains(node.As<Var>());
    if (const auto known = invariant_.find(node); known != invariant_.end())
      return known->second;
    bool is_invariant =
        !node.Is<Call>() && node.kind() < Kind::kFirstRegistered;
    if (node.Is<Reduce>() || node.Is<Block>()) {
      is_invariant =
          !Contains<Call>(node) &&
          std::ranges::none_of(
              FreeVariables(node),
              [&](const Var& var) { return inner_.contains(var); }) &&
          !Any(node, [&](const Load& load) { return MayChange(load); });
    } else {
      is_invariant = is_invariant &&
                     std::ranges::all_of(
                         node.children(),
                         [&](const Node& child) {
                           return WithStack([&] { return IsInvariant(child); });
                         }) &&
                     !(node.Is<Load>() && MayChange(node.As<Load>()));
    }
    return invariant_[node] = is_invariant;
  }

  bool MayChange(const Load& load) const {
    const Var& buffer = load.buffer().As<Var>();
    if (!buffer.is_mutable()) return false;
    if (!accesses_.is_complete) return true;
    if (!accesses_.Writes(site_.StorageOf(buffer).root)) return false;
    const auto is_written = [&](const Access& read) {
      return std::ranges::any_of(accesses_.list, [&](const Access& write) {
        if (!write.is_write || write.root != read.root) return false;
        const Conflict conflict(write, read, 0, site_);
        return !conflict.is_impossible() &&
               conflict.Where(Bool(true)).HasPoint() != false;
      });
    };
    // One that was rebuilt around a moved subscript is in no list.
    bool is_listed = false;
    for (const Access& read : accesses_.list) {
      if (read.node != load) continue;
      if (is_written(read)) return true;
      is_listed = true;
    }
    return !is_listed;
  }

  bool MayFail(const Expr& expr) const {
    return Any(expr, [&](const Expr& part) {
      if (part.Is<Load>() || part.Is<Checked>() || part.Is<Reduce>())
        return true;
      if (!part.type().Is<ScalarType>() || part.dtype() != DType::kIndex)
        return false;
      const auto* binary = part.TryAs<Binary>();
      if (binary == nullptr) return part.Is<Unary>() || part.Is<Ramp>();
      return part.lanes() > 1 || !SurelyFits(binary->op(), binary->lhs(),
                                             binary->rhs(), site_.facts());
    });
  }

  Expr Move(const Expr& expr) {
    if (const auto known = moved_.find(expr); known != moved_.end())
      return known->second;
    Expr value = expr;
    if (MayFail(expr)) {
      if (!is_certain_ || has_stopped_) return {};
      if (!site_.facts().ProveLess(loop_.begin(), loop_.end())) {
        value = Conditional(Lt(loop_.begin(), loop_.end()), expr,
                            Number(expr.type(), 0));
      }
    }
    const Var var("invariant", expr.type());
    lets_.push_back(WithSpan(Let(var, value), expr.span()));
    return moved_[expr] = var;
  }

  const For& loop_;
  Site& site_;
  Accesses accesses_;
  absl::flat_hash_set<Var> inner_;
  // Types are left as written, so what they name must stay.
  absl::flat_hash_set<Var> sizes_;
  absl::flat_hash_set<Expr> copied_;
  absl::flat_hash_map<Node, bool> invariant_;
  absl::flat_hash_map<Expr, Var, StructuralHasher, StructuralEquality> moved_;
  std::vector<Stmt> lets_;
  // Whether each iteration gets here, unless it has stopped.
  bool is_certain_ = true;
  bool has_stopped_ = false;
};

}  // namespace

Stmt HoistInvariants(const Stmt& body, Site& site) {
  return site.BottomUp(body, [&](const For& written) -> Stmt {
    std::vector<Stmt> bounds;
    const For loop = WithFixedBounds(written, bounds);
    Hoister hoister(loop, site);
    For rest = loop;
    rest.set_body(hoister.Mutate(loop.body()));
    const size_t count = hoister.lets().size();
    if (count == 0) return site.Remark(loop, "has nothing that can move out");
    site.Remark(loop, "loses ", count,
                count == 1 ? " invariant" : " invariants");
    return Sequence({Sequence(bounds), Sequence(hoister.lets()), rest});
  });
}

}  // namespace weft
