#include "analysis/verifier.h"

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/dominance.h"
#include "analysis/verify/placement.h"
#include "analysis/verify/scopes.h"
#include "analysis/verify/slots.h"
#include "analysis/verify/types.h"
#include "ir/op.h"
#include "ir/stack.h"
#include "ir/text/printer.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

using verify::Place;

constexpr Place kInType = {.is_description = true};

// A variable's own span is that of its definition.
Span SpanOfUse(const Node& node) {
  return node.Is<Var>() ? Span() : node.span();
}

[[gnu::noinline]] absl::Status CheckGraph(const Cfg& cfg) {
  const List<BasicBlock> blocks = cfg.blocks();
  if (!std::ranges::equal(cfg.labels().vars(), blocks, {}, {},
                          &BasicBlock::label)) {
    return ErrorAt(cfg.span(),
                   "a graph's labels must be those of its blocks, in order");
  }
  if (!blocks[0].params().empty()) {
    return ErrorAt(blocks[0].span(), "the entry block cannot have parameters");
  }
  absl::flat_hash_map<Var, const BasicBlock*> targets;
  for (const BasicBlock& block : blocks) {
    if (!IsOpaque(block.label().type(), Opaque::kLabel)) {
      return ErrorAt(block.span(), "`", block.label().name(),
                     "` must be a label, but is ", Print(block.label().type()));
    }
    targets[block.label()] = &block;
  }
  for (const BasicBlock& block : blocks) {
    for (const Jump& jump : JumpsOf(block)) {
      const auto target = targets.find(jump.label());
      if (target == targets.end()) {
        return ErrorAt(jump.span(), "`", jump.label().name(),
                       "` is no block of the innermost graph");
      }
      if (target->second == blocks.data()) {
        return ErrorAt(jump.span(), "cannot jump to the entry block");
      }
      WEFT_RETURN_IF_ERROR(Locate(
          verify::CheckJumpArguments(jump, *target->second), jump.span()));
    }
  }
  return absl::OkStatus();
}

// Applies the rules that look at one node, or at one node and its parent. A
// shared node is checked once for each function and kind of place that it is
// in.
class RuleChecker {
 public:
  explicit RuleChecker(const Module& module) : module_(module) {}

  absl::Status Check(const Node& node, const Place& place,
                     const Function& function) {
    if (!node.unique() && !node.children().empty() &&
        !IsFirstVisit(node, place, function)) {
      return absl::OkStatus();
    }
    const Function& innermost =
        node.Is<Function>() ? node.As<Function>() : function;
    absl::Status status =
        WithStack([&] { return CheckNode(node, place, innermost); });
    if (!status.ok()) status = Locate(status, SpanOfUse(node));
    return status;
  }

 private:
  [[gnu::noinline]] bool IsFirstVisit(const Node& node, const Place& place,
                                      const Function& function) {
    const void* const owner =
        place.is_description ? nullptr : function.address();
    return checked_.emplace(node.address(), owner, place).second;
  }

  [[gnu::noinline]] absl::Status CheckChild(const Node& parent, size_t index,
                                            Role role, const Place& place,
                                            const Function& function) {
    const Node& child = parent.children()[index];
    if (role == Role::kDefinition) {
      absl::Status status = verify::CheckDefinition(parent, child.As<Var>(),
                                                    place, function.level());
      if (!child.type_node().Is<ScalarType>()) {
        status.Update(Check(child.type_node(), kInType, function));
      }
      if (!status.ok()) status = Locate(status, child.span());
      return status;
    }
    const Place inner = place.Inside(parent, child, role);
    absl::Status status =
        verify::CheckPlacement(parent, index, inner, function);
    // A misplaced statement explains the faults in it, whereas a fault in an
    // expression explains why its type does not belong.
    if (!child.Is<Var>() && (status.ok() || child.Is<Expr>())) {
      WEFT_RETURN_IF_ERROR(Check(child, inner, function));
    }
    if (!status.ok()) status = Locate(status, SpanOfUse(child));
    return status;
  }

  absl::Status CheckNode(const Node& node, const Place& place,
                         const Function& function) {
    const bool in_kernel = function.is_kernel();
    const KindInfo& info = node.info();
    const List<Node> children = node.children();
    for (size_t i = 0; i < children.size(); ++i) {
      const Node& child = children[i];
      if (!child) continue;
      const bool is_placed = in_kernel && verify::SuitsAnyKernel(node, child);
      if (is_placed && child.Is<Var>()) continue;
      const Role role = info.SlotOf(i, children.size()).role;
      WEFT_RETURN_IF_ERROR(
          is_placed ? Check(child, place.Inside(node, child, role), function)
                    : CheckChild(node, i, role, place, function));
    }
    WEFT_RETURN_IF_ERROR(verify::CheckTypeRule(node, function, module_));
    if (node.Is<Call>() || node.Is<Constant>() || node.Is<Extern>()) {
      WEFT_RETURN_IF_ERROR(Check(node.type_node(), kInType, function));
    }
    switch (node.kind()) {
      case Kind::kCfg:
        return CheckGraph(node.As<Cfg>());
      case Kind::kCall:
        return CheckStorage(node.As<Call>());
      case Kind::kLet:
        if (const Let& let = node.As<Let>();
            AsCallOf(let.value(), "empty") != nullptr) {
          arenas_.insert(let.var());
        }
        break;
      case Kind::kFunction:
        if (!IsVoid(function.result()) && !AlwaysReturns(function.body())) {
          return ErrorAt(function.span(), "this function must return ",
                         Print(function.result()),
                         ", but some path reaches its end");
        }
        break;
      default:
        break;
    }
    return absl::OkStatus();
  }

  // What is placed gets written, which must not change an argument or a
  // constant.
  absl::Status CheckStorage(const Call& call) const {
    if (AsCallOf(call, "place") == nullptr) return absl::OkStatus();
    const Expr& storage = call.args()[0];
    if (arenas_.contains(storage) || AsCallOf(storage, "empty") != nullptr) {
      return absl::OkStatus();
    }
    return ErrorAt(call.span(),
                   "the storage of place must come straight from empty");
  }

  // Conditions are not looked at, so a loop never counts.
  bool AlwaysReturns(const Stmt& stmt) {
    if (const auto known = returns_.find(stmt.address());
        known != returns_.end()) {
      return known->second;
    }
    const bool returns = WithStack([&] { return AlwaysReturnsByKind(stmt); });
    if (!stmt.unique()) returns_[stmt.address()] = returns;
    return returns;
  }

  bool AlwaysReturnsByKind(const Stmt& stmt) {
    switch (stmt.kind()) {
      case Kind::kSeq:
        // It is nearly always the last statement that returns.
        return std::any_of(
            stmt.As<Seq>().stmts().rbegin(), stmt.As<Seq>().stmts().rend(),
            [&](const Stmt& item) { return AlwaysReturns(item); });
      case Kind::kScope:
        return AlwaysReturns(stmt.As<Scope>().body());
      case Kind::kAnnotate:
        return AlwaysReturns(stmt.As<Annotate>().body());
      case Kind::kIf:
        return AlwaysReturns(stmt.As<If>().then_body()) &&
               AlwaysReturns(stmt.As<If>().else_body());
      case Kind::kCfg: {
        const List<BasicBlock> blocks = stmt.As<Cfg>().blocks();
        const Dominance dominance(SuccessorsOf(stmt.As<Cfg>()));
        return std::ranges::all_of(blocks, [&](const BasicBlock& block) {
          return !dominance.IsReachable(
                     static_cast<int>(&block - blocks.data())) ||
                 !JumpsOf(block).empty() || AlwaysReturns(block.body());
        });
      }
      default:
        return stmt.Is<Return>();
    }
  }

  const Module& module_;
  absl::flat_hash_set<std::tuple<const void*, const void*, Place>> checked_;
  absl::flat_hash_map<const void*, bool> returns_;
  // The variables that are bound to a call of `empty`.
  absl::flat_hash_set<Expr> arenas_;
};

}  // namespace

absl::Status Verify(const Module& module) {
  // Rules read other functions' signatures, so all slots are checked first.
  for (const auto& [name, function] : module.entries()) {
    if (!function) return ErrorAt(Span(), "@", name, " has no definition");
    WEFT_RETURN_IF_ERROR(verify::CheckSlots(function));
  }
  RuleChecker rules(module);
  for (const auto& [name, function] : module.entries()) {
    absl::Status status = verify::CheckScopes(function);
    if (status.ok()) status = rules.Check(function, Place(), function);
    if (status.ok()) continue;
    // Code that a pass made may have no place but its function's name.
    return IsLocated(status)
               ? status
               : absl::Status(status.code(), absl::StrCat("in @", name, ": ",
                                                          status.message()));
  }
  return absl::OkStatus();
}

}  // namespace weft
