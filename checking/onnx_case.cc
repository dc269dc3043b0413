#include "checking/onnx_case.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/expanded_size.h"
#include "driver/file_extension.h"
#include "driver/inputs/inputs.h"
#include "driver/load.h"
#include "driver/results.h"
#include "frontends/onnx/import.h"
#include "runtime/status_macros.h"
#include "runtime/tensor_forms.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::vector<fs::path> ListDataSets(const fs::path& folder) {
  std::vector<fs::path> sets;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    if (it->path().filename().string().starts_with("test_data_set_")) {
      sets.push_back(it->path());
    }
  }
  std::ranges::sort(sets);
  return sets;
}

// Reads KIND_0.pb and on, of which there must be exactly `count`.
absl::StatusOr<std::vector<Tensor>> ReadNumbered(const fs::path& set,
                                                 std::string_view kind,
                                                 size_t count) {
  const auto path = [&](size_t i) {
    return fs::path(FindWithExtension(set, absl::StrCat(kind, "_", i), ".pb"));
  };
  if (Exists(path(count))) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is an ", path(count).filename().string(),
                     ", but the model has no such ", kind));
  }
  std::vector<Tensor> tensors(count);
  for (size_t i = 0; i < count; ++i) {
    WEFT_ASSIGN_OR_RETURN(tensors[i], ReadTensorFile(path(i).string()));
  }
  return tensors;
}

absl::Status CheckDataSet(Executable& model, List<Var> params,
                          List<std::string> names, const fs::path& set,
                          Tolerance tolerance) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                        ReadNumbered(set, "input", params.size()));
  std::vector<Value> args;
  for (size_t i = 0; i < params.size(); ++i) {
    args.push_back(AdaptTensor(inputs[i], params[i].type()));
  }
  const absl::StatusOr<Value> outcome = model.Run(args);
  if (IsRunTimeRefusal(outcome.status()))
    return absl::UnimplementedError(outcome.status().message());
  WEFT_ASSIGN_OR_RETURN(const Value value, outcome);
  const std::vector<NamedResult> results = NameResults(value, names);
  WEFT_ASSIGN_OR_RETURN(const std::vector<Tensor> expected,
                        ReadNumbered(set, "output", results.size()));
  for (size_t i = 0; i < results.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(const Tensor actual, ToTensorForm(results[i].value));
    WEFT_RETURN_IF_ERROR(
        WithContext(CompareTensors(actual, expected[i], tolerance),
                    absl::StrCat("output `", results[i].name, "`")));
  }
  return absl::OkStatus();
}

}  // namespace

bool IsOnnxCase(const std::string& folder) {
  return Exists(FindWithExtension(folder, "model", ".onnx")) ||
         Exists(fs::path(folder) / "test_data_set_0");
}

absl::Status CheckOnnxCase(const std::string& folder,
                           const CompileOptions& options, Tolerance tolerance) {
  const std::vector<fs::path> sets = ListDataSets(folder);
  if (sets.empty()) {
    return absl::InvalidArgumentError(
        "nothing to check: there is no test_data_set_N folder");
  }
  WEFT_ASSIGN_OR_RETURN(
      Module module, LoadModule(FindWithExtension(folder, "model", ".onnx")));
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  const FunctionType signature = module.Find("main")->signature();
  const std::vector<std::string> names = OutputNames(*module.Find("main"));
  WEFT_ASSIGN_OR_RETURN(const std::unique_ptr<Executable> model,
                        Compile(std::move(module), "main", options));
  for (const fs::path& set : sets) {
    WEFT_RETURN_IF_ERROR(WithContext(
        CheckDataSet(*model, signature.params(), names, set, tolerance),
        set.filename().string()));
  }
  return absl::OkStatus();
}

}  // namespace weft
