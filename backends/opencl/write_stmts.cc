// Statements, and the lines of text that everything is written as.

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/opencl/function_writer.h"
#include "backends/opencl/operators.h"
#include "ir/arithmetic.h"
#include "ir/match.h"
#include "ir/module.h"
#include "ir/stack.h"
#include "transforms/schedule/grid.h"

namespace weft::opencl {
namespace {

// Compilers of OpenCL C stop at 256 levels of brackets.
constexpr int kMaxDepth = 120;

constexpr std::string_view kFail =
    R"(void $F(__global long* status, int launch, long message, long a, long b, long c) {
  if (atomic_cmpxchg((__global int*)status, 0, launch) != 0) return;
  status[1] = message;
  status[2] = a;
  status[3] = b;
  status[4] = c;
})";

}  // namespace

void FunctionWriter::Line(std::string_view text) {
  absl::StrAppend(&body_, std::string(size_t{2} * depth_, ' '), text, "\n");
}

std::string FunctionWriter::Captured(absl::FunctionRef<void()> write) {
  if (++depth_ > kMaxDepth)
    source_.Refuse(
        absl::StrCat("OpenCL C cannot nest more than ", kMaxDepth, " deep"));
  std::string outer = std::exchange(body_, {});
  const Facts::Scope scope(facts_);
  write();
  --depth_;
  return std::exchange(body_, std::move(outer));
}

void FunctionWriter::Braced(std::string_view head,
                            absl::FunctionRef<void()> inside) {
  Line(absl::StrCat(head, head.empty() ? "{" : " {"));
  const std::string lines = Captured(inside);
  body_ += lines;
  Line("}");
}

std::string FunctionWriter::Declare(const std::string& type,
                                    std::string_view like,
                                    const std::string& value,
                                    bool is_constant) {
  const std::string name = NewName(like);
  if (hoisted_ != nullptr && depth_ == hoisted_depth_) {
    absl::StrAppend(hoisted_, std::string(size_t{2} * (depth_ - 3), ' '), type,
                    " ", name, ";\n");
    if (!value.empty()) Line(absl::StrCat(name, " = ", value, ";"));
  } else {
    Line(absl::StrCat(is_constant && !type.ends_with('*') ? "const " : "", type,
                      " ", name, value.empty() ? "" : " = ", value, ";"));
  }
  return name;
}

void FunctionWriter::Require(const Text& condition,
                             std::vector<std::string> pieces,
                             const Parts& values) {
  if (condition.code == "true") return;
  Parts args = {{"status"},
                {"launch"},
                {absl::StrCat(source_.AddMessage(std::move(pieces)))}};
  for (size_t i = 0; i < kStatusWords - 2; ++i)
    args.push_back(i < values.size() ? values[i] : Text{"0"});
  Braced(absl::StrCat("if (!", condition.In(Text::kPrefix), ")"), [&] {
    Line(Applied(source_.Helper("fail", DType::kIndex, kFail), args).code +
         ";");
    Line(leave_);
  });
  stage_.may_fail = leaves_ = true;
}

void FunctionWriter::Write(const Stmt& stmt) {
  const Span outer = source_.span();
  if (stmt.span().known()) source_.set_span(stmt.span());
  WithStack([&] {
    Dispatch(stmt, [&](const std::derived_from<Stmt> auto& each) {
      WriteStmt(each);
    });
  });
  source_.set_span(outer);
}

// What a region puts on the heap ends with it.
void FunctionWriter::WriteRegion(const Stmt& body) {
  const bool allocates =
      runs_ == Runs::kAlone &&
      std::ranges::any_of(StatementsOf(body), [](const Stmt& stmt) {
        return stmt.Is<Alloc>() || stmt.Is<Cfg>();
      });
  const std::string mark =
      allocates ? Declare("long", "mark", "heap_used") : "";
  Write(body);
  if (allocates) Line(absl::StrCat("heap_used = ", mark, ";"));
  uses_heap_ |= allocates;
}

void FunctionWriter::WriteStmt(const Stmt& stmt) {
  Match(
      stmt,
      [&](const Seq& seq) {
        for (const Stmt& each : seq.stmts()) Write(each);
      },
      [&](const Scope& scope) {
        Braced("", [&] { WriteRegion(scope.body()); });
      },
      [&](const Annotate& region) {
        Braced("", [&] { WriteRegion(region.body()); });
      },
      [&](const Evaluate& evaluate) { Value(evaluate.value()); },
      [&](const Assert& check) {
        Require(Scalar(check.condition()),
                {"assertion failed: " + check.message().value()});
      },
      [&](const Return& exit) { WriteReturn(exit); },
      [&](const Branch& branch) {
        WriteStmt(If(branch.condition(), branch.if_true(), branch.if_false()));
      },
      [&](const Prefetch& hint) {
        for (const Expr& index : hint.indices()) Value(index);
      },
      [](const Free& /*free*/) {},
      [&](const Stmt& other) {
        source_.Refuse(absl::StrCat("the OpenCL target cannot compile this ",
                                    other.info().name));
      });
}

void FunctionWriter::WriteStmt(const Let& let) {
  Expr given = let.value();
  ramps_.erase(let.var());
  if (const auto* ramp = let.value().TryAs<Ramp>();
      ramp != nullptr && ramp->dtype() == DType::kIndex &&
      AsInt(ramp->stride())) {
    const Var base = IndexVar("base");
    WriteStmt(Let(base, ramp->base()));
    ramps_[let.var()] = given = Ramp(base, ramp->stride(), ramp->lanes());
  }
  Parts value = Value(given);
  // In a `cfg`, another variable may have changed by the time this one is used.
  if (hoisted_ != nullptr)
    value = NewVariables(let.var().type(), let.var().name(), value);
  values_[let.var()] =
      Named(let.var().type(), std::move(value), let.var().name());
  if (const std::optional<TermId> exact = ExactTerm(let.value()))
    values_[let.var()][0].term = *exact;
  if (IsSmallInteger(let.var().type()))
    facts_.LearnValue(let.var(), let.value());
}

void FunctionWriter::WriteStmt(const If& branch) {
  const auto arm = [&](bool holds, const Stmt& body) {
    facts_.Assume(branch.condition(), holds);
    WriteRegion(body);
  };
  Braced(absl::StrCat("if (", Scalar(branch.condition()).code, ")"),
         [&] { arm(true, branch.then_body()); });
  if (IsNop(branch.else_body())) return;
  body_.resize(body_.rfind('\n', body_.size() - 2) + 1);
  Braced("} else", [&] { arm(false, branch.else_body()); });
}

void FunctionWriter::WriteLoop(const Var& var, const Expr& begin,
                               const Expr& end, const Expr& step,
                               absl::FunctionRef<void()> body) {
  const Expr first = Pinned(begin);
  const Expr limit = Pinned(end);
  const Expr stride = Pinned(step);
  if (!facts_.ProveLess(Index(0), stride))
    Require(Scalar(Gt(stride, 0)),
            {"a loop's step must be positive, but is ", ""}, {Scalar(stride)});
  const Text start = Scalar(first);
  const Text last = Named(IndexType(), Value(limit), "end")[0];
  const Text increment = Scalar(stride);
  const bool has_terms =
      HasNarrowTerm(start) && HasNarrowTerm(last) && HasNarrowTerm(increment);
  const bool is_narrow =
      (FitsInt(first) && FitsInt(limit) && FitsInt(stride) &&
       FitsInt(limit + stride)) ||
      (has_terms &&
       AssumeFits(terms_.Apply(BinaryOp::kAdd, last.term, increment.term)));
  const std::string name = NewName(var.name());
  std::string advance = absl::StrCat(name, " += ", increment.code);
  if (AsInt(stride) == 1) {
    advance = "++" + name;
  } else if (!is_narrow) {
    // A step must not overflow.
    advance = absl::StrCat(name, " += min((ulong)", increment.In(Text::kPrefix),
                           ", (ulong)", last.In(Text::kPrefix), " - (ulong)",
                           name, ")");
  }
  Braced(absl::StrCat("for (", is_narrow ? "int " : "long ", name, " = ",
                      start.code, "; ", name, " < ", last.code, "; ", advance,
                      ")"),
         [&] {
           facts_.LearnRange(var, first, limit, stride);
           Text counter = {name, Text::kAtom, is_narrow};
           if (is_narrow)
             counter.term = Simplest(
                 var, has_terms
                          ? std::optional(terms_.Counter(start.term, last.term))
                          : std::nullopt);
           values_[var] = {counter};
           body();
         });
}

void FunctionWriter::WriteStmt(const For& loop) {
  if (runs_ == Runs::kAsWholeGroup && IsItemLoop(loop)) {
    WriteItems(loop);
    return;
  }
  WriteLoop(loop.var(), loop.begin(), loop.end(), loop.step(),
            [&] { WriteRegion(loop.body()); });
}

// A work-item that fails skips to the barrier, which all of them must reach.
// Written code may rely on what failed, so none of its later loops runs.
void FunctionWriter::WriteItems(const For& loop) {
  const LoopNest nest = LoopNest::Of(loop, IsItemLoop);
  const int64_t count = EstimateTrips(nest.loops(), 1);
  const std::string label = NewName("done");
  const std::string outer_leave =
      std::exchange(leave_, absl::StrCat("goto ", label, ";"));
  runs_ = Runs::kAsItem;
  leaves_ = false;
  std::vector<std::string> guards;
  if (count < plan_->items) guards.push_back(absl::StrCat("item < ", count));
  if (!IsGenerated(kernel_))
    guards.emplace_back("*(volatile __global int*)status == 0");
  Line(absl::StrCat("WEFT_EACH_TURN(", count, ")"));
  Braced(guards.empty()
             ? ""
             : absl::StrCat("if (", absl::StrJoin(guards, " && "), ")"),
         [&] {
           BindIndices(nest.loops(),
                       {"item", Text::kAtom, true,
                        terms_.Constant({0, std::max<int64_t>(count - 1, 0)})},
                       count);
           Write(nest.body());
         });
  if (leaves_) Line(label + ":;");
  Line("WEFT_REJOIN");
  runs_ = Runs::kAsWholeGroup;
  leave_ = outer_leave;

  Fence fence = FenceAfter(barriers_, loop);
  // The other work-items must see the status, unless the stage ends here.
  fence.is_global |= leaves_ && !IsGenerated(kernel_) &&
                     &loop != &StatementsOf(plan_->body).back();
  has_global_barrier_ |= fence.is_global;
  if (fence.is_global)
    Line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
  else if (fence.is_local)
    Line("barrier(CLK_LOCAL_MEM_FENCE);");
}

void FunctionWriter::WriteStmt(const While& loop) {
  Parts variable;
  if (loop.var())
    values_[loop.var()] = variable =
        NewVariables(loop.var().type(), loop.var().name(), Value(loop.init()));
  Braced("for (;;)", [&] {
    Line(absl::StrCat("if (!", Scalar(loop.condition()).In(Text::kPrefix),
                      ") break;"));
    WriteRegion(loop.body());
    if (loop.var())
      Assign(variable, Named(loop.var().type(), Value(loop.next())));
  });
}

// A loop around a switch, since OpenCL C does not promise irreducible jumps.
void FunctionWriter::WriteStmt(const Cfg& graph) {
  const std::string selector =
      Declare("int", "block", "0", /*is_constant=*/false);
  for (size_t i = 0; i < graph.blocks().size(); ++i) {
    const BasicBlock& block = graph.blocks()[i];
    targets_[block.label()] = {selector, i, &block};
    for (const Var& param : block.params()) {
      values_[param] = NewVariables(param.type(), param.name());
      ramps_.erase(param);
    }
  }
  std::string hoisted;
  std::string* const outer_hoisted = std::exchange(hoisted_, &hoisted);
  const int outer_depth = std::exchange(hoisted_depth_, depth_ + 3);
  const size_t start = body_.size();
  Braced(absl::StrCat("while (", selector, " >= 0)"), [&] {
    Braced(absl::StrCat("switch (", selector, ")"), [&] {
      for (size_t i = 0; i < graph.blocks().size(); ++i) {
        Braced(absl::StrCat("case ", i, ":"), [&] {
          Line(selector + " = -1;");
          Write(graph.blocks()[i].body());
          Line("break;");
        });
      }
    });
  });
  body_.insert(start, hoisted);
  hoisted_ = outer_hoisted;
  hoisted_depth_ = outer_depth;
}

void FunctionWriter::WriteStmt(const Jump& jump) {
  const Target target = targets_.at(jump.label());
  std::vector<Parts> args;
  for (const Expr& arg : jump.args())
    args.push_back(NewVariables(arg.type(), "next", Value(arg)));
  for (size_t i = 0; i < args.size(); ++i)
    Assign(values_.at(target.block->params()[i]), args[i]);
  Line(absl::StrCat(target.selector, " = ", target.number, ";"));
}

}  // namespace weft::opencl
