#include "runtime/system/processor.h"

#include <sys/auxv.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace weft {

InstructionSet HostInstructionSet() {
#if defined(__x86_64__)
  InstructionSet host = {"x86_64", {}};
  __builtin_cpu_init();
#define WEFT_ADD_IF_PRESENT(name) \
  if (__builtin_cpu_supports(name)) host.extensions.emplace_back(name);
  WEFT_X86_EXTENSIONS(WEFT_ADD_IF_PRESENT)
#undef WEFT_ADD_IF_PRESENT
#else
  InstructionSet host = {"aarch64", {}};
  const unsigned long has = getauxval(AT_HWCAP);
  if (has & HWCAP_ASIMDHP) host.extensions.emplace_back("fullfp16");
  if (has & HWCAP_ASIMDDP) host.extensions.emplace_back("dotprod");
#endif
  return host;
}

absl::Status CheckHostRuns(const InstructionSet& wanted) {
  const InstructionSet host = HostInstructionSet();
  if (wanted.architecture != host.architecture) {
    return absl::InvalidArgumentError(
        absl::StrCat("the code is for ", wanted.architecture,
                     ", but this machine is ", host.architecture));
  }
  std::vector<std::string> missing;
  for (const std::string& extension : wanted.extensions) {
    if (std::ranges::count(host.extensions, extension) == 0)
      missing.push_back(extension);
  }
  if (missing.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "this machine lacks ", absl::StrJoin(missing, ", "),
      ", which the code needs; choose another processor with --cpu"));
}

}  // namespace weft
