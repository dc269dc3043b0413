#include "runtime/opencl/devices.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "runtime/opencl/api.h"
#include "runtime/status_macros.h"
#include "runtime/system/large_stack.h"

namespace weft::opencl {
namespace {

template <class T>
T Ask(cl_device_id device, cl_device_info what) {
  T value = {};
  Loader().clGetDeviceInfo(device, what, sizeof(value), &value, nullptr);
  return value;
}

std::string ObstacleOf(cl_device_id id) {
  const auto says = [&](cl_device_info what, std::string_view part) {
    return absl::StrContains(TextFrom(Loader().clGetDeviceInfo, id, what),
                             part);
  };
  if (!Ask<cl_bool>(id, CL_DEVICE_AVAILABLE)) return "it is not available";
  if (!Ask<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE))
    return "it has no compiler";
  if (says(CL_DEVICE_VERSION, "OpenCL 1.0") ||
      says(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.0") ||
      says(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1"))
    return "its OpenCL C is older than 1.2";
  if (!Ask<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE)) return "it is big-endian";
  if (!says(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE")) return "";
  // The embedded profile makes these optional.
  if (!says(CL_DEVICE_EXTENSIONS, "cles_khr_int64"))
    return "it has no 64-bit integers";
  const auto floats = Ask<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  if ((floats & CL_FP_INF_NAN) == 0) return "it has no infinities or NaN";
  if ((floats & CL_FP_ROUND_TO_NEAREST) == 0)
    return "it cannot round to nearest";
  return "";
}

Device Describe(cl_platform_id platform, cl_device_id id) {
  const auto floats = Ask<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  const size_t along_x =
      Ask<std::array<size_t, 16>>(id, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0];
  return {
      .id = id,
      .name = TextFrom(Loader().clGetDeviceInfo, id, CL_DEVICE_NAME),
      .platform =
          TextFrom(Loader().clGetPlatformInfo, platform, CL_PLATFORM_NAME),
      .driver = absl::StrCat(
          TextFrom(Loader().clGetDeviceInfo, id, CL_DEVICE_VERSION),
          ", driver ",
          TextFrom(Loader().clGetDeviceInfo, id, CL_DRIVER_VERSION)),
      .obstacle = ObstacleOf(id),
      .is_cpu = (Ask<cl_device_type>(id, CL_DEVICE_TYPE) &
                 (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR)) == 0,
      .has_f64 = Ask<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
      .rounds_correctly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
      .has_subnormals = (floats & CL_FP_DENORM) != 0,
      .max_items = static_cast<int64_t>(
          std::min(along_x, Ask<size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE))),
      .local_bytes = Ask<cl_long>(id, CL_DEVICE_LOCAL_MEM_SIZE),
      .max_buffer_bytes = Ask<cl_long>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .max_parameter_bytes =
          static_cast<int64_t>(Ask<size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE)),
      .vector_bytes =
          4 *
          std::clamp(Ask<cl_int>(id, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT), 1,
                     16)};
}

std::vector<Device> Enumerate() {
  cl_uint count = 0;
  if (!Loader().is_loaded ||
      Loader().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS)
    return {};
  std::vector<cl_platform_id> platforms(count);
  Loader().clGetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<Device> devices;
  for (cl_platform_id platform : platforms) {
    if (Loader().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr,
                                &count) != CL_SUCCESS)
      continue;
    std::vector<cl_device_id> ids(count);
    Loader().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(),
                            nullptr);
    for (cl_device_id id : ids) devices.push_back(Describe(platform, id));
  }
  return devices;
}

}  // namespace

// Nothing is kept, since a library that is unloaded would leak it.
std::vector<Device> AllDevices() {
  // Some drivers cannot start up on two threads at once.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::vector<Device> devices;
  CallWithStackRoom(kDriverStackBytes, [&] {
    devices = Enumerate();
    return absl::OkStatus();
  }).IgnoreError();
  return devices;
}

absl::StatusOr<Device> FindDevice(std::string_view choice) {
  WEFT_RETURN_IF_ERROR(CheckNotForked());
  const std::vector<Device> devices = AllDevices();
  if (!Loader().is_loaded)
    return absl::NotFoundError(
        "there is no OpenCL device, since libOpenCL.so.1 cannot be opened: "
        "install "
        "a loader and a driver, such as Debian's ocl-icd-libopencl1 and "
        "pocl-opencl-icd");
  if (devices.empty())
    return absl::NotFoundError(
        "there is no OpenCL device: install a driver, such as Debian's "
        "pocl-opencl-icd");
  size_t position = 0;
  const bool is_number = absl::SimpleAtoi(choice, &position);
  std::vector<Device> named;
  for (size_t i = 0; i < devices.size(); ++i) {
    if (is_number ? i == position
                  : absl::StrContains(absl::AsciiStrToLower(devices[i].name),
                                      absl::AsciiStrToLower(choice)))
      named.push_back(devices[i]);
  }
  if (named.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "there is no OpenCL device `", choice, "`; `weft devices` lists them"));
  }
  const Device& best =
      *std::ranges::min_element(named, {}, [&](const Device& device) {
        return std::pair(!device.obstacle.empty(),
                         choice.empty() && device.is_cpu);
      });
  if (best.obstacle.empty()) return best;
  return absl::NotFoundError(absl::StrCat(
      "the OpenCL device ", best.name, " cannot be used, since ", best.obstacle,
      choice.empty()
          ? "; install another driver, such as Debian's pocl-opencl-icd"
          : "; `weft devices` lists the others"));
}

}  // namespace weft::opencl
