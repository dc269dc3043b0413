#include "transforms/canonicalize/transpose_patterns.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "transforms/rewrite/graph_pattern.h"

namespace weft {
namespace {

using match::CallOf;
using Axes = std::vector<int64_t>;

Axes OrderOf(const Expr& transpose) {
  return OpCall(transpose.As<Call>()).Ints("order");
}

Expr Transposed(const Expr& tensor, const Axes& order) {
  return CallOp("transpose", {tensor}, {Attribute("order", Shape::Of(order))});
}

int64_t PositionIn(const Axes& axes, int64_t axis) {
  return std::ranges::find(axes, axis) - axes.begin();
}

// For each axis of `coarse`, the adjacent axes of `fine` that it splits into.
std::optional<std::vector<Axes>> PartsOf(List<Expr> coarse, List<Expr> fine) {
  std::vector<Axes> parts;
  size_t next = 0;
  for (const Expr& dim : coarse) {
    Axes& axes = parts.emplace_back();
    Expr product = Index(1);
    const auto is_followed_by_one = [&] {
      return next < fine.size() && AsInt(fine[next]) == 1;
    };
    while (!SameDimension(product, dim) || is_followed_by_one()) {
      if (next == fine.size()) return std::nullopt;
      axes.push_back(static_cast<int64_t>(next));
      product = product * fine[next++];
    }
  }
  return next == fine.size() ? std::optional(parts) : std::nullopt;
}

Expr OneTranspose(const Captures& found, Rewriter& rewriter) {
  const Axes first = OrderOf(rewriter.ValueOf(found["inner"]));
  Axes order = OrderOf(found["outer"]);
  for (int64_t& axis : order) axis = first[axis];
  return Transposed(found["x"], order);
}

// A reshape that only splits axes can come before both transposes, and one that
// only joins them can come after both.
Expr OneTransposeAcrossReshape(const Captures& found, Rewriter& rewriter) {
  const Axes first = OrderOf(rewriter.ValueOf(found["inner"]));
  const Axes second = OrderOf(found["outer"]);
  const List<Expr> before = DimsOf(found["inner"]);
  const List<Expr> after = DimsOf(found["reshaped"]);
  if (const auto parts = PartsOf(after, before)) {
    Axes order;
    for (const int64_t joined : second) {
      for (const int64_t axis : (*parts)[joined]) order.push_back(first[axis]);
    }
    return CallOp("reshape", {Transposed(found["x"], order),
                              Shape(DimsOf(found["outer"]))});
  }
  const auto parts = PartsOf(before, after);
  if (!parts) return {};
  Axes split;  // The axes of `after`, as they lie in x.
  std::vector<Expr> dims;
  for (int64_t whole = 0; whole < std::ssize(first); ++whole) {
    for (const int64_t axis : (*parts)[PositionIn(first, whole)]) {
      split.push_back(axis);
      dims.push_back(after[axis]);
    }
  }
  Axes order = second;
  for (int64_t& axis : order) axis = PositionIn(split, axis);
  return Transposed(CallOp("reshape", {found["x"], Shape(dims)}), order);
}

}  // namespace

Patterns TransposePatterns() {
  const GraphPattern inner = CallOf("transpose", {match::Any("x")}).As("inner");
  const auto transposed = [](const GraphPattern& operand) {
    return CallOf("transpose", {operand}).As("outer");
  };
  return {
      MakeGraphPattern("one-transpose", transposed(inner), OneTranspose),
      MakeGraphPattern(
          "one-transpose-across-reshape",
          transposed(match::OneUse(
              CallOf("reshape", {inner, match::Any()}).As("reshaped"))),
          OneTransposeAcrossReshape),
  };
}

}  // namespace weft
