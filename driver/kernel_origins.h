// What each call of a kernel stands for in the source, and how much it
// computes.

#ifndef WEFT_DRIVER_KERNEL_ORIGINS_H_
#define WEFT_DRIVER_KERNEL_ORIGINS_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "ir/module.h"
#include "runtime/value.h"

namespace weft {

// Watches a compilation, through `PipelineOptions::after_pass`.
class KernelOrigins {
 public:
  struct Origin {
    // The places of the ops that the call computes.
    std::vector<std::string> sources;
    // Absent if that depends on data.
    std::optional<double> flops;
  };

  explicit KernelOrigins(std::string entry) : entry_(std::move(entry)) {}

  void AfterPass(std::string_view pass, const Module& module);

  // For the call of `kernel` at `location`, when the entry is given `args`.
  Origin Of(const std::string& kernel, const std::string& location,
            absl::Span<const Value> args) const;

 private:
  struct Site {
    std::string kernel;
    std::vector<std::string> sources;
    Expr flops;
  };

  void RecordSites(const Module& lowered);

  std::string entry_;
  Module unfused_;
  std::vector<Var> params_;
  bool is_lowered_ = false;
  // By the variable that the call binds, since later passes rename kernels.
  absl::flat_hash_map<Var, Site> sites_;
  std::multimap<std::string, Var> by_location_;
  Expr entry_flops_;  // If the entry is itself a kernel.
};

}  // namespace weft

#endif  // WEFT_DRIVER_KERNEL_ORIGINS_H_
