#include "backends/llvm/cpu.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

namespace weft::llvm_backend {
namespace {

struct Host {
  Host() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    std::string unused_error;
    target = llvm::TargetRegistry::lookupTarget(triple, unused_error);
  }

  std::unique_ptr<llvm::MCSubtargetInfo> Describe(
      const std::string& name, const std::string& changes) const {
    return std::unique_ptr<llvm::MCSubtargetInfo>(
        target->createMCSubtargetInfo(triple, name, changes));
  }

  llvm::Triple triple = llvm::Triple(llvm::sys::getProcessTriple());
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  const llvm::Target* target = nullptr;
};

bool Has(const llvm::MCSubtargetInfo& cpu, llvm::StringRef feature) {
  return std::ranges::any_of(
      cpu.getAllProcessorFeatures(), [&](const auto& known) {
        return feature == known.Key && cpu.hasFeature(known.Value);
      });
}

// Code for a processor is not that processor's code without these. Virtual
// machines often hide others, which are simply turned off.
bool IsVectorFeature(llvm::StringRef feature) {
  return feature.starts_with("sse") || feature.starts_with("ssse") ||
         feature.starts_with("avx") || feature.starts_with("fma") ||
         feature.starts_with("sve");
}

TargetDescription DescribeVectors(const llvm::MCSubtargetInfo& cpu) {
  if (Has(cpu, "avx512f")) return {.vector_bytes = 64, .vector_registers = 32};
  if (Has(cpu, "avx")) return {.vector_bytes = 32, .vector_registers = 16};
  return {.vector_bytes = 16, .vector_registers = Has(cpu, "neon") ? 32 : 16};
}

void ReadCacheSize(int sysconf_name, int64_t& bytes) {
  if (const int64_t known = sysconf(sysconf_name); known > 0) bytes = known;
}

}  // namespace

absl::StatusOr<Cpu> FindCpu(std::string_view name, CodeUse use) {
  static const Host& host = *new Host;
  if (host.target == nullptr) {
    return absl::UnimplementedError(
        "LLVM cannot generate code for this machine");
  }
  const bool is_host = name.empty() || name == "native";
  Cpu cpu;
  cpu.triple = host.triple.str();
  cpu.name = is_host ? llvm::sys::getHostCPUName().str() : std::string(name);
  if (!host.Describe("", "")->isCPUStringValid(cpu.name) ||
      (!is_host && host.triple.isX86() &&
       !Has(*host.Describe(cpu.name, ""), "64bit"))) {
    return absl::InvalidArgumentError(absl::StrCat(
        "unknown cpu '", cpu.name,
        "': expected native, or one of LLVM's names for ",
        host.triple.getArchName().str(),
        host.triple.isX86() ? ", such as x86-64-v3, skylake-avx512 or znver3"
                            : ""));
  }

  const auto named = host.Describe(cpu.name, "");
  std::vector<std::string> changes;
  std::vector<std::string> missing;
  for (const auto& [feature, present] : host.features) {
    const bool lacks = use == CodeUse::kRun && !present && Has(*named, feature);
    if (is_host || lacks) {
      changes.push_back((present ? "+" : "-") + feature.str());
    }
    if (!is_host && lacks && IsVectorFeature(feature)) {
      missing.push_back(feature.str());
    }
  }
  if (!missing.empty()) {
    std::ranges::sort(missing);
    return absl::InvalidArgumentError(
        absl::StrCat("cannot run code for cpu '", cpu.name,
                     "': this machine lacks ", absl::StrJoin(missing, ", ")));
  }
  // A feature turns on those that it needs, so removals come last.
  std::ranges::sort(changes);
  cpu.features = absl::StrJoin(changes, ",");

  cpu.description = DescribeVectors(*host.Describe(cpu.name, cpu.features));
  if (is_host) {
    ReadCacheSize(_SC_LEVEL1_DCACHE_SIZE, cpu.description.l1_bytes);
    ReadCacheSize(_SC_LEVEL2_CACHE_SIZE, cpu.description.l2_bytes);
  }
  return cpu;
}

}  // namespace weft::llvm_backend
