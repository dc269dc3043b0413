// Runs every node case of the installed ONNX package, on each target.

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "driver/compile.h"
#include "driver/onnx_case.h"
#include "frontends/onnx/import.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

// The tolerance of ONNX's own runner.
constexpr Tolerance kTolerance = {.rtol = 1e-3, .atol = 1e-7};

// A case that uses no other ops must pass, or have one of the excuses below.
constexpr const char* kRequiredOps =
    "Abs Add And AveragePool BatchNormalization Cast CastLike Ceil Celu Clip "
    "Concat Constant ConstantOfShape Conv Cos Div Dropout Elu Equal Erf Exp "
    "Expand Flatten Floor Gather Gelu Gemm GlobalAveragePool GlobalLpPool "
    "GlobalMaxPool Greater GreaterOrEqual HardSigmoid HardSwish Identity LRN "
    "LeakyRelu Less LessOrEqual Log LogSoftmax LpPool MatMul Max MaxPool Mean "
    "Min Mish Mul Neg Not Or PRelu Pad Pow Reciprocal ReduceMax ReduceMean "
    "ReduceMin ReduceSum Relu Reshape Round Selu Shape Sigmoid Sin Size Slice "
    "Softmax Softplus Softsign Sqrt Squeeze Sub Sum Swish Tanh ThresholdedRelu "
    "Transpose Unsqueeze Where Xor";

bool IsExcused(const absl::Status& refusal) {
  return std::ranges::any_of(
      std::vector{"with run-time", "which is random", "the element type",
                  "sequences", "optional values", "before opset"},
      [&](const char* excuse) {
        return absl::StrContains(refusal.message(), excuse);
      });
}

std::vector<fs::path> NodeCases() {
  const char* const given = std::getenv("WEFT_ONNX_TEST_DATA");
  const fs::path root =
      given != nullptr ? given : "/usr/share/libonnx-testdata/data";
  std::vector<fs::path> cases(fs::directory_iterator(root / "node"), {});
  std::ranges::sort(cases);
  return cases;
}

template <class Message>
Message Read(const fs::path& path) {
  Message message;
  std::ifstream stream(path, std::ios::binary);
  EXPECT_TRUE(message.ParseFromIstream(&stream)) << path;
  return message;
}

bool UsesOnlyRequiredOps(const onnx::ModelProto& model) {
  static const std::set<std::string> required =
      absl::StrSplit(kRequiredOps, ' ');
  return std::ranges::all_of(
      model.graph().node(), [](const onnx::NodeProto& node) {
        return node.domain().empty() && required.contains(node.op_type());
      });
}

// Before ONNX 1.13, the cases stored bfloat16 as uint16, against the model.
bool HasMislabelledData(const fs::path& folder, const onnx::ModelProto& model) {
  const auto is_mislabelled = [&](const auto& ports, const char* file) {
    return !ports.empty() &&
           ports[0].type().tensor_type().elem_type() ==
               onnx::TensorProto::BFLOAT16 &&
           Read<onnx::TensorProto>(folder / "test_data_set_0" / file)
                   .data_type() == onnx::TensorProto::UINT16;
  };
  return is_mislabelled(model.graph().input(), "input_0.pb") ||
         is_mislabelled(model.graph().output(), "output_0.pb");
}

// A copy of a case whose integer inputs are initializers, as in a real model.
fs::path WithConstantIntegers(const fs::path& folder, onnx::ModelProto model) {
  const fs::path copy = fs::path(testing::TempDir()) / "weft_constant_case";
  const fs::path from = folder / "test_data_set_0";
  const fs::path to = copy / "test_data_set_0";
  fs::remove_all(copy);
  fs::create_directories(to);
  onnx::GraphProto& graph = *model.mutable_graph();
  int kept = 0;
  for (int i = 0; i < graph.input_size(); ++i) {
    const fs::path file = from / absl::StrCat("input_", i, ".pb");
    auto tensor = Read<onnx::TensorProto>(file);
    if (tensor.data_type() == onnx::TensorProto::INT64 ||
        tensor.data_type() == onnx::TensorProto::INT32) {
      tensor.set_name(graph.input(i).name());
      *graph.add_initializer() = tensor;
    } else {
      fs::copy_file(file, to / absl::StrCat("input_", kept++, ".pb"));
    }
  }
  for (int i = 0; i < graph.output_size(); ++i) {
    const std::string name = absl::StrCat("output_", i, ".pb");
    fs::copy_file(from / name, to / name);
  }
  std::ofstream stream(copy / "model.onnx", std::ios::binary);
  EXPECT_TRUE(model.SerializeToOstream(&stream));
  return copy;
}

class NodeCasesTest : public testing::TestWithParam<Target> {};

TEST_P(NodeCasesTest, PassOrAreRefusedByName) {
  CompileOptions options;
  options.target = GetParam();
  options.pipeline.verify_each = true;
  int passed = 0;
  int passed_with_constants = 0;
  int refused = 0;
  for (const fs::path& folder : NodeCases()) {
    SCOPED_TRACE(folder.filename());
    const auto model = Read<onnx::ModelProto>(folder / "model.onnx");
    if (HasMislabelledData(folder, model)) continue;
    absl::Status status = CheckOnnxCase(folder, options, kTolerance);
    if (status.ok()) {
      ++passed;
      continue;
    }
    ++refused;
    if (absl::StrContains(status.message(), "with run-time")) {
      status = CheckOnnxCase(WithConstantIntegers(folder, model), options,
                             kTolerance);
      if (status.ok()) {
        ++passed_with_constants;
        continue;
      }
    }
    EXPECT_TRUE(absl::IsUnimplemented(status) || IsRunTimeRefusal(status))
        << status;
    EXPECT_TRUE(IsExcused(status) || !UsesOnlyRequiredOps(model)) << status;
  }
  std::cout << passed << " passed and " << refused << " refused, of which "
            << passed_with_constants << " pass with constant operands\n";
  EXPECT_GT(passed, 300);
  EXPECT_GT(passed_with_constants, 30);
}

INSTANTIATE_TEST_SUITE_P(Targets, NodeCasesTest,
                         testing::Values(Target::kInterp, Target::kCpu),
                         [](const testing::TestParamInfo<Target>& target) {
                           return target.param == Target::kCpu ? "cpu"
                                                               : "interp";
                         });

}  // namespace
}  // namespace weft
