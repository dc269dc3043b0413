// Runs the manual's shell commands, on small files of the names that they use.

#include <filesystem>
#include <regex>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

class ManualCommandsTest : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    Write("model.weft",
          "func @f(x: f32[batch, 1, 8, 8]) -> f32[batch, 1, 8, 8] { return "
          "relu(x + x) }");
    Succeeds(absl::StrCat("cp -rL ", fs::absolute("examples").string(),
                          R"( . && chmod -R u+w examples
      cp digits.onnx model.onnx; cp seven.npy x.npy; cp model.weft program.weft; cp model.weft big.weft
      mkdir -p tests/files cases/node; cp double.weft tests/files; cp double.weft cases/node)"));
  }

  std::vector<std::string> CommandsOf(const fs::path& page) const {
    std::vector<std::string> commands;
    bool is_inside = false;
    const std::string text =
        absl::StrReplaceAll(Read(fs::absolute(page)), {{"\\\n", ""}});
    for (const std::string_view line : absl::StrSplit(text, '\n')) {
      if (line.starts_with("```")) {
        is_inside = line == "```sh";
      } else if (is_inside) {
        commands.emplace_back(line);
      }
    }
    return commands;
  }

  void Check(const std::string& command) const {
    // These build Weft, which a test cannot. docs/building.md says what does.
    if (std::regex_search(command,
                          std::regex("^(./dev |bazel |pip |python|cd |sudo )")))
      return;
    const Outcome outcome =
        Shell("export WEFT_ONNX_TEST_DATA=cases XDG_CACHE_HOME=$PWD/cache\n" +
              std::regex_replace(command, std::regex("--seconds [0-9]+"),
                                 "--seconds 1"));
    if (command.starts_with("weft reduce")) {
      EXPECT_THAT(outcome.err, testing::HasSubstr("nothing to reduce"))
          << command;
    } else {
      EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    }
  }
};

TEST_F(ManualCommandsTest, AllRun) {
  std::vector<fs::path> pages = {"README.md"};
  for (const auto& page : fs::directory_iterator("docs"))
    pages.push_back(page.path());
  size_t count = 0;
  for (const fs::path& page : pages) {
    for (const std::string& command : CommandsOf(page)) {
      Check(command);
      ++count;
    }
  }
  EXPECT_GE(count, 40);
}

}  // namespace

}  // namespace weft
