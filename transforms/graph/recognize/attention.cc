// Recognises `attention`: a product, elementwise changes to its scores, a
// softmax along their last axis, and another product.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/algebra/polynomial.h"
#include "ir/op.h"
#include "ir/structural.h"
#include "ops/array.h"
#include "transforms/graph/recognize/heads.h"
#include "transforms/graph/recognize/patterns.h"
#include "transforms/rewrite/graph_pattern.h"

namespace weft {
namespace {

using formula::Real;

// Either operand of a sum may lead to the product, so the search branches.
constexpr int kMaxSteps = 10;

// One operand of the `attention` that is to be.
struct Input {
  Expr tensor;
  // The batch of the scores where the tensor met them.
  List<Expr> batch;
  std::string_view role = {};
};

// What was done on the way from the queries and the keys to a tensor of scores.
struct Scores {
  Input queries;
  Input transposed_keys;
  std::optional<double> scale = {};
  std::optional<double> softcap = {};
  std::optional<double> fill = {};
  std::vector<Input> modifiers = {};
};

class AttentionMatcher {
 public:
  explicit AttentionMatcher(Rewriter& rewriter) : rewriter_(rewriter) {}

  Expr Match(const Call& product) {
    if (!IsMatrixProduct(product) || !HoldsWideFloats(product)) return {};
    const Expr reshaped = product.args()[0];
    Expr weights = reshaped;
    while (Expr source = UnderBatchReshape(weights, rewriter_))
      weights = std::move(source);
    const Expr with_nans = UnderNanToZero(weights);
    const Call* const softmax =
        AsCallOf(rewriter_.ValueOf(with_nans ? with_nans : weights), "softmax");
    if (softmax == nullptr ||
        !IsLastAxis(OpCall(*softmax).Int("axis"), *softmax) ||
        !rewriter_.HasOneUse(weights) ||
        !SameDimensions(BatchOf(reshaped), BatchOf(product)))
      return {};
    const std::optional<Scores> scores = Trace(softmax->args()[0], kMaxSteps);
    if (!scores) return {};
    const Expr attention =
        Build(*scores, {product.args()[1], BatchOf(product)}, !!with_nans);
    return !attention || SameDimensions(DimsOf(attention), DimsOf(product))
               ? attention
               : CallIfValid("reshape", {attention, Shape(DimsOf(product))});
  }

 private:
  static bool IsMatrixProduct(const Call& call) {
    return AsCallOf(call, "matmul") != nullptr &&
           DimsOf(call.args()[0]).size() >= 2 &&
           DimsOf(call.args()[1]).size() >= 2;
  }

  static bool IsLastAxis(int64_t axis, const Expr& tensor) {
    return axis == -1 || axis == std::ssize(DimsOf(tensor)) - 1;
  }

  // PyTorch writes `where(w != w, 0, w)` for the rows that are wholly masked.
  Expr UnderNanToZero(const Expr& weights) const {
    static const auto* const pattern = [] {
      const GraphPattern w = match::Any("w");
      return new GraphPattern(match::CallOf(
          "where", {match::CallOf("not_equal", {w, w}), match::Splat(0), w}));
    }();
    const std::optional<Captures> found = pattern->Match(weights, rewriter_);
    return found && SameDimensions(DimsOf((*found)["w"]), DimsOf(weights))
               ? (*found)["w"]
               : Expr();
  }

  // `x * number` as both, or else `tensor` and nothing.
  std::pair<Expr, std::optional<double>> Unscaled(const Expr& tensor) const {
    const Call* const product = AsCallOf(rewriter_.ValueOf(tensor), "mul");
    for (size_t side = 0; product != nullptr && side < 2; ++side) {
      const Expr& x = product->args()[side];
      const std::optional<double> factor =
          NumberIn(product->args()[1 - side], rewriter_);
      if (factor && SameDimensions(DimsOf(x), DimsOf(tensor)))
        return {x, factor};
    }
    return {tensor, std::nullopt};
  }

  // Follows `tensor` back to a product, through ops whose results have no other
  // use.
  std::optional<Scores> Trace(const Expr& tensor, int steps) {
    const auto* call = rewriter_.ValueOf(tensor).TryAs<Call>();
    if (steps == 0 || call == nullptr || !rewriter_.HasOneUse(tensor))
      return std::nullopt;
    const List<Expr> args = call->args();
    if (IsMatrixProduct(*call))
      return Scores{{args[0], BatchOf(*call)}, {args[1], BatchOf(*call)}};
    if (const Expr source = UnderBatchReshape(tensor, rewriter_))
      return Trace(source, steps - 1);
    if (std::optional<Scores> capped = TraceSoftcap(tensor, steps))
      return capped;

    std::optional<Scores> scores;
    // Whether operand `arg` is the scores. If so, `operand` modifies them.
    const auto follows = [&](size_t arg, std::string_view role,
                             const Expr& operand) {
      if (SameDimensions(DimsOf(args[arg]), DimsOf(*call)))
        scores = Trace(args[arg], steps - 1);
      if (scores) scores->modifiers.push_back({operand, BatchOf(*call), role});
      return scores.has_value();
    };
    const auto is = [&](std::string_view op) {
      return AsCallOf(*call, op) != nullptr;
    };
    for (const auto& [op, role] :
         {std::pair{"add", "bias"}, {"mul", "factor"}, {"max", "floor"}}) {
      if (is(op) && !follows(0, role, args[1])) follows(1, role, args[0]);
    }
    if (is("div")) follows(0, "divisor", args[1]);
    if (is("sub")) follows(0, "bias", CallOp("neg", {args[1]}));
    for (size_t kept = 1; is("where") && !scores && kept <= 2; ++kept) {
      const std::optional<double> fill = NumberIn(args[3 - kept], rewriter_);
      if (!fill || !follows(kept, "mask",
                            kept == 1 ? args[0] : CallOp("not", {args[0]})))
        continue;
      if (scores->fill && !StructuralEqual(Real(*scores->fill), Real(*fill)))
        return std::nullopt;
      scores->fill = fill;
    }
    if (scores && is("mul") && scores->modifiers.size() == 1 &&
        !scores->scale && !scores->softcap) {
      scores->scale = NumberIn(scores->modifiers[0].tensor, rewriter_);
      if (scores->scale) scores->modifiers.clear();
    }
    return scores;
  }

  // `tanh(scores / cap) * cap`.
  std::optional<Scores> TraceSoftcap(const Expr& tensor, int steps) {
    const auto [bounded, cap] = Unscaled(tensor);
    const Call* const tanh = AsCallOf(rewriter_.ValueOf(bounded), "tanh");
    const Call* const quotient =
        tanh != nullptr ? AsCallOf(rewriter_.ValueOf(tanh->args()[0]), "div")
                        : nullptr;
    if (cap.value_or(0) == 0 || quotient == nullptr ||
        NumberIn(quotient->args()[1], rewriter_) != cap ||
        !SameDimensions(DimsOf(quotient->args()[0]), DimsOf(tensor)))
      return std::nullopt;
    std::optional<Scores> scores = Trace(quotient->args()[0], steps - 1);
    if (!scores || scores->softcap || !scores->modifiers.empty())
      return std::nullopt;
    scores->softcap = cap;
    return scores;
  }

  Expr Build(const Scores& scores, const Input& values,
             bool zeroes_nans) const {
    std::vector<Attribute> attributes = {
        {"scale", Real(scores.scale.value_or(1))}};
    const auto add_number = [&](const char* name,
                                std::optional<double> number) {
      if (number) attributes.emplace_back(name, Real(*number));
    };
    const auto [queries, query_scale] = Unscaled(scores.queries.tensor);
    const auto [keys, key_scale] = Unscaled(scores.transposed_keys.tensor);
    add_number("query_scale", query_scale);
    add_number("key_scale", key_scale);
    add_number("softcap", scores.softcap);
    add_number("fill", scores.fill);
    if (zeroes_nans) attributes.emplace_back("zero_nan_weights", Bool(true));

    std::vector<Input> inputs = {
        {queries, scores.queries.batch},
        {Untransposed(keys, rewriter_), scores.queries.batch},
        values};
    std::vector<std::string_view> roles;
    for (const Input& modifier : scores.modifiers) {
      inputs.push_back(modifier);
      roles.push_back(modifier.role);
    }
    if (!roles.empty())
      attributes.emplace_back("zero_masked_rows", Bool(false));
    if (std::ranges::any_of(roles, [](std::string_view role) {
          return role != "mask" && role != "bias";
        }))
      attributes.emplace_back("roles", String(absl::StrJoin(roles, ", ")));

    // Some exporters fold the heads into the batch for the products, and take
    // them out again for a mask. The op gets them apart throughout.
    const List<Expr> batch =
        std::ranges::max(inputs, {}, [](const Input& input) {
          return input.batch.size();
        }).batch;
    std::vector<Expr> args;
    for (const Input& input : inputs) {
      if (!args.emplace_back(InBatch(input.tensor, input.batch, batch)))
        return {};
    }
    if (!BatchOf(args[0]).empty() &&
        SameDimension(BatchOf(args[0]).back(), batch.back())) {
      for (const size_t shared : {1, 2})
        args[shared] = WithoutRepeatedHeads(args[shared], rewriter_);
    }
    return CallIfValid("attention", args, attributes);
  }

  Rewriter& rewriter_;
};

}  // namespace

Pattern SharedHeadsPattern() {
  return MakePattern(
      "shared-heads", [](const Call& call, Rewriter& rewriter) -> Expr {
        if (AsCallOf(call, "attention") == nullptr) return {};
        std::vector<Expr> args(call.args().begin(), call.args().end());
        const auto has_all_heads = [&](const Expr& arg) {
          return !BatchOf(arg).empty() &&
                 SameDimension(BatchOf(arg).back(), BatchOf(call).back());
        };
        if (BatchOf(call).empty() ||
            !std::all_of(args.begin(), args.begin() + 3, has_all_heads))
          return {};
        for (const size_t shared : {1, 2})
          args[shared] = WithoutRepeatedHeads(args[shared], rewriter);
        if (has_all_heads(args[1]) ||
            !SameDimension(BatchOf(args[1]).back(), BatchOf(args[2]).back()))
          return {};
        const absl::StatusOr<Call> shared =
            MakeOpCall("attention", args, call.attributes().all());
        return shared.ok() ? *shared : Call();
      });
}

Pattern AttentionPattern() {
  return MakePattern("attention", [](const Call& product, Rewriter& rewriter) {
    const Expr attention = AttentionMatcher(rewriter).Match(product);
    // The new call evaluates its operands in another order.
    return attention && !HasImpureCall(product) ? attention : Expr();
  });
}

}  // namespace weft
