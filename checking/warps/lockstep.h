// The interpreter runs work-items one after another. This gathers their
// accesses into the instructions that a warp in lockstep would issue.

#ifndef WEFT_CHECKING_WARPS_LOCKSTEP_H_
#define WEFT_CHECKING_WARPS_LOCKSTEP_H_

#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "checking/warps/memory_model.h"
#include "ir/nodes.h"

namespace weft::warps {

// Work-items execute an access together if they reach it through the same arms
// of branches and in the same iterations of loops. That is their path.
class Lockstep {
 public:
  using Path = size_t;
  static constexpr Path kStart = 0;

  // The kernel outlives it.
  explicit Lockstep(const Function& kernel);

  // The path that goes on into an iteration or an arm of `node`.
  Path Into(Path path, const Node& node, uint64_t number);

  // `site` is the caller's number for the access.
  void Record(Path path, const Node& access, size_t site, int lane,
              Touch touch);

  // Gives each instruction, with the bytes that it moves for a work-item. Then
  // the next warp starts.
  using Issue =
      absl::FunctionRef<void(size_t site, List<Touch> touches, int bytes)>;
  void Finish(Issue issue);

 private:
  struct Execution {
    Node access;
    size_t site;
    // For each lane of a vector.
    std::vector<std::vector<Touch>> lanes;
  };
  // One node may stand at several places of the same path.
  struct Occurrences {
    absl::InlinedVector<size_t, 2> executions;
    // Where the latest work-item has got to.
    int item = -1;
    int lane = 0;
    size_t count = 0;
  };

  // For each access, the lanes that one instruction moves.
  absl::flat_hash_map<const void*, int> widths_;
  absl::flat_hash_map<std::tuple<Path, const void*, uint64_t>, Path> paths_;
  absl::flat_hash_map<std::pair<Path, const void*>, Occurrences> occurrences_;
  std::vector<Execution> executions_;
};

}  // namespace weft::warps

#endif  // WEFT_CHECKING_WARPS_LOCKSTEP_H_
