#include "checking/warps/lockstep.h"

#include <algorithm>

#include "backends/opencl/function_writer.h"

namespace weft::warps {
namespace {

const Type& TypeMovedBy(const Node& access) {
  return access.Is<Load>() ? access.As<Load>().type()
                           : access.As<Store>().value().type();
}

// Whether it has no mask, and its lanes are neighbours along the last axis.
bool IsWholeVector(const auto& access) {
  const List<Expr> indices = access.indices();
  if (access.predicate() || indices.empty()) return false;
  const Expr& last = indices.back().Is<Checked>()
                         ? indices.back().As<Checked>().index()
                         : indices.back();
  return last.Is<Ramp>() && AsInt(last.As<Ramp>().stride()) == 1 &&
         std::all_of(indices.begin(), indices.end() - 1, [](const Expr& index) {
           return index.lanes() == 1 || index.Is<Broadcast>();
         });
}

// How many lanes one instruction moves. A vector that is misaligned for any
// work-item goes lane by lane.
int LanesAtOnce(const Node& access, List<Touch> first_lane) {
  const Type& type = TypeMovedBy(access);
  if (type.lanes() == 1 ||
      !(access.Is<Load>() ? IsWholeVector(access.As<Load>())
                          : IsWholeVector(access.As<Store>())))
    return 1;
  const int bytes = ByteWidth(type.dtype());
  const int lanes =
      std::min(opencl::PartTypesOf(type)[0].width, kWidestBytes / bytes);
  const bool is_aligned = std::ranges::all_of(first_lane, [&](Touch touch) {
    return touch.byte % (int64_t{lanes} * bytes) == 0;
  });
  return is_aligned ? lanes : 1;
}

}  // namespace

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
    const int width = LanesAtOnce(access, lanes[0]);
    const int bytes = ByteWidth(TypeMovedBy(access).dtype());
    for (size_t lane = 0; lane < lanes.size(); lane += width) {
      if (!lanes[lane].empty()) issue(site, lanes[lane], width * bytes);
    }
  }
  paths_.clear();
  occurrences_.clear();
  executions_.clear();
}

}  // namespace weft::warps
