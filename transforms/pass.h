// What a pass is, and what it is handed.

#ifndef WEFT_TRANSFORMS_PASS_H_
#define WEFT_TRANSFORMS_PASS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/value.h"

namespace weft {

// It is in target/target.h, which only the passes that read it include.
struct TargetDescription;

// A typical core with AVX2.
std::shared_ptr<const TargetDescription> TypicalTarget();

// Runs a function of the module that takes no arguments.
using Evaluator =
    std::function<absl::StatusOr<Value>(const Module&, std::string_view entry)>;

struct PassContext {
  // Turns off every float freedom.
  bool strict_fp = false;
  std::shared_ptr<const TargetDescription> target = TypicalTarget();
  // A pass may work on this many functions at once.
  int threads = 1;
  // Evaluates constants that are too large to interpret. It may be absent.
  Evaluator compiled_evaluator = nullptr;
  // Takes what a pass did, or why it declined. It may be absent.
  std::function<void(Span, std::string_view)> on_remark = nullptr;
  // Takes the findings of a pass that only analyses. It may be absent.
  std::function<void(std::string_view)> on_report = nullptr;

  // Told of each rewrite by a pattern, and of its rule if it has several. The
  // rewrite is not made if this returns false. It may be absent.
  std::function<bool(std::string_view pattern, std::string_view rule)>
      on_rewrite = nullptr;

  template <class... Pieces>
  void Remark(Span span, const Pieces&... pieces) const {
    if (on_remark) on_remark(span, absl::StrCat(pieces...));
  }
};

// The options of `name(factor=4, sizes=[2, 2], scale=0.5, mode="fast")`. The
// map itself has the integers, where a number is a list of one.
struct PassOptions : std::map<std::string, std::vector<int64_t>, std::less<>> {
  using map::map;

  std::map<std::string, double, std::less<>> floats;
  std::map<std::string, std::string, std::less<>> strings;
};

struct Pass {
  using Run = std::function<absl::Status(Module&, const PassContext&,
                                         const PassOptions&)>;

  // As the name of an option, accepts every name.
  static constexpr std::string_view kAnyOption = "NAME";

  std::string_view name;
  std::string_view summary;
  // After an error, the module is unusable. Copies of it are unharmed.
  Run run;
  // The names of the options that take integers, a float and a string.
  std::vector<std::string_view> options = {};
  std::vector<std::string_view> float_options = {};
  std::vector<std::string_view> string_options = {};
};

namespace internal {

// Calls `f` with the context only if it takes one.
template <class F, class Subject>
auto CallPass(const F& f, Subject&& subject, const PassContext& context) {
  if constexpr (std::is_invocable_v<F, Subject, const PassContext&>) {
    return f(std::forward<Subject>(subject), context);
  } else {
    return f(std::forward<Subject>(subject));
  }
}

}  // namespace internal

// A pass from a function that edits a `Module&`. It may also take the context,
// and may return a status.
template <class F>
Pass::Run OnModule(F edit) {
  return [=](Module& module, const PassContext& context, const PassOptions&) {
    if constexpr (std::is_void_v<decltype(internal::CallPass(edit, module,
                                                             context))>) {
      internal::CallPass(edit, module, context);
      return absl::OkStatus();
    } else {
      return internal::CallPass(edit, module, context);
    }
  };
}

// A pass that rewrites each function of one level, or of both, by itself.
// `rewrite` takes a `Function`, and perhaps the context; it may return an
// error.
template <class F>
Pass::Run OnFunctions(std::optional<Level> level, F rewrite) {
  return [=](Module& module, const PassContext& context, const PassOptions&) {
    for (size_t i = 0; i < module.size(); ++i) {
      if (level && module.function(i).level() != level) continue;
      absl::StatusOr<Function> result =
          internal::CallPass(rewrite, std::move(module.function(i)), context);
      if (!result.ok()) return result.status();
      module.function(i) = *std::move(result);
    }
    return absl::OkStatus();
  };
}

}  // namespace weft

#endif  // WEFT_TRANSFORMS_PASS_H_
