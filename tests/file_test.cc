// Checks each file under tests/files against its `// run:` lines, on the
// interpreter and the CPU, with and without optimisation.

#include "runtime/system/file.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "checking/weft_case.h"
#include "driver/compile.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> ListFiles() {
  std::vector<std::string> paths;
  for (const char* folder : {"tests/files", "examples/kernels"}) {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == ".weft") paths.push_back(entry.path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::string CaseName(const testing::TestParamInfo<std::string>& info) {
  std::string name = fs::path(info.param).parent_path().filename() /
                     fs::path(info.param).stem();
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
}

class FileTest : public testing::TestWithParam<std::string> {};

TEST_P(FileTest, Holds) {
  const absl::StatusOr<std::string> text = ReadFile(GetParam());
  ASSERT_TRUE(text.ok()) << text.status();
  const std::vector<Target> targets = {Target::kInterp, Target::kCpu};

  for (const bool optimize : {true, false}) {
    SCOPED_TRACE(optimize ? "optimised" : "with -O0");
    CompileOptions options;
    options.threads = 2;
    options.optimize = optimize;
    options.pipeline.verify_each = true;
    const absl::StatusOr<int> runs =
        CheckWeftText(*text, GetParam(), targets, options);
    ASSERT_TRUE(runs.ok()) << runs.status().message();
    EXPECT_GT(*runs, 0) << "the file has no `// run:` line";
  }
}

INSTANTIATE_TEST_SUITE_P(Files, FileTest, testing::ValuesIn(ListFiles()),
                         CaseName);

}  // namespace
}  // namespace weft
