#include "transforms/lower/convert_to_cfg.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/match.h"
#include "ir/module.h"
#include "ir/mutator.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "transforms/lower/cfg_builder.h"

namespace weft {
namespace {

constexpr int64_t kMaxGrowth = 1'000'000;

// Finds the nodes that the conversion takes apart: statements, expressions that
// have control flow, and whatever holds either.
class ControlFlowCensus {
 public:
  explicit ControlFlowCensus(const Stmt& body) : total_(Count(body)) {}

  bool Includes(const Node& node) const {
    const auto entry = counts_.find(node.address());
    return entry != counts_.end() && entry->second > 0;
  }
  // How many more of them the tree has than the DAG.
  int64_t copies() const { return total_ - distinct_; }

 private:
  static bool IsControl(const Node& node) {
    return node.Is<Stmt>() || node.Is<Conditional>() || node.Is<Block>() ||
           node.Is<Reduce>() ||
           (node.Is<Logical>() && node.As<Logical>().lanes() == 1);
  }

  // Counts them under `node`, once for each path.
  int64_t Count(const Node& node) {
    constexpr int64_t kSaturated = int64_t{1} << 60;
    if (!node || node.children().empty()) return 0;
    const auto known = counts_.find(node.address());
    if (known != counts_.end()) return known->second;
    int64_t count = 0;
    for (const Node& child : node.children()) {
      count += WithStack([&] { return Count(child); });
      count = std::min(count, kSaturated);
    }
    if (count > 0 || IsControl(node)) {
      ++count;
      ++distinct_;
    }
    if (count > 0 || !node.unique()) counts_[node.address()] = count;
    return count;
  }

  absl::flat_hash_map<const void*, int64_t> counts_;
  int64_t distinct_ = 0;
  int64_t total_;
};

// Scopes merge, so each definition of a variable but the first gets a new one.
// No variable is defined again while in scope, so a use means the latest.
class Renamer : public Mutator<Renamer> {
 public:
  static constexpr Sharing kSharing = Sharing::kDag;

  Var VisitDefinition(Var var) {
    return defined_.insert(var).second ? std::move(var) : var.Fresh();
  }

 private:
  absl::flat_hash_set<Var> defined_;
};

class Converter {
 public:
  Converter(const ControlFlowCensus& census, bool is_generated)
      : census_(census), is_generated_(is_generated) {}

  Cfg ConvertRegion(const Stmt& body) {
    CfgBuilder outer = std::exchange(cfg_, {});
    if (const auto* graph = body.TryAs<Cfg>()) {
      DefineLabels(*graph);
      Splice(*graph, Var());
    } else {
      cfg_.Begin(NewLabel("entry"));
      Lower(body);
    }
    return WithSpan(std::exchange(cfg_, std::move(outer)).Finish(),
                    body.span());
  }

 private:
  using Values = std::vector<Expr>;
  // Emits the body of a loop, given the values that it carries, and
  // returns the next of those.
  using LoopBody = absl::FunctionRef<Values(const Values&)>;

  void Lower(const Stmt& stmt) {
    const Span outer = span_;
    if (stmt.span().known()) span_ = stmt.span();
    WithStack(
        [&] { Dispatch(stmt, [&](const auto& s) -> void { LowerStmt(s); }); });
    span_ = outer;
  }

  // Emits the control flow of `expr`. What is left is a tree, which the caller
  // must use before it emits anything else.
  Expr Lower(const Expr& expr) {
    if (!census_.Includes(expr)) return renamer_.Mutate(expr);
    return WithStack([&] {
      return Dispatch(expr,
                      [&](const auto& e) -> Expr { return LowerExpr(e); });
    });
  }

  // Lowers the children in order. An operand that comes before control flow is
  // bound to a variable, and so is still evaluated first.
  template <class T>
  T LowerOperands(const T& node) {
    std::vector<Node> children(node.children().begin(), node.children().end());
    const auto is_operand = [&](size_t i) {
      return children[i].Is<Expr>() &&
             node.slot_of(i).role != Role::kAttribute &&
             node.slot_of(i).role != Role::kDefinition;
    };
    size_t last_control = 0;
    for (size_t i = 0; i < children.size(); ++i) {
      if (is_operand(i) && census_.Includes(children[i])) last_control = i;
    }
    for (size_t i = 0; i < children.size(); ++i) {
      Node& child = children[i];
      if (is_operand(i)) {
        Expr tree = Lower(child.As<Expr>());
        child = i < last_control ? Bind("t", std::move(tree)) : std::move(tree);
      } else if (child && node.slot_of(i).role == Role::kDefinition) {
        child = Define(child.As<Var>());
      } else {
        child = renamer_.Mutate(std::as_const(child));
      }
    }
    if (List<Node>(children) == node.children()) return node;
    return node.WithChildren(children).template As<T>();
  }

  void LowerStmt(const Stmt& stmt) { Emit(LowerOperands(stmt)); }
  void LowerStmt(const Scope& scope) { Lower(scope.body()); }
  void LowerStmt(const Annotate& region) { Lower(region.body()); }
  void LowerStmt(const Seq& seq) {
    for (const Stmt& stmt : seq.stmts()) Lower(stmt);
  }

  void LowerStmt(const If& choice) {
    const Var then = NewLabel("then");
    const Var join = NewLabel("join");
    const Var otherwise =
        IsNop(choice.else_body()) ? join : NewLabel("otherwise");
    Emit(
        Branch(Lower(choice.condition()), Jump(then, {}), Jump(otherwise, {})));
    cfg_.Begin(then);
    Lower(choice.then_body());
    Emit(Jump(join, {}));
    if (otherwise != join) {
      cfg_.Begin(otherwise);
      Lower(choice.else_body());
      Emit(Jump(join, {}));
    }
    cfg_.Begin(join);
  }

  void LowerStmt(const For& loop) {
    const Expr begin = Bind("begin", Lower(loop.begin()));
    const Expr end = Bind("end", Lower(loop.end()));
    const Expr step = Bind("stride", Lower(loop.step()));
    const Var var = Define(loop.var());
    if (loop.for_kind() == ForKind::kParallel && !in_parallel_loop_) {
      // A schedule's blocks have buffers of their own. If there is only one
      // block, the threads share the loops in it.
      in_parallel_loop_ =
          !is_generated_ ||
          std::ranges::none_of(StatementsOf(loop.body()), [](const Stmt& stmt) {
            return stmt.Is<Alloc>();
          });
      Emit(For(var, begin, end, step, ConvertRegion(loop.body()),
               ForKind::kParallel));
      in_parallel_loop_ = false;
      return;
    }
    if (AsInt(step).value_or(0) <= 0) {
      Emit(Assert(Gt(step, 0), "a loop's step must be positive"));
    }
    EmitLoop(var, begin, end, step, {}, [&](const Values& carried) {
      Lower(loop.body());
      return carried;
    });
  }

  void LowerStmt(const While& loop) {
    const Var test = NewLabel("test");
    const Var body = NewLabel("body");
    const Var done = NewLabel("done");
    const auto jump_to_test = [&](const Expr& value) {
      Emit(value ? Jump(test, {Lower(value)}) : Jump(test, {}));
    };
    jump_to_test(loop.init());
    cfg_.Begin(test, loop.var() ? std::vector{Define(loop.var())}
                                : std::vector<Var>());
    if (AsInt(loop.condition()) != 1) {
      Emit(Branch(Lower(loop.condition()), Jump(body, {}), Jump(done, {})));
      cfg_.Begin(body);
    }
    Lower(loop.body());
    jump_to_test(loop.next());
    cfg_.Begin(done);
  }

  void LowerStmt(const Cfg& graph) {
    const Var after = NewLabel("after");
    DefineLabels(graph);
    Emit(Jump(Label(graph.blocks().front()), {}));
    Splice(graph, after);
    cfg_.Begin(after);
  }

  // A jump whose arguments have control flow moves to a block of its own.
  void LowerStmt(const Branch& branch) {
    const Expr condition = Lower(branch.condition());
    std::vector<std::pair<Var, Jump>> detours;
    const auto lower_edge = [&](const Jump& jump) {
      const auto has_control = [&](const Expr& e) {
        return census_.Includes(e);
      };
      if (std::ranges::none_of(jump.args(), has_control)) {
        return LowerOperands(jump);
      }
      return Jump(detours.emplace_back(NewLabel("edge"), jump).first, {});
    };
    const Jump if_true = lower_edge(branch.if_true());
    Emit(Branch(condition, if_true, lower_edge(branch.if_false())));
    for (const auto& [label, jump] : detours) {
      cfg_.Begin(label);
      Lower(jump);
    }
  }

  Expr LowerExpr(const Expr& expr) { return LowerOperands(expr); }

  Expr LowerExpr(const Block& block) {
    Lower(block.body());
    return Lower(block.result());
  }

  Expr LowerExpr(const Conditional& choice) {
    return LowerChoice(choice.condition(), choice.if_true(), choice.if_false());
  }

  Expr LowerExpr(const Logical& logical) {
    if (logical.lanes() > 1) return LowerOperands(logical);
    return logical.op() == LogicalOp::kAnd
               ? LowerChoice(logical.lhs(), logical.rhs(), Bool(false))
               : LowerChoice(logical.lhs(), Bool(true), logical.rhs());
  }

  Expr LowerExpr(const Reduce& reduce) {
    return LowerAxes(reduce, reduce.axes(), Bind("init", Lower(reduce.init())));
  }

  Expr LowerChoice(const Expr& condition, const Expr& if_true,
                   const Expr& if_false) {
    const Var join = NewLabel("join");
    LowerStmt(Branch(condition, Jump(join, {if_true}), Jump(join, {if_false})));
    const Var value("value", if_true.type());
    cfg_.Begin(join, {value});
    return value;
  }

  // Folds the points of `axes` into `running`, a variable or a constant.
  Expr LowerAxes(const Reduce& reduce, List<Axis> axes, const Expr& running) {
    if (axes.empty()) return LowerPoint(reduce, running);
    const Expr begin = Bind("begin", Lower(axes[0].begin()));
    const Expr end = Bind("end", Lower(axes[0].end()));
    const auto body = [&](const Values& carried) {
      return WithStack([&] {
        return Values{LowerAxes(reduce, axes.subspan(1), carried[0])};
      });
    };
    return EmitLoop(Define(axes[0].var()), begin, end, Index(1), {running},
                    body)[0];
  }

  Expr LowerPoint(const Reduce& reduce, const Expr& running) {
    if (!reduce.condition()) return Combine(reduce, running);
    const Var fold = NewLabel("fold");
    const Var join = NewLabel("join");
    Emit(Branch(Lower(reduce.condition()), Jump(fold, {}),
                Jump(join, {running})));
    cfg_.Begin(fold);
    Emit(Jump(join, {Combine(reduce, running)}));
    const Var value("acc", running.type());
    cfg_.Begin(join, {value});
    return value;
  }

  Expr Combine(const Reduce& reduce, const Expr& running) {
    const Combiner& combiner = reduce.combiner();
    if (const std::optional<BinaryOp> op = combiner.AsOperator()) {
      return WithSpan(Binary(*op, running, Lower(reduce.source())),
                      reduce.span());
    }
    const Expr source = Bind("source", Lower(reduce.source()));
    const size_t count = combiner.params().size() / 2;
    for (size_t i = 0; i < 2 * count; ++i) {
      const Expr& whole = i < count ? running : source;
      Emit(Let(Define(combiner.params()[i]),
               count == 1 ? whole : TupleItem(whole, i % count)));
    }
    return Lower(combiner.result());
  }

  // A counted loop that tests at its end. All its operands are variables or
  // constants. Returns the final carried values.
  Values EmitLoop(const Var& var, const Expr& begin, const Expr& end,
                  const Expr& step, const Values& initial, LoopBody body) {
    const Var head = NewLabel("loop");
    const Var done = NewLabel("done");
    const auto repeat_if = [&](Expr condition, Expr position,
                               const Values& values) {
      Values args = {std::move(position)};
      args.insert(args.end(), values.begin(), values.end());
      Emit(Branch(std::move(condition), Jump(head, args), Jump(done, values)));
    };
    const auto begin_block = [&](const Var& label, std::vector<Var> params) {
      Values carried;
      for (const Expr& value : initial) {
        carried.push_back(params.emplace_back("acc", value.type()));
      }
      cfg_.Begin(label, params);
      return carried;
    };

    // Where `var + step` could overflow, `var` is compared with `end - step`.
    constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
    const Expr limit = AsInt(step) == 1
                           ? Expr()
                           : Bind("limit", Max(end, step + kLeast) - step);
    repeat_if(Lt(begin, end), begin, initial);
    Values carried = body(begin_block(head, {var}));
    for (Expr& value : carried) value = Bind("acc", std::move(value));
    if (limit) {
      repeat_if(Lt(var, limit), var + step, carried);
    } else {
      const Expr next = Bind(var.name() + "_next", var + 1);
      repeat_if(Lt(next, end), next, carried);
    }
    return begin_block(done, {});
  }

  void DefineLabels(const Cfg& graph) {
    for (const Var& label : graph.labels().vars()) Define(label);
  }

  Var Label(const BasicBlock& block) {
    return renamer_.Mutate(block.label()).As<Var>();
  }

  // Control that leaves `graph` goes to `after`, if there is one.
  void Splice(const Cfg& graph, const Var& after) {
    for (const BasicBlock& block : graph.blocks()) {
      std::vector<Var> params;
      for (const Var& param : block.params()) params.push_back(Define(param));
      cfg_.Begin(Label(block), params);
      Lower(block.body());
      if (after) Emit(Jump(after, {}));
    }
  }

  Var Define(const Var& var) { return renamer_.MutateDefinition(var); }

  // Evaluates `tree` here, unless it is a variable or a constant.
  Expr Bind(std::string name, Expr tree) {
    if (tree.children().empty()) return tree;
    const Var var(std::move(name), tree.type());
    Emit(Let(var, std::move(tree)));
    return var;
  }

  void Emit(Stmt stmt) {
    if (!stmt.span().known() && span_.known()) stmt.set_span(span_);
    cfg_.Append(std::move(stmt));
  }

  const ControlFlowCensus& census_;
  const bool is_generated_;
  Renamer renamer_;
  CfgBuilder cfg_;
  // Of the innermost statement that has one.
  Span span_;
  bool in_parallel_loop_ = false;
};

}  // namespace

Function ConvertToCfg(Function kernel) {
  const Stmt source = Rewrite(kernel.body(), [](Reduce reduce) -> Expr {
    return IsLongSum(reduce) ? AsPlainFold(reduce) : std::move(reduce);
  });
  const ControlFlowCensus census(source);
  if (census.copies() > kMaxGrowth) return kernel;
  Cfg body = Converter(census, IsGenerated(kernel)).ConvertRegion(source);
  if (!StructuralEqual(body, kernel.body())) kernel.set_body(std::move(body));
  return kernel;
}

}  // namespace weft
