#include "transforms/lower/check_overflows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/module.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/walk.h"

namespace weft {
namespace {

// A product of symbols, as their sorted addresses.
using Monomial = std::vector<const void*>;
// A bound on the absolute value of an expression: a sum of monomials, each with
// a positive factor.
using Magnitude = std::map<Monomial, double>;

constexpr double kOverflowing = 0x1p63;
constexpr size_t kMostMonomials = 256;
// Where a wrapped value can mislead no proof, only a cube or a huge factor is
// worth a check.
constexpr double kOrdinarySize = 0x1p21;

Magnitude OfNumber(double value) { return {{Monomial(), std::abs(value)}}; }
Magnitude OfSymbol(const Expr& symbol) {
  return {{Monomial{symbol.address()}, 1.0}};
}

Magnitude SumOf(Magnitude a, const Magnitude& b) {
  for (const auto& [symbols, factor] : b) a[symbols] += factor;
  return a;
}

Magnitude GreaterOf(Magnitude a, const Magnitude& b) {
  for (const auto& [symbols, factor] : b)
    a[symbols] = std::max(a[symbols], factor);
  return a;
}

Magnitude ProductOf(const Magnitude& a, const Magnitude& b) {
  Magnitude product;
  for (const auto& [left, left_factor] : a) {
    for (const auto& [right, right_factor] : b) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      product[both] += left_factor * right_factor;
    }
  }
  return product;
}

bool HoldsIndices(const Node& node) {
  return node && node.Is<Expr>() && node.As<Expr>().type().Is<ScalarType>() &&
         node.As<Expr>().dtype() == DType::kIndex;
}

// Sums and products give the right result even if a step on the way wraps.
// These nodes do not: they need the true values of their operands.
bool ObservesOperands(const Node& node) {
  if (const auto* binary = node.TryAs<Binary>())
    return binary->op() > BinaryOp::kMul;
  if (const auto* unary = node.TryAs<Unary>())
    return unary->op() == UnaryOp::kAbs;
  if (const auto* cast = node.TryAs<Cast>()) return !IsFloat(cast->dtype());
  return node.Is<Compare>() || node.Is<View>();
}

// Whether `dim` is no smaller than any term of its magnitude.
bool OnlyGrows(const Expr& dim) {
  return dim && !Any(dim, [](const Expr& part) {
           return !part.Is<Var>() && !part.Is<Add>() && !part.Is<Mul>() &&
                  AsInt(part).value_or(0) <= 0;
         });
}

// Finds the sums, differences, products and ramps that may overflow though they
// are computed from no data.
class OverflowFinder {
 public:
  explicit OverflowFinder(const Function& kernel) {
    LearnParameters(kernel);
    LearnSources(kernel.body());
    // The ops keep what they compare or divide within their tensors' sizes.
    if (!IsGenerated(kernel)) FindObserved(kernel.body());
    Walk<Sharing::kDag>(kernel.body(), [&](const Expr& expr) {
      if (expr.Is<Binary>() || expr.Is<Ramp>()) MagnitudeOf(expr);
    });
  }

  absl::flat_hash_set<Expr> TakeSteps() { return std::move(steps_); }

 private:
  void LearnParameters(const Function& kernel) {
    for (const Var& param : kernel.params()) {
      if (IsGenerated(kernel) && HoldsIndices(param))
        magnitudes_[param] = OfSymbol(param);
      if (!param.type().Is<TensorType>()) continue;
      for (const Expr& dim : DimsOf(param)) {
        if (dim && dim.Is<Var>()) magnitudes_[dim] = OfSymbol(dim);
      }
    }
    for (const Var& param : kernel.params()) {
      if (!param.type().Is<TensorType>()) continue;
      Magnitude elements = OfNumber(1);
      for (const Expr& dim : DimsOf(param)) {
        if (!OnlyGrows(dim) || elements.size() > kMostMonomials) continue;
        elements = ProductOf(elements, MagnitudeOf(dim).value_or(OfNumber(1)));
      }
      for (const auto& [symbols, factor] : elements) sizes_.push_back(symbols);
    }
  }

  void LearnSources(const Stmt& body) {
    absl::flat_hash_map<Var, List<Var>> params;
    std::vector<Jump> jumps;
    Walk<Sharing::kDag>(body, [&](const Node& node) {
      if (const auto* let = node.TryAs<Let>()) {
        if (HoldsIndices(let->var()))
          sources_[let->var()].push_back(let->value());
      } else if (const auto* loop = node.TryAs<For>()) {
        sources_[loop->var()].push_back(loop->begin());
        sources_[loop->var()].push_back(loop->end());
        starts_[loop->var()] = loop->begin();
      } else if (const auto* axis = node.TryAs<Axis>()) {
        sources_[axis->var()].push_back(axis->begin());
        sources_[axis->var()].push_back(axis->end());
      } else if (const auto* block = node.TryAs<BasicBlock>()) {
        params[block->label()] = block->params();
      } else if (const auto* jump = node.TryAs<Jump>()) {
        jumps.push_back(*jump);
      }
    });
    for (const Jump& jump : jumps) {
      for (size_t i = 0; i < jump.args().size(); ++i)
        sources_[params.at(jump.label())[i]].push_back(jump.args()[i]);
    }
  }

  void FindObserved(const Stmt& body) {
    std::vector<Expr> pending;
    const auto observe = [&](const auto& nodes) {
      for (const Node& node : nodes) {
        if (HoldsIndices(node) && observed_.insert(node.As<Expr>()).second)
          pending.push_back(node.As<Expr>());
      }
    };
    Walk<Sharing::kDag>(body, [&](const Node& node) {
      if (ObservesOperands(node)) observe(node.children());
      if (const auto* loop = node.TryAs<For>())
        observe(std::array{loop->begin(), loop->end(), loop->step()});
      if (const auto* axis = node.TryAs<Axis>())
        observe(std::array{axis->begin(), axis->end()});
      if (const auto* type = node.TryAs<TensorType>()) observe(type->dims());
    });
    while (!pending.empty()) {
      const Expr expr = std::move(pending.back());
      pending.pop_back();
      if (const auto found = sources_.find(expr); found != sources_.end())
        observe(found->second);
      if (!expr.Is<Load>()) observe(expr.children());
    }
  }

  // Nothing for data, whose arithmetic every proof lets wrap.
  std::optional<Magnitude> MagnitudeOf(const Expr& expr) {
    if (!HoldsIndices(expr)) return std::nullopt;
    if (const auto* number = expr.TryAs<IntConst>())
      return OfNumber(static_cast<double>(number->value()));
    // A block's parameter that is met again on the way counts like a symbol.
    const auto [known, is_new] = magnitudes_.try_emplace(expr, OfSymbol(expr));
    if (!is_new) return known->second;
    std::optional<Magnitude> magnitude =
        WithStack([&] { return Derive(expr); });
    const bool is_step =
        expr.Is<Add>() || expr.Is<Sub>() || expr.Is<Mul>() || expr.Is<Ramp>();
    if (magnitude && is_step &&
        MayOverflow(*magnitude, observed_.contains(expr))) {
      steps_.insert(expr);
      magnitude = OfNumber(kOverflowing);
    }
    return magnitudes_[expr] = std::move(magnitude);
  }

  std::optional<Magnitude> Derive(const Expr& expr) {
    if (const auto found = sources_.find(expr); found != sources_.end())
      return OfVariable(expr, found->second);
    if (expr.Is<Call>() && IsThreadCount(expr.As<Call>()))
      return OfSymbol(expr);
    if (expr.Is<Unary>() || expr.Is<Select>() || expr.Is<Conditional>() ||
        expr.Is<Broadcast>() || expr.Is<Shuffle>()) {
      return GreatestOf(expr.children());
    }
    if (const auto* checked = expr.TryAs<Checked>())
      return MagnitudeOf(checked->index());
    if (!expr.Is<Binary>() && !expr.Is<Ramp>()) return std::nullopt;

    const Expr& rhs = expr.children()[1].As<Expr>();
    const std::optional<Magnitude> a =
        MagnitudeOf(expr.children()[0].As<Expr>());
    const std::optional<Magnitude> b = MagnitudeOf(rhs);
    if (!a || !b) return std::nullopt;
    if (expr.Is<Ramp>())
      return SumOf(*a, ProductOf(*b, OfNumber(expr.lanes() - 1)));
    switch (expr.As<Binary>().op()) {
      case BinaryOp::kAdd:
      case BinaryOp::kSub:
        return SumOf(*a, *b);
      case BinaryOp::kMul:
        return ProductOf(*a, *b);
      case BinaryOp::kDiv:
      case BinaryOp::kFloorDiv:
      case BinaryOp::kCeilDiv:
        return a;
      case BinaryOp::kMod:
      case BinaryOp::kFloorMod:
        return b;
      case BinaryOp::kMin:
        return AsInt(rhs).value_or(-1) >= 0 ? *a : GreaterOf(*a, *b);
      case BinaryOp::kMax:
        return AsInt(rhs).value_or(1) <= 0 ? *a : GreaterOf(*a, *b);
      default:
        return OfNumber(kOverflowing);
    }
  }

  // A subscript that follows a loop leaves its buffer long before a huge end.
  // Left as it is, its check can move out of the loop.
  std::optional<Magnitude> OfVariable(const Expr& var, List<Expr> sources) {
    std::optional<Magnitude> greatest = GreatestOf(sources);
    const auto start = starts_.find(var);
    if (!greatest || start == starts_.end() || observed_.contains(var))
      return greatest;
    const bool is_huge = std::ranges::any_of(*greatest, [](const auto& term) {
      return term.second > static_cast<double>(kMaxTensorBytes);
    });
    return is_huge ? SumOf(*MagnitudeOf(start->second), OfSymbol(var))
                   : greatest;
  }

  template <class Nodes>
  std::optional<Magnitude> GreatestOf(const Nodes& nodes) {
    Magnitude greatest;
    for (const Node& node : nodes) {
      if (!HoldsIndices(node)) continue;
      const std::optional<Magnitude> each = MagnitudeOf(node.As<Expr>());
      if (!each) return std::nullopt;
      greatest = GreaterOf(std::move(greatest), *each);
    }
    return greatest;
  }

  bool MayOverflow(const Magnitude& magnitude, bool is_observed) const {
    if (magnitude.size() > kMostMonomials) return true;
    const double size =
        is_observed ? static_cast<double>(kMaxTensorBytes) : kOrdinarySize;
    double total = 0;
    for (const auto& [symbols, factor] : magnitude)
      total += factor * std::pow(size, CountSizes(symbols, is_observed));
    return total >= kOverflowing;
  }

  // How many sizes of tensors it takes for their product to bound `symbols`.
  // Unless it is observed, any different symbols may pass for one size.
  int CountSizes(Monomial symbols, bool is_observed) const {
    int count = 0;
    for (; !symbols.empty(); ++count) {
      Monomial most = {symbols[0]};
      if (!is_observed) {
        most.clear();
        std::ranges::unique_copy(symbols, std::back_inserter(most));
      }
      for (const Monomial& size : sizes_) {
        Monomial shared;
        std::ranges::set_intersection(symbols, size,
                                      std::back_inserter(shared));
        if (shared.size() > most.size()) most = std::move(shared);
      }
      Monomial rest;
      std::ranges::set_difference(symbols, most, std::back_inserter(rest));
      symbols = std::move(rest);
    }
    return count;
  }

  // The products of symbols that the size of some parameter bounds.
  std::vector<Monomial> sizes_;
  // What bounds each variable: its value, its loop's ends or its arguments.
  absl::flat_hash_map<Expr, std::vector<Expr>> sources_;
  absl::flat_hash_map<Expr, Expr> starts_;
  // What flows into a node that observes its operands.
  absl::flat_hash_set<Expr> observed_;
  absl::flat_hash_map<Expr, std::optional<Magnitude>> magnitudes_;
  absl::flat_hash_set<Expr> steps_;
};

// Whether `result`, which is `a op b` in a sized integer, has wrapped.
Expr HasWrapped(BinaryOp op, const Expr& a, const Expr& b, const Expr& result) {
  if (op == BinaryOp::kAdd) return Ne(Lt(result, a), Lt(b, 0));
  if (op == BinaryOp::kSub) return Ne(Gt(result, a), Lt(b, 0));
  // A wrapped product is at least 2^64 off, which even an `f32` shows.
  const auto roughly = [](const Expr& x) { return Cast(DType::kF32, x); };
  const Expr error = (roughly(a) * roughly(b)) - roughly(result);
  return Gt(Unary(UnaryOp::kAbs, error), Number(error.type(), 0x1p62));
}

// `lhs op rhs`, computed in `i64` so that no pass takes it to be exact.
Expr CheckedStep(BinaryOp op, const Expr& lhs, const Expr& rhs, Span span) {
  const Type wide = ScalarType(DType::kI64, lhs.lanes());
  const Var a("a", wide);
  const Var b("b", wide);
  const Var result("result", wide);
  const Expr flag = Select(HasWrapped(op, a, b, result), Number(lhs.type(), -1),
                           Number(lhs.type(), 0));
  const Expr zero = WithSpan(Checked(flag, Highest(DType::kIndex)), span);
  const std::vector<Stmt> lets = {Let(a, Cast(DType::kI64, lhs)),
                                  Let(b, Cast(DType::kI64, rhs)),
                                  Let(result, Binary(op, a, b))};
  return Block(Sequence(lets), Add(Cast(DType::kIndex, result), zero));
}

class StepReplacer {
 public:
  explicit StepReplacer(absl::flat_hash_set<Expr> steps)
      : steps_(std::move(steps)) {}

  template <class T>
  T Replace(const T& root) {
    return Rewrite(
        root, Before{[](const Type& type) { return type; }},
        Before{[&](const Expr& expr) {
          return steps_.contains(expr) ? ReplaceStep(expr) : Expr();
        }},
        [&](Alloc alloc) { return AfterDims(alloc, alloc.buffer()); },
        [&](View view) { return AfterDims(view, view.buffer()); });
  }

 private:
  Expr ReplaceStep(const Expr& step) {
    if (const auto done = replaced_.find(step); done != replaced_.end())
      return done->second;
    const auto operand = [&](size_t i) {
      const Expr& written = step.children()[i].As<Expr>();
      return WithLanes(WithStack([&] { return Replace(written); }),
                       step.lanes());
    };
    Expr rhs = operand(1);
    if (step.Is<Ramp>()) {
      rhs = CheckedStep(BinaryOp::kMul, rhs,
                        Ramp(Index(0), Index(1), step.lanes()), step.span());
    }
    const BinaryOp op =
        step.Is<Ramp>() ? BinaryOp::kAdd : step.As<Binary>().op();
    const Expr checked = CheckedStep(op, operand(0), rhs, step.span());
    return replaced_[step] = checked;
  }

  // A type can hold no check, so its dimensions are computed once more.
  Stmt AfterDims(const Stmt& declaration, const Var& buffer) {
    std::vector<Stmt> stmts;
    for (const Expr& dim : DimsOf(buffer)) {
      if (const Expr checked = Replace(dim); checked != dim) {
        stmts.push_back(WithSpan(Assert(Eq(checked, dim), "index overflow"),
                                 declaration.span()));
      }
    }
    stmts.push_back(declaration);
    return Sequence(stmts);
  }

  absl::flat_hash_set<Expr> steps_;
  absl::flat_hash_map<Expr, Expr> replaced_;
};

}  // namespace

Stmt CheckOverflows(const Function& kernel) {
  absl::flat_hash_set<Expr> steps = OverflowFinder(kernel).TakeSteps();
  if (steps.empty()) return kernel.body();
  return StepReplacer(std::move(steps)).Replace(kernel.body());
}

}  // namespace weft
