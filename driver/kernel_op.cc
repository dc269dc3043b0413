#include "driver/kernel_op.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/verifier.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/module.h"
#include "ir/substitute.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "ops/type_rules.h"
#include "runtime/check.h"
#include "runtime/status_macros.h"
#include "transforms/pass_manager.h"
#include "transforms/registry.h"

namespace weft {
namespace {

// `lower-ops` makes the kernel of an op, and later passes trust what it makes.
// So these, which hold a written kernel to its promises, run beforehand.
constexpr std::string_view kPasses =
    "lower-vector-transfers, lower-dma, check-parallel, check-bounds";

// Whether the body is one nest over `out`, which it only stores to.
bool StoresEachElement(Stmt body, const Var& out) {
  std::vector<Expr> indices;
  for (const Expr& dim : DimsOf(out)) {
    const auto* loop = body.TryAs<For>();
    if (loop == nullptr || AsInt(loop->begin()) != 0 ||
        AsInt(loop->step()) != 1 || !SameDimension(loop->end(), dim))
      return false;
    indices.push_back(loop->var());
    body = Stmt(loop->body());
  }
  const List<Stmt> stmts = StatementsOf(body);
  const auto* store = stmts.empty() ? nullptr : stmts.back().TryAs<Store>();
  return store != nullptr && store->buffer() == out && !store->predicate() &&
         std::ranges::equal(store->indices(), indices) &&
         !Uses(store->value(), out) && !Contains<Return>(body) &&
         !Uses(Sequence(stmts.first(stmts.size() - 1)), out);
}

Stmt FillWithZeros(const Var& out) {
  std::vector<Expr> indices(DimsOf(out).size());
  std::ranges::generate(indices, [] { return IndexVar("i"); });
  Stmt nest = Store(out, indices, Number(ScalarType(out.dtype()), 0));
  for (size_t axis = indices.size(); axis-- > 0;) {
    nest = For(indices[axis].As<Var>(), DimsOf(out)[axis], std::move(nest),
               ForKind::kParallel);
  }
  return nest;
}

AttributeKind KindFor(DType dtype) {
  if (dtype == DType::kBool) return AttributeKind::kBool;
  return IsFloat(dtype) ? AttributeKind::kFloat : AttributeKind::kInt;
}

absl::StatusOr<Expr> ValueFor(const Var& param, const OpCall& call) {
  if (IsFloat(param.dtype()))
    return Number(param.type(), call.Float(param.name()));
  const int64_t value = call.Int(param.name());
  if (WrapToInteger(param.dtype(), value) != value) {
    return Refuse("`", param.name(), "` is ", value, ", which does not fit ",
                  Print(param.type()));
  }
  return Number(param.type(), value);
}

class KernelOp {
 public:
  KernelOp(std::string name, Function kernel)
      : name_(std::move(name)), kernel_(std::move(kernel)) {}

  const std::string& name() const { return name_; }
  List<Var> inputs() const {
    return kernel_.params().first(kernel_.params().size() - 1);
  }
  const Var& out() const { return kernel_.params().back(); }

  absl::Status CheckForm() const {
    const auto is_buffer = [](const Var& param) {
      return param.type().Is<TensorType>();
    };
    if (!kernel_.is_kernel() || kernel_.purity() != Purity::kPure ||
        !IsVoid(kernel_.result()) || kernel_.params().empty() ||
        !is_buffer(out()) || !out().is_mutable()) {
      return ErrorAt(kernel_.span(),
                     "an op must be a pure kernel that returns nothing, whose "
                     "last parameter is the result, a `mut` buffer");
    }
    for (const Var& param : inputs()) {
      const bool is_scalar =
          param.type().Is<ScalarType>() && param.type().lanes() == 1;
      if (param.is_mutable() || !(is_buffer(param) || is_scalar)) {
        return ErrorAt(param.span(), "`", param.name(),
                       "` must be a scalar, or a buffer that is not `mut`");
      }
    }
    const std::vector<Var> known = FreeVariables(
        Tuple(std::vector<Expr>(inputs().begin(), inputs().end())));
    for (const Var& symbol : FreeVariables(out().type())) {
      if (std::ranges::count(known, symbol) == 0) {
        return ErrorAt(out().span(), "no operand has the dimension `",
                       symbol.name(), "` of the result");
      }
    }
    return CheckBody();
  }

  // The type of a call of a function that takes the inputs and gives `out`.
  absl::StatusOr<Type> Infer(const OpCall& call) const {
    std::vector<Expr> args;
    size_t operand = 0;
    for (const Var& param : inputs()) {
      if (param.type().Is<TensorType>()) {
        args.push_back(call.args()[operand++]);
      } else {
        WEFT_ASSIGN_OR_RETURN(args.emplace_back(), ValueFor(param, call));
      }
    }
    const Global callee(name_,
                        Signature(Level::kGraph, inputs(), out().type()));
    WEFT_ASSIGN_OR_RETURN(const Type type, InferCallType(Level::kGraph, callee,
                                                         args, Attributes()));
    return ResultType(type.dtype(), type.As<TensorType>().dims());
  }

  // The kernel on buffers alone, with the call's attributes written in.
  std::string TextFor(const OpCall& call) const {
    std::vector<Var> buffers;
    std::vector<Replacement> values;
    for (const Var& param : kernel_.params()) {
      if (param.type().Is<TensorType>()) {
        buffers.push_back(param);
      } else {
        values.emplace_back(param, *ValueFor(param, call));
      }
    }
    const Stmt body = StoresEachElement(kernel_.body(), out())
                          ? kernel_.body()
                          : Sequence({FillWithZeros(out()), kernel_.body()});
    const FunctionType signature(Level::kKernel, Purity::kPure,
                                 kernel_.symbols(), buffers, VoidType());
    Module module;
    module.Set(name_,
               Instantiate(Function(signature, body), values).As<Function>());
    const absl::Status status = RunPipeline(
        *ParsePipeline(kPasses, AllPasses()), module, PassContext());
    WEFT_CHECK(status.ok(), status.message());
    return Print(module);
  }

 private:
  // Schedules assume that an op's kernel has no aliases and no grid.
  absl::Status CheckBody() const {
    absl::Status status;
    Walk(kernel_.body(), [&](const Node& node) {
      const auto* loop = node.TryAs<For>();
      if (node.Is<View>() || node.Is<Global>() || node.Is<Assert>() ||
          (loop != nullptr && loop->for_kind() > ForKind::kVectorized)) {
        status.Update(ErrorAt(
            node.span().known() ? node.span() : kernel_.span(),
            "the kernel of an op cannot have a `view`, an `assert`, a device "
            "axis or a call of a kernel; call such a kernel from a func"));
      }
    });
    return status;
  }

  std::string name_;
  Function kernel_;
};

}  // namespace

absl::StatusOr<OpDefinition> ByKernel(std::string_view text) {
  WEFT_ASSIGN_OR_RETURN(const Module module, ParseModule(text, "<kernel>"));
  WEFT_RETURN_IF_ERROR(Verify(module));
  if (module.size() != 1)
    return Refuse("an op is one kernel, but the text has ", module.size());
  const auto& [name, kernel] = module.entries()[0];
  const auto written = std::make_shared<const KernelOp>(name, kernel);
  WEFT_RETURN_IF_ERROR(written->CheckForm());

  OpDefinition op = {
      .name = written->name(),
      .summary = "A kernel of the user's.",
      .pattern = OpPattern::kSequential,
      .infer = [written](const OpCall& call) { return written->Infer(call); },
      .kernel =
          [written](const OpCall& call) { return written->TextFor(call); }};
  for (const Var& param : written->inputs()) {
    if (param.type().Is<TensorType>()) {
      op.operands.push_back({param.name()});
    } else {
      op.attributes.push_back({param.name(), KindFor(param.dtype()),
                               kernel.attributes().Find(param.name())});
    }
  }
  return op;
}

}  // namespace weft
