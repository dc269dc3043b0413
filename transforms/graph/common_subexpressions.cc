#include "transforms/graph/common_subexpressions.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/uses.h"
#include "ir/graph_mutator.h"
#include "ir/mutator.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/subtype.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/rewrite/fold.h"

namespace weft {
namespace {

// The variables that hold values, by the structure of those values.
class Available {
 public:
  Var Find(const Expr& value) const {
    const auto found = holders_.find(value);
    return found != holders_.end() ? found->second : Var();
  }
  void Add(const Expr& value, const Var& holder) {
    if (holders_.emplace(value, holder).second) added_.push_back(value);
  }
  size_t Mark() const { return added_.size(); }
  // Forgets what was added since `mark`, or only its dataflow variables.
  void Restore(size_t mark, bool only_dataflow = false) {
    const auto first = added_.begin() + static_cast<ptrdiff_t>(mark);
    added_.erase(
        std::remove_if(first, added_.end(),
                       [&](const Expr& value) {
                         return (!only_dataflow || Find(value).var_kind() ==
                                                       VarKind::kDataflow) &&
                                holders_.erase(value) > 0;
                       }),
        added_.end());
  }

 private:
  absl::flat_hash_map<Node, Var, StructuralHasher, StructuralEquality> holders_;
  std::vector<Expr> added_;
};

bool IsSimple(const Node& node) {
  return !node || node.children().empty() || AsConstant(node.As<Expr>());
}

// Whether `value`, whose operands are numbered already, can be computed once.
bool IsReusableInKernel(const Expr& value) {
  const auto* load = value.TryAs<Load>();
  const bool is_pure =
      IsOperator(value) || value.Is<Ramp>() || value.Is<Broadcast>() ||
      value.Is<Checked>() ||
      (load != nullptr && !load->buffer().As<Var>().is_mutable());
  return is_pure && !IsSimple(value) &&
         std::ranges::all_of(value.children(), IsSimple);
}

bool IsReusableInGraph(const Expr& value) {
  const auto* call = value.TryAs<Call>();
  const bool is_destination = AsCallOf(value, "empty") != nullptr ||
                              AsCallOf(value, "place") != nullptr;
  return !value.children().empty() && !is_destination &&
         !value.Is<Conditional>() && !value.Is<Block>() &&
         !value.Is<Function>() && value.kind() < Kind::kFirstRegistered &&
         (call == nullptr || !Contains<Stmt>(value)) && !HasImpureCall(value);
}

// Gives a variable to each reusable part of a kernel's statement, so that a
// value's operands are always variables, and one lookup finds its equal.
class Numberer : public Mutator<Numberer> {
 public:
  explicit Numberer(const Function& function) : level_(function.level()) {
    if (level_ == Level::kGraph) return;
    Walk<Sharing::kDag>(function, [&](const TensorType& type) {
      Walk<Sharing::kDag>(type,
                          [&](const Var& var) { dimensions_.insert(var); });
    });
  }

  const absl::flat_hash_set<Var>& temporaries() const { return temporaries_; }
  // The variables of the source whose places temporaries took.
  const absl::flat_hash_map<Var, Var>& names() const { return names_; }
  bool found_repeat() const { return found_repeat_; }

  Stmt Visit(Seq seq) { return MutateChildren(std::move(seq)); }

  Node Visit(Node node) {
    if (node.children().empty()) return node;
    if (only_renames_ || IsLeftAsWritten(node)) {
      const bool outer = std::exchange(only_renames_, true);
      node = MutateChildren(std::move(node));
      only_renames_ = outer;
      return node;
    }
    if (node.Is<Stmt>()) return VisitStatement(std::move(node).As<Stmt>());
    // A closure cannot capture a dataflow variable.
    std::optional<Available> outer;
    if (node.Is<Function>()) outer = std::exchange(available_, {});
    VisitSlots(node);
    if (outer) available_ = *std::move(outer);
    return level_ == Level::kKernel && node.Is<Expr>()
               ? Number(std::move(node).As<Expr>())
               : std::move(node);
  }

 private:
  void VisitSlots(Node& node) {
    if (node.Is<Call>()) {
      // This reaches its type too.
      node = MutateChildren(std::move(node));
      return;
    }
    const size_t outer = available_.Mark();
    std::vector<Stmt>* const prelude = prelude_;

    const auto slots = node.info().slots;
    for (size_t slot = 0; slot < slots.size(); ++slot) {
      // What runs only sometimes, or after a definition, cannot run ahead.
      if (slots[slot].role == Role::kRegion || node.Is<Block>() ||
          node.Is<Reduce>()) {
        prelude_ = nullptr;
      }
      const size_t inner = available_.Mark();
      MutateSlot(node, slot);
      if (slots[slot].role == Role::kRegion) available_.Restore(inner);
    }
    prelude_ = prelude;
    if (node.Is<Dataflow>()) {
      available_.Restore(outer, /*only_dataflow=*/true);
    } else if (node.Is<BasicBlock>() || node.Is<Block>()) {
      available_.Restore(outer);
    }
  }

  // Dimensions must stay comparable, those that a kernel is passed too.
  bool IsLeftAsWritten(const Node& node) const {
    const auto is_buffer = [](const Expr& arg) {
      return arg.type().Is<TensorType>();
    };
    return node.Is<Type>() || node.Is<Shape>() || node.Is<Attributes>() ||
           (level_ == Level::kKernel && node.Is<Call>() &&
            std::ranges::any_of(node.As<Call>().args(), is_buffer));
  }

  Stmt VisitStatement(Stmt stmt) {
    std::vector<Stmt> stmts;
    // The jumps of a branch stand alone.
    std::vector<Stmt>* const outer =
        std::exchange(prelude_, stmt.Is<Jump>() ? nullptr : &stmts);
    const auto* copy =
        stmt.Is<Store>() ? stmt.As<Store>().value().TryAs<Load>() : nullptr;
    const Node copied =
        std::exchange(copied_, copy != nullptr ? copy->buffer() : Expr());
    VisitSlots(stmt);
    copied_ = copied;
    prelude_ = outer;
    if (stmt.Is<Let>()) stmt = Bind(std::move(stmt).As<Let>());
    if (stmts.empty()) return stmt;
    stmts.push_back(std::move(stmt));
    return Sequence(stmts);
  }

  Expr Number(Expr value) {
    // A copy may carry what is unwritten, and a variable may not.
    if (!IsReusableInKernel(value) ||
        (value.Is<Load>() && value.As<Load>().buffer() == copied_)) {
      return value;
    }
    if (Var holder = available_.Find(value)) {
      found_repeat_ = true;
      return holder;
    }
    if (prelude_ == nullptr) return value;
    Var holder = WithSpan(Var("common", value.type()), value.span());
    temporaries_.insert(holder);
    available_.Add(value, holder);
    prelude_->push_back(WithSpan(Let(holder, value), value.span()));
    return holder;
  }

  Stmt Bind(Let let) {
    if (level_ == Level::kGraph && IsReusableInGraph(let.value())) {
      const Var holder = available_.Find(let.value());
      if (!holder) {
        if (SameType(let.var().type(), let.value().type())) {
          available_.Add(let.value(), let.var());
        }
        return let;
      }
      found_repeat_ = true;
      let.set_value(holder);
    }
    const auto* holder = let.value().TryAs<Var>();
    if (holder == nullptr || !SameType(holder->type(), let.var().type()) ||
        dimensions_.contains(let.var()) ||
        (holder->var_kind() == VarKind::kDataflow &&
         let.var().var_kind() != VarKind::kDataflow)) {
      return let;
    }
    if (temporaries_.contains(*holder)) names_.try_emplace(*holder, let.var());
    Remap(let.var(), *holder);
    return Nop();
  }

  Level level_;
  // Under another name, one might show that a call which never runs cannot fit.
  absl::flat_hash_set<Var> dimensions_;
  Available available_;
  std::vector<Stmt>* prelude_ = nullptr;
  Node copied_;
  bool only_renames_ = false;
  absl::flat_hash_set<Var> temporaries_;
  absl::flat_hash_map<Var, Var> names_;
  bool found_repeat_ = false;
};

// Puts back the temporaries that turned out to be used once.
class Restorer : public Mutator<Restorer> {
 public:
  Restorer(const Function& function, const Numberer& numberer)
      : uses_(function), numberer_(numberer) {}

  Stmt Leave(Let let) {
    const Var var = let.var();
    if (!numberer_.temporaries().contains(var)) return let;
    if (const auto named = numberer_.names().find(var);
        named != numberer_.names().end()) {
      const Var own = named->second.Fresh();
      Remap(var, own);
      return Let(own, let.value());
    }
    if (uses_.Of(var) > 1) return let;
    Remap(var, let.value());
    return Nop();
  }

 private:
  UseCounts uses_;
  const Numberer& numberer_;
};

}  // namespace

absl::StatusOr<Function> EliminateCommonSubexpressions(Function function) {
  Function numbered = function;
  if (!function.is_kernel()) {
    if (ReusesMemory(function)) return function;
    WEFT_ASSIGN_OR_RETURN(numbered, Normalized(std::move(numbered)));
  }
  Numberer numberer(numbered);
  numberer.Apply(numbered);
  if (!numberer.found_repeat()) return function;
  Restorer(numbered, numberer).Apply(numbered);
  return numbered;
}

}  // namespace weft
