#include "backends/llvm/cpu.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "llvm-c/Target.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Host.h"

namespace weft::llvm_backend {
namespace {

bool Has(const llvm::MCSubtargetInfo& cpu, llvm::StringRef feature) {
  return std::ranges::any_of(
      cpu.getAllProcessorFeatures(), [&](const auto& known) {
        return feature == known.Key && cpu.hasFeature(known.Value);
      });
}

std::optional<InstructionSet> InstructionsOf(const std::string& architecture,
                                             std::string_view name) {
  const llvm::Triple triple(architecture + "-linux-gnu");
  std::string unused_error;
  const llvm::Target& target =
      *llvm::TargetRegistry::lookupTarget(triple, unused_error);
  const auto describe = [&](std::string_view cpu) {
    return std::unique_ptr<llvm::MCSubtargetInfo>(
        target.createMCSubtargetInfo(triple, cpu, ""));
  };
  if (!describe("")->isCPUStringValid(name)) return std::nullopt;
  const auto cpu = describe(name);
  if (triple.isX86() && !Has(*cpu, "64bit")) return std::nullopt;
  InstructionSet set = {architecture, {}};
#define WEFT_LISTED(extension, ...) extension,
  for (const char* extension : {WEFT_X86_EXTENSIONS(WEFT_LISTED)
                                    WEFT_AARCH64_EXTENSIONS(WEFT_LISTED)}) {
    if (Has(*cpu, extension)) set.extensions.emplace_back(extension);
  }
#undef WEFT_LISTED
  return set;
}

Cpu Described(InstructionSet set, std::string_view tuning) {
  TargetDescription description = TargetDescription::Of(set);
  // No generated code uses these, so a compiled library must not demand them.
  std::erase_if(set.extensions, [](std::string_view extension) {
    return extension.starts_with("amx") || extension.ends_with("bf16");
  });
  return {std::move(set), std::string(tuning), std::move(description)};
}

void ReadCacheSize(int sysconf_name, int64_t& bytes) {
  if (const int64_t known = sysconf(sysconf_name); known > 0) bytes = known;
}

}  // namespace

void InitializeTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
}

absl::StatusOr<Cpu> FindCpu(std::string_view name) {
  InitializeTargets();
  if (name.empty() || name == "native") {
    Cpu cpu = Described(HostInstructionSet(), llvm::sys::getHostCPUName());
    ReadCacheSize(_SC_LEVEL1_DCACHE_SIZE, cpu.description.l1_bytes);
    ReadCacheSize(_SC_LEVEL2_CACHE_SIZE, cpu.description.l2_bytes);
    return cpu;
  }
  for (const std::string architecture : {"x86_64", "aarch64"}) {
    if (name == architecture) return Described({architecture, {}}, "generic");
    if (std::optional<InstructionSet> set = InstructionsOf(architecture, name))
      return Described(*std::move(set), name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("unknown cpu '", name,
                   "': expected native, or one of LLVM's names for x86-64 or "
                   "AArch64, such as x86-64-v3, znver3 or neoverse-n1"));
}

}  // namespace weft::llvm_backend
