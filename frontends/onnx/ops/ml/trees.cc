// Tree ensembles, in both of their forms.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/ml/forest.h"
#include "frontends/onnx/ops/ml/scores.h"

namespace weft::onnx_import {
namespace {

using Reals = std::vector<double>;

Reals NumbersIn(const std::optional<StoredTensor>& stored) {
  Reals numbers;
  if (stored && !stored->type->is_plain())
    Fail("expected numbers, but got ", stored->type->name);
  for (int64_t i = 0; stored && i < stored->data.size(); ++i)
    numbers.push_back(
        ScalarToDouble(stored->data.dtype(), stored->data.Get(i)));
  return numbers;
}

// The older form has a list of floats, or else a tensor that may hold doubles.
Reals ListOrTensor(NodeImporter& node, const std::string& name) {
  const Reals listed = node.ListOf<double>(name);
  const Reals held = NumbersIn(node.Find<StoredTensor>(name + "_as_tensor"));
  return held.empty() ? listed : held;
}

template <class T>
std::vector<T> OfLength(std::vector<T> list, size_t length,
                        std::string_view name) {
  if (list.size() != length)
    Fail(name, " must have ", length, " entries, but has ", list.size());
  return list;
}

Ints IntsOf(NodeImporter& node, const std::string& name, size_t length) {
  return OfLength(node.ListOf<int64_t>(name), length, name);
}

bool HoldsIfMissing(const Ints& flags, size_t position) {
  return position < flags.size() && flags[position] != 0;
}

TreeNode::Test TestNamed(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ",
       "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"});
  const auto* const found = std::ranges::find(kNames, name);
  if (found == kNames.end()) Fail("there is no mode ", Quote(name));
  return static_cast<TreeNode::Test>(found - kNames.begin());
}

// The older form names each node by its tree and its number there. `votes`
// starts the names of the attributes of the leaves.
Forest ReadNamedNodes(NodeImporter& node, const std::string& votes,
                      int64_t targets) {
  const Ints trees = node.ListOf<int64_t>("nodes_treeids");
  const size_t count = trees.size();
  const Ints ids = IntsOf(node, "nodes_nodeids", count);
  Forest forest = {.nodes = {}, .roots = {}, .targets = targets};
  absl::flat_hash_map<std::pair<int64_t, int64_t>, size_t> positions;
  absl::flat_hash_set<int64_t> seen;
  for (size_t i = 0; i < count; ++i) {
    if (!positions.try_emplace({trees[i], ids[i]}, i).second)
      Fail("tree ", trees[i], " has two nodes numbered ", ids[i]);
    if (seen.insert(trees[i]).second) forest.roots.push_back(i);
  }
  const auto position = [&](int64_t tree, int64_t id) {
    const auto found = positions.find(std::pair(tree, id));
    if (found == positions.end()) Fail("tree ", tree, " has no node ", id);
    return found->second;
  };

  const auto modes =
      OfLength(node.ListOf<std::string>("nodes_modes"), count, "nodes_modes");
  const Reals thresholds =
      OfLength(ListOrTensor(node, "nodes_values"), count, "nodes_values");
  const Ints features = IntsOf(node, "nodes_featureids", count);
  const Ints if_true = IntsOf(node, "nodes_truenodeids", count);
  const Ints if_false = IntsOf(node, "nodes_falsenodeids", count);
  const Ints missing = node.ListOf<int64_t>("nodes_missing_value_tracks_true");
  ListOrTensor(node, "nodes_hitrates");  // A hint that changes no result.
  for (size_t i = 0; i < count; ++i) {
    const TreeNode::Test test = TestNamed(modes[i]);
    forest.nodes.push_back(test == TreeNode::Test::kLeaf
                               ? TreeNode()
                               : TreeNode{test,
                                          features[i],
                                          {thresholds[i]},
                                          HoldsIfMissing(missing, i),
                                          position(trees[i], if_true[i]),
                                          position(trees[i], if_false[i])});
  }

  const Reals weights = ListOrTensor(node, votes + "_weights");
  const Ints vote_trees = IntsOf(node, votes + "_treeids", weights.size());
  const Ints vote_nodes = IntsOf(node, votes + "_nodeids", weights.size());
  const Ints vote_targets = IntsOf(node, votes + "_ids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i)
    forest.nodes[position(vote_trees[i], vote_nodes[i])].votes.push_back(
        {vote_targets[i], weights[i]});
  return forest;
}

// The newer form lists the branches, and the leaves apart from them.
Forest ReadBranchesAndLeaves(NodeImporter& node) {
  const auto numbers = [&](const char* name) {
    return NumbersIn(node.Find<StoredTensor>(name));
  };
  const Reals splits = numbers("nodes_splits");
  const size_t count = splits.size();
  const Reals modes = OfLength(numbers("nodes_modes"), count, "nodes_modes");
  const Reals weights = numbers("leaf_weights");
  const Reals members = numbers("membership_values");
  const Ints features = IntsOf(node, "nodes_featureids", count);
  const Ints missing = node.ListOf<int64_t>("nodes_missing_value_tracks_true");
  numbers("nodes_hitrates");  // A hint that changes no result.
  const auto position = [&](int64_t id, bool is_leaf) {
    if (id < 0 || id >= std::ssize(is_leaf ? weights : splits))
      Fail("there is no node or leaf ", id);
    return (is_leaf ? count : 0) + id;
  };
  const auto children = [&](const std::string& side) {
    const Ints ids = IntsOf(node, "nodes_" + side + "nodeids", count);
    const Ints are_leaves = IntsOf(node, "nodes_" + side + "leafs", count);
    std::vector<size_t> positions;
    for (size_t i = 0; i < count; ++i)
      positions.push_back(position(ids[i], are_leaves[i] != 0));
    return positions;
  };
  const std::vector<size_t> if_true = children("true");
  const std::vector<size_t> if_false = children("false");

  Forest forest = {
      .nodes = {}, .roots = {}, .targets = node.Positive("n_targets")};
  auto next_member = members.begin();
  for (size_t i = 0; i < count; ++i) {
    if (!(modes[i] >= 0 && modes[i] <= 6)) Fail("there is no mode ", modes[i]);
    TreeNode& branch = forest.nodes.emplace_back(
        TreeNode{static_cast<TreeNode::Test>(modes[i]),
                 features[i],
                 {splits[i]},
                 HoldsIfMissing(missing, i),
                 if_true[i],
                 if_false[i]});
    if (branch.test != TreeNode::Test::kMember) continue;
    // NaN ends each set.
    const auto end = std::find_if(next_member, members.end(),
                                  [](double x) { return std::isnan(x); });
    branch.values.assign(next_member, end);
    next_member = end == members.end() ? end : end + 1;
  }
  const Ints targets = IntsOf(node, "leaf_targetids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i)
    forest.nodes.push_back({.votes = {{targets[i], weights[i]}}});
  for (const int64_t root : node.ListOf<int64_t>("tree_roots"))
    forest.roots.push_back(position(root, false));
  return forest;
}

// The number of trees whose leaf votes for each target.
Array VoteCounts(Forest forest, const Array& x) {
  for (TreeNode& node : forest.nodes) {
    for (TreeNode::Vote& vote : node.votes) vote.weight = 1;
  }
  return forest.Votes(x, "add");
}

// `function` is "AVERAGE", "SUM", "MIN" or "MAX".
Array Aggregated(const Forest& forest, const Array& x,
                 std::string_view function) {
  if (function == "SUM") return forest.Votes(x, "add");
  if (function == "AVERAGE")
    return forest.Votes(x, "add") / static_cast<double>(forest.roots.size());
  return Where(VoteCounts(forest, x) > 0,
               forest.Votes(x, function == "MIN" ? "min" : "max"), 0);
}

void ImportTreeEnsemble(NodeImporter& node) {
  constexpr std::array kFunctions = {"AVERAGE", "SUM", "MIN", "MAX"};
  const uint64_t function = node.Int("aggregate_function", 1);
  const uint64_t transform = node.Int("post_transform", 0);
  if (function >= kFunctions.size() ||
      transform > static_cast<uint64_t>(PostTransform::kProbit))
    Fail("there is no such aggregate_function or post_transform");
  const Array x = RowsOf(node).OfFloats();
  const Array scores =
      Aggregated(ReadBranchesAndLeaves(node), x, kFunctions[function]);
  node.SetOutput(Transformed(scores.Cast(x.Widened().dtype()),
                             static_cast<PostTransform>(transform))
                     .Cast(x.dtype()));
}

void ImportTreeEnsembleRegressor(NodeImporter& node) {
  const Forest forest =
      ReadNamedNodes(node, "target", node.Positive("n_targets"));
  Array scores = Aggregated(
      forest, RowsOf(node),
      node.Choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"}));
  if (const Reals base = ListOrTensor(node, "base_values"); !base.empty())
    scores = scores + ConstantList(DType::kF64, OfLength(base, forest.targets,
                                                         "base_values"));
  node.SetOutput(Transformed(scores.Cast(DType::kF32), PostTransformOf(node)));
}

class Classifier {
 public:
  explicit Classifier(NodeImporter& node)
      : node_(node),
        labels_(ClassLabels(node, "classlabels_int64s")),
        forest_(ReadNamedNodes(node, "class", *AsInt(labels_.array.size()))),
        base_(ListOrTensor(node, "base_values")),
        transform_(PostTransformOf(node)) {
    for (const TreeNode& each : forest_.nodes) {
      for (const auto& [target, weight] : each.votes) {
        voted_.insert(target);
        has_negative_vote_ |= weight < 0;
      }
    }
  }

  void SetOutputs() {
    if (forest_.targets == 2) return SetOutputsOfTwoClasses();
    const Array scores = ScoresOf(
        forest_, base_.empty()
                     ? base_
                     : OfLength(base_, forest_.targets, "base_values"));
    // A class with no vote cannot win, even against negative scores.
    const Array ranked =
        has_negative_vote_ && base_.empty() && !AlwaysVotesForAll()
            ? Where(VoteCounts(forest_, RowsOf(node_)) > 0, scores, -INFINITY)
            : scores;
    node_.SetOutput(LabelsAt(labels_, BestOf(ranked)));
    node_.SetOutput(Transformed(scores, transform_), 1);
  }

 private:
  Array ScoresOf(const Forest& forest, const Reals& base) const {
    const Array votes = forest.Votes(RowsOf(node_), "add");
    return (base.empty() ? votes : votes + ConstantList(DType::kF64, base))
        .Cast(DType::kF32);
  }

  // Whether each class has a tree in which every leaf votes for it.
  bool AlwaysVotesForAll() const {
    absl::flat_hash_set<int64_t> certain;
    for (const size_t root : forest_.roots) {
      absl::flat_hash_map<int64_t, int64_t> counts;
      absl::flat_hash_set<size_t> seen;
      int64_t leaves = 0;
      for (std::vector<size_t> open = {root}; !open.empty();) {
        const size_t at = open.back();
        open.pop_back();
        if (!seen.insert(at).second) continue;
        const TreeNode& each = forest_.nodes[at];
        if (each.test != TreeNode::Test::kLeaf) {
          open.insert(open.end(), {each.if_true, each.if_false});
          continue;
        }
        for (const TreeNode::Vote& vote : each.votes) {
          if (counts[vote.target] == leaves) ++counts[vote.target];
        }
        ++leaves;
      }
      for (const auto& [target, count] : counts) {
        if (count == leaves) certain.insert(target);
      }
    }
    return std::ssize(certain) == forest_.targets;
  }

  // ONNX is vague about two classes, so this follows ONNX Runtime.
  // docs/classical.md says where it does not.
  void SetOutputsOfTwoClasses() {
    const bool votes_for_second = voted_.contains(1);
    const bool votes_for_both = voted_.size() == 2;
    Reals base = base_;
    base.resize(2);
    if (!votes_for_both) base[votes_for_second ? 0 : 1] = 0;
    const Array scores = ScoresOf(forest_, base);
    // It is a margin if some vote is negative, and otherwise a probability.
    const Array decisive = scores.Slice(1, votes_for_second ? 1 : 0, 1);
    const bool compares =
        votes_for_both && (!has_negative_vote_ || base_.size() == 2);
    node_.SetOutput(LabelsAt(
        labels_, compares
                     ? BestOf(scores)
                     : (decisive > (has_negative_vote_ ? 0 : 0.5)).Squeeze(1)));
    node_.SetOutput(
        votes_for_second || base_.size() == 2
            ? Transformed(scores, transform_)
            : BinaryScores(decisive, has_negative_vote_, transform_),
        1);
  }

  NodeImporter& node_;
  const TensorValue labels_;
  const Forest forest_;
  const Reals base_;
  const PostTransform transform_;
  absl::flat_hash_set<int64_t> voted_;
  bool has_negative_vote_ = false;
};

const bool kRegistered = RegisterImporters(
    "trees",
    {
        {"ai.onnx.ml.TreeEnsemble", 0, ImportTreeEnsemble},
        {"ai.onnx.ml.TreeEnsembleClassifier", 0,
         [](NodeImporter& node) { Classifier(node).SetOutputs(); }},
        {"ai.onnx.ml.TreeEnsembleRegressor", 0, ImportTreeEnsembleRegressor},
    });

}  // namespace
}  // namespace weft::onnx_import
