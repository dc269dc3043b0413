#include "transforms/fuse/fuse_loops.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/loops/regions.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/fuse/fuse_slices.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/legality.h"

namespace weft {
namespace {

// How many statements back a partner may be.
constexpr size_t kReach = 8;
constexpr int64_t kMostLag = 4;
// The fused loop would idle through what lies between two ranges.
constexpr int64_t kMostGap = 64;
// A larger body would run out of registers and of prefetch streams.
constexpr size_t kMostAccesses = 32;

using UseTable = absl::flat_hash_map<Var, int>;

UseTable CountBufferUses(const Stmt& stmt) {
  UseTable uses;
  Walk(stmt, [&](const Var& var) {
    if (var.is_mutable()) ++uses[var];
  });
  return uses;
}

bool WritesWhatIsTouched(const Accesses& writer, const Accesses& other) {
  return std::ranges::any_of(writer.list, [&](const Access& a) {
    return a.is_write && other.Touches(a.root);
  });
}

class SequenceFuser {
 public:
  SequenceFuser(const UseTable& uses, Site& site) : uses_(uses), site_(site) {}

  Stmt Run(const Stmt& body) {
    if (std::ranges::count_if(StatementsOf(body),
                              [](const Stmt& s) { return s.Is<For>(); }) < 2)
      return body;
    const Site::Scope scope(site_);
    for (const Stmt& stmt : StatementsOf(body)) {
      Item next = {stmt, CollectAccesses(stmt, site_)};
      while (next.stmt.Is<For>() && next.accesses.is_known() &&
             FuseWithEarlier(next)) {
      }
      if (stmt.Is<Alloc>())
        allocs_[stmt.As<Alloc>().buffer()] = stmt.As<Alloc>();
      site_.Learn(next.stmt);
      items_.push_back(std::move(next));
    }
    std::vector<Stmt> stmts;
    for (const Item& item : items_) {
      if (!item.stmt.Is<Alloc>() ||
          allocs_.contains(item.stmt.As<Alloc>().buffer()))
        stmts.push_back(item.stmt);
    }
    return Sequence(stmts);
  }

 private:
  struct Item {
    Stmt stmt;
    Accesses accesses;
  };

  bool FuseWithEarlier(Item& second) {
    for (size_t at = items_.size();
         at-- > items_.size() - std::min(items_.size(), kReach);) {
      const Item& first = items_[at];
      if (!first.accesses.is_known()) return false;
      const bool shares_data =
          std::ranges::any_of(first.accesses.list, [&](const Access& access) {
            return access.position && second.accesses.Touches(access.root);
          });
      if (!first.stmt.Is<For>() || !shares_data) continue;
      const Stmt fused =
          Fuse(first, List<Item>(items_).subspan(at + 1), second);
      // An earlier partner would have to pass this one.
      if (!fused && WritesWhatIsTouched(first.accesses, second.accesses) &&
          WritesWhatIsTouched(second.accesses, first.accesses))
        return false;
      if (!fused) continue;
      items_.erase(items_.begin() + static_cast<ptrdiff_t>(at));
      second = {fused, CollectAccesses(fused, site_)};
      return true;
    }
    return false;
  }

  Stmt Fuse(const Item& first, List<Item> between, const Item& second) {
    const For& loop = first.stmt.As<For>();
    const auto decline = [&](std::string_view reason) {
      return site_.Remark(loop, "is not fused with the one at ",
                          second.stmt.span().Location(), ": ", reason);
    };
    for (const Item& item : between) {
      if (WritesWhatIsTouched(first.accesses, item.accesses) ||
          WritesWhatIsTouched(item.accesses, first.accesses)) {
        return decline("a statement between them depends on it");
      }
    }
    if (first.accesses.list.size() + second.accesses.list.size() >
        kMostAccesses) {
      return decline("the body would be too large");
    }
    if (const Var buffer = OnlyProduct(first, second)) {
      const absl::StatusOr<Stmt> fused =
          FuseSlices(loop, second.stmt.As<For>(), buffer, site_);
      if (fused.ok()) {
        site_.Remark(loop,
                     "is fused into its consumer, and computes slices of ",
                     buffer.name());
        allocs_.erase(buffer);
        return *fused;
      }
      site_.Remark(loop, "does not compute slices of ", buffer.name(), ": ",
                   fused.status().message());
    }
    const absl::StatusOr<Stmt> fused =
        InStep(Instantiate(loop).As<For>(), second.stmt.As<For>());
    if (!fused.ok()) return decline(fused.status().message());
    site_.Remark(loop, "is fused with the one at ",
                 second.stmt.span().Location());
    return *fused;
  }

  // The local buffer that is all that `first` makes, if it is only for
  // `second`.
  Var OnlyProduct(const Item& first, const Item& second) const {
    Var product;
    for (const Access& access : first.accesses.list) {
      if (std::ranges::find(access.path, access.root, &Enclosure::var) !=
          access.path.end())
        continue;
      if (second.accesses.Writes(access.root) ||
          (access.is_write && product && product != access.root))
        return {};
      if (access.is_write) product = access.root;
    }
    const auto alloc = allocs_.find(product);
    if (alloc == allocs_.end() || alloc->second.condition() ||
        alloc->second.allocator())
      return {};
    const Stmt both = Sequence({first.stmt, second.stmt});
    const auto total = uses_.find(product);
    const bool is_private =
        total != uses_.end() && CountBufferUses(both)[product] == total->second;
    return is_private && IsOnlyAccessed(both, product) ? product : Var();
  }

  absl::StatusOr<Stmt> InStep(const For& first, const For& second) {
    const auto is_fixed = [](const For& loop) {
      return IsStable(Tuple({loop.begin(), loop.end()})) &&
             IsDimension(loop.begin()) && IsDimension(loop.end()) &&
             AsInt(loop.step()).value_or(0) > 0;
    };
    if (!is_fixed(first) || !is_fixed(second) ||
        AsInt(first.step()) != AsInt(second.step()) ||
        (AsInt(first.step()) != 1 &&
         !SameDimension(first.begin(), second.begin()))) {
      return absl::FailedPreconditionError("they do not count alike");
    }
    const Interval gap = site_.facts().Bounds(
        Polynomial::Of(Sub(first.begin(), second.begin())));
    if (gap.min < -kMostGap || gap.max > kMostGap)
      return absl::FailedPreconditionError("they may start far apart");
    const bool can_lag = !site_.facts().IsData(second.end() - second.begin());
    Obstacle obstacle;
    for (int64_t lag = 0; lag <= (can_lag ? kMostLag : 0); ++lag) {
      const Expr shift = second.step() * lag;
      const Var& var = first.var();
      const auto extreme = [](const Expr& a, const Expr& b, bool is_least) {
        return SameDimension(a, b) ? a : (is_least ? Min(a, b) : Max(a, b));
      };
      const Expr begin = extreme(first.begin(), second.begin() + shift, true);
      const Expr end = extreme(first.end(), second.end() + shift, false);
      const auto within = [&](const Expr& from, const Expr& to,
                              const Stmt& body) {
        const Expr test =
            And(SameDimension(from, begin) ? Bool(true) : Ge(var, from),
                SameDimension(to, end) ? Bool(true) : Lt(var, to));
        return AsInt(test) == 1 ? body : If(test, body);
      };
      const Stmt head = within(first.begin(), first.end(), first.body());
      const Stmt tail =
          within(second.begin() + shift, second.end() + shift,
                 Substitute(second.body(), second.var(), var - shift));
      const For fused =
          WithSpan(For(var, begin, end, first.step(), Sequence({head, tail})),
                   first.span());
      // Only the first obstacle is reported, and describing one is slow.
      std::optional<Site::Quiet> quiet;
      if (lag > 0) quiet.emplace(site_);
      const Obstacle here =
          Legality(fused, 1, site_).AgainstSplitting(StatementsOf(head).size());
      if (!here) return site_.Tidy(fused);
      if (!obstacle) obstacle = here;
    }
    return absl::FailedPreconditionError(obstacle.value_or(""));
  }

  const UseTable& uses_;
  Site& site_;
  std::vector<Item> items_;
  // Those of this sequence that are still needed.
  absl::flat_hash_map<Var, Alloc> allocs_;
};

Stmt FuseEverywhere(const Stmt& body, const UseTable& uses, Site& site) {
  return site.MapStatements(
      SequenceFuser(uses, site).Run(body), [&](const Stmt& stmt) {
        return site.MapBodies(stmt, [&](const Stmt& inner) {
          return FuseEverywhere(inner, uses, site);
        });
      });
}

}  // namespace

Stmt FuseLoops(const Stmt& body, Site& site) {
  return FuseEverywhere(body, CountBufferUses(body), site);
}

}  // namespace weft
