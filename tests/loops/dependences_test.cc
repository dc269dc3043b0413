// Compares the dependences that isl finds with those that running the loops
// shows.

#include "analysis/loops/dependences.h"

#include <gtest/gtest.h>

#include <map>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "checking/fuzz/random_loops.h"
#include "ir/test_support.h"
#include "transforms/rewrite/fold.h"

namespace weft {
namespace {

// By source, sink and depth, the distances.
using Dependences = std::map<std::tuple<size_t, size_t, size_t>,
                             std::vector<std::pair<int64_t, int64_t>>>;

class Recorder {
 public:
  explicit Recorder(const Accesses& accesses) {
    for (const Access& access : accesses.list)
      numbers_.emplace(access.node, numbers_.size());
  }

  void Run(const Node& node) {
    if (const auto* loop = node.TryAs<For>()) {
      for (int64_t i = ValueOf(loop->begin()); i < ValueOf(loop->end());
           i += ValueOf(loop->step())) {
        values_[loop->var()] = i;
        iteration_.emplace_back(*loop, i);
        Run(loop->body());
        iteration_.pop_back();
      }
    } else if (const auto* branch = node.TryAs<If>()) {
      Run(ValueOf(branch->condition()) != 0 ? branch->then_body()
                                            : branch->else_body());
    } else if (const auto* view = node.TryAs<View>()) {
      views_[view->buffer()] = {view->source(), ValueOf(view->offset())};
    } else if (node) {
      for (const Node& child : node.children()) Run(child);
      if (node.Is<Load>()) Touch(node.As<Load>());
      if (node.Is<Store>()) Touch(node.As<Store>());
    }
  }

  const Dependences& found() const { return found_; }

 private:
  struct Execution {
    Node access;
    std::vector<std::pair<For, int64_t>> iteration;
  };

  int64_t ValueOf(const Expr& expr) const {
    if (expr.children().empty())
      return expr.Is<Var>() ? values_.at(expr) : *AsInt(expr);
    std::vector<Scalar> operands;
    for (const Node& operand : expr.children())
      operands.push_back({.i = ValueOf(operand.As<Expr>())});
    return ApplyOperator(expr, operands)->i;
  }

  template <class T>
  void Touch(const T& access) {
    std::pair<Expr, int64_t> element = {access.buffer(), 0};
    for (size_t i = 0; i < access.indices().size(); ++i) {
      element.second = (element.second * ValueOf(DimsOf(access.buffer())[i])) +
                       ValueOf(access.indices()[i]);
    }
    if (const auto view = views_.find(element.first); view != views_.end()) {
      element = {view->second.first, view->second.second + element.second};
    }
    const Execution now = {access, iteration_};
    for (const Execution& earlier : history_[element]) Pair(earlier, now);
    history_[element].push_back(now);
  }

  void Pair(const Execution& source, const Execution& sink) {
    if (source.access.Is<Load>() && sink.access.Is<Load>()) return;
    std::vector<int64_t> distance;
    for (size_t i = 0;
         i < std::min(source.iteration.size(), sink.iteration.size()) &&
         source.iteration[i].first == sink.iteration[i].first;
         ++i) {
      distance.push_back(sink.iteration[i].second - source.iteration[i].second);
    }
    const size_t depth =
        std::ranges::find_if(distance, [](int64_t d) { return d != 0; }) -
        distance.begin();
    auto& ranges =
        found_[{numbers_.at(source.access), numbers_.at(sink.access), depth}];
    ranges.resize(distance.size(), {INT64_MAX, INT64_MIN});
    for (size_t i = 0; i < distance.size(); ++i) {
      ranges[i] = {std::min(ranges[i].first, distance[i]),
                   std::max(ranges[i].second, distance[i])};
    }
  }

  absl::flat_hash_map<Node, size_t> numbers_;
  absl::flat_hash_map<Expr, int64_t> values_;
  absl::flat_hash_map<Expr, std::pair<Expr, int64_t>> views_;
  absl::flat_hash_map<std::pair<Expr, int64_t>, std::vector<Execution>>
      history_;
  std::vector<std::pair<For, int64_t>> iteration_;
  Dependences found_;
};

TEST(DependencesTest, EqualThoseThatRunningShows) {
  size_t total = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    const std::string text = RandomAffineLoops(dice);
    const Function kernel = ParseFunction(text);
    Surroundings around(kernel);
    const Accesses accesses = CollectAccesses(kernel.body(), around);
    Dependences reported;
    for (const Access& source : accesses.list) {
      for (const Access& sink : accesses.list) {
        for (const Dependence& dependence :
             DependencesBetween(source, sink, around)) {
          EXPECT_TRUE(dependence.is_certain) << dependence.Describe();
          auto& ranges =
              reported[{&source - accesses.list.data(),
                        &sink - accesses.list.data(), dependence.depth}];
          for (const Interval& range : dependence.distances)
            ranges.emplace_back(range.min, range.max);
        }
      }
    }
    Recorder recorder(accesses);
    recorder.Run(kernel.body());
    ASSERT_EQ(reported, recorder.found()) << text;
    total += reported.size();
  }
  EXPECT_GT(total, 1000);
}

TEST(DependencesTest, RunningOutOfOperationsIsNoAnswer) {
  // The sum of 40 even numbers, each picked from two, is never odd.
  constexpr int kCount = 40;
  ConstraintSystem system = {.unknowns = kCount};
  Linear sum = {-(kCount * 1000) - 1};
  for (int i = 0; i < kCount; ++i) {
    Linear unknown(i + 2);
    unknown.back() = 1;
    Linear shifted = unknown;
    shifted[0] = -2000 - (2 * i);
    system.choices.push_back({{{unknown, true}}, {{shifted, true}}});
    sum.push_back(1);
  }
  system.always.push_back({sum, true});
  EXPECT_EQ(system.HasSolution(), std::nullopt);
  system.choices.resize(2);
  EXPECT_EQ(system.HasSolution(), true);
}

}  // namespace

}  // namespace weft
