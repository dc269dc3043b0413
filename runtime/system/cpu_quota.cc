#include "runtime/system/cpu_quota.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

std::string ReadOrEmpty(const std::string& path) {
  return ReadFile(path).value_or("");
}

// No limit is spelled "max" in version 2, and -1 in version 1.
std::optional<int> ParseQuota(std::string_view quota_text,
                              std::string_view period_text) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!absl::SimpleAtoi(quota_text, &quota) || quota <= 0 ||
      !absl::SimpleAtoi(period_text, &period) || period <= 0) {
    return std::nullopt;
  }
  return static_cast<int>(std::min<int64_t>((quota - 1) / period + 1, INT_MAX));
}

std::optional<int> Version1Quota(const std::string& folder) {
  return ParseQuota(ReadOrEmpty(folder + "/cpu.cfs_quota_us"),
                    ReadOrEmpty(folder + "/cpu.cfs_period_us"));
}

std::optional<int> Version2Quota(const std::string& folder) {
  const std::vector<std::string> fields =
      absl::StrSplit(ReadOrEmpty(folder + "/cpu.max"), ' ');
  return fields.size() == 2 ? ParseQuota(fields[0], fields[1]) : std::nullopt;
}

}  // namespace

std::optional<int> CpuQuota(const std::string& membership_file,
                            const std::string& mount_point) {
  std::optional<int> tightest;
  for (std::string_view line :
       absl::StrSplit(ReadOrEmpty(membership_file), '\n')) {
    // ID:CONTROLLERS:GROUP, where version 2 names no controllers.
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const bool is_version2 = fields[1].empty();
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!is_version2 && std::ranges::count(controllers, "cpu") == 0) continue;

    std::string folder = is_version2 ? mount_point : mount_point + "/cpu";
    for (std::string_view name : absl::StrSplit(fields[2], '/')) {
      folder.append("/").append(name);
      const std::optional<int> quota =
          is_version2 ? Version2Quota(folder) : Version1Quota(folder);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
    }
  }
  return tightest;
}

}  // namespace weft
