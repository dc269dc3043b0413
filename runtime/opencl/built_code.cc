#include "runtime/opencl/built_code.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/opencl/build.h"
#include "runtime/status_macros.h"
#include "runtime/system/large_stack.h"

namespace weft::opencl {
namespace {

constexpr std::string_view kRemedy =
    "; compile it again for this device, or for the description that `weft "
    "devices N` prints of it";

absl::Status CheckNeeds(const Device& device, const DeviceCode& code) {
  const auto lacks = [&](std::string_view what) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the model needs ", what, ", which ", device.name, " lacks", kRemedy));
  };
  if (code.needs_subnormals && !device.has_subnormals)
    return lacks("subnormal floats");
  if (code.needs_f64 && !device.has_f64) return lacks("f64");
  if (code.needs_exact_division && !device.rounds_correctly)
    return lacks("correctly rounded division and square roots");
  if (code.parameter_bytes > device.max_parameter_bytes) {
    return lacks(absl::StrCat("room for ", code.parameter_bytes,
                              " bytes of a kernel's arguments"));
  }
  return absl::OkStatus();
}

// Defines the macros of device_code.h for groups of up to `most` work-items.
std::string TakingTurns(int64_t most) {
  return absl::StrCat("#define WEFT_MOST ", most, R"(
#define WEFT_TURNS(items) ((items - 1)/WEFT_MOST + 1)
#define WEFT_TURN turn
#define WEFT_EACH_TURN(items) \
  for (int turn = 0, item = get_local_id(0); item < items; ++turn, item += WEFT_MOST)
#define reqd_work_group_size(x, y, z) \
  reqd_work_group_size((x < WEFT_MOST ? x : WEFT_MOST), y, z)
)");
}

// How many work-items the stage may have in a group, as `program` has it.
absl::StatusOr<int64_t> ItemsAllowed(const Device& device, cl_program program,
                                     const Stage& stage) {
  WEFT_ASSIGN_OR_RETURN(const OwnedKernel kernel,
                        NewKernel(program, stage.name));
  const auto ask = [&](cl_kernel_work_group_info what, auto& answer) {
    return StatusOf(Loader().clGetKernelWorkGroupInfo(
                        kernel.get(), static_cast<cl_device_id>(device.id),
                        what, sizeof(answer), &answer, nullptr),
                    "ask for a kernel's limits");
  };
  size_t items = 0;
  cl_ulong local_bytes = 0;
  WEFT_RETURN_IF_ERROR(ask(CL_KERNEL_WORK_GROUP_SIZE, items));
  WEFT_RETURN_IF_ERROR(ask(CL_KERNEL_LOCAL_MEM_SIZE, local_bytes));
  if (std::cmp_greater(local_bytes, device.local_bytes)) {
    return absl::OutOfRangeError(absl::StrCat(
        stage.name, " needs ", local_bytes, " bytes of local memory, but ",
        device.name, " has ", device.local_bytes, kRemedy));
  }
  return std::max<int64_t>(items, 1);
}

// Each round builds all the source, and serves the stages that then fit.
absl::Status BuildStages(const Device& device, const std::string& cache_folder,
                         BuiltCode& built) {
  std::vector<Stage*> waiting;
  for (DeviceKernel& kernel : built.code.kernels) {
    for (Stage& stage : kernel.stages) waiting.push_back(&stage);
  }
  // A driver need not even build a group that is too large for the device.
  int64_t most = device.max_items;
  while (!waiting.empty()) {
    for (Stage* stage : waiting) {
      if (stage->items > most) stage->items = built.most_items = most;
    }
    WEFT_ASSIGN_OR_RETURN(
        const std::shared_ptr<_cl_program> program,
        BuildProgram(device,
                     (built.most_items == most ? TakingTurns(most) : "") +
                         built.code.source,
                     cache_folder));
    most = 1;
    for (Stage* stage : std::exchange(waiting, {})) {
      WEFT_ASSIGN_OR_RETURN(const int64_t allowed,
                            ItemsAllowed(device, program.get(), *stage));
      built.programs[stage->name] = program;
      if (stage->items <= allowed) continue;
      waiting.push_back(stage);
      most = std::max<int64_t>(most, std::bit_floor<uint64_t>(allowed));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<BuiltCode> BuildCode(const Device& device, DeviceCode code,
                                    const std::string& cache_folder) {
  WEFT_RETURN_IF_ERROR(CheckNeeds(device, code));
  BuiltCode built = {std::move(code), cache_folder};
  WEFT_RETURN_IF_ERROR(CallWithStackRoom(kDriverStackBytes, [&] {
    return BuildStages(device, cache_folder, built);
  }));
  return built;
}

bool LacksLocalMemory(const absl::Status& status) {
  return absl::IsOutOfRange(status);
}

absl::StatusOr<OwnedKernel> NewKernel(cl_program program,
                                      const std::string& name) {
  cl_int code = CL_SUCCESS;
  OwnedKernel kernel(Loader().clCreateKernel(program, name.c_str(), &code));
  WEFT_RETURN_IF_ERROR(StatusOf(code, "find the kernel " + name));
  return kernel;
}

}  // namespace weft::opencl
