#include "checking/warps/lockstep.h"

#include <algorithm>

#include "analysis/facts.h"
#include "backends/opencl/function_writer.h"
#include "ir/arithmetic.h"
#include "ir/type_lattice.h"
#include "transforms/rewrite/rewrite_with_facts.h"

namespace weft::warps {
namespace {

const Type& TypeMovedBy(const Node& access) {
  return access.Is<Load>() ? access.As<Load>().type()
                           : access.As<Store>().value().type();
}

using Ramps = absl::flat_hash_map<Expr, Expr>;

// The subscripts of its first lane, if it has no mask and its lanes are
// neighbours along the last axis. Otherwise none.
std::vector<Expr> StartOfWholeVector(const auto& access, const Ramps& ramps) {
  if (access.predicate()) return {};
  std::vector<Expr> start;
  for (Expr index : access.indices()) {
    if (index.Is<Checked>()) index = Expr(index.As<Checked>().index());
    if (const auto ramp = ramps.find(index); ramp != ramps.end())
      index = ramp->second;
    const bool is_last = start.size() + 1 == access.indices().size();
    if (is_last && index.Is<Ramp>() && AsInt(index.As<Ramp>().stride()) == 1) {
      start.push_back(index.As<Ramp>().base());
    } else if (!is_last && (index.lanes() == 1 || index.Is<Broadcast>())) {
      start.push_back(index.lanes() == 1 ? index
                                         : index.As<Broadcast>().value());
    } else {
      return {};
    }
  }
  return start;
}

// How many lanes one instruction moves, in the code that the back end writes.
int LanesAtOnce(const auto& access, const Facts& facts, const Ramps& ramps) {
  const Type& type = TypeMovedBy(access);
  const std::vector<Expr> start = StartOfWholeVector(access, ramps);
  if (start.empty()) return 1;
  const int lanes = opencl::NativeWidth(type.lanes());
  const int bytes = lanes * ByteWidth(type.dtype());
  const Expr offset = FlatIndex(start, DimsOf(access.buffer()));
  return opencl::AlignmentAt(facts, bytes, offset, type.dtype()) == bytes
             ? std::min(lanes, kWidestBytes / ByteWidth(type.dtype()))
             : 1;
}

}  // namespace

Lockstep::Lockstep(const Function& kernel) {
  Facts facts;
  facts.LearnParameters(kernel);
  Ramps ramps;
  RewriteWithFacts(kernel.body(), facts, [&](Node node) {
    if (node.Is<Let>() && node.As<Let>().value().Is<Ramp>())
      ramps[node.As<Let>().var()] = node.As<Let>().value();
    if (!node.Is<Load>() && !node.Is<Store>()) return node;
    const int lanes = node.Is<Load>()
                          ? LanesAtOnce(node.As<Load>(), facts, ramps)
                          : LanesAtOnce(node.As<Store>(), facts, ramps);
    int& least = widths_.try_emplace(node.address(), lanes).first->second;
    least = std::min(least, lanes);
    return node;
  });
}

Lockstep::Path Lockstep::Into(Path path, const Node& node, uint64_t number) {
  return paths_.try_emplace({path, node.address(), number}, paths_.size() + 1)
      .first->second;
}

void Lockstep::Record(Path path, const Node& access, size_t site, int lane,
                      Touch touch) {
  Occurrences& seen = occurrences_[{path, access.address()}];
  if (seen.item != touch.item) {
    seen.count = 1;
  } else if (lane <= seen.lane) {
    ++seen.count;
  }
  seen.item = touch.item;
  seen.lane = lane;
  if (seen.count > seen.executions.size()) {
    seen.executions.push_back(executions_.size());
    executions_.push_back({access, site, {}});
    executions_.back().lanes.resize(TypeMovedBy(access).lanes());
  }
  executions_[seen.executions[seen.count - 1]].lanes[lane].push_back(touch);
}

void Lockstep::Finish(Issue issue) {
  for (const auto& [access, site, lanes] : executions_) {
    const int bytes = ByteWidth(TypeMovedBy(access).dtype());
    const auto known = widths_.find(access.address());
    int width = known != widths_.end() ? known->second : 1;
    // A view may start anywhere.
    if (std::ranges::any_of(lanes[0], [&](Touch touch) {
          return touch.byte % (int64_t{width} * bytes) != 0;
        }))
      width = 1;
    for (size_t lane = 0; lane < lanes.size(); lane += width) {
      if (!lanes[lane].empty()) issue(site, lanes[lane], width * bytes);
    }
  }
  paths_.clear();
  occurrences_.clear();
  executions_.clear();
}

}  // namespace weft::warps
