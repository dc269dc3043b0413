#include "transforms/loop/forward_stores.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/loops/dependences.h"
#include "ir/algebra/polynomial.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace weft {
namespace {

constexpr size_t kMaxRemembered = 16;

// Forwards within one sequence, and into the statements that it holds.
class Forwarder {
 public:
  explicit Forwarder(Site& site) : site_(site) {}

  Stmt Run(const Stmt& body) {
    for (const Stmt& written : StatementsOf(body)) {
      Stmt stmt = site_.MapBodies(written, [&](const Stmt& inner) {
        return Forwarder(site_).Run(inner);
      });
      if (!known_.empty()) stmt = Forward(std::move(stmt));
      if (const auto* store = stmt.TryAs<Store>()) Remember(*store);
      site_.Learn(stmt);
      done_.push_back({Stmt(), std::move(stmt)});
    }
    std::vector<Stmt> stmts;
    for (const auto& [let, stmt] : done_)
      stmts.insert(stmts.end(), {let, stmt});
    std::erase(stmts, Stmt());
    return List<Stmt>(stmts) == StatementsOf(body) ? body : Sequence(stmts);
  }

 private:
  struct Known {
    Access store;
    size_t position;
    // Whether anything may have seen the element in memory.
    bool is_seen = false;
  };

  static bool IsElementOf(const Known& known, const Expr& buffer,
                          List<Expr> indices) {
    return known.store.buffer == buffer &&
           SameDimensions(known.store.node.As<Store>().indices(), indices);
  }

  bool MayTouch(const Accesses& accesses, const Known& known,
                bool writes) const {
    return !accesses.is_complete ||
           std::ranges::any_of(accesses.list, [&](const Access& access) {
             if (access.is_write != writes || access.root != known.store.root)
               return false;
             const Conflict conflict(known.store, access, 0, site_);
             return !conflict.is_impossible() &&
                    conflict.Where(Bool(true)).HasPoint() != false;
           });
  }

  Stmt Forward(Stmt stmt) {
    Accesses accesses = CollectAccesses(stmt, site_);
    const auto forget_written = [&] {
      std::erase_if(known_, [&](const Known& known) {
        return MayTouch(accesses, known, /*writes=*/true);
      });
    };
    // A plain store writes after all its reads.
    const bool is_plain = stmt.Is<Store>() && !Contains<Call>(stmt);
    if (!is_plain) forget_written();
    const bool changed =
        !known_.empty() && RewriteInPlace(stmt, [&](Load load) -> Expr {
          for (const Known& known : known_) {
            if (!load.predicate() && load.lanes() == 1 &&
                IsElementOf(known, load.buffer(), load.indices())) {
              site_.context().Remark(
                  load.span(), "this load takes the value that was stored");
              return ValueOf(known);
            }
          }
          return load;
        });
    if (changed) accesses = CollectAccesses(stmt, site_);
    for (Known& known : known_) {
      known.is_seen |= accesses.may_return || Contains<Call>(stmt) ||
                       MayTouch(accesses, known, /*writes=*/false);
      const auto* store = stmt.TryAs<Store>();
      if (store != nullptr && !known.is_seen && !store->predicate() &&
          IsElementOf(known, store->buffer(), store->indices())) {
        site_.context().Remark(known.store.node.span(),
                               "this store is overwritten, and goes");
        done_[known.position].second = Stmt();
      }
    }
    std::erase_if(known_, [&](const Known& known) {
      return !done_[known.position].second;
    });
    if (is_plain) forget_written();
    return stmt;
  }

  // Binds the stored value, if that was not done yet.
  Expr ValueOf(const Known& known) {
    auto& [let, stmt] = done_[known.position];
    if (let) return let.As<Let>().var();
    Store store = stmt.As<Store>();
    if (store.value().children().empty()) return store.value();
    const Var var("stored", store.value().type());
    let = WithSpan(Let(var, store.value()), store.span());
    store.set_value(var);
    stmt = std::move(store);
    return var;
  }

  void Remember(const Store& store) {
    const auto* copied = store.value().TryAs<Load>();
    if (store.predicate() || store.value().lanes() > 1 ||
        Contains<Call>(store) ||
        !std::ranges::all_of(store.indices(),
                             [](const Expr& i) {
                               return IsStable(i) && !Contains<Checked>(i);
                             }) ||
        (copied != nullptr &&
         !site_.IsSurelyWritten(copied->buffer().As<Var>()))) {
      return;
    }
    const Accesses accesses = CollectAccesses(store, site_);
    if (!accesses.is_complete) return;
    if (known_.size() == kMaxRemembered) known_.erase(known_.begin());
    known_.push_back({accesses.list.back(), done_.size()});
  }

  Site& site_;
  // Each statement, after the binding of its value if it has one.
  std::vector<std::pair<Stmt, Stmt>> done_;
  std::vector<Known> known_;
};

Stmt RemoveUnreadBuffers(Stmt body, const PassContext& context) {
  absl::flat_hash_map<Var, int> other_uses;
  Walk(body, [&](const Node& node) {
    if (node.Is<Var>()) ++other_uses[node.As<Var>()];
    if (node.Is<Store>() && !Contains<Call>(node))
      --other_uses[node.As<Store>().buffer()];
  });
  absl::flat_hash_set<Var> unread;
  absl::flat_hash_set<Var> kept;
  Walk(body, [&](const Node& node) {
    if (node.Is<View>()) kept.insert(node.As<View>().buffer());
    const auto* alloc = node.TryAs<Alloc>();
    if (alloc == nullptr) return;
    const bool is_plain = !alloc->condition() && !alloc->allocator();
    (is_plain && other_uses[alloc->buffer()] == 0 ? unread : kept)
        .insert(alloc->buffer());
  });
  const auto goes = [&](const Var& buffer) {
    return unread.contains(buffer) && !kept.contains(buffer);
  };
  return Rewrite(
      std::move(body),
      [&](Store store) -> Stmt {
        return goes(store.buffer()) ? Nop() : std::move(store);
      },
      [&](Alloc alloc) -> Stmt {
        if (!goes(alloc.buffer())) return alloc;
        context.Remark(alloc.span(), "nothing reads ", alloc.buffer().name(),
                       ", so it goes");
        return Nop();
      });
}

}  // namespace

Stmt ForwardStores(const Stmt& body, Site& site) {
  return RemoveUnreadBuffers(Forwarder(site).Run(body), site.context());
}

}  // namespace weft
