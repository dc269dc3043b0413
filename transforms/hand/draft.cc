#include "transforms/hand/draft.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/loops/accesses.h"
#include "ir/algebra/affine_map.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/hand/hoisted_checks.h"
#include "transforms/hand/outline.h"
#include "transforms/loop/check_parallel.h"
#include "transforms/loop/reduce_loops.h"
#include "transforms/lower/check_bounds.h"
#include "transforms/lower/lower_affine.h"
#include "transforms/schedule/attributes.h"
#include "transforms/schedule/marked_loops.h"

namespace weft::hand {
namespace {

// The variable of a loop or an axis, or null.
Var CounterOf(const Node& node) {
  if (node.Is<For>()) return node.As<For>().var();
  return node.Is<Axis>() ? node.As<Axis>().var() : Var();
}

// Renames each definition of a loop, an axis or a buffer.
Stmt Renamed(Stmt code, absl::FunctionRef<std::string(const Var&)> name_of) {
  absl::flat_hash_set<Var> counters;
  Walk(code, [&](const Node& node) {
    if (const Var counter = CounterOf(node)) counters.insert(counter);
  });
  return Rewrite<Sharing::kTree>(
      std::move(code), [&](const Definition& own) -> Var {
        const Var& var = own.var();
        if (!counters.contains(var) && !var.type().Is<TensorType>()) return var;
        return WithSpan(Var(name_of(var), var.type(), var.var_kind()),
                        var.span());
      });
}

Stmt EditFromTheTop(const Stmt& body, Draft::Edit edit, Site& site,
                    absl::Status& status) {
  return site.MapStatements(body, [&](const Stmt& stmt) -> Stmt {
    if (!status.ok()) return stmt;
    absl::StatusOr<Stmt> edited = edit(stmt, site);
    status = edited.status();
    if (!status.ok()) return stmt;
    if (*edited) {
      const bool is_whole_body = stmt == body && edited->Is<Scope>();
      return is_whole_body ? edited->As<Scope>().body() : *edited;
    }
    return site.MapBodies(stmt, [&](const Stmt& inner) {
      return EditFromTheTop(inner, edit, site, status);
    });
  });
}

}  // namespace

absl::StatusOr<Draft> Draft::Of(const Function& kernel, const Module& module,
                                const PassContext& context) {
  if (AsAffineMap(kernel)) return Refusal("it is an affine map");
  if (!IsSmallNest(kernel.body())) return Refusal("it is too large to analyse");
  if (Contains<Cfg>(kernel)) return Refusal("it has a `cfg`");
  if (Any(kernel,
          [](const For& loop) { return loop.for_kind() >= ForKind::kGroupX; }))
    return Refusal("it has loops over work-groups or work-items");

  PassContext quiet = {.strict_fp = context.strict_fp,
                       .target = context.target};
  Draft draft(CheckBounds(ExpandAffineMaps(kernel, module), quiet), quiet);
  Site site(draft.kernel_, quiet);
  Stmt body = WithChecksAsFacts(draft.kernel_.body(), site);
  if (IsScheduled(kernel)) {
    body = CheckParallel(body, site);
  } else {
    RewriteInPlace(body, [](For loop) {
      loop.set_for_kind(ForKind::kSerial);
      return loop;
    });
  }
  for (const List<Var> given : {kernel.symbols().vars(), kernel.params()}) {
    for (const Var& var : given) draft.names_.insert(var.name());
  }
  draft.kernel_.set_body(Renamed(std::move(body), [&](const Var& var) {
    return draft.ClaimFreeName(var.name());
  }));
  // A dependence is described only for someone who listens.
  draft.context_.on_remark = [](Span /*span*/, std::string_view /*text*/) {};
  return draft;
}

std::string Draft::FreeName(std::string_view wanted) const {
  std::string name(wanted);
  for (int number = 1; names_.contains(name); ++number)
    name = absl::StrCat(wanted, "_", number);
  return name;
}

std::string Draft::ClaimFreeName(std::string_view wanted) {
  return *names_.insert(FreeName(wanted)).first;
}

absl::Status Draft::Claim(const std::string& name) {
  if (name.empty() || name.find_first_of("(),; \t\r\n") != std::string::npos)
    return Refusal("`", name, "` cannot be a name");
  return names_.insert(name).second ? absl::OkStatus()
                                    : Refusal("the name `", name, "` is taken");
}

Stmt Draft::WithOwnNames(Stmt made, const Reduce& reduce) {
  std::map<std::string, std::string> names;
  for (const std::string& axis : LoopNames(made)) {
    if (HasAxisNamed(reduce, axis)) names[axis] = axis;
  }
  // Blocks of a long sum split an axis `k` into `ko` and `ki`. The axis lives
  // on as the inner part.
  for (const Axis& axis : reduce.axes()) {
    const std::string& name = axis.var().name();
    if (names.contains(name)) continue;
    names.emplace(name + "i", name);
    names.emplace(name + "o", ClaimFreeName(name + "_block"));
  }
  return Renamed(std::move(made), [&](const Var& var) {
    const auto [entry, is_new] = names.try_emplace(var.name());
    if (is_new) entry->second = ClaimFreeName(var.name());
    return entry->second;
  });
}

absl::Status Draft::EditStatements(Edit edit) {
  Site site(kernel_, context_);
  absl::Status status;
  Stmt body = EditFromTheTop(kernel_.body(), edit, site, status);
  if (status.ok()) kernel_.set_body(std::move(body));
  return status;
}

absl::Status Draft::Open(std::string_view name) {
  // Each round opens the outermost of the reductions around the axis.
  while (HasAxisNamed(kernel_, name)) {
    const Stmt before = kernel_.body();
    WEFT_RETURN_IF_ERROR(EditStatements(
        [&](const Stmt& stmt, Site& site) -> absl::StatusOr<Stmt> {
          const std::optional<ReductionNest> reduction = ReductionIn(stmt);
          if (!reduction || !HasAxisNamed(reduction->reduce, name))
            return Stmt();
          const Stmt loops = ReductionAsLoops(*reduction, site);
          if (!loops)
            return Refusal("loops would add the sum over ", name,
                           " in another order");
          return WithOwnNames(loops, reduction->reduce);
        }));
    if (kernel_.body() == before) {
      return Refusal("the reduction over ", name,
                     " cannot become loops; it must give one scalar, and have "
                     "a `let` of its own");
    }
  }
  const std::vector<std::string> known = LoopNames(kernel_);
  if (std::ranges::count(known, name) > 0) return absl::OkStatus();
  return Refusal("there is no loop `", name, "`; ",
                 known.empty() ? "the kernel has none" : "the loops are ",
                 absl::StrJoin(known, ", "));
}

absl::Status Draft::EditLoops(std::string_view name, LoopEdit edit) {
  WEFT_RETURN_IF_ERROR(Open(name));
  return EditStatements(
      [&](const Stmt& stmt, Site& site) -> absl::StatusOr<Stmt> {
        if (!IsLoopNamed(stmt, name)) return Stmt();
        const Site::Scope scope(site);
        WEFT_ASSIGN_OR_RETURN(const Stmt edited, edit(stmt.As<For>(), site));
        const bool defines = std::ranges::any_of(
            StatementsOf(edited),
            [](const Stmt& each) { return each.info().exports; });
        return defines ? Scope(edited) : edited;
      });
}

absl::Status Draft::CheckMarks() {
  return EditStatements(
      [&](const Stmt& stmt, Site& site) -> absl::StatusOr<Stmt> {
        const auto* loop = stmt.TryAs<For>();
        if (loop == nullptr) return Stmt();
        const std::string& name = loop->var().name();
        if (Any(loop->body(),
                [&](const For& inner) { return IsLoopNamed(inner, name); }))
          return Refusal("two nested loops would have the name ", name);
        Obstacle obstacle =
            loop->is_independent() ? AgainstPromise(*loop, site) : std::nullopt;
        if (!obstacle) obstacle = AgainstMark(*loop, site);
        if (!obstacle) return Stmt();
        return Refusal("the loop over ", name, " cannot be ", MarkOf(*loop),
                       ": ", *obstacle);
      });
}

std::vector<std::string> LoopNames(const Node& code) {
  std::vector<std::string> names;
  Walk(code, [&](const Node& node) {
    const Var counter = CounterOf(node);
    if (counter && std::ranges::count(names, counter.name()) == 0)
      names.push_back(counter.name());
  });
  return names;
}

bool IsLoopNamed(const Node& node, std::string_view name) {
  return node.Is<For>() && node.As<For>().var().name() == name;
}

bool HasAxisNamed(const Node& code, std::string_view name) {
  return Any(code, [&](const Axis& axis) { return axis.var().name() == name; });
}

Stmt BuildEveryLoop(const LoopNest& nest) {
  Stmt loops = nest.body();
  for (size_t i = nest.loops().size(); i-- > 0;) {
    const Loop& loop = nest.loops()[i];
    loops = For(loop.var, loop.extent, std::move(loops), loop.kind);
  }
  return loops;
}

Expr Unclamped(const Expr& extent, const Facts& facts) {
  const auto* clamp = extent.TryAs<BinaryOf<BinaryOp::kMax>>();
  return clamp != nullptr && AsInt(clamp->rhs()) == 0 && !facts.IsData(extent)
             ? clamp->lhs()
             : extent;
}

Guards Guards::TakeFrom(Stmt& body) {
  Guards guards;
  while (body.Is<If>()) {
    const If branch = body.As<If>();
    if (!IsNop(branch.else_body()) || !IsStable(branch.condition()) ||
        Contains<Checked>(branch.condition()))
      break;
    guards.tests.push_back(branch.condition());
    body = branch.then_body();
  }
  return guards;
}

Stmt Guards::Around(Stmt body) const {
  for (size_t i = tests.size(); i-- > 0;) body = If(tests[i], std::move(body));
  return body;
}

}  // namespace weft::hand
