#include "backends/opencl/routines/routines.h"

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace weft::opencl {

// The `.cl` files, which the build joins.
extern const std::string_view kLibrary;

namespace {

using Routines = std::map<std::string, Routine, std::less<>>;

std::string WithoutComments(std::string_view paragraph) {
  std::string code;
  for (const std::string_view line :
       absl::StrSplit(paragraph, '\n', absl::SkipEmpty())) {
    if (!line.starts_with("//")) absl::StrAppend(&code, line, "\n");
  }
  return code;
}

std::vector<std::string> WordsOf(std::string_view code) {
  std::string spaced(code);
  for (char& c : spaced) {
    if (!absl::ascii_isalnum(c) && c != '_') c = ' ';
  }
  return absl::StrSplit(spaced, ' ', absl::SkipEmpty());
}

Routines ReadLibrary() {
  Routines routines;
  for (const std::string_view paragraph : absl::StrSplit(kLibrary, "\n\n")) {
    Routine routine = {WithoutComments(paragraph), {}};
    const std::string_view code = routine.definition;
    if (code.empty()) continue;
    for (const std::string& word : WordsOf(code)) {
      if (routines.contains(word)) routine.needs.push_back(word);
    }
    const std::string name =
        WordsOf(code.substr(0, code.find_first_of("([{="))).back();
    routines.emplace(name, std::move(routine));
  }
  return routines;
}

}  // namespace

const Routine* FindRoutine(std::string_view name) {
  static const auto* const routines = new Routines(ReadLibrary());
  const auto found = routines->find(name);
  return found == routines->end() ? nullptr : &found->second;
}

}  // namespace weft::opencl
