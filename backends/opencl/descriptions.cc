#include "backends/opencl/descriptions.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft::opencl {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t kKiB = 1024;

// What OpenCL 1.2 promises of every device of the full profile.
Device Minimum() {
  return {.name = "generic-minimum",
          .max_items = 1,
          .local_bytes = 32 * kKiB,
          .max_parameter_bytes = 1024};
}

// Calls `visit` with each key, its field, and for a number, its range.
void ForEachField(auto& device, const auto& visit) {
  visit("name", device.name);
  visit("is_cpu", device.is_cpu);
  visit("has_f64", device.has_f64);
  visit("rounds_correctly", device.rounds_correctly);
  visit("has_subnormals", device.has_subnormals);
  visit("max_items", device.max_items, 1, INT32_MAX);
  visit("local_bytes", device.local_bytes, 0, INT64_MAX);
  visit("max_parameter_bytes", device.max_parameter_bytes, 256, INT32_MAX);
  visit("vector_bytes", device.vector_bytes, 4, 64);
}

// These give what the value should have been, or nothing if it is that.
std::string Take(const Json& value, std::string& field) {
  if (!value.is_string()) return "a string";
  field = value.get<std::string>();
  return "";
}

std::string Take(const Json& value, bool& field) {
  if (!value.is_boolean()) return "true or false";
  field = value.get<bool>();
  return "";
}

std::string Take(const Json& value, auto& field, int64_t least, int64_t most) {
  const int64_t number = value.is_number_integer() ? value.get<int64_t>() : -1;
  if (number < least || number > most)
    return absl::StrCat("a whole number from ", least, " to ", most);
  value.get_to(field);
  return "";
}

absl::StatusOr<Device> ReadDescription(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const auto error = [&](const auto&... pieces) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": ", pieces...,
        "; `weft devices generic-minimum` prints a device's description"));
  };
  Json json;
  try {
    // No value nests, and a deep one would overflow the stack when it is moved.
    json = Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
      return depth <= 1;
    });
  } catch (const Json::exception& wrong) {
    const std::string_view reason = wrong.what();
    return error(reason.substr(reason.find(' ') + 1));
  }
  if (!json.is_object()) return error("expected a JSON object");
  Device device = Minimum();
  device.name = path;
  absl::Status status;
  ForEachField(device, [&](const char* key, auto& field, auto... range) {
    if (!json.contains(key)) return;
    const std::string expected = Take(json[key], field, range...);
    if (!expected.empty())
      status.Update(error("`", key, "` must be ", expected));
    json.erase(key);
  });
  WEFT_RETURN_IF_ERROR(status);
  if (!json.empty()) return error("a device has no `", json.begin().key(), "`");
  if (!std::has_single_bit<unsigned>(device.vector_bytes))
    return error("`vector_bytes` must be a power of two");
  return device;
}

}  // namespace

// Each has the limits that the driver of one GPU reports, in published output
// of `clinfo` or its like.
std::vector<Device> GenericDevices() {
  return {// GeForce 940M.
          {.name = "generic-nvidia",
           .has_f64 = true,
           .rounds_correctly = true,
           .has_subnormals = true,
           .max_items = 1024,
           .local_bytes = 48 * kKiB,
           .max_parameter_bytes = 4352},
          // Carrizo.
          {.name = "generic-amd",
           .has_f64 = true,
           .rounds_correctly = true,
           .max_items = 256,
           .local_bytes = 32 * kKiB,
           .max_parameter_bytes = 1024},
          // Intel Graphics 0x46a6.
          {.name = "generic-intel",
           .has_subnormals = true,
           .max_items = 512,
           .local_bytes = 64 * kKiB,
           .max_parameter_bytes = 2048},
          // Mali-G72.
          {.name = "generic-mali",
           .has_subnormals = true,
           .max_items = 384,
           .local_bytes = 32 * kKiB,
           .max_parameter_bytes = 1024,
           .vector_bytes = 16},
          // Adreno 650.
          {.name = "generic-adreno",
           .max_items = 1024,
           .local_bytes = 32 * kKiB,
           .max_parameter_bytes = 1024},
          Minimum()};
}

bool IsDescription(std::string_view choice) {
  return choice.ends_with(".json") || choice.starts_with("generic-");
}

absl::StatusOr<Device> DeviceToCompileFor(const std::string& choice) {
  if (!IsDescription(choice)) return FindDevice(choice);
  if (choice.ends_with(".json")) return ReadDescription(choice);
  const std::vector<Device> devices = GenericDevices();
  const auto found = std::ranges::find(devices, choice, &Device::name);
  if (found != devices.end()) return *found;
  const auto append = [](std::string* out, const Device& device) {
    *out += device.name;
  };
  return absl::NotFoundError(
      absl::StrCat("there is no device `", choice, "`; the generic ones are ",
                   absl::StrJoin(devices, ", ", append)));
}

std::string DescriptionOf(const Device& device) {
  Json json;
  ForEachField(device, [&](const char* key, const auto& field, auto...) {
    json[key] = field;
  });
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace weft::opencl
