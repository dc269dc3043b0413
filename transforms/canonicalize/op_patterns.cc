#include "transforms/canonicalize/op_patterns.h"

#include <algorithm>
#include <string>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "transforms/rewrite/graph_pattern.h"
#include "transforms/simplify/casts.h"

namespace weft {
namespace {

using match::CallOf;
using match::Commuted;
using match::Splat;

// The driver ignores this unless `x` has the type of the whole.
Pattern Identity(std::string name, GraphPattern pattern) {
  return MakeGraphPattern(
      std::move(name), std::move(pattern),
      [](const Captures& found, Rewriter& /*rewriter*/) { return found["x"]; },
      2);
}

bool KeepsOrder(const Expr& transpose, const Captures& /*found*/) {
  return std::ranges::is_sorted(OpCall(transpose.As<Call>()).Ints("order"));
}

Expr OneReshape(const Captures& found, Rewriter& /*rewriter*/) {
  // Otherwise the first one may fail, and the second need not.
  if (!SameDimension(Product(DimsOf(found["x"])),
                     Product(DimsOf(found["inner"])))) {
    return {};
  }
  const absl::StatusOr<Call> call =
      MakeOpCall("reshape", {found["x"], found["shape"]});
  return call.ok() ? *call : Call();
}

Expr OneCast(const Captures& found, Rewriter& /*rewriter*/) {
  const Call outer = found["outer"].As<Call>();
  return CanSkipCast(found["x"].dtype(), found["inner"].dtype(), outer.dtype())
             ? CallOp("cast", {found["x"]}, outer.attributes().all())
             : Expr();
}

}  // namespace

Patterns OpPatterns() {
  const GraphPattern x = match::Any("x");
  const GraphPattern shape = match::Any("shape");
  const GraphPattern integer_zero =
      Splat(0).Where([](const Expr& zero, const Captures& /*found*/) {
        return !IsFloat(zero.dtype());
      });
  const auto twice = [&](const std::string& op) {
    return CallOf(op, {CallOf(op, {x}).As("inner")}).As("outer");
  };
  return {
      Identity("same-type", CallOf("reshape", {x, shape}) |
                                CallOf("broadcast_to", {x, shape}) |
                                CallOf("cast", {x}) | CallOf("concat", {x})),
      Identity("same-order", CallOf("transpose", {x}).Where(KeepsOrder)),
      Identity("neutral-operand",
               Commuted("mul", x, Splat(1)) | CallOf("div", {x, Splat(1)}) |
                   Commuted("add", x, Splat(-0.0) | integer_zero) |
                   CallOf("sub", {x, Splat(0)})),
      Identity("double-negation", twice("neg")),
      Identity("repeated-op",
               CallOf("relu", {CallOf("relu", {match::Any()}).As("x")}) |
                   CallOf("abs", {CallOf("abs", {match::Any()}).As("x")})),
      MakeGraphPattern("one-cast", twice("cast"), OneCast),
      MakeGraphPattern(
          "one-reshape",
          CallOf("reshape",
                 {CallOf("reshape", {x, match::Any()}).As("inner"), shape}),
          OneReshape),
  };
}

}  // namespace weft
