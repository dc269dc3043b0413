// What the warps of a kernel or of a whole call did, and the names by which
// reports and file tests know those figures.

#ifndef WEFT_CHECKING_WARPS_COUNTS_H_
#define WEFT_CHECKING_WARPS_COUNTS_H_

#include <string>
#include <string_view>
#include <vector>

#include "checking/warps/memory_model.h"
#include "ir/nodes.h"

namespace weft::warps {

struct Totals {
  // Operations on values that are no indices, and elements of global memory
  // that are loaded or stored.
  double work = 0;
  // The part done while no other work-item of the group has any.
  double lone_work = 0;
  // The part of that in launches of one group, which leaves the device idle.
  double serial_work = 0;
  double launches = 0;
  // The work-items of the largest launch.
  double work_items = 1;
  Traffic traffic;
  double inner_conflicts = 0;
  // That of the worst kernel.
  double least_coalescing = 1;

  void Add(const Totals& other);
};

struct AccessCounts {
  Node access;  // A `Load` or a `Store`.
  bool is_local = false;
  // Whether it is in a loop that is neither over groups nor over work-items.
  bool is_in_loop = false;
  Traffic traffic = {};
};

struct KernelCounts {
  std::string name;
  int runs = 0;
  bool is_sampled = false;
  Totals totals = {};
  // Those of local and global memory, in the order of their first execution.
  std::vector<AccessCounts> accesses = {};

  // Adds further runs of the same kernel.
  void Add(const KernelCounts& other);
};

Totals TotalsOf(List<KernelCounts> kernels);

struct Figure {
  std::string_view name;
  double (*of)(const Totals&);
};
List<Figure> AllFigures();

}  // namespace weft::warps

#endif  // WEFT_CHECKING_WARPS_COUNTS_H_
