#include "transforms/fuse/fuse_ops.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "analysis/uses.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"
#include "runtime/status_macros.h"
#include "transforms/fuse/decoders.h"
#include "transforms/fuse/input_views.h"
#include "transforms/fuse/rematerialize.h"
#include "transforms/graph/outline.h"

namespace weft {
namespace {

// OpenCL promises room for the parameters of no more than sixty buffers.
constexpr size_t kMaxOps = 48;
// Compiling a kernel takes more than linear time in its buffers.
constexpr size_t kMaxOperands = 128;
// Each op that is read at other subscripts multiplies their size.
constexpr int kMaxReindexings = 4;
constexpr size_t kMaxOpsInName = 4;

// The call of an op with an element rule that `stmt` binds, or null.
const Call* FusibleCall(const Stmt& stmt) {
  const auto* let = stmt.TryAs<Let>();
  const auto* call = let != nullptr ? let->value().TryAs<Call>() : nullptr;
  if (call == nullptr || call->op() == nullptr || !call->op()->element) {
    return nullptr;
  }
  const auto* type = let->var().type().TryAs<TensorType>();
  return type != nullptr && type->is_complete() ? call : nullptr;
}

// A nest over the result of such a reshape would divide for each element, and
// the reshape alone costs nothing.
bool JoinsSymbolicRows(const Call& call) {
  if (AsCallOf(call, "reshape") == nullptr) return false;
  const List<Expr> from = DimsOf(call.args()[0]);
  const List<Expr> to = DimsOf(call);
  if (from.size() < 2 || to.empty() || to.back().Is<IntConst>()) return false;
  for (size_t joined = 2; joined <= from.size(); ++joined) {
    if (SameDimension(Product(from.last(joined)), to.back()))
      return AsInt(from.back()) != 1 &&
             !AsInt(Product(from.last(joined).first(joined - 1)));
  }
  return false;
}

// Maps each reduction to itself. It also maps to a reduction each narrower
// value that follows from it, such as its quantised result. If the two cannot
// both join a nest, then neither does, so that the narrow one is what gets
// stored.
absl::flat_hash_map<Expr, Expr> ReductionsToClaim(List<Stmt> stmts) {
  absl::flat_hash_map<Expr, Expr> sources;
  absl::flat_hash_map<Expr, Expr> claims;
  for (const Stmt& stmt : stmts) {
    const Call* const call = FusibleCall(stmt);
    if (call == nullptr) continue;
    const Var& var = stmt.As<Let>().var();
    if (call->op()->pattern == OpPattern::kReduction)
      sources[var] = claims[var] = var;
    if (call->op()->pattern != OpPattern::kElementwise) continue;
    for (const Expr& arg : call->args()) {
      if (!sources.contains(arg) || !SameDimensions(DimsOf(arg), DimsOf(var)))
        continue;
      const Expr source = sources.at(arg);
      sources[var] = source;
      if (var.dtype() != DType::kBool &&
          ByteWidth(var.dtype()) < ByteWidth(source.dtype()))
        claims[var] = source;
    }
  }
  return claims;
}

struct Group {
  // Positions in the sequence, last first.
  std::vector<size_t> members;
  size_t operands = 0;
  bool is_constant = false;
};

// What the users of one variable, seen so far, would make of it.
struct Demand {
  size_t group = 0;
  // A group has a loop nest for each operand that it inserts, or else one.
  size_t nest = 0;
  int uses = 0;
  // Every user wants it at the subscripts that the nest runs over.
  bool is_aligned = true;
  // The nest stores it as it is.
  bool is_stored = true;
  // Some user is in another nest, or would read an element several times.
  bool is_blocked = false;
  int reindexings = 0;
};

class Fuser {
 public:
  Fuser(const Function& function, absl::flat_hash_set<Expr> copies,
        PrivateFunctions& functions)
      : uses_(function),
        constants_(function),
        copies_(std::move(copies)),
        functions_(functions) {}

  Stmt Fuse(Seq seq) {
    std::vector<Stmt> stmts(seq.stmts().begin(), seq.stmts().end());
    bool changed = false;
    for (const Group& group : FindGroups(stmts)) {
      if (group.members.size() == 1) continue;
      std::vector<Stmt> members;
      for (size_t i = group.members.size(); i-- > 0;) {
        members.push_back(std::exchange(stmts[group.members[i]], Stmt()));
      }
      stmts[group.members[0]] = Outline(std::move(members));
      changed = true;
    }
    return changed ? Sequence(stmts) : std::move(seq);
  }

 private:
  // Goes backwards, so that all of a value's users are placed before it is.
  std::vector<Group> FindGroups(List<Stmt> stmts) const {
    std::vector<Group> groups;
    // For each nest, the one reduction that it has or is to have.
    std::vector<Expr> reductions;
    const auto new_nest = [&](size_t group) {
      reductions.emplace_back();
      return Demand{.group = group, .nest = reductions.size() - 1};
    };
    const absl::flat_hash_map<Expr, Expr> claims = ReductionsToClaim(stmts);
    absl::flat_hash_map<Expr, Demand> demands;
    for (size_t i = stmts.size(); i-- > 0;) {
      const Call* const call = FusibleCall(stmts[i]);
      if (call == nullptr) continue;
      const Var& var = stmts[i].As<Let>().var();
      Demand own = demands[var];
      const Expr claim = claims.contains(var) ? claims.at(var) : Expr();
      if (own.uses == 0 || !CanJoin(var, own, groups[own.group]) ||
          (claim && (!own.is_aligned || (reductions[own.nest] &&
                                         reductions[own.nest] != claim)))) {
        own = new_nest(groups.size());
        groups.push_back(
            {.members = {}, .is_constant = constants_.Contains(var)});
      }
      own.is_aligned &= !copies_.contains(var);
      groups[own.group].members.push_back(i);
      groups[own.group].operands += call->args().size();
      if (claim) reductions[own.nest] = claim;
      const std::optional<Insertions> insertions =
          own.is_stored ? InsertionsOf(*call) : std::nullopt;
      for (size_t a = 0; a < call->args().size(); ++a) {
        const Expr& arg = call->args()[a];
        if (insertions && a < insertions->operands.size()) {
          RecordUse(demands[arg], new_nest(own.group));
        } else if (arg.type().Is<TensorType>()) {
          Record(demands[arg], arg, *call, own);
          demands[arg].is_blocked |=
              copies_.contains(var) || (groups[own.group].members.size() == 1 &&
                                        JoinsSymbolicRows(*call));
        }
      }
    }
    return groups;
  }

  static void RecordUse(Demand& demand, const Demand& of_user) {
    demand.is_blocked |= demand.uses > 0 && demand.nest != of_user.nest;
    demand.group = of_user.group;
    demand.nest = of_user.nest;
    ++demand.uses;
  }

  static void Record(Demand& demand, const Expr& arg, const Call& user,
                     const Demand& of_user) {
    const OpPattern pattern = user.op()->pattern;
    const bool is_elementwise = pattern == OpPattern::kElementwise;
    const bool broadcasts = (is_elementwise || user.op()->broadcasts) &&
                            !SameDimensions(DimsOf(arg), DimsOf(user));
    // A gather repeats its subscripts, and a fused table might never use them.
    const bool picks_rows = user.op()->takes_subscripts && !is_elementwise;
    const bool rereads =
        pattern == OpPattern::kReduction && !user.op()->reads_once;
    demand.is_blocked |= rereads || broadcasts || picks_rows;
    demand.is_stored = false;
    demand.is_aligned &= of_user.is_aligned && is_elementwise;
    demand.reindexings = std::max(
        demand.reindexings, of_user.reindexings + (is_elementwise ? 0 : 1));
    RecordUse(demand, of_user);
  }

  bool CanJoin(const Var& var, const Demand& demand, const Group& group) const {
    if (copies_.contains(var)) return group.members.size() < 2 * kMaxOps;
    if (group.members.size() >= kMaxOps || group.operands >= kMaxOperands)
      return false;
    // A constant stays out of other groups, to be folded.
    if (demand.is_blocked || demand.uses != uses_.Of(var) ||
        group.is_constant != constants_.Contains(var))
      return false;
    return demand.is_aligned ||
           (demand.uses == 1 && demand.reindexings < kMaxReindexings);
  }

  Stmt Outline(std::vector<Stmt> members) {
    Let root = members.back().As<Let>();
    std::string name = "fused";
    for (size_t i = 0; i < std::min(members.size(), kMaxOpsInName); ++i) {
      absl::StrAppend(&name, "_", FusibleCall(members[i])->op()->name);
    }
    members.push_back(Return(root.var()));
    OutlinedCode code = TakeConstantsOut(Sequence(members));
    const Global callee = functions_.Add(
        name, Level::kGraph, code.params, root.var().type(),
        std::move(code.body), Attributes({Attribute("fused", Bool(true))}));
    root.set_value(
        WithSpan(Call(root.var().type(), callee, code.args), root.span()));
    return root;
  }

  UseCounts uses_;
  ConstantValues constants_;
  // These are fused into their users even where that repeats their work.
  absl::flat_hash_set<Expr> copies_;
  PrivateFunctions& functions_;
};

}  // namespace

bool IsFused(const Function& function) {
  return !function.is_kernel() &&
         AsInt(function.attributes().Find("fused")) == 1;
}

absl::Status FuseOps(Module& module) {
  PrivateFunctions functions(module);
  for (size_t i = 0, count = module.size(); i < count; ++i) {
    if (module.function(i).is_kernel() || IsFused(module.function(i)) ||
        ReusesMemory(module.function(i))) {
      continue;
    }
    WEFT_ASSIGN_OR_RETURN(Function function,
                          Normalized(std::move(module.function(i))));
    absl::flat_hash_set<Expr> copies = CopyDecoders(function);
    copies.merge(RematerializeMasks(function, copies));
    copies.merge(FindInputViews(function));
    Fuser fuser(function, std::move(copies), functions);
    RewriteInPlace(function,
                   [&](Seq seq) { return fuser.Fuse(std::move(seq)); });
    module.function(i) = std::move(function);
  }
  return absl::OkStatus();
}

}  // namespace weft
