// The counts of warps, for people and for programs.

#ifndef WEFT_CHECKING_WARPS_REPORT_H_
#define WEFT_CHECKING_WARPS_REPORT_H_

#include <string>

#include "checking/warps/counts.h"

namespace weft::warps {

// The kernels by their work, and then the accesses that waste the most.
std::string WarpTable(List<KernelCounts> kernels);

// An object with the figures of the whole call, and `kernels`. Each of those
// has its own figures, and `accesses`.
std::string WarpJson(List<KernelCounts> kernels);

}  // namespace weft::warps

#endif  // WEFT_CHECKING_WARPS_REPORT_H_
