#include "benchmarks/micro/simplify_corpus.h"

#include <algorithm>
#include <array>
#include <random>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/visitor.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/loop_nest.h"

namespace weft {
namespace {

class Collector : public Visitor<Collector> {
 public:
  std::vector<CorpusEntry> entries;

  void Visit(const For& loop) {
    Add(loop.end());
    ranges_.emplace_back(loop.var(), loop.begin(), loop.end());
    Traverse(loop.body());
    ranges_.pop_back();
  }
  void Visit(const Reduce& reduce) {
    ranges_.insert(ranges_.end(), reduce.axes().begin(), reduce.axes().end());
    Traverse(reduce.source());
    ranges_.resize(ranges_.size() - reduce.axes().size());
  }
  void Visit(const Binary& binary) { AddOrEnter(binary, binary); }
  void Visit(const Compare& compare) { AddOrEnter(compare, compare.lhs()); }

 private:
  void AddOrEnter(const Expr& expr, const Expr& operand) {
    if (operand.dtype() == DType::kIndex) {
      Add(expr);
    } else {
      TraverseChildren(expr);
    }
  }

  void Add(const Expr& expr) {
    std::vector<Axis> needed;
    for (const Axis& range : ranges_ | std::views::reverse) {
      const auto mentions = [&](const Axis& inner) {
        return Uses(inner, range.var());
      };
      if (Uses(expr, range.var()) || std::ranges::any_of(needed, mentions)) {
        needed.insert(needed.begin(), range);
      }
    }
    const bool is_closed = !Any(expr, [&](const Expr& part) {
      return part.Is<Var>() ? std::ranges::count(needed, part, &Axis::var) == 0
                            : !part.Is<Binary>() && !part.Is<Compare>() &&
                                  !part.Is<IntConst>();
    });
    if (!is_closed || expr.children().empty()) return;
    // As the source of a reduction, it is compared whatever its variables'
    // names.
    const Reduce closed(Number(expr.type(), 0),
                        Combiner::Of(BinaryOp::kMin, expr.type()), needed,
                        expr);
    if (seen_.insert(closed).second) {
      entries.push_back({std::move(needed), expr});
    }
  }

  std::vector<Axis> ranges_;
  absl::flat_hash_set<Node, StructuralHasher, StructuralEquality> seen_;
};

// Fuses some adjacent loops, and splits some, by factors that may leave a tail.
Stmt Rescheduled(const For& root, std::mt19937_64& random) {
  LoopNest nest = LoopNest::Of(root);
  for (size_t steps = 1 + (random() % 3); steps > 0; --steps) {
    const size_t at = random() % nest.loops().size();
    const Var var = nest.loops()[at].var;
    if (at + 1 < nest.loops().size() && random() % 2 == 0) {
      nest.Fuse({var, nest.loops()[at + 1].var});
    } else {
      constexpr std::array kFactors = {2, 4, 6, 7, 8, 14, 16, 32};
      const int factor = kFactors[random() % kFactors.size()];
      nest.Split(var, factor,
                 random() % 2 == 0 ? Tail::kGuard : Tail::kShorten);
    }
  }
  return nest.Build();
}

}  // namespace

std::vector<CorpusEntry> BuildCorpus(const Module& module, int rounds) {
  std::mt19937_64 random(1);
  Collector collector;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [name, kernel] : module.entries()) {
      if (!kernel.is_kernel()) continue;
      for (const Stmt& stmt : StatementsOf(kernel.body())) {
        if (!stmt.Is<For>()) continue;
        const Stmt nest = Rescheduled(stmt.As<For>(), random);
        collector.Traverse(
            round % 2 == 0 ? nest : WithFlatViews(nest, kernel.params()));
      }
    }
  }
  return std::move(collector.entries);
}

}  // namespace weft
