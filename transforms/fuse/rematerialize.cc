#include "transforms/fuse/rematerialize.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transforms/graph/dead_code.h"

namespace weft {
namespace {

constexpr int kMostOpsInCopy = 12;
// A smaller mask stays in the cache, where loading it is quicker.
constexpr int64_t kLeastElements = 1 << 16;

bool IsCheap(const Expr& element) {
  return !Any(element, [](const Expr& part) {
    if (const auto* unary = part.TryAs<Unary>())
      return unary->op() > UnaryOp::kAbs;
    if (const auto* binary = part.TryAs<Binary>())
      return IsDivision(binary->op()) || binary->op() == BinaryOp::kPow;
    return part.Is<Reduce>() || part.Is<Checked>() || part.Is<Conditional>();
  });
}

bool HasRows(const Expr& tensor) {
  const List<Expr> dims = DimsOf(tensor);
  return dims.size() >= 2 && AsInt(dims[dims.size() - 2]) != 1;
}

bool IsLargeMatrix(const Expr& tensor) {
  return HasRows(tensor) &&
         AsInt(Product(DimsOf(tensor))).value_or(kLeastElements) >=
             kLeastElements;
}

class Rematerializer {
 public:
  explicit Rematerializer(const absl::flat_hash_set<Expr>& taken)
      : taken_(taken) {}

  absl::flat_hash_set<Expr> TakeCopies() { return std::move(copies_); }

  Stmt Run(Seq seq) {
    positional_.clear();
    const size_t copies_before = copies_.size();
    std::vector<Stmt> stmts;
    for (Stmt stmt : seq.stmts()) {
      const auto* call =
          stmt.Is<Let>() ? stmt.As<Let>().value().TryAs<Call>() : nullptr;
      if (call != nullptr && call->op() != nullptr && call->op()->element &&
          !taken_.contains(stmt.As<Let>().var())) {
        if (const std::optional<int> ops = CountPositionalOps(*call)) {
          positional_[stmt.As<Let>().var()] = {stmt.As<Let>(), *ops};
        } else if (call->op()->pattern == OpPattern::kElementwise ||
                   call->op()->reads_once) {
          stmt.set_child(Let::value_slot,
                         WithCopies(*call, IsLargeMatrix, stmts));
        }
      }
      stmts.push_back(std::move(stmt));
    }
    return copies_.size() > copies_before ? Sequence(stmts) : std::move(seq);
  }

 private:
  // A value that follows from its position, and from tensors that are the same
  // throughout a row or throughout a column.
  struct Positional {
    Let binding;
    int ops = 0;
  };

  std::optional<int> CountPositionalOps(const Call& call) const {
    const List<Expr> dims = DimsOf(call);
    if (dims.empty() || AsInt(dims.back()) == 1 ||
        call.op()->pattern == OpPattern::kReduction)
      return std::nullopt;
    const auto is_one_row = [&](const Expr& arg) {
      return call.op()->pattern == OpPattern::kElementwise && HasRows(call) &&
             !HasRows(arg);
    };
    int ops = 1;
    for (const Expr& arg : call.args()) {
      if (const auto found = positional_.find(arg);
          found != positional_.end()) {
        ops += found->second.ops;
      } else if (arg.type().Is<TensorType>() && !DimsOf(arg).empty() &&
                 AsInt(DimsOf(arg).back()) != 1 && !is_one_row(arg)) {
        return std::nullopt;
      }
    }
    std::vector<Expr> indices(dims.size());
    std::ranges::generate(indices, [] { return IndexVar("i"); });
    bool reads_along_row = false;
    const Expr element = call.op()->element(
        OpCall(call), indices, [&](size_t arg, List<Expr> at) {
          reads_along_row |= !positional_.contains(call.args()[arg]) &&
                             !is_one_row(call.args()[arg]) &&
                             Uses(Shape(at), indices.back().As<Var>());
          return Load(call.args()[arg], at);
        });
    return ops <= kMostOpsInCopy && !reads_along_row && IsCheap(element)
               ? std::optional(ops)
               : std::nullopt;
  }

  // `call`, with copies of those positional operands that `wants` picks.
  Call WithCopies(Call call, bool (*wants)(const Expr&),
                  std::vector<Stmt>& stmts) {
    for (size_t i = 0; i < call.args().size(); ++i) {
      const auto found = positional_.find(call.args()[i]);
      if (found == positional_.end() || !wants(found->first)) continue;
      const Let& original = found->second.binding;
      const Call value = WithCopies(
          original.value().As<Call>(), [](const Expr& /*any*/) { return true; },
          stmts);
      const Var copy = original.var().Fresh();
      stmts.push_back(WithSpan(Let(copy, value), original.span()));
      copies_.insert(copy);
      call.set_child(Call::args_slot + i, copy);
    }
    return call;
  }

  const absl::flat_hash_set<Expr>& taken_;
  absl::flat_hash_map<Expr, Positional> positional_;
  absl::flat_hash_set<Expr> copies_;
};

}  // namespace

absl::flat_hash_set<Expr> RematerializeMasks(
    Function& function, const absl::flat_hash_set<Expr>& taken) {
  Rematerializer rematerializer(taken);
  if (RewriteInPlace(function, [&](Seq seq) {
        return rematerializer.Run(std::move(seq));
      }))
    RemoveDeadBindings(function);
  return rematerializer.TakeCopies();
}

}  // namespace weft
