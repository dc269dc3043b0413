#include "transforms/graph/inline_calls.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/uses.h"
#include "analysis/verify/types.h"
#include "ir/free_variables.h"
#include "ir/graph_mutator.h"
#include "ir/mutator.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/substitute.h"
#include "ir/subtype.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/dead_code.h"
#include "transforms/simplify/control_flow.h"

namespace weft {
namespace {

// Callees are inlined into each other first, which could double a size at each
// level of calls.
constexpr int64_t kMaxCalleeNodes = 1 << 12;

bool IsSmall(const Function& function) {
  int64_t budget = kMaxCalleeNodes;
  return Walk(function, [&](const Node& /*node*/) {
    return --budget < 0 ? WalkStep::kStop : WalkStep::kContinue;
  });
}

// Whether a buffer may be other than its own name and type say.
bool HasIrregularBuffers(const Function& function) {
  return Any(function, [](const Stmt& stmt) {
    return stmt.Is<View>() || stmt.Is<Realize>() ||
           (stmt.Is<Alloc>() && stmt.As<Alloc>().condition());
  });
}

bool ReturnsOnlyAtEnd(const Function& function) {
  const List<Stmt> stmts = StatementsOf(function.body());
  return std::ranges::all_of(stmts, [&](const Stmt& stmt) {
    if (&stmt == &stmts.back() && stmt.Is<Return>()) return true;
    return Walk<Sharing::kDag>(stmt, [](const Node& node) {
      return node.Is<Return>()     ? WalkStep::kStop
             : node.Is<Function>() ? WalkStep::kSkip
                                   : WalkStep::kContinue;
    });
  });
}

// The same code, fit to stand in a dataflow block. Null if it cannot.
Stmt AsDataflow(const Stmt& code) {
  const bool has_control = Any(code, [](const Node& node) {
    if (node.Is<Stmt>()) {
      return !node.info().exports && !node.Is<Assert>() &&
             !node.Is<Evaluate>() && !node.Is<Return>();
    }
    return node.Is<Function>() || node.Is<Conditional>() || node.Is<Block>();
  });
  if (has_control) return {};
  absl::flat_hash_set<Var> bound;
  Walk<Sharing::kDag>(code, [&](const Stmt& stmt) {
    if (stmt.Is<Let>() || stmt.Is<MatchCast>()) {
      bound.insert(stmt.children().back().As<Var>());
    }
  });
  return Rewrite(
      code, [](Dataflow block) { return block.body(); },
      [&](const Definition& definition) {
        const Var& var = definition.var();
        return bound.contains(var)
                   ? WithSpan(Var(var.name(), var.type(), VarKind::kDataflow),
                              var.span())
                   : var;
      });
}

class CallInliner : public Mutator<CallInliner> {
 public:
  CallInliner(const Module& module,
              const absl::flat_hash_set<std::string>& finished,
              const Function& caller, const PassContext& context)
      : module_(module),
        finished_(finished),
        context_(context),
        level_(caller.level()),
        has_irregular_buffers_(HasIrregularBuffers(caller)) {}

  Stmt Visit(Dataflow block) {
    return Within(std::move(block), in_dataflow_, true);
  }
  Expr Visit(Function closure) {
    return Within(std::move(closure), in_dataflow_, false);
  }
  Expr Visit(Block block) { return Within(std::move(block), in_block_, true); }

  Stmt Leave(Stmt stmt) {
    if (!stmt.Is<Let>() && !stmt.Is<Evaluate>() && !stmt.Is<Return>()) {
      return stmt;
    }
    const auto* call = stmt.children()[0].TryAs<Call>();
    if (call == nullptr || !call->callee().Is<Global>()) return stmt;
    const std::string name = call->callee().As<Global>().name();
    const Function& callee = *module_.Find(name);
    if (callee.level() != level_ || IsGenerated(callee)) return stmt;
    const absl::StatusOr<Stmt> code = Expand(*call, name, callee);
    if (!code.ok()) {
      context_.Remark(call->span(), "@", name,
                      " is not inlined: ", code.status().message());
      return stmt;
    }
    std::vector<Stmt> stmts(StatementsOf(*code).begin(),
                            StatementsOf(*code).end());
    const Expr result = stmts.back().As<Return>().value();
    stmt.set_child(0, result ? result : Tuple(List<Expr>()));
    stmts.back() = stmt.Is<Evaluate>() && !result ? Nop() : stmt;
    return stmt.Is<Let>() || in_dataflow_ ? Sequence(stmts)
                                          : Scoped(Sequence(stmts));
  }

 private:
  template <class T>
  T Within(T node, bool& flag, bool value) {
    const bool outer = std::exchange(flag, value);
    node = MutateChildren(std::move(node));
    flag = outer;
    return node;
  }

  static absl::Status Because(std::string_view reason) {
    return absl::FailedPreconditionError(reason);
  }

  // The callee's body, in the caller's terms. Its last statement is a `return`.
  absl::StatusOr<Stmt> Expand(const Call& call, const std::string& name,
                              const Function& callee) const {
    const auto names_unfinished = [&](const Global& global) {
      return !finished_.contains(global.name());
    };
    if (!finished_.contains(name) || callee.self() ||
        Any(callee, names_unfinished)) {
      return Because("it is recursive");
    }
    if (AsInt(callee.attributes().Find("inline")) == 0) {
      return Because("it asks not to be");
    }
    if (!IsSmall(callee)) return Because("it is too large");
    if (!ReturnsOnlyAtEnd(callee)) return Because("it returns early");
    if (ReusesMemory(callee)) return Because("its memory is planned");
    if (in_block_ && level_ == Level::kKernel) {
      return Because("the call is in a block expression");
    }
    WEFT_ASSIGN_OR_RETURN(Stmt code,
                          Bound(call, Instantiate(callee).As<Function>()));
    const Expr result = StatementsOf(code).back().As<Return>().value();
    if (result && !SameType(result.type(), call.type())) {
      return Because("its result has a narrower type than the call");
    }
    if (in_dataflow_) code = AsDataflow(code);
    if (!code) {
      return Because(
          "it has control flow, and the call is in a dataflow block");
    }
    return code;
  }

  absl::StatusOr<Stmt> Bound(const Call& call, const Function& callee) const {
    std::vector<Replacement> replacements;
    std::vector<Stmt> stmts;
    absl::flat_hash_set<Expr> buffers;
    for (size_t i = 0; i < call.args().size(); ++i) {
      const Expr& arg = call.args()[i];
      const Var& param = callee.params()[i];
      ReadSymbols(callee, param.type(), arg.type(), replacements);
      const Type type = Substitute(param.type(), replacements);
      if (!SameType(arg.type(), type)) {
        return Because("an argument may not be exactly what it expects");
      }
      if (level_ == Level::kKernel && type.Is<TensorType>() &&
          (!buffers.insert(arg).second || has_irregular_buffers_ ||
           HasIrregularBuffers(callee))) {
        return Because("its buffers may overlap");
      }
      const bool is_atom = arg.Is<Var>() || arg.Is<IntConst>();
      replacements.emplace_back(param, is_atom ? arg : Var(param.name(), type));
      if (!is_atom) {
        stmts.push_back(Let(replacements.back().second.As<Var>(), arg));
      }
    }
    stmts.push_back(Substitute(callee.body(), replacements));
    if (IsNop(stmts.back()) ||
        !StatementsOf(stmts.back()).back().Is<Return>()) {
      stmts.push_back(Return(Expr()));
    }
    // With its symbols known, a call in the body may be seen not to fit.
    const std::vector<Var> free = FreeVariables(Sequence(stmts));
    Function closed(
        Signature(level_, free, Substitute(callee.result(), replacements),
                  Purity::kImpure),
        Sequence(stmts));
    if (level_ == Level::kGraph) {
      WEFT_ASSIGN_OR_RETURN(closed, Normalized(std::move(closed)));
    }
    absl::Status status;
    WalkPostOrder<Sharing::kDag>(closed.body(), [&](const Node& node) {
      if (!node.Is<Call>() && !node.Is<TensorType>()) return;
      status.Update(verify::CheckTypeRule(node, closed, module_));
    });
    WEFT_RETURN_IF_ERROR(status);
    return closed.body();
  }

  // Reads the callee's symbols off the dimensions of an argument.
  static void ReadSymbols(const Function& callee, const Type& expected,
                          const Type& given,
                          std::vector<Replacement>& replacements) {
    if (expected.kind() != given.kind() ||
        expected.children().size() != given.children().size()) {
      return;
    }
    for (size_t i = 0; i < expected.children().size(); ++i) {
      const Node& part = expected.children()[i];
      const Node& actual = given.children()[i];
      if (part.Is<Type>() && actual.Is<Type>()) {
        ReadSymbols(callee, part.As<Type>(), actual.As<Type>(), replacements);
      } else if (actual &&
                 std::ranges::count(callee.symbols().vars(), part) > 0 &&
                 std::ranges::count(replacements, part, &Replacement::first) ==
                     0) {
        replacements.emplace_back(part.As<Var>(), actual.As<Expr>());
      }
    }
  }

  const Module& module_;
  const absl::flat_hash_set<std::string>& finished_;
  const PassContext& context_;
  Level level_;
  bool has_irregular_buffers_;
  bool in_dataflow_ = false;
  bool in_block_ = false;
};

// Goes from callees to callers. A function that is started but not finished is
// on a cycle of calls.
class ModuleInliner {
 public:
  ModuleInliner(Module& module, const PassContext& context)
      : module_(module), context_(context) {}

  absl::Status Inline(const std::string& name) {
    if (!started_.insert(name).second) return absl::OkStatus();
    Function function = *module_.Find(name);
    std::vector<std::string> callees;
    Walk<Sharing::kDag>(function, [&](const Global& global) {
      callees.push_back(global.name());
    });
    for (const std::string& callee : callees) {
      WEFT_RETURN_IF_ERROR(WithStack([&] { return Inline(callee); }));
    }
    if (!callees.empty() && !function.is_kernel()) {
      WEFT_ASSIGN_OR_RETURN(function, Normalized(std::move(function)));
    }
    if (CallInliner(module_, finished_, function, context_).Apply(function)) {
      module_.Set(name, std::move(function));
    }
    if (std::ranges::all_of(callees, [&](const std::string& callee) {
          return finished_.contains(callee);
        })) {
      finished_.insert(name);
    }
    return absl::OkStatus();
  }

 private:
  Module& module_;
  const PassContext& context_;
  absl::flat_hash_set<std::string> started_;
  absl::flat_hash_set<std::string> finished_;
};

}  // namespace

absl::Status InlineCalls(Module& module, const PassContext& context) {
  ModuleInliner inliner(module, context);
  for (size_t i = 0; i < module.size(); ++i) {
    WEFT_RETURN_IF_ERROR(inliner.Inline(std::string(module.entries()[i].name)));
  }
  KeepReachable(module, [](const Module::Entry& entry) {
    return !IsPrivate(entry.function);
  });
  return absl::OkStatus();
}

}  // namespace weft
