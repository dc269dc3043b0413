#include "checking/onnx_case.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "driver/file_extension.h"
#include "driver/load.h"
#include "driver/model.h"
#include "frontends/onnx/import.h"
#include "frontends/onnx/test_data.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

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

// Such as input_0.pb.
fs::path PathOf(const fs::path& set, std::string_view kind, size_t number) {
  return FindWithExtension(set, absl::StrCat(kind, "_", number), ".pb");
}

std::vector<PortGroup> GroupsOf(const std::vector<Port>& ports,
                                std::vector<PortGroup> groups) {
  if (groups.empty()) {
    for (const Port& port : ports)
      groups.push_back({port.name, "tensor(float)"});
  }
  return groups;
}

// The tensors of each group. There must be a file for each, and no more.
absl::StatusOr<std::vector<std::vector<Tensor>>> ReadNumbered(
    const fs::path& set, std::string_view kind, List<PortGroup> groups,
    List<Port> ports) {
  if (const fs::path extra = PathOf(set, kind, groups.size()); Exists(extra)) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is an ", extra.filename().string(),
                     ", but the model has no such ", kind));
  }
  std::vector<std::vector<Tensor>> values;
  for (const PortGroup& group : groups) {
    const std::string path = PathOf(set, kind, values.size());
    WEFT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
    absl::StatusOr<std::vector<Tensor>> tensors =
        ParseValueProto(bytes, group, ports.first(group.port_count));
    WEFT_RETURN_IF_ERROR(WithContext(tensors.status(), path));
    values.push_back(*std::move(tensors));
    ports.remove_prefix(group.port_count);
  }
  return values;
}

// The model, with an input for each of its defaults that the data set gives.
absl::StatusOr<std::shared_ptr<const Model>> ModelFor(
    const fs::path& set, std::shared_ptr<const Model> model) {
  const std::vector<std::string>& defaults = model->interface.defaults;
  std::vector<std::string> fed;
  for (size_t i = 0; !defaults.empty() && Exists(PathOf(set, "input", i));
       ++i) {
    WEFT_ASSIGN_OR_RETURN(const std::string bytes,
                          ReadFile(PathOf(set, "input", i)));
    if (const std::string name = NameInTensorProto(bytes);
        std::ranges::count(defaults, name) > 0)
      fed.push_back(name);
  }
  return fed.empty() ? model : model->with_inputs(fed);
}

absl::Status CompareGroup(const PortGroup& group, List<Tensor> actual,
                          const std::vector<Tensor>& expected,
                          Tolerance tolerance) {
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<Tensor> got,
      InComparableForm({actual.begin(), actual.end()}, group));
  WEFT_ASSIGN_OR_RETURN(const std::vector<Tensor> wanted,
                        InComparableForm(expected, group));
  // The last tensors say whether there is a value, and what shapes it has.
  for (size_t i = 1; i <= std::min(got.size(), wanted.size()); ++i)
    WEFT_RETURN_IF_ERROR(CompareTensors(got[got.size() - i],
                                        wanted[wanted.size() - i], tolerance));
  return absl::OkStatus();
}

absl::Status CheckDataSet(const std::shared_ptr<const Model>& opened,
                          const fs::path& set, int threads,
                          Tolerance tolerance) {
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<const Model> model,
                        ModelFor(set, opened));
  const Interface& interface = model->interface;
  WEFT_ASSIGN_OR_RETURN(
      const auto inputs,
      ReadNumbered(set, "input",
                   GroupsOf(interface.inputs, interface.input_groups),
                   interface.inputs));
  std::vector<Value> args;
  for (const std::vector<Tensor>& input : inputs)
    args.insert(args.end(), input.begin(), input.end());
  const absl::StatusOr<Value> outcome = model->new_context(threads)->Run(args);
  if (IsRunTimeRefusal(outcome.status()))
    return absl::UnimplementedError(outcome.status().message());
  WEFT_RETURN_IF_ERROR(outcome.status());

  const std::vector<PortGroup> groups =
      GroupsOf(interface.outputs, interface.output_groups);
  WEFT_ASSIGN_OR_RETURN(const auto expected,
                        ReadNumbered(set, "output", groups, interface.outputs));
  const std::vector<Tensor> results = TensorsIn(*outcome);
  size_t first = 0;
  for (size_t i = 0; i < groups.size(); first += groups[i++].port_count) {
    const List<Tensor> actual =
        List<Tensor>(results).subspan(first, groups[i].port_count);
    WEFT_RETURN_IF_ERROR(
        WithContext(CompareGroup(groups[i], actual, expected[i], tolerance),
                    absl::StrCat("output `", groups[i].name, "`")));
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
      const OpenedModel opened,
      OpenModel({{.path = FindWithExtension(folder, "model", ".onnx")}},
                options));
  for (const fs::path& set : sets) {
    WEFT_RETURN_IF_ERROR(
        WithContext(CheckDataSet(opened.model, set, options.threads, tolerance),
                    set.filename().string()));
  }
  return absl::OkStatus();
}

}  // namespace weft
