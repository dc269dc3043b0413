// Runs the cases of the installed ONNX package, on each target.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "checking/onnx_case.h"
#include "driver/compile.h"
#include "gtest/gtest.h"
#include "onnx/onnx_pb.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

// The tolerance of ONNX's own runner.
constexpr Tolerance kTolerance = {.rtol = 1e-3, .atol = 1e-7};
// For the cases that are listed as differing by rounding.
constexpr Tolerance kRounding = {.rtol = 0x1p-6, .atol = 1e-4};

const char* NewCases() { return std::getenv("WEFT_ONNX_TEST_DATA"); }

// The ONNX package lacks the PyTorch suites, so they always are Debian's.
fs::path PathOf(const std::string& name) {
  const bool is_new = NewCases() != nullptr && !name.starts_with("pytorch");
  return fs::path(is_new ? NewCases() : "/usr/share/libonnx-testdata/data") /
         name;
}

// Such as "node/test_abs".
std::vector<std::string> Cases(const std::vector<std::string>& suites) {
  std::vector<std::string> cases;
  for (const std::string& suite : suites) {
    for (const auto& entry : fs::directory_iterator(PathOf(suite)))
      cases.push_back(suite / entry.path().filename());
  }
  std::ranges::sort(cases);
  return cases;
}

// The lines "case: text" of a file.
std::map<std::string, std::string> ReadList(const std::string& name) {
  const std::string text = ReadFile("tests/onnx/" + name).value();
  std::map<std::string, std::string> list;
  for (const std::string& line : std::vector<std::string>(
           absl::StrSplit(text, '\n', absl::SkipEmpty()))) {
    if (!line.starts_with('#'))
      list.insert(absl::StrSplit(line, absl::MaxSplits(": ", 1)));
  }
  return list;
}

// Why a case gives other values than it expects. Empty if it does not.
std::string DifferenceOf(const std::string& name) {
  static const auto* const differences =
      new std::map<std::string, std::string>(ReadList("differences.txt"));
  const auto found = differences->find(name);
  if (found == differences->end()) return "";
  return NewCases() != nullptr || found->second == "random" ? found->second
                                                            : "";
}

// Each case that does not pass, with a part of what it says.
std::map<std::string, std::string> Exceptions() {
  if (NewCases() == nullptr) return ReadList("exceptions-1.12.txt");
  std::map<std::string, std::string> exceptions = ReadList("exceptions.txt");
  for (const auto& [name, reason] : ReadList("differences.txt")) {
    if (reason == "wrong" || reason == "undefined")
      exceptions[name] = "expected";
  }
  return exceptions;
}

// `folder` holds the case `name`, or an edited copy.
absl::Status Check(const std::string& name, const fs::path& folder,
                   Target target, bool forces_gpu_schedule = false) {
  CompileOptions options;
  options.target = target;
  options.opencl.forces_gpu_schedule = forces_gpu_schedule;
  options.pipeline.verify_each = true;
  const std::string difference = DifferenceOf(name);
  const absl::Status status = CheckOnnxCase(
      folder, options, difference == "rounding" ? kRounding : kTolerance);
  // These may agree only by chance. random_test.py tests the distributions.
  const bool has_other_numbers =
      difference == "random" &&
      absl::StrContains(status.message(), "elements differ");
  return has_other_numbers ? absl::OkStatus() : status;
}

void CheckAgainstList(const std::vector<std::string>& cases, Target target,
                      bool forces_gpu_schedule = false) {
  const std::map<std::string, std::string> exceptions = Exceptions();
  for (const std::string& name : cases) {
    const absl::Status status =
        Check(name, PathOf(name), target, forces_gpu_schedule);
    const auto expected = exceptions.find(name);
    if (expected == exceptions.end()) {
      EXPECT_TRUE(status.ok()) << name << ": " << status;
      continue;
    }
    EXPECT_TRUE(absl::StrContains(status.message(), expected->second))
        << name << ": " << status;
    EXPECT_EQ(absl::IsUnimplemented(status),
              !absl::StrContains(expected->second, "expect"))
        << name;
  }
}

TEST(OnnxCasesTest, OnTheCpu) {
  CheckAgainstList(
      Cases({"node", "pytorch-converted", "pytorch-operator", "simple"}),
      Target::kCpu);
}

TEST(OnnxCasesTest, OnTheInterpreter) {
  CheckAgainstList(
      Cases({"node", "pytorch-converted", "pytorch-operator", "simple"}),
      Target::kInterp);
}

// The driver takes a second to build each. Both schedules have their turns.
TEST(OnnxCasesTest, SomeOnOpenCl) {
  const std::vector<std::string> all = Cases({"node", "pytorch-converted"});
  for (size_t i = 0; i < all.size(); i += 60)
    CheckAgainstList({all[i]}, Target::kOpenCl,
                     /*forces_gpu_schedule=*/i % 120 == 0);
}

template <class Message>
Message Read(const fs::path& path) {
  Message message;
  EXPECT_TRUE(message.ParseFromString(ReadFile(path).value())) << path;
  return message;
}

// Changes one tensor input of a graph, and says whether it is still to be fed.
using Edit = std::function<bool(onnx::GraphProto&, onnx::ValueInfoProto&,
                                const onnx::TensorProto&)>;

fs::path Edited(const fs::path& folder, const Edit& edit) {
  const fs::path copy = fs::path(testing::TempDir()) / "weft_edited_case";
  const fs::path data = copy / "test_data_set_0";
  fs::remove_all(copy);
  fs::create_directories(copy);
  fs::copy(folder / data.filename(), data);
  auto model = Read<onnx::ModelProto>(folder / "model.onnx");
  onnx::GraphProto& graph = *model.mutable_graph();
  const auto input = [&](int i) {
    return data / absl::StrCat("input_", i, ".pb");
  };
  for (int i = 0, fed = 0; i < graph.input_size(); ++i) {
    if (!graph.input(i).type().has_tensor_type() ||
        edit(graph, *graph.mutable_input(i),
             Read<onnx::TensorProto>(input(i)))) {
      fs::rename(input(i), input(fed++));
    } else {
      fs::remove(input(i));
    }
  }
  std::ofstream(copy / "model.onnx", std::ios::binary)
      << model.SerializeAsString();
  return copy;
}

// The cases that pass as they are must pass again, or be refused. Returns the
// share that pass. One in five is compiled, and the rest interpreted.
double ShareThatPassEdited(const Edit& edit) {
  const std::map<std::string, std::string> exceptions = Exceptions();
  int tried = 0;
  int passed = 0;
  for (const std::string& name : Cases({"node"})) {
    if (exceptions.contains(name)) continue;
    const absl::Status status =
        Check(name, Edited(PathOf(name), edit),
              ++tried % 5 == 0 ? Target::kCpu : Target::kInterp);
    EXPECT_TRUE(status.ok() || absl::IsUnimplemented(status))
        << name << ": " << status;
    passed += status.ok() ? 1 : 0;
  }
  std::cout << passed << " of " << tried << " pass\n";
  return 1.0 * passed / tried;
}

// Real models have their shapes, axes and scales as initializers.
TEST(OnnxCasesTest, WithAllButTheFirstInputConstant) {
  EXPECT_GT(ShareThatPassEdited([](onnx::GraphProto& graph,
                                   onnx::ValueInfoProto& input,
                                   const onnx::TensorProto& value) {
              if (&input == &graph.input(0)) return true;
              *graph.add_initializer() = value;
              graph.mutable_initializer()->rbegin()->set_name(input.name());
              return false;
            }),
            0.99);
}

// No two dimensions have the same name. Lists of integers keep their lengths.
TEST(OnnxCasesTest, WithSymbolicShapes) {
  EXPECT_GT(ShareThatPassEdited([](onnx::GraphProto& /*graph*/,
                                   onnx::ValueInfoProto& input,
                                   const onnx::TensorProto& value) {
              if (value.dims_size() == 1 &&
                  value.data_type() == onnx::TensorProto::INT64)
                return true;
              for (auto& dim : *input.mutable_type()
                                    ->mutable_tensor_type()
                                    ->mutable_shape()
                                    ->mutable_dim())
                dim.Clear();
              return true;
            }),
            0.98);
}

}  // namespace

}  // namespace weft
