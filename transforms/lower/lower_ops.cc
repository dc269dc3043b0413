#include "transforms/lower/lower_ops.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/strip.h"
#include "analysis/uses.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/text/op_kernel.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "runtime/status_macros.h"
#include "transforms/fuse/fuse_ops.h"
#include "transforms/graph/dead_code.h"
#include "transforms/graph/decompose_ops.h"
#include "transforms/graph/outline.h"

namespace weft {
namespace {

bool HasElementRule(const Expr& value) {
  const auto* call = value.TryAs<Call>();
  return call != nullptr && call->op() != nullptr && call->op()->element;
}

// Builds the loops that compute the last of a list of bindings of ops.
class NestBuilder {
 public:
  NestBuilder(List<Stmt> bindings, Var out)
      : result_(bindings.back().As<Let>()), out_(std::move(out)) {
    for (const Stmt& stmt : bindings) {
      calls_[stmt.As<Let>().var()] = stmt.As<Let>().value().As<Call>();
    }
  }

  Stmt Build() {
    const List<Expr> dims = DimsOf(out_);
    const Box whole = {std::vector<Expr>(dims.size(), Index(0)),
                       {dims.begin(), dims.end()}};
    const Call& root = calls_.at(result_.var());
    if (const std::optional<Insertions> insertions = InsertionsOf(root);
        insertions && (calls_.size() > 1 || !CutsShortRows(*insertions)))
      return Fill(whole, result_.var());
    return Nest(whole, [&] { return Compute(root, indices_); });
  }

 private:
  using Box = Insertions::Box;

  // One nest then writes each line of the result once, where several would each
  // write a part of it.
  bool CutsShortRows(const Insertions& insertions) const {
    if (DimsOf(out_).empty()) return true;
    const Expr& row = DimsOf(out_).back();
    return row.Is<IntConst>() &&
           !SameDimension(insertions.operands[0].extents.back(), row);
  }

  // Each inserted operand gets a nest of its own, which may hold a reduction.
  Stmt Fill(const Box& box, const Expr& tensor) {
    const auto producer = calls_.find(tensor);
    const std::optional<Insertions> insertions =
        producer != calls_.end() ? InsertionsOf(producer->second)
                                 : std::nullopt;
    if (!insertions)
      return Nest(box, [&] { return Read(tensor, indices_, result_.span()); });
    const auto placed = [&](Box part) {
      for (size_t d = 0; d < part.origin.size(); ++d)
        part.origin[d] = CanonicalDimension(part.origin[d] + box.origin[d]);
      return part;
    };
    std::vector<Stmt> nests;
    for (size_t i = 0; i < insertions->operands.size(); ++i) {
      nests.push_back(WithStack([&] {
        return Fill(placed(insertions->operands[i]),
                    producer->second.args()[i]);
      }));
    }
    std::vector<Box> border;
    for (const Box& slab : insertions->border) border.push_back(placed(slab));
    nests.push_back(FillBorder(std::move(border), [&] {
      return insertions->filler ? Read(insertions->filler, {}, result_.span())
                                : Number(ScalarType(tensor.dtype()), 0);
    }));
    return Sequence(nests);
  }

  // The slabs are thin, so they share one parallel loop over a symbolic batch.
  Stmt FillBorder(std::vector<Box> slabs, absl::FunctionRef<Expr()> filler) {
    const Expr batch = slabs.size() > 2 ? slabs[0].extents[0] : Expr();
    const bool shares_batch =
        batch && batch.Is<Var>() &&
        std::ranges::all_of(slabs, [&](const Box& slab) {
          return slab.extents[0] == batch && AsInt(slab.origin[0]) == 0;
        });
    const Var image = IndexVar("image");
    std::vector<Stmt> nests;
    for (Box& slab : slabs) {
      if (shares_batch) {
        slab.origin[0] = image;
        slab.extents[0] = Index(1);
      }
      nests.push_back(Nest(slab, filler));
    }
    return shares_batch ? WithSpan(For(image, batch, Sequence(nests),
                                       ForKind::kParallel),
                                   result_.span())
                        : Sequence(nests);
  }

  // Stores `element`, which is at `indices_`, throughout `box`.
  Stmt Nest(const Box& box, absl::FunctionRef<Expr()> element) {
    extents_ = box.extents;
    indices_.clear();
    aligned_.clear();
    std::vector<Expr> place;
    for (size_t i = 0; i < extents_.size(); ++i) {
      indices_.push_back(AsInt(extents_[i]) == 1
                             ? Expr(Index(0))
                             : IndexVar(absl::StrCat("i", i)));
      place.push_back(indices_[i] + box.origin[i]);
    }
    const Expr value = element();
    body_.push_back(WithSpan(Store(out_, place, value), result_.span()));
    Stmt nest = Sequence(std::exchange(body_, {}));
    for (size_t i = extents_.size(); i-- > 0;) {
      if (!indices_[i].Is<Var>()) continue;
      nest = WithSpan(For(indices_[i].As<Var>(), extents_[i], std::move(nest),
                          ForKind::kParallel),
                      result_.span());
    }
    return nest;
  }

  Expr Compute(const Call& call, List<Expr> indices) {
    return call.op()->element(
        OpCall(call), indices, [&](size_t arg, List<Expr> at) {
          return WithStack(
              [&] { return Read(call.args()[arg], at, call.span()); });
        });
  }

  Expr Read(const Expr& tensor, List<Expr> at, Span span) {
    if (const auto* constant = tensor.TryAs<Constant>()) {
      return Number(ScalarType(tensor.dtype()), constant->tensor().Get(0));
    }
    const auto producer = calls_.find(tensor);
    if (producer == calls_.end()) return WithSpan(Load(tensor, at), span);
    if (!SameDimensions(DimsOf(tensor), extents_) ||
        !std::ranges::equal(at, indices_, StructuralEquality())) {
      return Compute(producer->second, at);
    }
    // The element at the nest's own subscripts is computed once for all
    // users.
    if (const auto known = aligned_.find(tensor); known != aligned_.end()) {
      return known->second;
    }
    const Expr value = Compute(producer->second, indices_);
    const Var var(tensor.As<Var>().name(), value.type());
    body_.push_back(Let(var, value));
    return aligned_[tensor] = var;
  }

  const Let& result_;
  Var out_;
  absl::flat_hash_map<Expr, Call> calls_;
  // The rest is of the nest at hand.
  absl::flat_hash_map<Expr, Expr> aligned_;
  std::vector<Expr> extents_;
  std::vector<Expr> indices_;
  std::vector<Stmt> body_;
};

// The bindings of a fused func in the caller's terms, or none if it is not a
// plain list of ops on arguments that are sure to fit.
std::vector<Stmt> InlinedBindings(const Function& fused, const Call& call) {
  const List<Stmt> stmts = StatementsOf(fused.body());
  const List<Stmt> bindings =
      stmts.first(std::max<size_t>(stmts.size(), 1) - 1);
  const bool is_list =
      !bindings.empty() && stmts.back().Is<Return>() &&
      std::ranges::all_of(bindings, [](const Stmt& stmt) {
        return stmt.Is<Let>() && HasElementRule(stmt.As<Let>().value());
      });
  if (!is_list ||
      stmts.back().As<Return>().value() != bindings.back().As<Let>().var()) {
    return {};
  }
  const auto replacements = BindParameters(fused, call.args());
  if (!replacements) return {};
  const Stmt inlined = Instantiate(Sequence(bindings), *replacements);
  return {StatementsOf(inlined).begin(), StatementsOf(inlined).end()};
}

class OpLowerer : public GraphMutator<OpLowerer> {
 public:
  OpLowerer(const Module& module, PrivateFunctions& kernels,
            const Function& function)
      : module_(module), kernels_(kernels), constants_(function) {}

  Expr Leave(Call call) {
    if (HasElementRule(call)) {
      RequirePreconditions(call);
      return Lower(call.op()->name,
                   {WithSpan(Let(Var("t", call.type()), call), call.span())});
    }
    if (call.op() != nullptr && call.op()->kernel)
      return LowerToItsKernel(call);
    const auto* global = call.callee().TryAs<Global>();
    if (global == nullptr || !IsFused(*module_.Find(global->name()))) {
      return call;
    }
    const std::vector<Stmt> bindings =
        InlinedBindings(*module_.Find(global->name()), call);
    if (bindings.empty()) return call;
    for (const Stmt& binding : bindings)
      RequirePreconditions(binding.As<Let>().value().As<Call>());
    for (const Stmt& binding :
         List<Stmt>(bindings).first(bindings.size() - 1)) {
      RequireExists(binding.As<Let>());
    }
    const std::string_view name = absl::StripPrefix(global->name(), "fused_");
    return Lower(name.substr(0, name.find_last_not_of("_0123456789") + 1),
                 bindings);
  }

 private:
  Expr LowerToItsKernel(const Call& call) {
    const Function kernel = KernelOf(call);
    std::vector<Expr> args(call.args().begin(), call.args().end());
    std::erase_if(args,
                  [](const Expr& arg) { return !arg.type().Is<TensorType>(); });
    Attributes attributes;
    if (call.op()->updates) {
      std::ranges::rotate(args, args.begin() + 1);
      attributes = attributes.With(std::string(kUpdatesAttribute), Bool(true));
    } else {
      args.push_back(CallOp("empty", {TypeValue(call.type())}));
    }
    return Call(call.type(),
                kernels_.Add(call.op()->name, Level::kKernel, kernel.params(),
                             VoidType(), kernel.body(), attributes),
                args);
  }

  void RequirePreconditions(const Call& call) {
    for (const Assert& check : PreconditionsOf(OpCall(call)))
      builder().Append(check);
  }

  // A tensor that is fused away is not allocated, which would have checked
  // this.
  void RequireExists(const Let& let) {
    for (const Expr& dim : DimsOf(let.var())) {
      if (builder().IsNonNegative(dim)) continue;
      builder().Append(WithSpan(
          Assert(Ge(dim, 0),
                 absl::StrCat("the tensor type ", Print(let.var().type()),
                              " has a negative dimension")),
          let.span()));
    }
  }

  Expr Lower(std::string_view name, std::vector<Stmt> bindings) {
    // A kernel can take only variables.
    absl::flat_hash_map<Var, Expr> operands;
    for (Stmt& binding : bindings) {
      Call call = binding.As<Let>().value().As<Call>();
      for (size_t i = 0; i < call.args().size(); ++i) {
        const Expr arg = call.args()[i];
        const auto* constant = arg.TryAs<Constant>();
        const bool is_value =
            arg.type().Is<TensorType>() || arg.type().Is<ScalarType>();
        if (!is_value || arg.Is<Var>() ||
            (constant != nullptr && constant->tensor().size() == 1 &&
             !call.op()->takes_subscripts)) {
          continue;
        }
        const Var param("operand", arg.type());
        operands[param] = arg;
        call.set_child(Call::args_slot + i, param);
      }
      binding.set_child(Let::value_slot, std::move(call));
    }
    const Type type = bindings.back().As<Let>().value().type();
    const Var out("out", type, VarKind::kMutable);
    return kernels_.CallToFill(name, out, NestBuilder(bindings, out).Build(),
                               operands, constants_);
  }

  const Module& module_;
  PrivateFunctions& kernels_;
  ConstantValues constants_;
};

}  // namespace

absl::Status LowerOps(Module& module) {
  WEFT_RETURN_IF_ERROR(DecomposeOps(module));
  PrivateFunctions kernels(module);
  // Fused funcs go last: by then most have been inlined, and are gone.
  for (const bool fused : {false, true}) {
    for (size_t i = 0, count = module.size(); i < count; ++i) {
      const Function function = module.function(i);
      if (function.is_kernel() || IsFused(function) != fused) continue;
      WEFT_ASSIGN_OR_RETURN(Function lowered,
                            OpLowerer(module, kernels, function).Run(function));
      module.function(i) = std::move(lowered);
    }
    KeepReachable(module, [](const Module::Entry& entry) {
      return !IsFused(entry.function) || !IsPrivate(entry.function);
    });
  }
  return absl::OkStatus();
}

}  // namespace weft
