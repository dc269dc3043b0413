#include "transforms/hand/buffer_steps.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "analysis/loops/dependences.h"
#include "analysis/loops/regions.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/fuse/producer.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/legality.h"

namespace weft::hand {
namespace {

constexpr int64_t kMostInterleavedRows = 64;

using BodyEdit = absl::FunctionRef<absl::StatusOr<Stmt>(const Stmt&)>;

// Edits the body of `stmt`, inside any guards, so that an iteration past the
// end of a split still does nothing.
absl::StatusOr<Stmt> EditGuardedBody(const Stmt& stmt, Site& site,
                                     BodyEdit edit) {
  absl::Status status;
  Stmt result = site.MapBodies(stmt, [&](const Stmt& body) {
    if (IsNop(body)) return body;
    Stmt inside = body;
    const absl::StatusOr<Stmt> edited = Guards::TakeFrom(inside).tests.empty()
                                            ? edit(body)
                                            : EditGuardedBody(body, site, edit);
    status.Update(edited.status());
    return edited.value_or(body);
  });
  WEFT_RETURN_IF_ERROR(status);
  return site.Tidy(std::move(result));
}

// The buffer of that name which `loop` uses and does not define, or null.
Var OuterBufferNamed(const For& loop, std::string_view name) {
  for (const Var& var : FreeVariables(loop.body())) {
    if (var.type().Is<TensorType>() && var.name() == name) return var;
  }
  return {};
}

Obstacle AgainstStaging(const Stmt& body, const Accesses& accesses,
                        const Var& buffer, const Site& site) {
  if (!accesses.is_known())
    return "the loop may return, or its accesses cannot all be followed";
  if (!IsOnlyAccessed(body, buffer))
    return "it is passed to a call, or has a view";
  const Storage storage = site.StorageOf(buffer);
  if (storage.may_be_absent) return "it may not be allocated";
  for (const Access& other : accesses.list) {
    if (other.root == storage.root && other.buffer != buffer &&
        (other.is_write || StoresTo(body, buffer)))
      return absl::StrCat("the loop also reaches its elements through ",
                          other.buffer.name());
  }
  return std::nullopt;
}

// Lays element [.., r, c] of `buffer` at [.., r / rows, c * rows + r % rows].
Stmt Interleaved(Stmt code, Var& buffer, int64_t rows) {
  std::vector<Expr> dims(DimsOf(buffer).begin(), DimsOf(buffer).end());
  const size_t row = dims.size() - 2;
  dims[row] = CeilDiv(dims[row], rows);
  dims.back() = dims.back() * rows;
  const Var plain =
      std::exchange(buffer, buffer.WithType(TensorType(buffer.dtype(), dims)));
  return RedirectAccesses(std::move(code), plain, buffer, [&](List<Expr> old) {
    std::vector<Expr> at(old.begin(), old.end());
    at[row] = FloorDiv(old[row], rows);
    at.back() = (old.back() * rows) + FloorMod(old[row], rows);
    return at;
  });
}

// A copy of the whole buffer is a producer like any other.
Stmt Staged(const Stmt& body, const Var& buffer, const Box& box,
            const std::string& name, int64_t interleave, const Facts& facts) {
  const Var whole(name, buffer.type(), VarKind::kMutable);
  std::vector<Loop> loops;
  std::vector<Expr> at;
  for (const Expr& dim : DimsOf(buffer)) {
    loops.push_back({IndexVar(absl::StrCat(name, "_", at.size())), dim});
    at.push_back(loops.back().var);
  }
  const Producer in(LoopNest(loops, Store(whole, at, Load(buffer, at))), whole,
                    facts);
  const Producer out(LoopNest(loops, Store(buffer, at, Load(whole, at))), whole,
                     facts);
  const Region region = in.Covering(box);
  BufferWindow window = in.WindowOn(region);
  Stmt code = window.Redirect(Sequence(
      {BuildEveryLoop(in.Within(region)), Substitute(body, buffer, whole),
       StoresTo(body, buffer) ? BuildEveryLoop(out.Within(region)) : Stmt()}));
  if (interleave > 1)
    code = Interleaved(std::move(code), window.storage, interleave);
  return Sequence({Alloc(window.storage), code});
}

// A local buffer, the nest that fills it, and what follows up to its last use.
struct Production {
  Alloc storage;
  For producer;
  Stmt rest;
};

absl::StatusOr<Production> FindProduction(const Stmt& body,
                                          std::string_view name) {
  std::vector<List<Stmt>> scopes;
  Walk(body, [&](const Seq& seq) {
    for (size_t i = 0; i < seq.stmts().size(); ++i) {
      const auto* alloc = seq.stmts()[i].TryAs<Alloc>();
      if (alloc != nullptr && alloc->buffer().name() == name)
        scopes.push_back(seq.stmts().subspan(i));
    }
  });
  if (scopes.size() != 1)
    return Refusal("the kernel must have one `alloc ", name, "`");
  List<Stmt> stmts = scopes[0];
  const Alloc storage = stmts[0].As<Alloc>();
  if (storage.condition() || storage.allocator())
    return Refusal(name, " has a condition or an allocator");
  stmts.remove_prefix(1);
  while (!stmts.empty() && !Uses(stmts.front(), storage.buffer()))
    stmts.remove_prefix(1);
  while (!stmts.empty() && !Uses(stmts.back(), storage.buffer()))
    stmts.remove_suffix(1);
  if (stmts.size() < 2 || !stmts[0].Is<For>() ||
      !StoresTo(stmts[0], storage.buffer()))
    return Refusal(name, " must be filled by one loop nest, and read after it");
  if (!IsOnlyAccessed(Sequence(stmts), storage.buffer()))
    return Refusal(name, " is passed to a call, is freed, or has a view");
  return Production{storage, stmts[0].As<For>(), Sequence(stmts.subspan(1))};
}

// `site` is at the producer, which is to run later, in parts, and some of it
// several times.
Obstacle AgainstMoving(const Production& production, Site& site) {
  const Var& buffer = production.storage.buffer();
  if (StoresTo(production.rest, buffer))
    return "a later statement stores to it too";
  if (site.facts().Bounds(production.producer.step()).max > kMaxLoopStep)
    return "its step is no small number";
  const Accesses own = CollectAccesses(production.producer, site);
  const Accesses all =
      CollectAccesses(Sequence({production.producer, production.rest}), site);
  if (!own.is_known() || !all.is_complete)
    return "its producer may return, or the accesses cannot all be followed";
  for (const Access& early : List<Access>(all.list).first(own.list.size())) {
    const bool is_private =
        std::ranges::count(early.path, early.root, &Enclosure::var) > 0;
    if (is_private || early.root == buffer) continue;
    if (early.is_write)
      return absl::StrCat(
          "its producer also changes ", early.root.name(),
          early.root.name() == "world" ? ", by an assert or a call" : "");
    for (const Access& late : List<Access>(all.list).subspan(own.list.size())) {
      const std::vector<Dependence> found =
          DependencesBetween(early, late, site);
      if (!found.empty()) return found[0].Describe();
    }
  }
  return std::nullopt;
}

absl::StatusOr<Stmt> WithProducerFirst(const Stmt& body,
                                       const Production& production,
                                       Site& site) {
  const Var& buffer = production.storage.buffer();
  const Accesses accesses = CollectAccesses(body, site);
  const std::optional<Box> box =
      accesses.is_complete ? BoxOf(accesses, buffer, Touching::kAll, site)
                           : std::nullopt;
  if (!box)
    return Refusal("the reads of ", buffer.name(), " cannot be followed");
  const Band band(Instantiate(production.producer).As<For>(), kMaxRank,
                  Triangles::kStop, site);
  const Producer producer(band.nest(), buffer, site.facts());
  const Region region = producer.Covering(*box);
  if (std::ranges::none_of(
          region, [](const RegionAxis& axis) { return !!axis.first; })) {
    return Refusal("each iteration would compute all of ", buffer.name(),
                   ", since no subscript of it follows one independent loop in "
                   "steps of 1; if you split those loops, do that afterwards");
  }
  const BufferWindow window = producer.WindowOn(region);
  const Stmt part = band.Finish(BuildEveryLoop(producer.Within(region)));
  return Sequence(
      {Alloc(window.storage),
       window.Redirect(Sequence({part.Is<Seq>() ? Scope(part) : part, body}))});
}

}  // namespace

absl::Status Stage(Draft& draft, std::string_view buffer, std::string_view loop,
                   const std::string& local, int64_t interleave) {
  if (interleave < 1 || interleave > kMostInterleavedRows)
    return Refusal("it interleaves from 1 to ", kMostInterleavedRows, " rows");
  Var staged;
  WEFT_RETURN_IF_ERROR(draft.EditLoops(
      loop, [&](const For& each, Site& site) -> absl::StatusOr<Stmt> {
        const Var source = OuterBufferNamed(each, buffer);
        if (!source) return each;
        if (interleave > 1 && DimsOf(source).size() < 2)
          return Refusal(buffer, " has no rows to interleave");
        return EditGuardedBody(
            each, site, [&](const Stmt& body) -> absl::StatusOr<Stmt> {
              const Accesses accesses = CollectAccesses(body, site);
              if (const Obstacle obstacle =
                      AgainstStaging(body, accesses, source, site))
                return Refusal(buffer, " cannot be copied: ", *obstacle);
              const std::optional<Box> box =
                  BoxOf(accesses, source, Touching::kAll, site);
              if (!box) return body;
              staged = source;
              return Staged(body, source, *box, local, interleave,
                            site.facts());
            });
      }));
  if (!staged)
    return Refusal("the loop over ", loop, " uses no buffer `", buffer,
                   "` from outside it");
  for (size_t axis = 0; axis < DimsOf(staged).size(); ++axis)
    WEFT_RETURN_IF_ERROR(draft.Claim(absl::StrCat(local, "_", axis)));
  return draft.Claim(local);
}

absl::Status ComputeAt(Draft& draft, std::string_view buffer,
                       std::string_view loop) {
  WEFT_RETURN_IF_ERROR(draft.Open(loop));
  WEFT_ASSIGN_OR_RETURN(const Production production,
                        FindProduction(draft.kernel().body(), buffer));
  const Var& whole = production.storage.buffer();
  bool has_left = false;
  WEFT_RETURN_IF_ERROR(draft.EditStatements(
      [&](const Stmt& stmt, Site& site) -> absl::StatusOr<Stmt> {
        if (stmt == production.storage) return Nop();
        if (stmt == production.producer) {
          if (const Obstacle obstacle = AgainstMoving(production, site))
            return Refusal(buffer, " cannot be computed later: ", *obstacle);
          has_left = true;
          return Nop();
        }
        if (!has_left || !IsLoopNamed(stmt, loop) || !Uses(stmt, whole))
          return Stmt();
        return EditGuardedBody(stmt, site, [&](const Stmt& body) {
          return WithProducerFirst(body, production, site);
        });
      }));
  return Uses(draft.kernel(), whole)
             ? Refusal(buffer, " is read outside the loop over ", loop)
             : absl::OkStatus();
}

}  // namespace weft::hand
