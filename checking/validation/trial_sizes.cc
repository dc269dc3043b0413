#include "checking/validation/trial_sizes.h"

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "ir/walk.h"

namespace weft::validation {
namespace {

// Larger numbers are limits on bytes or on work.
constexpr int64_t kLargestBoundary = 4096;
constexpr size_t kMostTrials = 128;
// Of the sizes that are not at a boundary.
constexpr int64_t kBystander = 3;

void AddBoundaries(const Function& function, std::set<int64_t>& boundaries) {
  absl::flat_hash_set<Var> sizes(function.symbols().vars().begin(),
                                 function.symbols().vars().end());
  sizes.insert(function.params().begin(), function.params().end());
  const auto is_size = [&](const Expr& expr) {
    return expr.type().IsScalar(DType::kIndex) &&
           Any(expr, [&](const Var& var) { return sizes.contains(var); });
  };
  const auto add = [&](const Expr& size, const Expr& number) {
    const int64_t value = AsInt(number).value_or(0);
    if (value > 1 && value <= kLargestBoundary && is_size(size))
      boundaries.insert(value);
  };
  Walk<Sharing::kDag>(function, [&](const Node& node) {
    if (const auto* let = node.TryAs<Let>(); let && is_size(let->value()))
      sizes.insert(let->var());
    if (const auto* cast = node.TryAs<MatchCast>())
      sizes.insert(cast->symbols().begin(), cast->symbols().end());
    if (const auto* loop = node.TryAs<For>()) add(loop->end(), loop->step());
    const auto* binary = node.TryAs<Binary>();
    const bool is_test = binary != nullptr
                             ? IsDivision(binary->op()) ||
                                   binary->op() == BinaryOp::kMin ||
                                   binary->op() == BinaryOp::kMax
                             : node.Is<Compare>();
    if (!is_test) return;
    const Expr& lhs = node.children()[0].As<Expr>();
    const Expr& rhs = node.children()[1].As<Expr>();
    add(lhs, rhs);
    add(rhs, lhs);
  });
}

}  // namespace

std::vector<int64_t> BoundariesOf(List<Module> stages) {
  std::set<int64_t> boundaries;
  absl::flat_hash_set<const void*> seen;
  for (const Module& stage : stages) {
    for (const Module::Entry& entry : stage.entries()) {
      if (seen.insert(entry.function.address()).second)
        AddBoundaries(entry.function, boundaries);
    }
  }
  return {boundaries.begin(), boundaries.end()};
}

std::vector<std::vector<int64_t>> TrialSizes(size_t count,
                                             List<int64_t> boundaries) {
  if (count == 0) return {{1}};
  std::vector<std::vector<int64_t>> all;
  const auto add = [&](const std::vector<int64_t>& pattern) {
    std::vector<int64_t> sizes(count);
    for (size_t i = 0; i < count; ++i) sizes[i] = pattern[i % pattern.size()];
    if (all.size() < kMostTrials && std::ranges::count(all, sizes) == 0)
      all.push_back(sizes);
  };
  const auto add_to_each = [&](int64_t size) {
    for (size_t i = 0; i < count; ++i) {
      std::vector<int64_t> sizes(count, kBystander);
      sizes[i] = size;
      add(sizes);
    }
  };
  // The first size is often a batch, which makes a call dear, while an image
  // may have to be large to get through all the layers.
  const auto add_with_small_batch = [&](int64_t size) {
    std::vector<int64_t> sizes(count, size);
    sizes[0] = count > 1 ? 1 : size;
    add(sizes);
  };
  add({5});
  add({1});
  add_with_small_batch(8);
  add({8, 5, 1});
  add({0});
  add({2, 17, 16});
  for (const int64_t size : {17, 16, 32, 33}) add_with_small_batch(size);
  for (const int64_t size : {8, 7, 17}) add({size});
  for (const int64_t size : boundaries) add_to_each(size);
  for (const int64_t size : {0, 1, 33}) add_to_each(size);
  add_with_small_batch(64);
  for (const int64_t size : boundaries) add_to_each(size + 1);
  for (const int64_t size : boundaries) add_to_each(size - 1);
  for (const int64_t size : boundaries) add_to_each(2 * size);
  return all;
}

}  // namespace weft::validation
