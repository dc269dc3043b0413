#include "driver/validation/tolerance.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/str_format.h"
#include "driver/load.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "runtime/compare.h"

namespace weft {
namespace {

double EpsilonOf(DType dtype) {
  switch (dtype) {
    case DType::kBF16:
      return 0x1p-8;
    case DType::kF16:
      return 0x1p-11;
    case DType::kF32:
      return 0x1p-24;
    case DType::kF64:
      return 0x1p-53;
    default:
      return 0;
  }
}

// Of the finite floats.
double LargestIn(const Value& value) {
  double largest = 0;
  const auto take = [&](double each) {
    if (std::isfinite(each)) largest = std::max(largest, std::abs(each));
  };
  if (const auto* scalar = std::get_if<ScalarValue>(&value);
      scalar != nullptr && IsFloat(scalar->dtype))
    take(scalar->scalar.f);
  if (const auto* tensor = std::get_if<Tensor>(&value);
      tensor != nullptr && IsFloat(tensor->dtype())) {
    for (int64_t i = 0; i < tensor->size(); ++i) take(tensor->Get(i).f);
  }
  if (const auto* tuple = std::get_if<TupleValue>(&value)) {
    for (const Value& item : tuple->items) take(LargestIn(item));
  }
  return largest;
}

}  // namespace

ResultJudge::ResultJudge(const Module& lowered, List<Value> args,
                         bool strict_fp) {
  if (strict_fp) return;
  // An extent that is no number counts as the longest of any input.
  int64_t longest_extent = 1;
  for (const Value& arg : args) {
    largest_input_ = std::max(largest_input_, LargestIn(arg));
    if (const auto* tensor = std::get_if<Tensor>(&arg)) {
      for (const int64_t extent : tensor->shape())
        longest_extent = std::max(longest_extent, extent);
    }
  }
  const auto length = [&](const auto& range) {
    return std::clamp<int64_t>(
        AsInt(range.end() - range.begin()).value_or(longest_extent), 1,
        INT32_MAX);
  };
  for (const Module::Entry& entry : lowered.entries()) {
    Walk<Sharing::kDag>(entry.function, [&](const Node& node) {
      if (node.Is<Expr>() && node.As<Expr>().type().Is<ScalarType>())
        epsilon_ = std::max(epsilon_, EpsilonOf(node.As<Expr>().dtype()));
      int64_t terms = node.Is<For>() && !node.As<For>().is_independent()
                          ? length(node.As<For>())
                          : 1;
      if (const auto* reduce = node.TryAs<Reduce>()) {
        for (const Axis& axis : reduce->axes())
          terms = std::min<int64_t>(terms * length(axis), INT32_MAX);
      }
      longest_reduction_ = std::max(longest_reduction_, terms);
    });
  }
}

// Independent errors grow as the root. On flat data they are all alike, and add
// up.
double ResultJudge::relative() const {
  const auto terms = static_cast<double>(longest_reduction_);
  return epsilon_ * std::max(16 * std::sqrt(terms), terms / 2);
}

Tolerance ResultJudge::ToleranceFor(const Value& expected) const {
  if (is_exact()) return {};
  return {.rtol = relative(),
          .atol = (relative() * LargestIn(expected)) +
                  (4 * epsilon_ * largest_input_)};
}

absl::Status ResultJudge::Compare(const Value& actual,
                                  const Value& expected) const {
  const auto* got = std::get_if<TupleValue>(&actual);
  const auto* wanted = std::get_if<TupleValue>(&expected);
  if (got == nullptr || wanted == nullptr ||
      got->items.size() != wanted->items.size()) {
    return CompareValues(actual, expected, ToleranceFor(expected));
  }
  for (size_t i = 0; i < got->items.size(); ++i) {
    const absl::Status status = Compare(got->items[i], wanted->items[i]);
    if (!status.ok())
      return WithContext(status, absl::StrFormat("result %d", i));
  }
  return absl::OkStatus();
}

std::string ResultJudge::Describe() const {
  if (is_exact()) return "exactly";
  return absl::StrFormat(
      "floats within %.2g of their size plus the largest, for reductions of up "
      "to %d terms",
      relative(), longest_reduction_);
}

Value Perturbed(const Value& value, double epsilon, int seed) {
  std::mt19937 random(seed);
  const auto moved = [&](DType dtype, Scalar each) {
    return IsFloat(dtype)
               ? Scalar{.f = RoundToFloat(
                            dtype, each.f * (random() % 2 == 0 ? 1 + epsilon
                                                               : 1 - epsilon))}
               : each;
  };
  if (const auto* scalar = std::get_if<ScalarValue>(&value))
    return ScalarValue{scalar->dtype, moved(scalar->dtype, scalar->scalar)};
  const auto* tensor = std::get_if<Tensor>(&value);
  absl::StatusOr<Tensor> copy =
      tensor != nullptr ? tensor->Clone() : absl::NotFoundError("");
  if (!copy.ok()) return value;
  for (int64_t i = 0; i < copy->size(); ++i)
    copy->Set(i, moved(copy->dtype(), copy->Get(i)));
  return *std::move(copy);
}

Module WithRoundingNoise(Module lowered, int seed) {
  std::mt19937 random(seed);
  for (size_t i = 0; i < lowered.size(); ++i) {
    RewriteInPlace(lowered.function(i), [&](Mul product) -> Expr {
      const double error = 2 * EpsilonOf(product.dtype());
      return error == 0 ? Expr(product)
                        : product * (random() % 2 == 0 ? 1 + error : 1 - error);
    });
  }
  return lowered;
}

}  // namespace weft
