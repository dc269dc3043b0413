// Reads the limit that Linux control groups put on this process's CPU time. A
// container may see every CPU of its host and be allowed the time of only two.

#ifndef WEFT_RUNTIME_SYSTEM_CPU_QUOTA_H_
#define WEFT_RUNTIME_SYSTEM_CPU_QUOTA_H_

#include <optional>
#include <string>

namespace weft {

// The tightest quota of the process's groups and their ancestors, in CPUs,
// rounded up, or nothing if there is none. Reads cgroup versions 1 and 2.
std::optional<int> CpuQuota(
    const std::string& membership_file = "/proc/self/cgroup",
    const std::string& mount_point = "/sys/fs/cgroup");

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_CPU_QUOTA_H_
