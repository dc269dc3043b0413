#include "driver/variants/call_shapes.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontends/onnx/file/value_type.h"

namespace weft {
namespace {

// Enough for a flag, a sampling rate or a shape.
constexpr int64_t kMostElementsFollowed = 8;

// The second axis of such a port is the rank of a sequence's items.
bool HoldsShapes(const Interface& interface, const Port& port) {
  return std::ranges::any_of(
      interface.input_groups, [&](const PortGroup& group) {
        return group.port_count > 1 &&
               port.name ==
                   absl::StrCat(group.name, onnx_import::kShapesSuffix);
      });
}

std::vector<DeclaredSize> SizesOf(const Port& port) {
  std::vector<DeclaredSize> sizes;
  for (const Port::Dim& dim : port.dims.value_or(std::vector<Port::Dim>()))
    sizes.push_back(dim.size >= 0 ? DeclaredSize(dim.size)
                                  : DeclaredSize(dim.name));
  return sizes;
}

absl::Status Misfit(const Port& port, const Tensor& given) {
  const auto append = [](std::string* out, const DeclaredSize& size) {
    std::visit([&](const auto& each) { absl::StrAppend(out, each); }, size);
  };
  return absl::InvalidArgumentError(absl::StrCat(
      "the input `", port.name, "` must be ", DTypeName(port.dtype), "[",
      port.dims ? absl::StrJoin(SizesOf(port), ", ", append) : "..",
      "], but is ", FormatTensorType(given.dtype(), given.shape())));
}

}  // namespace

DeclaredShapes ShapesOf(const Interface& interface) {
  DeclaredShapes shapes;
  for (const Port& port : interface.inputs) shapes[port.name] = SizesOf(port);
  return shapes;
}

absl::StatusOr<DeclaredShapes> ShapesFor(const Interface& interface,
                                         absl::Span<const Tensor> inputs) {
  DeclaredShapes shapes;
  std::map<std::string, std::vector<int64_t>> sizes_of_names;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = interface.inputs[i];
    const Extents given = inputs[i].shape();
    std::vector<DeclaredSize>& sizes = shapes[port.name] =
        port.dims ? SizesOf(port) : std::vector<DeclaredSize>(given.size(), "");
    if (sizes.size() != given.size() || port.dtype != inputs[i].dtype())
      return Misfit(port, inputs[i]);
    if (given.size() == 2 && HoldsShapes(interface, port)) sizes[1] = given[1];
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      auto* const name = std::get_if<std::string>(&sizes[axis]);
      if (name == nullptr && std::get<int64_t>(sizes[axis]) != given[axis])
        return Misfit(port, inputs[i]);
      if (name == nullptr || name->empty()) continue;
      std::vector<int64_t>& seen = sizes_of_names[*name];
      const size_t turn = std::ranges::find(seen, given[axis]) - seen.begin();
      if (turn == seen.size()) seen.push_back(given[axis]);
      name->append(turn, '\'');
    }
  }
  return shapes;
}

DeclaredShapes ExactShapes(const Interface& interface,
                           absl::Span<const Tensor> inputs) {
  DeclaredShapes shapes;
  for (size_t i = 0; i < inputs.size(); ++i)
    shapes[interface.inputs[i].name] = {inputs[i].shape().begin(),
                                        inputs[i].shape().end()};
  return shapes;
}

absl::Status AssumeAsIn(const Interface& interface,
                        absl::Span<const Tensor> inputs, OnnxSource& source,
                        const BeforeReading& before_reading) {
  OnnxSource exact = source;
  exact.dims.clear();
  exact.shapes = ExactShapes(interface, inputs);
  for (size_t i = 0; i < inputs.size() && interface.input_groups.empty(); ++i) {
    if (IsFloat(inputs[i].dtype()) || inputs[i].size() > kMostElementsFollowed)
      continue;
    const std::string& name = interface.inputs[i].name;
    exact.constants[name] = inputs[i];
    exact.shapes.erase(name);
    exact.fed.erase(name);
  }
  // The wrong branch may give a rank that the rest of the graph cannot take.
  absl::Status first_error;
  for (const bool guess : {false, true}) {
    exact.guess = guess;
    absl::StatusOr<ImportedOnnx> imported =
        ImportOnnxFrom(exact, before_reading);
    first_error.Update(imported.ok() ? imported->needs_call
                                     : imported.status());
    if (!imported.ok() || !imported->needs_call.ok()) continue;
    source.assumed.merge(imported->outcomes);
    source.guess = false;
    return absl::OkStatus();
  }
  return first_error;
}

}  // namespace weft
