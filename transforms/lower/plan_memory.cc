#include "transforms/lower/plan_memory.h"

#include <algorithm>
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

// The function's symbols, and those that its first statements define.
absl::flat_hash_set<Var> EarlySymbols(const Function& function,
                                      List<Stmt> stmts) {
  const List<Var> own = function.symbols().vars();
  absl::flat_hash_set<Var> symbols(own.begin(), own.end());
  for (const Stmt& stmt : stmts) {
    if (KernelCall(stmt) != nullptr) break;
    if (const auto* cast = stmt.TryAs<MatchCast>())
      symbols.insert(cast->symbols().begin(), cast->symbols().end());
  }
  return symbols;
}

// Null if the size depends on other symbols.
Expr AlignedBytes(const absl::flat_hash_set<Var>& symbols,
                  const TensorType& type) {
  const auto is_local = [&](const Var& var) { return !symbols.contains(var); };
  if (!type.is_complete() || Any(type, is_local)) return {};
  const Expr bytes =
      CanonicalDimension(Product(type.dims()) * ByteWidth(type.dtype()));
  if (AsInt(bytes) > kMaxPlannedBytes) return {};
  return CeilDiv(Max(bytes, 0), kAlignment) * kAlignment;
}

// The tensors that one kernel makes, and that only other kernels read.
std::vector<Lifetime> FindLifetimes(const Function& function,
                                    List<Stmt> stmts) {
  std::vector<Lifetime> lifetimes;
  absl::flat_hash_map<Expr, size_t> positions;
  const absl::flat_hash_set<Var> symbols = EarlySymbols(function, stmts);
  const UseCounts uses(function);
  for (size_t i = 0; i < stmts.size(); ++i) {
    // A cast is another name for the same memory.
    const auto* cast = stmts[i].TryAs<MatchCast>();
    if (cast != nullptr && positions.contains(cast->value())) {
      const size_t position = positions[cast->value()];
      positions[cast->var()] = position;
      lifetimes[position].other_uses += uses.Of(cast->var()) - 1;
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
      if (Expr bytes = AlignedBytes(symbols, arg.type().As<TensorType>())) {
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
    const std::optional<int64_t> bytes = AsInt(life.bytes);
    if (!bytes) continue;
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

// Tensors of symbolic size follow, and share a place only with their equals.
Expr PlaceSymbolic(std::vector<Lifetime>& lifetimes, Expr total,
                   std::vector<Stmt>& lets) {
  absl::flat_hash_map<Node, std::vector<const Lifetime*>, StructuralHasher,
                      StructuralEquality>
      holders;
  for (Lifetime& life : lifetimes) {
    if (life.offset) continue;
    std::vector<const Lifetime*>& equals = holders[life.bytes];
    const auto dead = std::ranges::find_if(equals, [&](const Lifetime* held) {
      return held->last_used_at < life.defined_at;
    });
    if (dead != equals.end()) {
      life.offset = std::exchange(*dead, &life)->offset;
      continue;
    }
    equals.push_back(&life);
    life.offset = total;
    const Var end = IndexVar("offset");
    lets.push_back(Let(end, std::move(total) + life.bytes));
    total = end;
  }
  return total;
}

}  // namespace

Function PlanMemory(Function function) {
  // Sharing memory is an effect, so the dataflow blocks end here.
  Function flat = function;
  RewriteInPlace(
      flat, [](Dataflow block) { return block.take_body(); },
      [](const Definition& definition) {
        const Var& var = definition.var();
        if (var.var_kind() != VarKind::kDataflow) return var;
        return WithSpan(Var(var.name(), var.type()), var.span());
      });
  std::vector<Stmt> stmts(StatementsOf(flat.body()).begin(),
                          StatementsOf(flat.body()).end());
  std::vector<Lifetime> lifetimes = FindLifetimes(flat, stmts);
  if (lifetimes.empty()) return function;

  std::vector<Stmt> prologue;
  const Expr total =
      PlaceSymbolic(lifetimes, Index(PlaceFixed(lifetimes)), prologue);
  const Var arena("arena", TensorType(DType::kU8, {total}));
  const absl::StatusOr<Call> storage =
      MakeOpCall("empty", {TypeValue(arena.type())});
  if (!storage.ok()) return function;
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
  flat.set_body(Sequence(stmts));
  return flat;
}

}  // namespace weft
