// Recognises `layer_norm` and `rms_norm`, and then their scales and biases.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/op.h"
#include "ops/array.h"
#include "ops/type_rules.h"
#include "transforms/graph/recognize/patterns.h"
#include "transforms/rewrite/graph_pattern.h"

namespace weft {
namespace {

using match::CallOf;
using match::Commuted;

// The axes of a norm, or of a mean that keeps them, in rising order.
std::vector<int64_t> AxesOf(const Expr& value) {
  const OpCall call(value.As<Call>());
  const size_t rank = call.dims(0).size();
  std::vector<int64_t> axes = call.Find("axes")
                                  ? *ResolveAxes(call.Ints("axes"), rank)
                                  : formula::Count(0, std::ssize(call.dims(0)));
  std::ranges::sort(axes);
  return axes;
}

GraphPattern Mean(const GraphPattern& operand, std::string name) {
  return CallOf("reduce_mean", {operand})
      .Where([](const Expr& mean, const Captures& /*found*/) {
        return OpCall(mean.As<Call>()).Flag("keep_dims");
      })
      .As(std::move(name));
}

// `value / sqrt(mean(value * value) + epsilon)`, in each spelling. An exporter
// may compute the value anew for each of its three uses.
GraphPattern Normalized(const std::function<GraphPattern(int use)>& value) {
  const GraphPattern variance =
      Mean(CallOf("mul", {value(0), value(1)}), "variance");
  const GraphPattern deviation = CallOf(
      "sqrt", {Commuted("add", variance, match::Any("epsilon")) | variance});
  const GraphPattern inverse = CallOf("reciprocal", {deviation}) |
                               CallOf("div", {match::Splat(1), deviation});
  return CallOf("div", {value(2), deviation}).As("quotient") |
         Commuted("mul", value(2), inverse);
}

Expr BuildNorm(std::string_view op, const Captures& found,
               const Rewriter& rewriter) {
  const std::optional<double> epsilon =
      found["epsilon"] ? NumberIn(found["epsilon"], rewriter) : 0.0;
  if (!epsilon || !HoldsWideFloats(found["x"])) return {};
  const std::vector<int64_t> axes = AxesOf(rewriter.ValueOf(found["variance"]));
  for (const char* name : {"mean0", "mean1", "mean2"}) {
    if (found[name] && AxesOf(rewriter.ValueOf(found[name])) != axes) return {};
  }
  std::vector<Attribute> attributes = {{"axes", Shape::Of(axes)},
                                       {"epsilon", formula::Real(*epsilon)}};
  if (found["quotient"]) attributes.emplace_back("divides", Bool(true));
  return CallIfValid(op, {found["x"]}, attributes);
}

Pattern NormPattern(std::string op,
                    const std::function<GraphPattern(int)>& value,
                    int benefit) {
  return MakeGraphPattern(
      op, Normalized(value),
      [op](const Captures& found, Rewriter& rewriter) {
        return BuildNorm(op, found, rewriter);
      },
      benefit);
}

// A residual is added in the same way as a bias, but varies along other axes.
Expr AppendOperand(const Captures& found, Rewriter& rewriter) {
  const Call norm = rewriter.ValueOf(found["norm"]).As<Call>();
  const std::vector<int64_t> axes = AxesOf(norm);
  const List<Expr> dims = DimsOf(found["operand"]);
  for (int64_t d = 0; d < std::ssize(dims); ++d) {
    const int64_t axis = std::ssize(DimsOf(norm)) - std::ssize(dims) + d;
    if (AsInt(dims[d]) != 1 && std::ranges::count(axes, axis) == 0) return {};
  }
  std::vector<Expr> args(norm.args().begin(), norm.args().end());
  args.push_back(found["operand"]);
  return CallIfValid(norm.op()->name, args, norm.attributes().all());
}

// Makes the other operand of `op` the next one of a norm that has `count`.
Pattern AffinePattern(std::string name, const std::string& op, size_t count) {
  const std::vector<GraphPattern> operands(count, match::Any());
  const GraphPattern norm =
      CallOf("layer_norm", operands) | CallOf("rms_norm", operands);
  return MakeGraphPattern(
      std::move(name),
      Commuted(op, match::OneUse(norm).As("norm"), match::Any("operand")),
      AppendOperand);
}

}  // namespace

Patterns NormPatterns() {
  const GraphPattern x = match::Any("x");
  const auto centered = [&](int use) {
    return CallOf("sub", {x, Mean(x, absl::StrCat("mean", use))});
  };
  // A layer norm is also the RMS norm of a difference, so it is tried first.
  return {NormPattern("layer_norm", centered, /*benefit=*/2),
          NormPattern(
              "rms_norm", [&](int /*use*/) -> const GraphPattern& { return x; },
              /*benefit=*/1),
          AffinePattern("norm-scale", "mul", 1),
          AffinePattern("norm-bias", "add", 2)};
}

}  // namespace weft
