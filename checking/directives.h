// The comments that make a .weft file a test. docs/command-line.md has the
// forms.

#ifndef WEFT_CHECKING_DIRECTIVES_H_
#define WEFT_CHECKING_DIRECTIVES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "checking/warps/counts.h"
#include "driver/compile.h"
#include "driver/inputs/literal.h"
#include "runtime/numbers/compare.h"
#include "transforms/pass_manager.h"

namespace weft {

struct RunDirective {
  enum class Expects : uint8_t { kExactly, kApproximately, kFailure };

  Span span;
  std::string entry;
  std::vector<Literal> args;
  Expects expects = Expects::kExactly;
  Literal expected;  // For a failure, a string.
};

// `// warps: @f(f32[8, 64]) conflicts == 0, coalescing >= 0.9`.
struct WarpsDirective {
  // Each figure must be in a range.
  struct Bound {
    Span span;
    const warps::Figure* figure = nullptr;
    double least = 0;
    double most = 0;
  };

  Span span;
  std::string entry;
  std::vector<Literal> args;
  std::vector<Bound> bounds;
};

// `// has:` or `// lacks:`, about the IR and the remarks that a pipeline gives.
struct TextDirective {
  Span span;
  std::string text;
  bool is_wanted = true;
};

struct PassesDirective {
  std::string text;
  Pipeline pipeline;
  std::vector<TextDirective> texts = {};
};

struct Directives {
  std::vector<RunDirective> runs;
  std::vector<WarpsDirective> warps;
  std::vector<PassesDirective> pipelines;
  // Of `~=`.
  Tolerance tolerance = {.rtol = 1e-3, .atol = 1e-7};
  // Absent if the file is for every target.
  std::optional<std::vector<Target>> targets;
};

absl::StatusOr<Directives> ParseDirectives(std::string_view text,
                                           std::string_view file_name);

}  // namespace weft

#endif  // WEFT_CHECKING_DIRECTIVES_H_
