#include "tests/cli/command_fixture.h"

#include <fcntl.h>
#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

template <class Proto>
std::string Encode(const std::string& text) {
  Proto proto;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &proto));
  return proto.SerializeAsString();
}

}  // namespace

void CommandTest::SetUp() {
  std::string pattern = fs::absolute(testing::TempDir()) / "cli_XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder_ = pattern;
  for (const char* name : {"digits.onnx", "seven.npy"}) {
    Write(name, ReadFile(absl::StrCat("examples/digits/", name)).value());
  }
  Write("double.weft",
        "// run: @double([[1, 2]]) == [[2, 4]]\n"
        "func @double(x: i32[n, m]) -> i32[n, m] {\n"
        "  return x + x\n"
        "}\n");
}

Outcome CommandTest::Shell(std::string_view script) const {
  Write(".script", script);
  // The paths travel in the environment, so that they need no quoting.
  setenv("WEFT_TEST_BIN", fs::current_path().c_str(), /*replace=*/1);
  setenv("WEFT_TEST_FOLDER", folder_.c_str(), /*replace=*/1);
  const int status = std::system(  // NOLINT(bugprone-command-processor)
      R"(unset BUILD_WORKING_DIRECTORY; cd "$WEFT_TEST_FOLDER" && )"
      R"(PATH="$WEFT_TEST_BIN:$PATH" sh .script </dev/null >.out 2>.err)");
  EXPECT_TRUE(WIFEXITED(status));
  return {WEXITSTATUS(status), Read(".out"), Read(".err")};
}

std::string CommandTest::Succeeds(std::string_view script) const {
  const Outcome outcome = Shell(script);
  EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome.out << outcome.err;
  return outcome.out;
}

std::string CommandTest::Fails(std::string_view script) const {
  const Outcome outcome = Shell(script);
  EXPECT_EQ(outcome.status, 1) << script << "\n" << outcome.err;
  EXPECT_EQ(outcome.out, "") << script;
  EXPECT_EQ(outcome.err.rfind("error: "), 0) << "one message: " << outcome.err;
  return outcome.err;
}

std::string CommandTest::IsMisused(std::string_view script) const {
  const Outcome outcome = Shell(script);
  EXPECT_EQ(outcome.status, 2) << script << "\n" << outcome.err;
  EXPECT_EQ(outcome.out, "") << script;
  return outcome.err;
}

std::string CommandTest::OnTerminal(std::string_view command) const {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) {
    ADD_FAILURE() << "cannot open a terminal";
    return "";
  }
  Succeeds(
      absl::StrCat("TERM=xterm ", command, " >", ptsname(terminal), " 2>&1"));
  std::string shown;
  for (char byte = 0; read(terminal, &byte, 1) == 1;) shown += byte;
  close(terminal);
  return shown;
}

void CommandTest::Write(const std::string& name,
                        std::string_view contents) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream file(folder_ / name, std::ios::binary);
  EXPECT_TRUE(file << contents << std::flush) << name;
}

std::string CommandTest::Read(const std::string& name) const {
  const absl::StatusOr<std::string> contents = ReadFile(folder_ / name);
  EXPECT_TRUE(contents.ok()) << contents.status();
  return contents.value_or("");
}

std::vector<std::string> CommandTest::List(const std::string& name) const {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder_ / name, absent)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string Npy(std::string_view header, std::string_view data, int version) {
  const std::string dictionary = absl::StrCat("{", header, "}\n");
  std::string file = "\x93NUMPY";
  file += {static_cast<char>(version), 0, static_cast<char>(dictionary.size())};
  file.append(version == 1 ? 1 : 3, '\0');
  return absl::StrCat(file, dictionary, data);
}

std::string OnnxModel(const std::string& graph) {
  return Encode<onnx::ModelProto>(absl::StrCat(
      "ir_version: 8 opset_import { version: 17 } graph { ", graph, " }"));
}

std::string OnnxTensor(const std::string& tensor) {
  return Encode<onnx::TensorProto>(tensor);
}

std::string OnnxInput(std::string_view name) {
  return absl::StrCat("input { name: '", name,
                      "' type { tensor_type { elem_type: 1 "
                      "shape { dim { dim_value: 2 } } } } } ");
}

}  // namespace weft
