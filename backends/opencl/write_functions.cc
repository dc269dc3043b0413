// Whole functions: their parameters, their results, and calls between them.

#include <algorithm>
#include <optional>
#include <string_view>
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

constexpr std::string_view kOnlyScalarsAndBuffers =
    "the host can pass a kernel on the OpenCL target only scalars and buffers";

std::string SpaceOf(const Var& tensor) {
  return tensor.is_mutable() ? "__global" : "__global const";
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

std::vector<std::string> FunctionWriter::BindCalleeParameters() {
  std::vector<std::string> params = {"__global long* status", "int launch",
                                     "__global char* heap", "long heap_bytes",
                                     "long heap_used"};
  for (const List<Var> vars : {kernel_.symbols().vars(), kernel_.params()}) {
    for (const Var& var : vars) {
      if (var.type().Is<TensorType>()) {
        const Buffer& buffer =
            buffers_[var] = {NewName(var.name()), SpaceOf(var), var};
        params.push_back(
            absl::StrCat(PointerType(buffer, var.dtype()), " ", buffer.name));
        continue;
      }
      if (!var.type().Is<ScalarType>()) source_.Refuse(kOnlyScalarsAndBuffers);
      for (const auto [dtype, width] : PartTypesOf(var.type())) {
        const std::string name = NewName(var.name());
        params.push_back(absl::StrCat(source_.TypeOf(dtype, width), " ", name));
        values_[var].push_back({name});
      }
    }
  }
  return params;
}

void FunctionWriter::BindScalarSlot(const Var& var) {
  const int32_t slot = slots_.at(var);
  const DType dtype = var.dtype();
  if (may_assume_ && dtype == DType::kIndex && !facts_.IsData(var)) {
    values_[var] = {
        FromHost(Argument::Form::kInt, terms_.OfSlot(slot), var.name())};
    return;
  }
  const DType passed =
      !IsFloat(dtype) && BitWidth(dtype) < 64 ? DType::kI64 : dtype;
  const std::string name = NewName(var.name());
  parameters_.AddScalar({Argument::Form::kScalar, slot}, source_.TypeOf(passed),
                        name);
  values_[var] = {CastText(source_, passed, dtype, {name})};
}

FunctionWriter::Buffer FunctionWriter::BufferOf(const Expr& expr) {
  if (const auto known = buffers_.find(expr); known != buffers_.end())
    return known->second;
  const Var& var = expr.As<Var>();
  const Buffer buffer = {.name = NewName(var.name()),
                         .space = SpaceOf(var),
                         .root = var,
                         .alignment = may_assume_ ? kGlobalAlignment : 1};
  parameters_.AddTensor(slots_.at(var), buffer.name,
                        source_.StoredTypeOf(var.dtype()), var.is_mutable());
  return buffers_[var] = buffer;
}

Signature FunctionWriter::StageSignature(bool is_guarded) {
  using Form = Argument::Form;
  if (is_guarded || stage_.may_fail)
    parameters_.AddShared(Form::kStatus, "__global long* status");
  if (is_guarded && plan_->items > 1)
    parameters_.AddShared(Form::kLaunch, "int launch");
  else if (stage_.may_fail)
    top_ += "  const int launch = -1;\n";
  if (uses_heap_) {
    parameters_.AddShared(Form::kHeap, "__global char* heap");
    parameters_.AddShared(Form::kHeapBytes, "long heap_bytes");
    top_ += "  long heap_used = 0;\n";
  }
  const auto shape_of = [&](int32_t slot) {
    const Var& var = kernel_.params()[slot - kernel_.symbols().vars().size()];
    BufferShape shape = {var.dtype(), {}};
    for (const Expr& dim : DimsOf(var)) {
      const std::optional<TermId> term = ExactTerm(dim);
      if (!term)
        source_.Refuse(absl::StrCat(
            "the kernel has too many parameters for ", source_.device().name,
            ", and the shape of `", var.name(), "` is too long to pack it"));
      shape.dims.push_back(terms_.Export(*term));
    }
    return shape;
  };
  return parameters_.Finish(source_.device().max_parameter_bytes,
                            has_global_barrier_, shape_of, stage_);
}

// A launch has fewer than 2^31 work-groups, or the host refuses it.
void FunctionWriter::BindGroups(List<Loop> groups) {
  TermId count = terms_.Constant({1, 1});
  for (const Loop& loop : groups) {
    const TermId extent = ExactTerm(loop.extent).value();
    stage_.groups.push_back(terms_.Export(extent));
    count = terms_.Apply(BinaryOp::kMul, count, extent);
  }
  const int64_t estimate = EstimateTrips(groups, INT32_MAX);
  const int64_t most = estimate < int64_t{1} << 30 ? estimate : INT32_MAX;
  const Text group = {
      Declare("int", "group", "get_group_id(0)"), Text::kAtom, true,
      may_assume_ ? terms_.Counter(terms_.Constant({0, 0}), count)
                  : terms_.Constant({0, most - 1})};
  BindIndices(groups, group, most);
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

std::string FunctionWriter::FunctionText(const std::string& head,
                                         const Signature& signature) const {
  const std::vector<std::string>& params = signature.parameters;
  return absl::StrCat(
      "\n", head, "(\n    ",
      params.empty() ? "void" : absl::StrJoin(params, ",\n    "), ") {\n",
      signature.prologue, top_, body_, "}\n");
}

std::pair<Stage, std::string> FunctionWriter::WriteStage(
    const std::string& name, const StagePlan& plan, bool may_assume) {
  plan_ = &plan;
  may_assume_ = may_assume;
  stage_ = {.name = name, .items = plan.items};
  leave_ = "return;";
  int32_t slot = 0;
  for (const List<Var> vars : {kernel_.symbols().vars(), kernel_.params()}) {
    for (const Var& var : vars) {
      if (!var.type().Is<TensorType>() &&
          (!var.type().Is<ScalarType>() || var.lanes() > 1))
        source_.Refuse(kOnlyScalarsAndBuffers);
      slots_[var] = slot++;
    }
  }
  // After an error, data is arbitrary, and what was asserted may not hold. A
  // group must not part over an error of this launch, since it has barriers.
  const bool is_guarded = plan.groups.empty() || !IsGenerated(kernel_);
  if (is_guarded)
    Line(absl::StrCat(
        "if (*(__global int*)status != 0",
        plan.items > 1 ? " && *(__global int*)status != launch" : "",
        ") return;"));
  shares_heap_ = true;
  for (const Stmt& declaration : plan.declarations) Write(declaration);
  shares_heap_ = false;
  for (const Expr& guard : plan.guards) {
    if (const std::optional<TermId> term = ExactTerm(guard))
      stage_.groups.push_back(terms_.Export(*term));
  }
  if (!plan.groups.empty()) {
    BindGroups(plan.groups);
    runs_ = plan.items > 1 ? Runs::kAsWholeGroup : Runs::kAsItem;
  }
  if (plan.items > 1) {
    Line("const int item = get_local_id(0);");
    barriers_ = PlaceBarriers(plan);
  }
  Write(plan.body);
  const Signature signature = StageSignature(is_guarded);
  stage_.terms = terms_.exported();
  return {
      std::move(stage_),
      FunctionText(absl::StrCat("__kernel __attribute__((reqd_work_group_size(",
                                plan.items, ", 1, 1)))\nvoid ", name),
                   signature)};
}

// It gives false after an error, and its results through pointers.
void FunctionWriter::WriteCallee(const std::string& name) {
  leave_ = "return false;";
  std::vector<std::string> params = BindCalleeParameters();
  int results = 0;
  for (const auto [dtype, width] : PartTypesOf(kernel_.result()))
    params.push_back(
        absl::StrCat(source_.TypeOf(dtype, width), "* result", results++));
  Write(kernel_.body());
  Line("return true;");
  source_.AddFunction(FunctionText("bool " + name, {params, ""}));
}

void FunctionWriter::WriteReturn(const Return& exit) {
  const Parts values = exit.value() ? Value(exit.value()) : Parts();
  const std::vector<PartType> types = PartTypesOf(kernel_.result());
  int word = kStatusWords;
  for (size_t i = 0; i < values.size(); ++i) {
    if (plan_ == nullptr) {
      Line(absl::StrCat("*result", i, " = ", values[i].code, ";"));
      continue;
    }
    const auto [dtype, width] = types[i];
    for (int lane = 0; lane < width; ++lane) {
      Text bits = width > 1 ? LaneOf(values[i], lane) : values[i];
      if (IsFloat(dtype))
        bits = Applied(dtype == DType::kF64 ? "as_long" : "as_int", {bits});
      Line(absl::StrCat("status[", word++, "] = ", bits.code, ";"));
    }
  }
  Line(plan_ == nullptr ? "return true;" : "return;");
}

void FunctionWriter::CheckArguments(const Call& call,
                                    List<Replacement> bindings) {
  const Global& callee = call.callee().As<Global>();
  const List<Var> params = callee.signature().params();
  const auto end_of = [&](const Expr& arg) {
    return absl::StrCat(BufferOf(arg).name, " + ",
                        Scalar(Product(DimsOf(arg))).In(Text::kProduct));
  };
  for (size_t i = 0; i < params.size(); ++i) {
    const Expr& arg = call.args()[i];
    if (!arg.type().Is<TensorType>()) continue;
    const Buffer buffer = BufferOf(arg);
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
          BufferOf(other).root != buffer.root ||
          (!params[i].is_mutable() && !params[j].is_mutable()))
        continue;
      const std::string start = BufferOf(other).name;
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
    operands.push_back({BufferOf(arg).name});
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
