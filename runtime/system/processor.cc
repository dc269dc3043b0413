#include "runtime/system/processor.h"

#include <sys/auxv.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace weft {

#if defined(__x86_64__)
namespace {

// The bits of XCR0 by which the system says that it saves these registers.
// Every x86-64 system saves the first.
constexpr unsigned kXmm = 0;
constexpr unsigned kYmm = 0x06;
constexpr unsigned kZmm = 0xE6;
constexpr unsigned kTmm = 0x60000;

// `__builtin_cpu_supports` will not do, since GCC 12's library reports nothing
// for a vendor that it does not know, such as Hygon.
struct Cpuid {
  Cpuid() {
    unsigned unused = 0;
    __get_cpuid(1, &unused, &unused, &leaf1_ecx, &unused);
    unsigned last_subleaf = 0;
    __get_cpuid_count(7, 0, &last_subleaf, &leaf7_ebx, &leaf7_ecx, &leaf7_edx);
    if (last_subleaf >= 1)
      __get_cpuid_count(7, 1, &leaf7_1_eax, &unused, &unused, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &extended_ecx, &unused);
    if ((leaf1_ecx & bit_OSXSAVE) != 0)
      asm volatile("xgetbv" : "=a"(xcr0), "=d"(unused) : "c"(0));
  }

  unsigned leaf1_ecx = 0;
  unsigned leaf7_ebx = 0;
  unsigned leaf7_ecx = 0;
  unsigned leaf7_edx = 0;
  unsigned leaf7_1_eax = 0;
  unsigned extended_ecx = 0;
  unsigned xcr0 = 0;
};

}  // namespace
#endif

InstructionSet HostInstructionSet() {
#if defined(__x86_64__)
  InstructionSet host = {"x86_64", {}};
  // In a virtual machine, each question traps to the hypervisor.
  static const Cpuid cpuid;
  const auto add_if = [&](const char* name, unsigned word, unsigned bit,
                          unsigned registers) {
    if ((word & bit) != 0 && (cpuid.xcr0 & registers) == registers)
      host.extensions.emplace_back(name);
  };
#define WEFT_ADD_IF_PRESENT(name, word, bit, registers) \
  add_if(name, cpuid.word, bit, registers);
  WEFT_X86_EXTENSIONS(WEFT_ADD_IF_PRESENT)
#undef WEFT_ADD_IF_PRESENT
#else
  InstructionSet host = {"aarch64", {}};
#define WEFT_ADD_IF_PRESENT(name, word, bit) \
  if ((getauxval(word) & (bit)) != 0) host.extensions.emplace_back(name);
  WEFT_AARCH64_EXTENSIONS(WEFT_ADD_IF_PRESENT)
#undef WEFT_ADD_IF_PRESENT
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
