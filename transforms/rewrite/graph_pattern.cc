#include "transforms/rewrite/graph_pattern.h"

#include <algorithm>
#include <cmath>

#include "ir/op.h"
#include "ir/structural.h"
#include "ir/type_inference.h"
#include "runtime/scalar.h"

namespace weft {
namespace {

using Next = GraphPattern::Next;

bool MatchAll(List<GraphPattern> patterns, List<Expr> operands,
              Rewriter& rewriter, Captures& captures, Next next) {
  if (patterns.empty()) return next();
  return patterns[0].Match(operands[0], rewriter, captures, [&] {
    return MatchAll(patterns.subspan(1), operands.subspan(1), rewriter,
                    captures, next);
  });
}

template <class F>
GraphPattern When(F test) {
  return GraphPattern(
      [=](const Expr& expr, Rewriter& rewriter, Captures& /*captures*/,
          Next next) { return test(expr, rewriter) && next(); });
}

// The operand that the new calls of `result` are applied to.
const Expr& FirstOperandOf(const Expr& result) {
  const Expr* at = &result;
  while (at->unique() && at->Is<Call>() && !at->As<Call>().args().empty()) {
    at = at->As<Call>().args().data();
  }
  return *at;
}

// Whether `expr` has an impure call, apart from those in one occurrence of
// `spared` under at most `depth` ops. That occurrence makes `spared` null.
bool HasOtherImpureCall(const Expr& expr, const Expr*& spared, int depth) {
  if (spared != nullptr && expr == *spared) {
    spared = nullptr;
    return false;
  }
  const auto* call = expr.TryAs<Call>();
  if (depth == 0 || call == nullptr || call->op() == nullptr) {
    return HasImpureCall(expr);
  }
  return std::ranges::any_of(call->args(), [&](const Expr& arg) {
    return HasOtherImpureCall(arg, spared, depth - 1);
  });
}

// A replacement may drop or reorder its operands. One that both sides evaluate
// once is not looked into, which keeps a pass over nested calls linear.
bool KeepsImpureCalls(const Expr& expr, const Expr& result) {
  constexpr int kDeepestOperand = 4;
  const Expr* in_source = &FirstOperandOf(result);
  const Expr* in_result = in_source;
  return !HasOtherImpureCall(expr, in_source, kDeepestOperand) &&
         (!HasOtherImpureCall(result, in_result, kDeepestOperand) ||
          !HasImpureCall(expr));
}

}  // namespace

Expr Captures::operator[](std::string_view name) const {
  for (const auto& [known, value] : values_) {
    if (known == name) return value;
  }
  return {};
}

GraphPattern GraphPattern::As(std::string name) const {
  return GraphPattern(
      [inner = *this, name = std::move(name)](
          const Expr& expr, Rewriter& rewriter, Captures& captures, Next next) {
        const Expr earlier = captures[name];
        if (earlier &&
            (!StructuralEqual(earlier, expr) || rewriter.MayCall(expr))) {
          return false;
        }
        captures.values_.emplace_back(name, expr);
        if (inner.Match(expr, rewriter, captures, next)) return true;
        captures.values_.pop_back();
        return false;
      });
}

GraphPattern GraphPattern::Where(Test test) const {
  return GraphPattern(
      [inner = *this, test = std::move(test)](
          const Expr& expr, Rewriter& rewriter, Captures& captures, Next next) {
        return inner.Match(expr, rewriter, captures, [&] {
          return test(rewriter.ValueOf(expr), captures) && next();
        });
      });
}

GraphPattern GraphPattern::operator|(const GraphPattern& other) const {
  return GraphPattern([first = *this, other](const Expr& expr,
                                             Rewriter& rewriter,
                                             Captures& captures, Next next) {
    return first.Match(expr, rewriter, captures, next) ||
           other.Match(expr, rewriter, captures, next);
  });
}

std::optional<Captures> GraphPattern::Match(const Expr& expr,
                                            Rewriter& rewriter) const {
  Captures captures;
  if (!Match(expr, rewriter, captures, [] { return true; })) {
    return std::nullopt;
  }
  return captures;
}

GraphPattern match::Any() {
  return When(
      [](const Expr& /*expr*/, Rewriter& /*rewriter*/) { return true; });
}

GraphPattern match::Known(std::string name) {
  return When([](const Expr& expr, Rewriter& rewriter) {
           return rewriter.IsConstant(expr);
         })
      .As(std::move(name));
}

GraphPattern match::Splat(double value) {
  return When([=](const Expr& expr, Rewriter& rewriter) {
    const auto* constant = rewriter.ValueOf(expr).TryAs<Constant>();
    if (constant == nullptr) return false;
    const Tensor& tensor = constant->tensor();
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const double element = ScalarToDouble(tensor.dtype(), tensor.Get(i));
      if (element != value || std::signbit(element) != std::signbit(value)) {
        return false;
      }
    }
    return true;
  });
}

GraphPattern match::CallOf(std::string op, std::vector<GraphPattern> operands) {
  return GraphPattern(
      [op = std::move(op), operands = std::move(operands)](
          const Expr& expr, Rewriter& rewriter, Captures& captures, Next next) {
        const Call* const call = AsCallOf(rewriter.ValueOf(expr), op);
        return call != nullptr && call->args().size() == operands.size() &&
               MatchAll(operands, call->args(), rewriter, captures, next);
      });
}

GraphPattern match::Commuted(const std::string& op, const GraphPattern& a,
                             const GraphPattern& b) {
  return CallOf(op, {a, b}) | CallOf(op, {b, a});
}

GraphPattern match::ItemOf(GraphPattern tuple, size_t index) {
  return GraphPattern(
      [tuple = std::move(tuple), index](const Expr& expr, Rewriter& rewriter,
                                        Captures& captures, Next next) {
        const auto* item = rewriter.ValueOf(expr).TryAs<TupleItem>();
        return item != nullptr && item->index() == index &&
               tuple.Match(item->tuple(), rewriter, captures, next);
      });
}

GraphPattern match::OneUse(GraphPattern pattern) {
  return GraphPattern(
      [pattern = std::move(pattern)](const Expr& expr, Rewriter& rewriter,
                                     Captures& captures, Next next) {
        return rewriter.HasOneUse(expr) &&
               pattern.Match(expr, rewriter, captures, next);
      });
}

Pattern MakeGraphPattern(std::string name, GraphPattern pattern,
                         std::function<Expr(const Captures&, Rewriter&)> build,
                         int benefit) {
  return MakePattern<Call, TupleItem>(
      std::move(name),
      [pattern = std::move(pattern), build = std::move(build)](
          const Expr& expr, Rewriter& rewriter) {
        Captures captures;
        Expr result;
        pattern.Match(expr, rewriter, captures, [&] {
          result = build(captures, rewriter);
          return static_cast<bool>(result);
        });
        return result && KeepsImpureCalls(expr, result) ? result : Expr();
      },
      benefit);
}

}  // namespace weft
