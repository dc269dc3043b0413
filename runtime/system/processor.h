// The instruction sets that generated code may need, and which of them this
// machine has.

#ifndef WEFT_RUNTIME_SYSTEM_PROCESSOR_H_
#define WEFT_RUNTIME_SYSTEM_PROCESSOR_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace weft {

// Generated code uses an architecture's base and these extensions only, so this
// is all that a machine has to be asked. The names are LLVM's.
// An x86 row also has the word of CPUID that reports it, its bit there, and the
// registers that the system must save.
// clang-format off
#define WEFT_X86_EXTENSIONS(X)                          \
  X("sse3",        leaf1_ecx,    bit_SSE3,        kXmm) \
  X("ssse3",       leaf1_ecx,    bit_SSSE3,       kXmm) \
  X("sse4.1",      leaf1_ecx,    bit_SSE4_1,      kXmm) \
  X("sse4.2",      leaf1_ecx,    bit_SSE4_2,      kXmm) \
  X("popcnt",      leaf1_ecx,    bit_POPCNT,      kXmm) \
  X("avx",         leaf1_ecx,    bit_AVX,         kYmm) \
  X("avx2",        leaf7_ebx,    bit_AVX2,        kYmm) \
  X("fma",         leaf1_ecx,    bit_FMA,         kYmm) \
  X("fma4",        extended_ecx, bit_FMA4,        kYmm) \
  X("f16c",        leaf1_ecx,    bit_F16C,        kYmm) \
  X("bmi",         leaf7_ebx,    bit_BMI,         kXmm) \
  X("bmi2",        leaf7_ebx,    bit_BMI2,        kXmm) \
  X("lzcnt",       extended_ecx, bit_LZCNT,       kXmm) \
  X("movbe",       leaf1_ecx,    bit_MOVBE,       kXmm) \
  X("avx512f",     leaf7_ebx,    bit_AVX512F,     kZmm) \
  X("avx512cd",    leaf7_ebx,    bit_AVX512CD,    kZmm) \
  X("avx512dq",    leaf7_ebx,    bit_AVX512DQ,    kZmm) \
  X("avx512bw",    leaf7_ebx,    bit_AVX512BW,    kZmm) \
  X("avx512vl",    leaf7_ebx,    bit_AVX512VL,    kZmm) \
  X("avx512vbmi",  leaf7_ecx,    bit_AVX512VBMI,  kZmm) \
  X("avx512vbmi2", leaf7_ecx,    bit_AVX512VBMI2, kZmm) \
  X("avx512vnni",  leaf7_ecx,    bit_AVX512VNNI,  kZmm) \
  X("avx512bf16",  leaf7_1_eax,  bit_AVX512BF16,  kZmm) \
  X("avxvnni",     leaf7_1_eax,  bit_AVXVNNI,     kYmm) \
  X("amx-tile",    leaf7_edx,    bit_AMXTILE,     kTmm) \
  X("amx-int8",    leaf7_edx,    bit_AMXINT8,     kTmm) \
  X("amx-bf16",    leaf7_edx,    bit_AMXBF16,     kTmm)

// An AArch64 row has the word of the auxiliary vector, and its bit there.
#define WEFT_AARCH64_EXTENSIONS(X)        \
  X("fullfp16", AT_HWCAP,  HWCAP_ASIMDHP) \
  X("dotprod",  AT_HWCAP,  HWCAP_ASIMDDP) \
  X("i8mm",     AT_HWCAP2, HWCAP2_I8MM)   \
  X("bf16",     AT_HWCAP2, HWCAP2_BF16)
// clang-format on
struct InstructionSet {
  std::string architecture;  // "x86_64" or "aarch64".
  std::vector<std::string> extensions;
};

InstructionSet HostInstructionSet();

// The error says what is missing.
absl::Status CheckHostRuns(const InstructionSet& wanted);

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_PROCESSOR_H_
