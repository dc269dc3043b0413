// Devices that this machine need not have: those that a JSON file describes,
// and generic ones. They can be compiled for, but not opened.

#ifndef WEFT_BACKENDS_OPENCL_DESCRIPTIONS_H_
#define WEFT_BACKENDS_OPENCL_DESCRIPTIONS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

std::vector<Device> GenericDevices();

// Whether `choice` ends with `.json` or starts with `generic-`.
bool IsDescription(std::string_view choice);

// The device that `choice` describes, or else the one that `FindDevice` gives.
absl::StatusOr<Device> DeviceToCompileFor(const std::string& choice);

// What to give `FindDevice`. Code for a described device runs on the default.
inline std::string ChoiceToRunOn(const std::string& choice) {
  return IsDescription(choice) ? "" : choice;
}

// As JSON. It holds all that the compiler asks of a device.
std::string DescriptionOf(const Device& device);

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_DESCRIPTIONS_H_
