// Whole functions: their parameters, their results, and calls between them.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/opencl/function_writer.h"
#include "backends/opencl/operators.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/stack.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/schedule/grid.h"

namespace weft::opencl {
namespace {

const std::vector<std::string>& SharedParameters() {
  static const auto* const params =
      new std::vector<std::string>{"__global long* status", "int launch",
                                   "__global char* heap", "long heap_bytes"};
  return *params;
}

}  // namespace

FunctionWriter::FunctionWriter(Source& source, Callees& callees,
                               const Function& kernel)
    : source_(source),
      callees_(callees),
      kernel_(kernel),
      has_calls_(Contains<Call>(kernel.body())) {
  facts_.LearnParameters(kernel);
}

std::vector<std::string> FunctionWriter::BindParameters(bool is_entry) {
  std::vector<std::string> params = SharedParameters();
  if (!is_entry) params.emplace_back("long heap_used");
  for (const List<Var> vars : {kernel_.symbols().vars(), kernel_.params()}) {
    for (const Var& var : vars) {
      if (var.type().Is<TensorType>()) {
        const Buffer buffer = {NewName(var.name()),
                               var.is_mutable() ? "__global" : "__global const",
                               var};
        const std::string type = PointerType(buffer, var.dtype());
        if (is_entry) {
          params.push_back(absl::StrCat(buffer.space, " char* ", buffer.name,
                                        "base, long ", buffer.name, "offset"));
          Line(absl::StrCat(type, " restrict ", buffer.name, " = (", type, ")(",
                            buffer.name, "base + ", buffer.name, "offset);"));
        } else {
          params.push_back(absl::StrCat(type, " ", buffer.name));
        }
        buffers_[var] = buffer;
        continue;
      }
      if (!var.type().Is<ScalarType>() || (is_entry && var.lanes() > 1))
        source_.Refuse(
            "the host can pass a kernel on the OpenCL target only scalars and "
            "buffers");
      Parts parts;
      for (const auto [dtype, width] : PartTypesOf(var.type())) {
        // The host passes every integer in 64 bits.
        const DType passed = is_entry && !IsFloat(dtype) && BitWidth(dtype) < 64
                                 ? DType::kI64
                                 : dtype;
        const Text given = {NewName(var.name())};
        params.push_back(
            absl::StrCat(source_.TypeOf(passed, width), " ", given.code));
        parts.push_back(CastText(source_, passed, dtype, given));
      }
      values_[var] = Named(var.type(), parts, var.name());
    }
  }
  return params;
}

// `number` counts the iterations of `loops`, of which there are at most
// `count`.
void FunctionWriter::BindIndices(List<Loop> loops, const Text& number,
                                 int64_t count) {
  std::vector<Expr> extents;
  for (const Loop& loop : loops) {
    extents.push_back(loop.extent);
    facts_.Assume(Gt(loop.extent, 0));
  }
  const Var all = IndexVar("number");
  values_[all] = {number};
  facts_.LearnRange(all, Index(0), Index(count));
  const std::vector<Expr> indices = SplitIndex(all, extents);
  for (size_t i = 0; i < loops.size(); ++i) {
    values_[loops[i].var] =
        Named(IndexType(), Value(indices[i]), loops[i].var.name());
    facts_.LearnRange(loops[i].var, Index(0), extents[i]);
  }
}

void FunctionWriter::Finish(const std::string& head,
                            const std::vector<std::string>& params) {
  source_.AddFunction(absl::StrCat("\n", head, "(\n    ",
                                   absl::StrJoin(params, ",\n    "), ") {\n",
                                   top_, body_, "}\n"));
}

Stage FunctionWriter::WriteStage(const std::string& name,
                                 const StagePlan& plan) {
  plan_ = &plan;
  stage_ = {.name = name, .items = plan.items};
  leave_ = "return;";
  const std::vector<std::string> params = BindParameters(/*is_entry=*/true);
  if (std::ssize(params) * 16 > source_.device().max_parameter_bytes) {
    source_.Refuse(absl::StrCat("the kernel has too many parameters for ",
                                source_.device().name));
  }
  // After an error, data is arbitrary, and what was asserted may not hold.
  const bool is_guarded = plan.groups.empty() || !IsGenerated(kernel_);
  if (is_guarded)
    Line(
        "if (*(__global int*)status != 0 && *(__global int*)status != launch) "
        "return;");
  shares_heap_ = true;
  for (const Stmt& declaration : plan.declarations) Write(declaration);
  shares_heap_ = false;
  if (!plan.groups.empty()) {
    const int64_t count = EstimateTrips(plan.groups, INT32_MAX);
    const bool is_narrow = count < int64_t{1} << 30;
    const Text group = {
        Declare(is_narrow ? "int" : "long", "group", "get_group_id(0)"),
        Text::kAtom, is_narrow};
    BindIndices(plan.groups, group, is_narrow ? count : kMaxTensorBytes);
    for (const Loop& loop : plan.groups)
      stage_.groups.push_back(FormulaOf(loop.extent, kernel_, plan.declarations)
                                  .value_or(Formula()));
    runs_ = plan.items > 1 ? Runs::kAsWholeGroup : Runs::kAsItem;
    if (plan.items > 1) Line("const int item = get_local_id(0);");
  }
  const List<Stmt> stmts = StatementsOf(plan.body);
  for (size_t i = 0; i < stmts.size(); ++i) {
    ends_stage_ = i + 1 == stmts.size() && stmts[i].Is<For>() &&
                  IsItemLoop(stmts[i].As<For>());
    Write(stmts[i]);
  }
  if (uses_heap_) top_ += "  long heap_used = 0;\n";
  Finish(absl::StrCat("__kernel __attribute__((reqd_work_group_size(",
                      plan.items, ", 1, 1)))\nvoid ", name),
         params);
  return stage_;
}

// It gives false after an error, and its results through pointers.
void FunctionWriter::WriteCallee(const std::string& name) {
  leave_ = "return false;";
  std::vector<std::string> params = BindParameters(/*is_entry=*/false);
  int results = 0;
  for (const auto [dtype, width] : PartTypesOf(kernel_.result()))
    params.push_back(
        absl::StrCat(source_.TypeOf(dtype, width), "* result", results++));
  Write(kernel_.body());
  Line("return true;");
  Finish("bool " + name, params);
}

void FunctionWriter::WriteReturn(const Return& exit) {
  const Parts values = exit.value() ? Value(exit.value()) : Parts();
  const std::vector<PartType> types = PartTypesOf(kernel_.result());
  for (size_t i = 0; i < values.size(); ++i) {
    const DType dtype = types[i].dtype;
    if (plan_ == nullptr) {
      Line(absl::StrCat("*result", i, " = ", values[i].code, ";"));
    } else {
      const Text bits =
          IsFloat(dtype) ? Applied(dtype == DType::kF64 ? "as_long" : "as_int",
                                   {values[i]})
                         : values[i];
      Line(absl::StrCat("status[", kStatusWords + i, "] = ", bits.code, ";"));
    }
  }
  Line(plan_ == nullptr ? "return true;" : "return;");
}

void FunctionWriter::CheckArguments(const Call& call,
                                    List<Replacement> bindings) {
  const Global& callee = call.callee().As<Global>();
  const List<Var> params = callee.signature().params();
  const auto end_of = [&](const Expr& arg) {
    return absl::StrCat(buffers_.at(arg).name, " + ",
                        Scalar(Product(DimsOf(arg))).In(Text::kProduct));
  };
  for (size_t i = 0; i < params.size(); ++i) {
    const Expr& arg = call.args()[i];
    if (!arg.type().Is<TensorType>()) continue;
    const Buffer buffer = buffers_.at(arg);
    const std::string what =
        absl::StrCat("argument `", params[i].name(), "` of @", callee.name());
    if (!buffer.is_present.empty())
      Require({buffer.is_present},
              {absl::StrCat("out of range: ", what, " was not allocated")});
    for (size_t d = 0; d < DimsOf(arg).size(); ++d) {
      const Expr& given = DimsOf(arg)[d];
      const Expr expected = Substitute(DimsOf(params[i])[d], bindings);
      if (SameDimension(given, expected)) continue;
      Require(
          Scalar(Eq(given, expected)),
          {absl::StrCat("shape mismatch: dimension ", d, " of ", what, " is "),
           ", expected ", ""},
          {Scalar(given), Scalar(expected)});
    }
    // Only views of one buffer can overlap where either is written.
    for (size_t j = 0; j < i; ++j) {
      const Expr& other = call.args()[j];
      if (!other.type().Is<TensorType>() ||
          buffers_.at(other).root != buffer.root ||
          (!params[i].is_mutable() && !params[j].is_mutable()))
        continue;
      const std::string start = buffers_.at(other).name;
      const std::string end = end_of(arg);
      const std::string other_end = end_of(other);
      Require(
          {absl::StrCat(end, " <= ", start, " || ", other_end,
                        " <= ", buffer.name, " || ", end, " == ", buffer.name,
                        " || ", other_end, " == ", start),
           Text::kLoosest},
          {absl::StrCat("argument `", params[j].name(), "` of @", callee.name(),
                        " overlaps `", params[i].name(), "`, and one is mut")});
    }
  }
}

Parts FunctionWriter::WriteCall(const Call& call) {
  // A device's work-items are no threads of the pool.
  if (IsThreadCount(call)) return Value(Index(1));
  const auto* callee = call.callee().TryAs<Global>();
  if (callee == nullptr)
    source_.Refuse(
        "a kernel on the OpenCL target cannot call an external function; "
        "call it on whole tensors from a func, or use the target cpu");
  const auto [known, is_new] = callees_.names.try_emplace(callee->name());
  if (is_new) {
    const std::string name =
        "call_" + Identifier(callee->name(), callees_.names.size());
    WithStack([&] {
      FunctionWriter(source_, callees_, *callees_.module.Find(callee->name()))
          .WriteCallee(name);
    });
    known->second = name;
  }
  if (known->second.empty())
    source_.Refuse(
        absl::StrCat("a kernel on the OpenCL target cannot be recursive, as @",
                     callee->name(), " is"));

  const FunctionType& signature = callee->signature();
  std::vector<Replacement> bindings;
  Parts args = {
      {"status"}, {"launch"}, {"heap"}, {"heap_bytes"}, {"heap_used"}};
  Parts operands;
  size_t symbols = 0;
  for (size_t i = 0; i < call.args().size(); ++i) {
    const Var& param = signature.params()[i];
    const Expr& arg = call.args()[i];
    if (!arg.type().Is<TensorType>()) {
      bindings.emplace_back(param, Pinned(arg));
      std::ranges::copy(Value(bindings.back().second),
                        std::back_inserter(operands));
      continue;
    }
    operands.push_back({buffers_.at(arg).name});
    for (size_t d = 0; d < DimsOf(arg).size(); ++d) {
      if (symbols == signature.symbols().vars().size() ||
          DimsOf(param)[d] != signature.symbols().vars()[symbols])
        continue;
      bindings.emplace_back(signature.symbols().vars()[symbols++],
                            DimsOf(arg)[d]);
      args.push_back(Scalar(DimsOf(arg)[d]));
    }
  }
  CheckArguments(call, bindings);
  args.insert(args.end(), operands.begin(), operands.end());
  const Parts results = NewVariables(call.type(), "result");
  for (const Text& result : results) args.push_back({"&" + result.code});
  Line(absl::StrCat("if (!", Applied(known->second, args).code, ") ", leave_));
  stage_.may_fail = stage_.needs_spare_heap = uses_heap_ = true;
  return results;
}

}  // namespace weft::opencl
