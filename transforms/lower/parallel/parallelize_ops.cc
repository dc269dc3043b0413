#include "transforms/lower/parallel/parallelize_ops.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/text/op_kernel.h"
#include "ir/text/parser.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "runtime/check.h"
#include "runtime/status_macros.h"
#include "transforms/graph/outline.h"
#include "transforms/loop/primitives/site.h"
#include "transforms/lower/parallel/forms.h"
#include "transforms/lower/parallel/row_scratch.h"
#include "transforms/schedule/attributes.h"

namespace weft {
namespace {

struct Form {
  std::string_view op;
  std::string (*text)(const OpCall&, const parallel::Freedoms&);
};

constexpr auto kForms = std::to_array<Form>({
    {"accumulate", parallel::AccumulateForm},
    {"positions_where", parallel::PositionsWhereForm},
    {"scatter", parallel::ScatterForm},
    {"select_boxes", parallel::SelectBoxesForm},
    {"sort_order", parallel::OrderForm},
    {"top_order", parallel::OrderForm},
    {"write_rows", parallel::WriteRowsForm},
});

bool IsSequential(const Call& call) {
  return call.op() != nullptr && call.op()->kernel;
}

std::vector<Expr> TensorOperands(const Call& call) {
  std::vector<Expr> args(call.args().begin(), call.args().end());
  std::erase_if(args,
                [](const Expr& arg) { return !arg.type().Is<TensorType>(); });
  return args;
}

// What `func` gives for `args`, if it only returns a call. Otherwise null.
Expr Inlined(const Function& func, List<Expr> args) {
  const auto* only = func.body().TryAs<Return>();
  const auto replacements = BindParameters(func, args);
  return only != nullptr && only->value().Is<Call>() && replacements
             ? Instantiate(only->value(), *replacements)
             : Expr();
}

class Parallelizer : public GraphMutator<Parallelizer> {
 public:
  Parallelizer(Module& module, PrivateFunctions& kernels,
               const parallel::Freedoms& freedoms)
      : module_(module), kernels_(kernels), freedoms_(freedoms) {}

  Expr Leave(Call call) {
    if (!IsSequential(call)) return call;
    const auto* const form =
        std::ranges::find(kForms, call.op()->name, &Form::op);
    if (form == kForms.end()) return WithAnItemForEachRow(call);
    const std::string text = form->text(OpCall(call), freedoms_);
    return text.empty() ? Expr(call) : CallOfForm(call, text);
  }

 private:
  Expr WithAnItemForEachRow(const Call& call) {
    const Function kernel = KernelOf(call);
    const Stmt body = WithScratchInRows(kernel);
    if (!body || call.op()->updates) return call;
    std::vector<Expr> args = TensorOperands(call);
    args.push_back(CallOp("empty", {TypeValue(call.type())}));
    return Call(call.type(),
                kernels_.Add(call.op()->name, Level::kKernel, kernel.params(),
                             VoidType(), body),
                args);
  }

  Expr CallOfForm(const Call& call, const std::string& text) {
    const absl::StatusOr<Module> form = ParseModule(text, call.op()->name);
    WEFT_CHECK(form.ok(), form.status().message());
    absl::flat_hash_map<std::string, Global> added;
    const auto placed = [&](const Function& function) {
      return Rewrite(function,
                     [&](Node node) -> Node {
                       if (node.Is<Global>())
                         return added.at(node.As<Global>().name());
                       if (node.Is<Stmt>() || node.Is<Load>() ||
                           node.Is<Checked>() || node.Is<Call>())
                         node.set_span(call.span());
                       return node;
                     })
          .As<Function>();
    };
    for (const auto& [name, function] : form->entries().first(form->size() - 1))
      added.emplace(name, Add(name, placed(function)));

    const Function entry = placed(form->entries().back().function);
    std::vector<Expr> args = TensorOperands(call);
    if (entry.params().size() > args.size())
      args.push_back(DimsOf(call).back());
    if (Expr value = Inlined(entry, args)) return value;
    return Call(call.type(), Add(form->entries().back().name, entry), args);
  }

  Global Add(std::string_view name, Function function) {
    if (function.is_kernel()) {
      return kernels_.Add(name, Level::kKernel, function.params(), VoidType(),
                          function.body(),
                          MarkedAsScheduled(function).attributes());
    }
    function.set_attributes(PrivateAttribute().With("generated", Bool(true)));
    return module_.Add(name, std::move(function));
  }

  Module& module_;
  PrivateFunctions& kernels_;
  const parallel::Freedoms& freedoms_;
};

}  // namespace

absl::Status ParallelizeOps(Module& module, const PassContext& context,
                            const PassOptions& options) {
  parallel::Freedoms freedoms = {{}, context.strict_fp};
  WEFT_ASSIGN_OR_RETURN(freedoms.limits.items,
                        NumberOption(options, "items", 256, 1, 1024));
  WEFT_ASSIGN_OR_RETURN(freedoms.limits.local_bytes,
                        NumberOption(options, "local", 32 << 10, 0, INT32_MAX));
  PrivateFunctions kernels(module);
  // The module grows, and the funcs of a form may call sequential ops too.
  for (size_t i = 0; i < module.size(); ++i) {
    const Function function = module.function(i);
    if (function.is_kernel() ||
        !Any(function, [](const Call& call) { return IsSequential(call); }))
      continue;
    WEFT_ASSIGN_OR_RETURN(
        Function replaced,
        Parallelizer(module, kernels, freedoms).Run(function));
    module.function(i) = std::move(replaced);
  }
  return absl::OkStatus();
}

}  // namespace weft
