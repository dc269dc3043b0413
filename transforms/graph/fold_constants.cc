#include "transforms/graph/fold_constants.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "interp/interpreter.h"
#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/outline.h"
#include "transforms/graph/stored_sizes.h"

namespace weft {
namespace {

// An op is interpreted if it touches no more elements than this.
constexpr int64_t kSmallElements = 1 << 13;
// A result may hold this many elements more than twice its operands'.
constexpr int64_t kFreeGrowth = 1 << 12;
// A chain of ops may grow so far from the literals that it starts with.
constexpr int64_t kMostGrowth = 8;

// A schedule may widen this much, such as the filters of a depthwise
// convolution.
constexpr int64_t kFreeBytesToPack = 128 << 10;

std::optional<int64_t> ElementCount(const Type& type) {
  const auto* tensor = type.TryAs<TensorType>();
  if (tensor == nullptr || !tensor->is_complete()) return std::nullopt;
  const auto shape = tensor->static_shape();
  if (!shape) return std::nullopt;
  const absl::StatusOr<int64_t> count = CheckedByteSize(DType::kU8, *shape);
  return count.ok() ? std::optional(*count) : std::nullopt;
}

// The bindings of one function that can be folded, in order.
class Candidates {
 public:
  Candidates(const Module& module, const Function& function, bool small_only)
      : sizes_(function) {
    Walk<Sharing::kDag>(function, [&](const Constant& literal) {
      all_literals_ += literal.tensor().size();
    });
    Walk<Sharing::kDag>(function, [&](const Let& let) {
      const std::optional<bool> is_small = Judge(module, let);
      if (!is_small || (small_only && !*is_small)) return;
      all_small_ &= *is_small;
      if (literals_.try_emplace(let.var(), LiteralsBehind(let.value())).second)
        bindings_.push_back(let);
    });
  }

  const std::vector<Let>& bindings() const { return bindings_; }
  bool Contains(const Var& var) const { return literals_.contains(var); }
  bool all_small() const { return all_small_; }

 private:
  // At least the elements of the literals that `value` is computed from.
  int64_t LiteralsBehind(const Expr& value) const {
    int64_t count = 0;
    Walk<Sharing::kDag>(value, [&](const Expr& part) {
      if (part.Is<Constant>()) count += part.As<Constant>().tensor().size();
      if (const auto known = literals_.find(part); known != literals_.end())
        count += known->second;
    });
    return std::min(count, all_literals_);
  }

  // Whether the binding is small, or nothing if it cannot be folded.
  std::optional<bool> Judge(const Module& module, const Let& let) const {
    const std::optional<int64_t> produced = ElementCount(let.value().type());
    if (!produced || !ElementCount(let.var().type()) ||
        Any(let.value(), [&](const Var& var) { return !Contains(var); })) {
      return std::nullopt;
    }
    if (let.value().Is<Constant>() || let.value().Is<Var>()) return true;
    const auto* call = let.value().TryAs<Call>();
    if (call == nullptr || HasImpureCall(*call)) return std::nullopt;
    // A user's own function might never end.
    const auto* global = call->callee().TryAs<Global>();
    const OpDefinition* const op = call->op();
    if (op != nullptr
            ? op->pattern == OpPattern::kIntrinsic
            : global == nullptr || !IsGenerated(*module.Find(global->name()))) {
      return std::nullopt;
    }
    int64_t consumed = 0;
    for (const Expr& arg : call->args()) {
      if (!arg.Is<Call>()) consumed += ElementCount(arg.type()).value_or(0);
    }
    const bool packs =
        global != nullptr &&
        module.Find(global->name())->attributes().Find(kPacksAttribute);
    if (sizes_.Widens(*call,
                      packs ? kFreeBytesToPack : StoredSizes::kFreeBytes))
      return std::nullopt;
    if ((!packs && *produced > (2 * consumed) + kFreeGrowth) ||
        *produced > kMostGrowth * (LiteralsBehind(*call) + kFreeGrowth)) {
      return std::nullopt;
    }
    return op != nullptr && consumed + *produced <= kSmallElements;
  }

  StoredSizes sizes_;
  std::vector<Let> bindings_;
  // For each of their variables, `LiteralsBehind` its value.
  absl::flat_hash_map<Expr, int64_t> literals_;
  int64_t all_literals_ = 0;
  bool all_small_ = true;
};

// The folded variables that the rest of `function` uses.
std::vector<Expr> NeededValues(const Function& function,
                               const Candidates& folded) {
  std::vector<Expr> needed;
  Walk<Sharing::kDag>(function, [&](const Node& node) {
    if (node.Is<Var>() && folded.Contains(node.As<Var>())) {
      needed.push_back(node.As<Var>());
    }
    return node.Is<Let>() && folded.Contains(node.As<Let>().var())
               ? WalkStep::kSkip
               : WalkStep::kContinue;
  });
  return needed;
}

absl::StatusOr<Value> Compute(Module module, const Candidates& folded,
                              List<Expr> needed, const PassContext& context) {
  std::vector<Stmt> body(folded.bindings().begin(), folded.bindings().end());
  const Tuple results(needed);
  body.push_back(Return(results));
  Function function(Signature(Level::kGraph, {}, results.type()),
                    Sequence(body));
  RewriteInPlace(function, [](const Definition& d) {
    return Var(d.var().name(), d.var().type());
  });
  const Global entry = module.Add("constants", std::move(function));
  return folded.all_small() ? Interpret(module, entry.name(), {})
                            : context.compiled_evaluator(module, entry.name());
}

absl::StatusOr<Function> Fold(const Module& module, Function function,
                              const PassContext& context) {
  WEFT_ASSIGN_OR_RETURN(function, Normalized(std::move(function)));
  const Candidates folded(module, function,
                          /*small_only=*/!context.compiled_evaluator);
  if (folded.bindings().empty()) return function;
  const std::vector<Expr> needed = NeededValues(function, folded);
  const absl::StatusOr<Value> values = Compute(module, folded, needed, context);
  if (!values.ok()) {
    // The program reports the error itself, if it ever gets there.
    context.Remark(function.span(),
                   "constants are not folded: ", values.status().message());
    return function;
  }
  absl::flat_hash_map<Expr, Expr> constants;
  for (size_t i = 0; i < needed.size(); ++i) {
    constants[needed[i]] =
        Constant(std::get<Tensor>(std::get<TupleValue>(*values).items[i]));
  }
  RewriteInPlace(function, Before{[&](const Let& let) {
                   return folded.Contains(let.var()) ? Nop() : Stmt();
                 }},
                 Before{[&](const Var& var) {
                   return folded.Contains(var) ? constants.at(var) : Expr();
                 }},
                 [](Dataflow block) -> Stmt {
                   return IsNop(block.body()) ? Nop() : std::move(block);
                 });
  return function;
}

}  // namespace

absl::Status FoldConstants(Module& module, const PassContext& context) {
  for (size_t i = 0; i < module.size(); ++i) {
    if (module.function(i).is_kernel()) continue;
    WEFT_ASSIGN_OR_RETURN(module.function(i),
                          Fold(module, module.function(i), context));
  }
  return absl::OkStatus();
}

absl::Status FoldSmallConstants(Module& module, PassContext context) {
  context.compiled_evaluator = nullptr;
  return FoldConstants(module, context);
}

}  // namespace weft
