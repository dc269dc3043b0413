#include "transforms/lower/plan_memory.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/uses.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "transforms/graph/dataflow.h"

namespace weft {
namespace {

// A cache line, and the widest vector.
constexpr int64_t kAlignment = 64;
// Larger tensors are left to report their own size.
constexpr int64_t kMaxPlannedBytes = int64_t{1} << 36;

struct Lifetime {
  size_t defined_at = 0;
  size_t last_used_at = 0;
  // The position of the `empty` among the defining call's arguments.
  size_t destination = 0;
  int64_t other_uses = 0;  // Than by kernels that read it.
  Expr bytes;
  Expr offset = Expr();
};

const Call* KernelCall(const Stmt& stmt) {
  const auto* call =
      stmt.Is<Let>() ? stmt.As<Let>().value().TryAs<Call>() : nullptr;
  const auto* callee =
      call != nullptr ? call->callee().TryAs<Global>() : nullptr;
  return callee != nullptr && callee->signature().level() == Level::kKernel
             ? call
             : nullptr;
}

// What `stmts` define once kernels have begun, which is too late for the
// arena's size.
absl::flat_hash_set<Var> LateVariables(List<Stmt> stmts) {
  absl::flat_hash_set<Var> late;
  const auto is_call = [](const Stmt& stmt) {
    return KernelCall(stmt) != nullptr;
  };
  for (const Stmt& stmt : std::ranges::subrange(
           std::ranges::find_if(stmts, is_call), stmts.end())) {
    if (const auto* cast = stmt.TryAs<MatchCast>())
      late.insert(cast->symbols().begin(), cast->symbols().end());
    if (const auto* let = stmt.TryAs<Let>()) late.insert(let->var());
  }
  return late;
}

// The tensor that `stmt` gives another name, and that name. Both are null if it
// does not.
std::pair<Expr, Var> Renaming(const Stmt& stmt) {
  if (const auto* cast = stmt.TryAs<MatchCast>())
    return {cast->value(), cast->var()};
  const Call* const alias =
      stmt.Is<Let>() ? AsCallOf(stmt.As<Let>().value(), "alias") : nullptr;
  return alias != nullptr ? std::pair(alias->args()[0], stmt.As<Let>().var())
                          : std::pair<Expr, Var>();
}

// Null if the size depends on a late variable.
Expr BytesOf(const absl::flat_hash_set<Var>& late, const TensorType& type) {
  const auto is_late = [&](const Var& var) { return late.contains(var); };
  if (!type.is_complete() || Any(type, is_late)) return {};
  const Expr bytes =
      CanonicalDimension(Product(type.dims()) * ByteWidth(type.dtype()));
  if (AsInt(bytes) > kMaxPlannedBytes) return {};
  return bytes;
}

Expr Aligned(const Expr& bytes) {
  return CeilDiv(Max(bytes, 0), kAlignment) * kAlignment;
}

// The tensors that one kernel makes, and that only other kernels read.
std::vector<Lifetime> FindLifetimes(const UseCounts& uses, List<Stmt> stmts) {
  std::vector<Lifetime> lifetimes;
  absl::flat_hash_map<Expr, size_t> positions;
  const absl::flat_hash_set<Var> late = LateVariables(stmts);
  for (size_t i = 0; i < stmts.size(); ++i) {
    if (const auto [source, name] = Renaming(stmts[i]);
        source && positions.contains(source)) {
      const size_t position = positions[source];
      positions[name] = position;
      lifetimes[position].other_uses += uses.Of(name) - 1;
    }
    const Call* const call = KernelCall(stmts[i]);
    if (call == nullptr) continue;
    const List<Var> params = call->callee().As<Global>().signature().params();
    for (size_t a = 0; a < params.size(); ++a) {
      const Expr& arg = call->args()[a];
      const auto read = positions.find(arg);
      if (read != positions.end() && !params[a].is_mutable()) {
        lifetimes[read->second].last_used_at = i;
        --lifetimes[read->second].other_uses;
      }
      const Var& result = stmts[i].As<Let>().var();
      if (!params[a].is_mutable() || AsCallOf(arg, "empty") == nullptr ||
          !StructuralEqual(result.type(), arg.type())) {
        continue;
      }
      if (Expr bytes = BytesOf(late, arg.type().As<TensorType>())) {
        positions[result] = lifetimes.size();
        lifetimes.push_back({i, i, a, uses.Of(result), std::move(bytes)});
      }
    }
  }
  std::erase_if(lifetimes,
                [](const Lifetime& life) { return life.other_uses != 0; });
  return lifetimes;
}

// Gives each tensor of fixed size the lowest gap that holds it, which keeps the
// arena, and so the cache's share of it, small. Returns the arena's size.
int64_t PlaceFixed(std::vector<Lifetime>& lifetimes) {
  std::multimap<int64_t, const Lifetime*> live;
  int64_t total = 0;
  for (Lifetime& life : lifetimes) {
    if (!life.bytes.Is<IntConst>()) continue;
    life.bytes = Aligned(life.bytes);
    const std::optional<int64_t> bytes = AsInt(life.bytes);
    std::erase_if(live, [&](const auto& held) {
      return held.second->last_used_at < life.defined_at;
    });
    int64_t offset = 0;
    for (const auto& [start, held] : live) {
      if (start - offset >= *bytes) break;
      offset = std::max(offset, start + held->bytes.As<IntConst>().value());
    }
    live.emplace(offset, &life);
    life.offset = Index(offset);
    total = std::max(total, offset + *bytes);
  }
  return total;
}

// A part of the arena that holds one tensor at a time.
struct Slot {
  std::vector<Lifetime*> tensors;
  // The binary logarithm of the largest one's likely size.
  double magnitude = 0;
};

// The same for `bytes`, if each symbol is a modest size.
double LikelyMagnitude(const Expr& bytes) {
  constexpr int64_t kLikelyAtom = 32;
  const Polynomial sum = Polynomial::Of(bytes);
  auto total = static_cast<double>(sum.constant());
  for (const Polynomial::Term& term : sum.terms())
    total += static_cast<double>(term.coefficient) *
             std::pow(kLikelyAtom, term.atoms.size());
  return std::log2(std::max(total, 1.0));
}

// Each tensor takes the free slot that is nearest to its size, so that a few
// slots serve a whole network and stay in the cache.
std::vector<Slot> AssignSlots(std::vector<Lifetime>& lifetimes) {
  // A small tensor must not keep a far larger slot from those that need it.
  constexpr double kMostWaste = 6;
  constexpr ptrdiff_t kMostCandidates = 64;
  std::vector<Slot> slots;
  std::multimap<size_t, size_t> taken_until;
  std::vector<size_t> free;
  for (Lifetime& life : lifetimes) {
    if (life.offset) continue;
    while (!taken_until.empty() && taken_until.begin()->first < life.defined_at)
      free.push_back(taken_until.extract(taken_until.begin()).mapped());
    const double magnitude = LikelyMagnitude(life.bytes);
    const auto distance = [&](size_t slot) {
      return std::abs(slots[slot].magnitude - magnitude);
    };
    const auto oldest =
        free.rbegin() + std::min(std::ssize(free), kMostCandidates);
    const auto nearest =
        std::ranges::min_element(free.rbegin(), oldest, {}, distance);
    size_t slot = slots.size();
    if (nearest != oldest &&
        slots[*nearest].magnitude <= magnitude + kMostWaste) {
      slot = *nearest;
      free.erase(std::next(nearest).base());
    } else {
      slots.emplace_back();
    }
    slots[slot].tensors.push_back(&life);
    slots[slot].magnitude = std::max(slots[slot].magnitude, magnitude);
    taken_until.emplace(life.last_used_at, slot);
  }
  return slots;
}

// Tensors of symbolic size follow. A slot is as large as the call makes the
// largest of its own.
Expr PlaceSymbolic(std::vector<Lifetime>& lifetimes, Expr total,
                   std::vector<Stmt>& lets) {
  const auto bind = [&](const char* name, Expr value) {
    Var var = IndexVar(name);
    lets.push_back(Let(var, std::move(value)));
    return var;
  };
  for (const Slot& slot : AssignSlots(lifetimes)) {
    absl::flat_hash_set<Node, StructuralHasher, StructuralEquality> seen;
    Expr most;
    for (Lifetime* life : slot.tensors) {
      life->offset = total;
      if (seen.insert(life->bytes).second)
        most = most ? bind("bytes", Max(most, life->bytes)) : life->bytes;
    }
    total = bind("offset", std::move(total) + Aligned(most));
  }
  return total;
}

// Null if no tensor passes between its kernels.
Stmt WithArena(const Seq& seq, const UseCounts& uses) {
  std::vector<Stmt> stmts(seq.stmts().begin(), seq.stmts().end());
  std::vector<Lifetime> lifetimes = FindLifetimes(uses, stmts);
  if (lifetimes.empty()) return {};

  std::vector<Stmt> prologue;
  const Expr total =
      PlaceSymbolic(lifetimes, Index(PlaceFixed(lifetimes)), prologue);
  const Var arena("arena", TensorType(DType::kU8, {total}));
  const absl::StatusOr<Call> storage =
      MakeOpCall("empty", {TypeValue(arena.type())});
  if (!storage.ok()) return {};
  prologue.push_back(Let(arena, *storage));
  for (const Lifetime& life : lifetimes) {
    Stmt& let = stmts[life.defined_at];
    Call call = let.As<Let>().value().As<Call>();
    const Expr type = TypeValue(call.args()[life.destination].type());
    call.set_child(Call::args_slot + life.destination,
                   CallOp("place", {arena, life.offset, type}));
    let.set_child(Let::value_slot, std::move(call));
  }
  stmts.insert(
      stmts.begin() + static_cast<ptrdiff_t>(lifetimes.front().defined_at),
      prologue.begin(), prologue.end());
  return Sequence(stmts);
}

}  // namespace

Function PlanMemory(Function function) {
  // Sharing memory is an effect, so the dataflow blocks end here.
  Function flat = WithoutDataflow(function);
  const UseCounts uses(flat);
  const bool has_arena = RewriteInPlace(flat, [&](Seq seq) -> Stmt {
    Stmt planned = WithArena(seq, uses);
    return planned ? std::move(planned) : std::move(seq);
  });
  return has_arena ? flat : function;
}

}  // namespace weft
