#include "analysis/verify/scopes.h"

#include <array>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "analysis/dominance.h"
#include "ir/free_variables.h"
#include "ir/functors/scoped_map.h"
#include "ir/stack.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"

namespace weft::verify {
namespace {

enum class State : uint8_t {
  kLive,
  kFreed,
  kPastDataflow,
  // An axis, seen from its reduction's combiner, which runs while it is bound.
  kReserved,
};

struct Binding {
  State state = State::kLive;
  int function_depth = 0;
  // The innermost graph of blocks around the definition, if any, and its block.
  int graph = -1;
  int block = 0;
  // For a buffer: the allocation that it is or that it views, and the sequence
  // of statements that holds the definition.
  const Var* allocation = nullptr;
  uint64_t sequence = 0;
};

// Out of line, so that the checks that pass stay small.
template <class... Pieces>
[[gnu::noinline, gnu::cold]] absl::Status Refuse(const Var& var, Span span,
                                                 const Pieces&... reason) {
  return ErrorAt(span, "`", var.name(), "` ", reason...);
}

// The bindings in force. Variables that were made together lie side by side, so
// they are found by page and offset: a long function then moves through the
// table in order, where a hash of each address would miss the cache each time.
class Bindings {
 public:
  // `serial` is a number that no other binding ever has.
  void Bind(const Var& var, const Binding& binding, uint64_t serial) {
    const auto address = reinterpret_cast<uintptr_t>(var.address());
    const Entry*& latest = Cell(address);
    latest = &entries_.emplace_back(Entry{binding, serial, &latest, latest});
    ++size_;
  }

  const Binding* Find(const Var& var) {
    const Entry* const latest =
        Cell(reinterpret_cast<uintptr_t>(var.address()));
    return latest != nullptr ? &latest->binding : nullptr;
  }

  size_t size() const { return size_; }
  // That of the last of the first `count` bindings, or 0.
  uint64_t LastSerial(size_t count) const {
    return count > 0 ? entries_[count - 1].serial : 0;
  }
  void Truncate(size_t count) {
    for (; size_ > count; --size_, entries_.pop_back()) {
      *entries_.back().cell = entries_.back().hidden;
    }
  }

 private:
  static constexpr size_t kPageBytes = 4096;
  // No two variables start closer than this.
  static constexpr size_t kCellBytes =
      sizeof(internal::NodeData) + sizeof(Var::Payload);

  struct Entry {
    Binding binding;
    uint64_t serial;
    const Entry** cell;
    const Entry* hidden;
  };
  using Page = std::array<const Entry*, (kPageBytes / kCellBytes) + 1>;

  [[gnu::noinline]] Page* PageAt(uintptr_t number) { return &pages_[number]; }
  const Entry*& Cell(uintptr_t address) {
    const uintptr_t number = address / kPageBytes;
    auto& [known, page] = recent_[number % recent_.size()];
    if (known != number) {
      known = number;
      page = PageAt(number);
    }
    return (*page)[address % kPageBytes / kCellBytes];
  }

  std::deque<Entry> entries_;
  size_t size_ = 0;
  absl::node_hash_map<uintptr_t, Page> pages_;
  std::array<std::pair<uintptr_t, Page*>, 64> recent_ = {};
};

class ScopeChecker {
 public:
  absl::Status CheckFunction(const Function& function) {
    return Check(function, function.span(), /*may_repeat=*/false,
                 /*is_closed=*/true);
  }

  // For ForEachChildInScope.
  size_t Mark() const { return bindings_.size(); }
  void Restore(size_t mark) { bindings_.Truncate(mark); }

 private:
  struct Graph {
    Dominance dominance;
    const BasicBlock* blocks;
    int current = 0;
  };
  // The scope in which a shared node was found to be right.
  struct Verdict {
    size_t depth;
    uint64_t innermost;
    uint64_t epoch;
    bool defines;
  };

  // `may_repeat`: other paths may lead here. `is_closed`: what the node does
  // to the scope ends with it, so that a verdict can stand in for it.
  absl::Status Check(const Node& node, Span outer, bool may_repeat,
                     bool is_closed) {
    if (const auto* var = node.TryAs<Var>()) return CheckUse(*var, outer);
    const Span span = node.span().known() ? node.span() : outer;
    if (node.Is<Extern>()) return CheckType(node.type_node(), span);
    if (node.children().empty()) return absl::OkStatus();
    may_repeat |= !node.unique();
    if (!may_repeat || !is_closed) {
      return WithStack([&] { return CheckChildren(node, span, may_repeat); });
    }
    bool defines = false;
    if (const auto known = verdicts_.find(node.address());
        known != verdicts_.end()) {
      defines = known->second.defines;
      definitions_ += defines ? 1 : 0;
      if (StillHolds(known->second)) return absl::OkStatus();
      WEFT_RETURN_IF_ERROR(Recheck(node, span));
    } else {
      const uint64_t before = definitions_;
      const size_t mark = Mark();
      WEFT_RETURN_IF_ERROR(
          WithStack([&] { return CheckChildren(node, span, false); }));
      Restore(mark);
      defines = definitions_ != before;
    }
    verdicts_[node.address()] = {Mark(), bindings_.LastSerial(Mark()), epoch_,
                                 defines};
    return absl::OkStatus();
  }

  absl::Status CheckType(const Node& type, Span span) {
    return Check(type, span, /*may_repeat=*/false, /*is_closed=*/true);
  }

  // Later bindings hide nothing, but may clash with the node's own definitions.
  bool StillHolds(const Verdict& verdict) const {
    return verdict.epoch == epoch_ &&
           (verdict.defines ? verdict.depth == Mark()
                            : verdict.depth <= Mark()) &&
           (verdict.depth == 0 ||
            bindings_.LastSerial(verdict.depth) == verdict.innermost);
  }

  absl::Status Recheck(const Node& node, Span span) {
    for (const Var& var : FreeVariables(node)) {
      WEFT_RETURN_IF_ERROR(CheckUse(var, span));
    }
    absl::Status status;
    Walk<Sharing::kDag>(node, [&](const Node& inner) {
      if (inner.Is<Type>()) return WalkStep::kSkip;
      for (size_t i = 0; i < inner.children().size(); ++i) {
        const Node& child = inner.children()[i];
        if (child && inner.slot_of(i).role == Role::kDefinition) {
          status.Update(CheckIsNew(child.As<Var>(), span));
        }
      }
      return WalkStep::kContinue;
    });
    return status;
  }

  absl::Status CheckChildren(const Node& node, Span span, bool may_repeat) {
    // The two commonest kinds need none of the bookkeeping below.
    if (const auto* binary = node.TryAs<Binary>()) {
      // An operand of a registered kind may export to the other.
      const size_t outer = Mark();
      WEFT_RETURN_IF_ERROR(CheckOperand(binary->lhs(), span, may_repeat));
      WEFT_RETURN_IF_ERROR(CheckOperand(binary->rhs(), span, may_repeat));
      Restore(outer);
      return absl::OkStatus();
    }
    if (const auto* let = node.TryAs<Let>()) {
      WEFT_RETURN_IF_ERROR(CheckOperand(let->value(), span, may_repeat));
      return Define(let->var(), node, span);
    }
    return CheckAnyChildren(node, span, may_repeat);
  }

  absl::Status CheckOperand(const Expr& expr, Span span, bool may_repeat) {
    if (const auto* var = expr.TryAs<Var>()) return CheckUse(*var, span);
    return Check(expr, span, may_repeat, !expr.info().exports);
  }

  [[gnu::noinline]] absl::Status CheckAnyChildren(const Node& node, Span span,
                                                  bool may_repeat) {
    WEFT_RETURN_IF_ERROR(Enter(node, span));
    absl::Status status;
    ForEachChildInScope(node, *this, [&](size_t i, Role role) {
      const Node& child = node.children()[i];
      if (role == Role::kDefinition) {
        status = Define(child.As<Var>(), node, span);
        return status.ok();
      }
      if (child.Is<Combiner>() && node.Is<Reduce>()) {
        ReserveAxes(node.As<Reduce>());
      }
      if (child.Is<BasicBlock>() && node.Is<Cfg>()) {
        EnterBlock(node.As<Cfg>(), child);
      }
      const bool starts_sequence = child.Is<Stmt>() && !node.Is<Seq>();
      const uint64_t outer_sequence = sequence_;
      if (starts_sequence) sequence_ = ++last_serial_;
      const bool is_signature = node.Is<FunctionType>();
      if (is_signature && child.Is<Definitions>()) {
        for (const Var& symbol : child.As<Definitions>().vars()) {
          Bind(symbol, Here());
        }
      } else {
        const bool reaches_on = child.info().exports || child.Is<Free>();
        status = Check(child, span, may_repeat,
                       role == Role::kRegion || !reaches_on);
      }
      sequence_ = outer_sequence;
      return status.ok();
    });
    WEFT_RETURN_IF_ERROR(status);
    return Leave(node, span);
  }

  absl::Status Enter(const Node& node, Span span) {
    if (node.Is<Function>()) {
      ++function_depth_;
      ++epoch_;
    } else if (node.Is<Dataflow>()) {
      dataflow_starts_.push_back(dataflow_vars_.size());
    } else if (const auto* cfg = node.TryAs<Cfg>();
               cfg != nullptr && cfg->blocks().empty()) {
      return ErrorAt(span, "a graph of blocks needs an entry block");
    }
    return absl::OkStatus();
  }

  absl::Status Leave(const Node& node, Span span) {
    switch (node.kind()) {
      case Kind::kCall:
        return CheckType(node.type_node(), span);
      case Kind::kFree:
        return CheckFree(node.As<Free>().buffer(), span);
      case Kind::kFunction:
        --function_depth_;
        break;
      case Kind::kCfg:
        graphs_.pop_back();
        ++epoch_;
        break;
      case Kind::kDataflow:
        return EndDataflow(node.As<Dataflow>(), span);
      default:
        break;
    }
    return absl::OkStatus();
  }

  void EnterBlock(const Cfg& cfg, const Node& block) {
    if (&block == cfg.blocks().data()) {
      graphs_.push_back({Dominance(SuccessorsOf(cfg)), cfg.blocks().data()});
    } else {
      ++graphs_.back().current;
    }
    ++epoch_;
  }

  void ReserveAxes(const Reduce& reduce) {
    for (const Axis& axis : reduce.axes()) {
      if (bindings_.Find(axis.var()) == nullptr) {
        Bind(axis.var(), {State::kReserved});
      }
    }
  }

  absl::Status EndDataflow(const Dataflow& block, Span span) {
    for (; dataflow_vars_.size() > dataflow_starts_.back();
         dataflow_vars_.pop_back()) {
      const Var& var = *dataflow_vars_.back();
      if (bindings_.Find(var) != nullptr) Bind(var, {State::kPastDataflow});
    }
    dataflow_starts_.pop_back();
    ++epoch_;
    // The outputs take their types with them.
    for (const Stmt& stmt : StatementsOf(block.body())) {
      if (!stmt.Is<Let>() && !stmt.Is<MatchCast>()) continue;
      const Var& var = stmt.children().back().As<Var>();
      if (var.var_kind() == VarKind::kDataflow) continue;
      WEFT_RETURN_IF_ERROR(
          CheckType(var.type(), stmt.span().known() ? stmt.span() : span));
    }
    return absl::OkStatus();
  }

  absl::Status CheckFree(const Var& buffer, Span span) {
    const Binding& binding = *bindings_.Find(buffer);
    if (binding.allocation == nullptr || *binding.allocation != buffer) {
      return ErrorAt(span, "only an allocation can be freed, and `",
                     buffer.name(), "` is none");
    }
    if (binding.sequence != sequence_) {
      return ErrorAt(span, "`", buffer.name(),
                     "` must be freed in the sequence that allocates it");
    }
    Bind(buffer, {State::kFreed});
    ++epoch_;
    return absl::OkStatus();
  }

  absl::Status CheckUse(const Var& var, Span span) {
    const auto refuse = [&](const auto&... reason) {
      return Refuse(var, span, reason...);
    };
    const Binding* const binding = bindings_.Find(var);
    if (binding == nullptr || binding->state == State::kReserved) {
      return refuse("is not in scope here");
    }
    if (binding->state == State::kFreed) {
      return refuse("is used after it is freed");
    }
    if (binding->state == State::kPastDataflow) {
      return refuse(
          "is local to its dataflow block; make it an output to use it here");
    }
    if (var.var_kind() == VarKind::kDataflow &&
        binding->function_depth != function_depth_) {
      return refuse("is a dataflow variable, which a closure cannot capture");
    }
    if (const Var* const viewed = binding->allocation;
        viewed != nullptr && bindings_.Find(*viewed)->state == State::kFreed) {
      return refuse("is used after `", viewed->name(),
                    "`, which it views, is freed");
    }
    if (binding->graph >= 0) {
      const Graph& graph = graphs_[binding->graph];
      if (!graph.dominance.Dominates(binding->block, graph.current)) {
        return refuse("is defined in block `",
                      graph.blocks[binding->block].label().name(),
                      "`, which does not dominate this use");
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckIsNew(const Var& var, Span span) {
    if (bindings_.Find(var) == nullptr) return absl::OkStatus();
    return Refuse(var, span, "is defined again while it is in scope");
  }

  absl::Status Define(const Var& var, const Node& parent, Span span) {
    if (!var.type().Is<ScalarType>()) {
      WEFT_RETURN_IF_ERROR(CheckType(var.type(), span));
    }
    Binding binding = Here();
    // A signature may share its binders with the function that it describes.
    if (!parent.Is<FunctionType>()) {
      WEFT_RETURN_IF_ERROR(CheckIsNew(var, span));
      ++definitions_;
    }
    if (parent.Is<Alloc>() || parent.Is<Realize>()) binding.allocation = &var;
    if (const auto* view = parent.TryAs<View>()) {
      binding.allocation = bindings_.Find(view->source())->allocation;
    }
    if (var.var_kind() == VarKind::kDataflow && !dataflow_starts_.empty()) {
      dataflow_vars_.push_back(&var);
    }
    Bind(var, binding);
    return absl::OkStatus();
  }

  Binding Here() const {
    return {.function_depth = function_depth_,
            .graph = static_cast<int>(graphs_.size()) - 1,
            .block = graphs_.empty() ? 0 : graphs_.back().current,
            .sequence = sequence_};
  }

  void Bind(const Var& var, const Binding& binding) {
    bindings_.Bind(var, binding, ++last_serial_);
  }

  Bindings bindings_;
  uint64_t last_serial_ = 0;
  // Advances whenever a variable may become unusable while it is still bound.
  uint64_t epoch_ = 0;
  uint64_t definitions_ = 0;
  absl::flat_hash_map<const void*, Verdict> verdicts_;

  uint64_t sequence_ = 0;
  int function_depth_ = 0;
  std::vector<Graph> graphs_;
  std::vector<const Var*> dataflow_vars_;
  std::vector<size_t> dataflow_starts_;
};

}  // namespace

absl::Status CheckScopes(const Function& function) {
  return ScopeChecker().CheckFunction(function);
}

}  // namespace weft::verify
