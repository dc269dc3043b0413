#include "transforms/loop/primitives/vectorize.h"

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/arithmetic.h"
#include "ir/mutator.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/simplify/vectors.h"

namespace weft {
namespace {

bool IsUnsupported(const Node& node) {
  if (const auto* expr = node.TryAs<Expr>()) {
    return expr->lanes() > 1 || expr->Is<Call>() || expr->Is<Reduce>() ||
           expr->type().Is<TupleType>() || expr->type().Is<OpaqueType>() ||
           node.kind() >= Kind::kFirstRegistered;
  }
  if (const auto* alloc = node.TryAs<Alloc>()) {
    return alloc->condition() || alloc->allocator();
  }
  return node.Is<Stmt>() && !node.Is<Seq>() && !node.Is<Scope>() &&
         !node.Is<Let>() && !node.Is<Store>() && !node.Is<If>() &&
         !node.Is<For>() && !node.Is<Prefetch>();
}

bool MayFail(const Expr& expr) {
  return Any(expr, [](const Expr& part) {
    return part.Is<Load>() || part.Is<Checked>();
  });
}

// What is the same in every lane stays a scalar.
class Vectorizer : public Mutator<Vectorizer> {
 public:
  Vectorizer(const For& loop, int lanes) : lanes_(lanes) {
    Remap(loop.var(), Ramp(loop.begin(), loop.step(), lanes));
  }
  bool failed() const { return failed_; }

  static Expr Leave(Binary binary) {
    if (!AnyVaries(binary.children())) return binary;
    if (Expr ramp = RampArithmetic(binary.op(), binary.lhs(), binary.rhs())) {
      return ramp;
    }
    return Arithmetic(binary.op(), binary.lhs(), binary.rhs());
  }
  static Expr Leave(Compare compare) {
    if (!AnyVaries(compare.children())) return compare;
    return Comparison(compare.op(), compare.lhs(), compare.rhs());
  }
  static Expr Leave(Select select) {
    if (!AnyVaries(select.children())) return select;
    return Choose(select.condition(), select.if_true(), select.if_false());
  }

  Expr Visit(const Conditional& conditional) {
    return Branches(Mutate(conditional.condition()), conditional.if_true(),
                    conditional.if_false());
  }
  Expr Visit(const Logical& logical) {
    const bool is_and = logical.op() == LogicalOp::kAnd;
    Expr lhs = Mutate(logical.lhs());
    if (!MayFail(logical.rhs())) {
      return (is_and ? And : Or)(std::move(lhs), Mutate(logical.rhs()));
    }
    return is_and ? Branches(std::move(lhs), logical.rhs(), Bool(false))
                  : Branches(std::move(lhs), Bool(true), logical.rhs());
  }

  Expr Leave(Checked checked) {
    failed_ |= checked.extent().lanes() > 1;
    if (!NeedsMask(checked.children())) return checked;
    return WithSpan(Checked(Wide(checked.index()), checked.extent(),
                            Masked(checked.predicate())),
                    checked.span());
  }
  Expr Leave(Load load) {
    const bool is_own = own_buffers_.contains(load.buffer());
    if (!is_own && (load.indices().empty() || !NeedsMask(load.children()))) {
      // One of rank 0 has no subscript to carry a mask.
      failed_ |= AnyVaries(load.children()) ||
                 (MayAllBeOff() && load.buffer().As<Var>().is_mutable());
      return load;
    }
    return Load(load.buffer(), Subscripts(load.indices(), is_own),
                Masked(load.predicate()));
  }
  Stmt Leave(const Store& store) {
    const bool is_own = own_buffers_.contains(store.buffer());
    failed_ |= !is_own && !AnyVaries(store.indices());
    if (failed_) return store;
    return Store(store.buffer(), Subscripts(store.indices(), is_own),
                 Wide(store.value()), Masked(store.predicate()));
  }
  static Stmt Leave(const Prefetch& prefetch) {
    std::vector<Expr> first_lane;
    for (const Expr& index : prefetch.indices()) {
      if (index.lanes() > 1 && !index.Is<Ramp>()) return Nop();
      first_lane.push_back(index.Is<Ramp>() ? index.As<Ramp>().base() : index);
    }
    return Prefetch(prefetch.buffer(), first_lane);
  }

  Stmt Visit(const Let& let) {
    const Expr value = Mutate(let.value());
    const auto* ramp = value.TryAs<Ramp>();
    if (ramp != nullptr && ramp->stride().Is<IntConst>()) {
      const Var base = let.var().Fresh();
      Remap(let.var(), Ramp(base, ramp->stride(), lanes_));
      return Let(base, ramp->base());
    }
    const Var var = let.var().WithType(value.type());
    Remap(let.var(), var);
    return Let(var, value);
  }
  Stmt Visit(const Alloc& alloc) {
    std::vector<Expr> dims;
    for (const Expr& dim : DimsOf(alloc.buffer())) dims.push_back(Mutate(dim));
    failed_ |= AnyVaries(List<Expr>(dims)) ||
               (MayAllBeOff() &&
                !alloc.buffer().type().As<TensorType>().static_shape());
    dims.push_back(Index(lanes_));
    const Var buffer =
        alloc.buffer().WithType(TensorType(alloc.buffer().dtype(), dims));
    own_buffers_.insert(buffer);
    Remap(alloc.buffer(), buffer);
    return Alloc(buffer);
  }
  Stmt Leave(For loop) {
    failed_ |= AnyVaries(loop.children().first(For::var_slot)) ||
               (MayAllBeOff() && !TripCount(loop));
    return loop;
  }

  Stmt Visit(const If& branch) {
    const Expr condition = Mutate(branch.condition());
    const auto region = [&](const Stmt& body) {
      return Mutate(Stmt(Scope(body))).As<Scope>().body();
    };
    if (condition.lanes() == 1) {
      return If(condition, region(branch.then_body()),
                region(branch.else_body()));
    }
    const auto* bound = condition.TryAs<Compare>();
    if (bound != nullptr && IsTailTest(*bound) && !mask_ &&
        IsNop(branch.else_body())) {
      // Most vectors are whole, and those pay for no mask.
      const auto& ramp = bound->lhs().As<Ramp>();
      const Expr& limit = bound->rhs().As<Broadcast>().value();
      const Expr is_whole = Lt(ramp.base() + (lanes_ - 1), limit);
      const Stmt partial = Under(condition, /*some_lane_is_on=*/true,
                                 [&] { return region(branch.then_body()); });
      if (AsInt(is_whole) == 0 && AsInt(Lt(ramp.base(), limit)) == 1)
        return Scope(partial);
      return If(is_whole, region(branch.then_body()),
                If(Lt(ramp.base(), limit), partial));
    }
    const Var taken("taken", condition.type());
    return Scope(Sequence(
        {Let(taken, condition),
         Scope(Under(taken, false, [&] { return region(branch.then_body()); })),
         Scope(Under(Not(taken), false,
                     [&] { return region(branch.else_body()); }))}));
  }

 private:
  template <class T>
  static bool AnyVaries(List<T> nodes) {
    return std::ranges::any_of(nodes, [](const Node& node) {
      return node.Is<Expr>() && node.As<Expr>().lanes() > 1;
    });
  }

  // `ramp(base, 1) < limit`, which holds for a prefix of the lanes.
  static bool IsTailTest(const Compare& compare) {
    const auto* ramp = compare.lhs().TryAs<Ramp>();
    return compare.op() == CompareOp::kLt && ramp != nullptr &&
           AsInt(ramp->stride()) == 1 && ramp->dtype() == DType::kIndex &&
           compare.rhs().Is<Broadcast>() && !MayFail(compare);
  }

  // If so, code runs that no iteration would have run.
  bool MayAllBeOff() const { return mask_ && !some_lane_is_on_; }

  Expr Wide(Expr value) const { return WithLanes(std::move(value), lanes_); }

  // An access that is the same in all lanes can stay a scalar if some lane
  // makes it.
  bool NeedsMask(List<Node> operands) const {
    return AnyVaries(operands) || MayAllBeOff();
  }

  // A select, since `predicate` may be unwritten in the lanes that are off.
  Expr Masked(const Expr& predicate) const {
    if (!predicate) return mask_;
    return mask_ ? Choose(mask_, predicate, Bool(false)) : Wide(predicate);
  }

  std::vector<Expr> Subscripts(List<Expr> indices, bool is_own) const {
    std::vector<Expr> subscripts(indices.begin(), indices.end());
    if (is_own) subscripts.push_back(Ramp(Index(0), Index(1), lanes_));
    if (!AnyVaries(List<Expr>(subscripts))) {
      subscripts.back() = Wide(subscripts.back());
    }
    return subscripts;
  }

  template <class F>
  std::invoke_result_t<F> Under(const Expr& condition, bool some_lane_is_on,
                                F build) {
    const Expr outer_mask = std::exchange(mask_, Masked(condition));
    const bool outer_some = std::exchange(some_lane_is_on_, some_lane_is_on);
    auto built = build();
    mask_ = outer_mask;
    some_lane_is_on_ = outer_some;
    return built;
  }

  Expr Branches(Expr condition, const Expr& if_true, const Expr& if_false) {
    if (condition.lanes() == 1) {
      Expr a = Mutate(if_true);
      Expr b = Mutate(if_false);
      const int lanes = std::max(a.lanes(), b.lanes());
      return Conditional(std::move(condition), WithLanes(std::move(a), lanes),
                         WithLanes(std::move(b), lanes));
    }
    const Var taken("taken", condition.type());
    Expr a = Under(taken, false, [&] { return Mutate(if_true); });
    Expr b = Under(Not(taken), false, [&] { return Mutate(if_false); });
    return Block(Let(taken, std::move(condition)),
                 Choose(taken, std::move(a), std::move(b)));
  }

  int lanes_;
  // The lanes that are on, or null for all.
  Expr mask_;
  bool some_lane_is_on_ = true;
  absl::flat_hash_set<Expr> own_buffers_;
  bool failed_ = false;
};

}  // namespace

std::optional<Stmt> Vectorize(const For& loop) {
  const int64_t lanes = TripCount(loop).value_or(0);
  if (lanes < 2 || lanes > kMaxLanes ||
      Any(loop.body(), [](const Node& node) { return IsUnsupported(node); })) {
    return std::nullopt;
  }
  Vectorizer vectorizer(loop, static_cast<int>(lanes));
  Stmt body = vectorizer.Mutate(loop.body());
  if (vectorizer.failed()) return std::nullopt;
  return body;
}

}  // namespace weft
