#include "frontends/onnx/ops/ml/forest.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/values/tensor_value.h"

namespace weft::onnx_import {
namespace {

using enum TreeNode::Test;

constexpr size_t kMostTreesInGroup = 8;
constexpr int64_t kMostLeafValues = int64_t{1} << 28;

// A node as it is laid out. A row goes to the first child if its feature is at
// most the threshold, and otherwise, as with NaN, to the one after that.
struct Entry {
  int64_t feature = 0;
  // Whether it reads the feature with -inf in place of NaN.
  bool sends_missing_first = false;
  double threshold = NAN;
  int64_t first_child = -1;
  // A leaf's row of values. The first row is neutral.
  int64_t leaf = 0;
};

class Layout {
 public:
  Layout(const Forest& forest, DType dtype)
      : forest_(forest),
        dtype_(dtype),
        built_(forest.nodes.size()),
        is_open_(forest.nodes.size()) {
    neutral_root_ = Place({});
    for (const size_t root : forest.roots)
      roots_.push_back(Place(Build(root).entry));
  }

  Array Walk(const Array& x, std::string_view with) const {
    // Boosting gives each target trees of its own, and a leaf then needs one
    // value.
    const bool are_apart = std::ranges::none_of(
        forest_.roots,
        [&](size_t root) { return built_[root]->target == kSeveralTargets; });
    const Dim rows = x.dim(0);
    int64_t features = 1;
    bool has_copy = false;
    for (const Entry& entry : entries_) {
      features = std::max(features, entry.feature + 1);
      has_copy |= entry.sends_missing_first;
    }
    Require(Ge(x.dim(1), features),
            absl::StrCat("the trees read ", features,
                         " features, but the input has fewer"));
    Array columns = x;
    if (has_copy) {
      const Array read = x.Slice(1, 0, features);
      columns = Concat({read, Where(NotEqual(read, read), -INFINITY, read)}, 1);
    }
    Ints links;
    Ints leaves;
    std::vector<double> thresholds;
    for (const Entry& entry : entries_) {
      links.insert(links.end(),
                   {entry.feature + (entry.sends_missing_first ? features : 0),
                    entry.first_child});
      thresholds.push_back(entry.threshold);
      leaves.push_back(entry.leaf);
    }
    return Apply(
               "walk_trees",
               {columns,
                ConstantList(DType::kI32, links).Reshape({entries_.size(), 2}),
                ConstantList(dtype_, thresholds),
                ConstantList(DType::kI32, leaves),
                LeafValues(are_apart ? 1 : forest_.targets, with),
                Roots(are_apart)},
               {{"with", String(std::string(with))}})
        .Reshape({rows, forest_.targets});
  }

 private:
  static constexpr int64_t kNoTarget = -1;
  static constexpr int64_t kSeveralTargets = -2;

  struct Subtree {
    Entry entry;
    // The one that all its leaves vote for.
    int64_t target = kNoTarget;
  };

  static int64_t Merged(int64_t a, int64_t b) {
    if (a == kNoTarget || a == b) return b;
    return b == kNoTarget ? a : kSeveralTargets;
  }

  // A tree may be very deep, and its nodes may share subtrees.
  const Subtree& Build(size_t root) {
    for (std::vector<size_t> path = {root}; !path.empty();) {
      const size_t at = path.back();
      const TreeNode& node = forest_.nodes[at];
      is_open_[at] = true;
      if (node.test != kLeaf &&
          !(built_[node.if_true] && built_[node.if_false])) {
        path.push_back(built_[node.if_true] ? node.if_false : node.if_true);
        if (is_open_[path.back()]) Fail("a tree has a cycle");
        continue;
      }
      if (!built_[at]) {
        built_[at] = node.test == kLeaf
                         ? Leaf(node)
                         : Subtree{Lowered(node, built_[node.if_true]->entry,
                                           built_[node.if_false]->entry),
                                   Merged(built_[node.if_true]->target,
                                          built_[node.if_false]->target)};
      }
      is_open_[at] = false;
      path.pop_back();
    }
    return *built_[root];
  }

  Subtree Leaf(const TreeNode& node) {
    leaves_.push_back(&node);
    Subtree leaf = {{.leaf = std::ssize(leaves_)}};
    for (const TreeNode::Vote& vote : node.votes) {
      if (vote.target < 0 || vote.target >= forest_.targets)
        Fail("a leaf votes for target ", vote.target, " of ", forest_.targets);
      leaf.target = Merged(leaf.target, vote.target);
    }
    return leaf;
  }

  // The greatest value of the features' dtype that is at most `bound`, or is
  // below it. NaN if there is none, as nothing is at most NaN.
  double AtMost(double bound) const {
    const auto rounded = static_cast<float>(bound);
    if (dtype_ == DType::kF64 || rounded == bound) return bound;
    return rounded < bound ? rounded : std::nextafter(rounded, -INFINITY);
  }
  double Below(double bound) const {
    return bound == -INFINITY ? NAN : AtMost(std::nextafter(bound, -HUGE_VAL));
  }

  int64_t Place(Entry entry) {
    const int64_t position = std::ssize(entries_);
    // No feature is at most a leaf's threshold, so it is its own second child.
    if (std::isnan(entry.threshold)) entry.first_child = position - 1;
    entries_.push_back(entry);
    return position;
  }

  Entry Split(int64_t feature, double threshold, const Entry& low,
              const Entry& high) {
    if (std::isnan(threshold)) return high;
    const int64_t first_child = Place(low);
    Place(high);
    return {
        .feature = feature, .threshold = threshold, .first_child = first_child};
  }

  // A binary search among sorted members. It sends NaN to `outside`.
  Entry Among(int64_t feature, List<double> members, const Entry& inside,
              const Entry& outside) {
    if (members.empty()) return outside;
    const size_t half = members.size() / 2;
    if (half == 0) {
      return Split(feature, AtMost(members[0]),
                   Split(feature, Below(members[0]), outside, inside), outside);
    }
    const Entry low = Among(feature, members.first(half), inside, outside);
    return Split(feature, AtMost(members[half - 1]), low,
                 Among(feature, members.subspan(half), inside, outside));
  }

  Entry Lowered(const TreeNode& node, const Entry& if_true,
                const Entry& if_false) {
    if (node.feature < 0 || node.feature >= INT32_MAX / 2)
      Fail("there is no feature ", node.feature);
    const bool is_negated =
        node.test == kGe || node.test == kGt || node.test == kNe;
    const Entry& low = is_negated ? if_false : if_true;
    const Entry& high = is_negated ? if_true : if_false;
    const bool sends_missing_low =
        (node.holds_if_missing || node.test == kNe) != is_negated;
    std::vector<double> values = node.values;
    std::erase_if(values, [](double value) { return std::isnan(value); });
    std::ranges::sort(values);
    Entry entry = node.test == kNe ? if_true : if_false;
    if (node.test >= kEq) {
      entry = Among(node.feature, values, low, high);
    } else if (!values.empty()) {
      const double threshold = node.test == kLt || node.test == kGe
                                   ? Below(values[0])
                                   : AtMost(values[0]);
      entry = Split(node.feature, threshold, low, high);
      if (!std::isnan(threshold)) {
        entry.sends_missing_first = sends_missing_low;
        return entry;
      }
    }
    if (node.test >= kEq && !sends_missing_low) return entry;
    // Only NaN is not at most infinity.
    return Split(node.feature, INFINITY, entry, sends_missing_low ? low : high);
  }

  Array LeafValues(int64_t width, std::string_view with) const {
    const int64_t count = std::ssize(leaves_) + 1;
    if (width > kMostLeafValues / count)
      Unsupported("trees with over ", kMostLeafValues,
                  " values in their leaves");
    std::vector<double> values(count * width, with == "add"   ? 0
                                              : with == "min" ? INFINITY
                                                              : -INFINITY);
    for (int64_t leaf = 1; leaf < count; ++leaf) {
      for (const auto& [target, weight] : leaves_[leaf - 1]->votes) {
        double& value = values[(leaf * width) + (target % width)];
        value = with == "add"   ? value + weight
                : with == "min" ? std::min(value, weight)
                                : std::max(value, weight);
      }
    }
    return ConstantList(dtype_, values).Reshape({count, width});
  }

  Array Roots(bool are_apart) const {
    std::vector<Ints> forests(are_apart ? forest_.targets : 1);
    size_t most = 1;
    for (size_t tree = 0; tree < roots_.size(); ++tree) {
      Ints& own =
          forests[are_apart ? std::max<int64_t>(
                                  built_[forest_.roots[tree]]->target, 0)
                            : 0];
      own.push_back(roots_[tree]);
      most = std::max(most, own.size());
    }
    const size_t groups = (most + kMostTreesInGroup - 1) / kMostTreesInGroup;
    const size_t trees = (most + groups - 1) / groups;
    if (forests.size() * groups > kMostLeafValues / kMostTreesInGroup)
      Unsupported("so many targets and trees");
    Ints all;
    for (Ints& own : forests) {
      own.resize(groups * trees, neutral_root_);
      all.insert(all.end(), own.begin(), own.end());
    }
    return ConstantList(DType::kI32, all)
        .Reshape({forests.size(), groups, trees});
  }

  const Forest& forest_;
  DType dtype_;
  std::vector<std::optional<Subtree>> built_;
  std::vector<bool> is_open_;
  std::vector<Entry> entries_;
  std::vector<const TreeNode*> leaves_;
  Ints roots_;
  int64_t neutral_root_ = 0;
};

}  // namespace

Array Forest::Votes(const Array& x, std::string_view with) const {
  if (targets > kMostLeafValues / 16) Unsupported("so many targets and trees");
  const Array features = x.dtype() == DType::kF64 ? x : x.Cast(DType::kF32);
  return Layout(*this, features.dtype()).Walk(features, with);
}

}  // namespace weft::onnx_import
