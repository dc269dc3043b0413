#include "tools/devices_command.h"

#include "absl/strings/str_cat.h"
#include "backends/opencl/descriptions.h"
#include "runtime/opencl/devices.h"
#include "runtime/status_macros.h"

namespace weft {

absl::Status DevicesCommand(const std::string& choice, Console& console) {
  if (!choice.empty()) {
    WEFT_ASSIGN_OR_RETURN(const opencl::Device device,
                          opencl::DeviceToCompileFor(choice));
    console.Print(opencl::DescriptionOf(device));
    return absl::OkStatus();
  }
  const absl::StatusOr<opencl::Device> usual = opencl::FindDevice("");
  int position = 0;
  for (const opencl::Device& device : opencl::AllDevices()) {
    console.Print(absl::StrCat(
        position++, ": ", device.name,
        usual.ok() && device.id == usual->id ? " (default)" : "", "\n   ",
        device.platform, "; ", device.driver, "\n   ",
        device.is_cpu ? "CPU" : "GPU", ", ", device.max_items,
        " work-items and ", device.local_bytes >> 10,
        " KiB in a group, buffers up to ", device.max_buffer_bytes >> 20,
        " MiB, ", device.has_f64 ? "with" : "no", " f64\n"));
    if (!device.obstacle.empty())
      console.Print(
          absl::StrCat("   cannot be used, since ", device.obstacle, "\n"));
  }
  return usual.status();
}

}  // namespace weft
