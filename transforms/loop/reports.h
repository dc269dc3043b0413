// The passes that change nothing, and hand their findings to `on_report`.

#ifndef WEFT_TRANSFORMS_LOOP_REPORTS_H_
#define WEFT_TRANSFORMS_LOOP_REPORTS_H_

#include "absl/status/status.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// `check-dependences`: one line for each pair of accesses and each depth.
Stmt ReportDependences(const Stmt& body, Site& site);

// `check-regions`: what each outermost loop reads and writes, and its
// footprint.
Stmt ReportRegions(const Stmt& body, Site& site);

// `op-stats`, as a table, or with `json=1` as one line of JSON.
absl::Status ReportStatistics(Module& module, const PassContext& context,
                              const PassOptions& options);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_REPORTS_H_
