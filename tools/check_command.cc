// `weft check`.

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "checking/onnx_case.h"
#include "checking/weft_case.h"
#include "driver/file_extension.h"
#include "driver/load.h"
#include "driver/target_names.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "tools/commands.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

class Checker {
 public:
  Checker(const Invocation& invocation, Console& console)
      : invocation_(invocation), console_(console) {}

  // Gives false if there is nothing to check under `path`.
  bool Check(const std::string& path, bool is_named) {
    if (console_.output_error() != 0) return true;
    std::error_code error;
    const bool is_folder = fs::is_directory(path, error);
    const bool is_text = HasExtension(path, ".weft") || path == "-";
    if (!is_folder && !is_text && !is_named) return false;
    // A case counts once, and a cycle of links ends.
    const fs::path real = fs::canonical(path, error);
    const auto [seen, is_new] =
        has_cases_.emplace(error ? fs::path(path) : real, false);
    if (!is_new) return seen->second;
    if (is_folder && !IsOnnxCase(path)) return seen->second = CheckFolder(path);
    seen->second = true;

    console_.SetActivity(absl::StrCat(Tally(), "; checking ", path));
    if (is_folder) {
      Record(path, CheckOnnx(path));
    } else if (is_text) {
      Record(path, CheckText(path));
    } else {
      Fail(path, error ? error.message()
                       : "not a .weft file, nor an ONNX test folder");
    }
    return true;
  }

  void Fail(const std::string& path, const std::string& reason) {
    Record(path, absl::InvalidArgumentError(reason));
  }

  std::string Tally() const {
    return absl::StrCat(passed_, " passed, ", failed_, " failed, ", skipped_,
                        " skipped");
  }
  bool has_failed() const { return failed_ > 0; }

 private:
  bool CheckFolder(const std::string& folder) {
    std::vector<std::string> entries;
    std::error_code error;
    for (fs::directory_iterator it(folder, error), end; !error && it != end;
         it.increment(error)) {
      entries.push_back(it->path().string());
    }
    if (error) Fail(folder, error.message());
    std::ranges::sort(entries);
    bool found = static_cast<bool>(error);
    for (const std::string& entry : entries) {
      found |= Check(entry, /*is_named=*/false);
    }
    return found;
  }

  absl::Status CheckText(const std::string& path) {
    const bool is_stdin = path == "-";
    WEFT_ASSIGN_OR_RETURN(const std::string text,
                          ReadFile(is_stdin ? "/dev/stdin" : path));
    WEFT_ASSIGN_OR_RETURN(
        const int runs,
        CheckWeftText(text, is_stdin ? "<stdin>" : path, invocation_.targets,
                      invocation_.options));
    if (runs == 0) {
      console_.Print(absl::StrCat(
          "NOTE ", path,
          ": no `// run:` line, so it was verified but not run\n"));
    }
    return absl::OkStatus();
  }

  absl::Status CheckOnnx(const std::string& folder) const {
    absl::Status refusal;
    CompileOptions options = invocation_.options;
    for (const Target target : invocation_.targets) {
      options.target = target;
      const absl::Status status =
          CheckOnnxCase(folder, options, invocation_.tolerance);
      if (absl::IsUnimplemented(status)) {
        refusal.Update(status);
      } else if (!status.ok()) {
        return WithContext(status, absl::StrCat("on ", TargetName(target)));
      }
    }
    return refusal;
  }

  void Record(const std::string& path, const absl::Status& status) {
    const bool is_skip = absl::IsUnimplemented(status);
    ++(status.ok() ? passed_ : is_skip ? skipped_ : failed_);
    if (status.ok()) return;
    console_.Print(absl::StrCat(
        is_skip ? "SKIP " : "FAIL ", path, "\n  ",
        absl::StrReplaceAll(status.message(), {{"\n", "\n  "}}), "\n"));
  }

  const Invocation& invocation_;
  Console& console_;
  std::map<fs::path, bool> has_cases_;
  int passed_ = 0;
  int failed_ = 0;
  int skipped_ = 0;
};

}  // namespace

absl::Status CheckCommand(const Invocation& invocation, Console& console) {
  // A wrong `--cpu` is one error, not one for each case.
  WEFT_RETURN_IF_ERROR(MakePassContext(invocation.options).status());
  Checker checker(invocation, console);
  for (const std::string& path : invocation.paths) {
    if (!checker.Check(path, /*is_named=*/true)) {
      checker.Fail(path,
                   "nothing to check: no .weft file, and no ONNX test folder");
    }
  }
  console.Print(checker.Tally() + "\n");
  return checker.has_failed() ? absl::AbortedError("") : absl::OkStatus();
}

}  // namespace weft
