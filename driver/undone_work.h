// Notices when a pass of the default pipeline undoes what the user asked for:
// the ops that an added pass left, or loops that such a pass or the source
// arranged. It keeps no module, which would keep its weights alive.

#ifndef WEFT_DRIVER_UNDONE_WORK_H_
#define WEFT_DRIVER_UNDONE_WORK_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"

namespace weft {

class UndoneWork {
 public:
  // With no added pass, only written kernels are watched.
  UndoneWork(const Module& source, bool has_added_passes);

  // Gives the warnings. `is_added` if the default pipeline lacks `pass`.
  std::vector<std::string> AfterPass(std::string_view pass, bool is_added,
                                     const Module& module);

 private:
  using OpCounts = std::map<std::string_view, int64_t>;
  struct Outline {
    OpCounts ops;
    // The nesting, the kinds and the names of each kernel's loops.
    std::map<std::string, std::string> loops;
  };
  struct OpChange {
    std::string pass;
    OpCounts before;  // Of the ops whose number it changed.
  };

  Outline OutlineOf(const Module& module) const;
  void RememberChanges(std::string_view pass, const Outline& now);
  void WarnOfOps(std::string_view pass, const Outline& now,
                 std::vector<std::string>& warnings);
  void WarnOfLoops(std::string_view pass, const Outline& now,
                   std::vector<std::string>& warnings);

  bool has_added_passes_;
  Outline last_;
  std::vector<OpChange> op_changes_;
  // Who arranged each kernel's loops: a pass, or if that is empty, the source.
  std::map<std::string, std::string> arranged_by_;
};

}  // namespace weft

#endif  // WEFT_DRIVER_UNDONE_WORK_H_
