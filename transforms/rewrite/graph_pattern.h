// A language for matching graphs. It looks through variables to their values:
//
//   const GraphPattern scaled = Commuted(
//       "mul", OneUse(CallOf("conv", {Any("x"), Any("w")})), Known("factor"));
//
// A name that is captured twice must stand for equal values.

#ifndef WEFT_TRANSFORMS_REWRITE_GRAPH_PATTERN_H_
#define WEFT_TRANSFORMS_REWRITE_GRAPH_PATTERN_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/nodes.h"
#include "transforms/rewrite/pattern.h"

namespace weft {

class Captures {
 public:
  // Null if the name was not captured, as in an alternative that is not taken.
  Expr operator[](std::string_view name) const;

 private:
  friend class GraphPattern;
  std::vector<std::pair<std::string, Expr>> values_;
};

class GraphPattern {
 public:
  // Calls `next` for each way to match, until that returns true.
  using Next = absl::FunctionRef<bool()>;
  using Matcher = std::function<bool(const Expr&, Rewriter&, Captures&, Next)>;
  using Test = std::function<bool(const Expr&, const Captures&)>;

  explicit GraphPattern(Matcher matcher) : matcher_(std::move(matcher)) {}

  // Also captures the matched expression, as it is written.
  GraphPattern As(std::string name) const;
  // Also tests the matched expression's value.
  GraphPattern Where(Test test) const;
  // Either this, or failing that, `other`.
  GraphPattern operator|(const GraphPattern& other) const;

  std::optional<Captures> Match(const Expr& expr, Rewriter& rewriter) const;
  bool Match(const Expr& expr, Rewriter& rewriter, Captures& captures,
             Next next) const {
    return matcher_(expr, rewriter, captures, next);
  }

 private:
  Matcher matcher_;
};

namespace match {

GraphPattern Any();
inline GraphPattern Any(std::string name) { return Any().As(std::move(name)); }
// A value that depends on no input, whether or not it is folded yet.
GraphPattern Known(std::string name);
// A constant tensor whose every element has the bits of `value`.
GraphPattern Splat(double value);
// A call of the op with exactly these operands.
GraphPattern CallOf(std::string op, std::vector<GraphPattern> operands);
// The same, with the two operands in either order.
GraphPattern Commuted(const std::string& op, const GraphPattern& a,
                      const GraphPattern& b);
GraphPattern ItemOf(GraphPattern tuple, size_t index);
// Nothing else uses the value, so it goes when its user does.
GraphPattern OneUse(GraphPattern pattern);

}  // namespace match

// Replaces what `pattern` matches by what `build` gives, unless that is null.
// The result may nest calls.
Pattern MakeGraphPattern(std::string name, GraphPattern pattern,
                         std::function<Expr(const Captures&, Rewriter&)> build,
                         int benefit = 1);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_GRAPH_PATTERN_H_
