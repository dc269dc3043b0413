#include "analysis/dominance.h"

#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace weft {
namespace {

// The definition itself: whether `target` is cut off when `removed` is gone.
bool IsCutOff(const Successors& graph, int removed, int target) {
  std::vector<bool> reached(graph.size());
  std::vector<int> pending = {0};
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    if (node == removed || reached[node]) continue;
    reached[node] = true;
    pending.insert(pending.end(), graph[node].begin(), graph[node].end());
  }
  return !reached[target];
}

TEST(Dominance, AgreesWithItsDefinitionOnRandomGraphs) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const int count = 1 + (round % 16);
    Successors graph(count);
    for (std::vector<int>& successors : graph) {
      successors.resize(random() % 4);
      for (int& next : successors) next = static_cast<int>(random() % count);
    }
    const Dominance dominance(graph);
    for (int b = 0; b < count; ++b) {
      ASSERT_EQ(dominance.IsReachable(b), !IsCutOff(graph, -1, b));
      for (int a = 0; a < count; ++a) {
        ASSERT_EQ(dominance.Dominates(a, b), IsCutOff(graph, a, b))
            << "round " << round;
      }
    }
  }
}

TEST(Dominance, HandlesALongChainOfLoops) {
  constexpr int kCount = 500'000;
  Successors graph(kCount);
  for (int node = 0; node + 1 < kCount; ++node) {
    graph[node] = {node + 1, node / 2};
  }
  const Dominance dominance(graph);
  EXPECT_TRUE(dominance.Dominates(kCount / 2, kCount - 1));
  EXPECT_FALSE(dominance.Dominates(kCount - 1, kCount / 2));
}

}  // namespace
}  // namespace weft
