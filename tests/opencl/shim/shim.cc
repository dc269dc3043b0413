// A layer of the OpenCL loader that makes the installed driver look and behave
// like a poorer device. It reports each limit, and enforces it.
//
//   export OPENCL_LAYERS=$PWD/bazel-bin/tests/opencl/shim/libshim.so
//   WEFT_SHIM='gpu no_f64 items=64' weft run model.onnx --target opencl
//
// A test gets that prefix from `OnShim`, in on_shim.h. The settings are:
//
//   gpu                a GPU with memory of its own, and the limits below
//   items=N            work-items in a group (1024)
//   kernel_items=N     work-items in a group of any kernel, once it is built
//   local_bytes=N      local memory (49152)
//   reserved_bytes=N   local memory that each built kernel takes beyond its own
//   parameter_bytes=N  the arguments of a kernel (4352)
//   buffer_bytes=N     the largest buffer
//   no_f64             a program that names `double` does not build
//   no_i64             the embedded profile, without 64-bit integers
//   flushes            subnormal `f32` operands and results become zero
//   inexact            `f32` division and square roots are up to 2.5 units off
//   unreported         the last two happen, though the device denies it
//   unavailable        no context can be made
//   no_compiler        no source can be built
//   big_endian         is only reported
//   device=N           only that device of its platform is changed; for two,
//                      set POCL_DEVICES='pthread pthread'
//   log=FILE           appends a line for each call: its name, and the bytes
//                      that it allocates or moves

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "tests/opencl/shim/inexact.h"

namespace weft::shim {
namespace {

// The driver, or the next layer.
const cl_icd_dispatch* next = nullptr;

using Settings = std::map<std::string, std::string, std::less<>>;

Settings ReadSettings() {
  constexpr std::string_view kNames =
      " gpu items kernel_items local_bytes parameter_bytes buffer_bytes no_f64"
      " no_i64 flushes inexact unreported unavailable no_compiler device log"
      " reserved_bytes big_endian ";
  const char* const text = std::getenv("WEFT_SHIM");
  std::istringstream words(text == nullptr ? "" : text);
  Settings settings;
  for (std::string word; words >> word;) {
    const std::string name = word.substr(0, word.find('='));
    if (kNames.find(" " + name + " ") == std::string_view::npos) {
      std::fprintf(stderr, "WEFT_SHIM has no setting `%s`\n", name.c_str());
      std::_Exit(2);
    }
    settings[name] = word.substr(word.find('=') + 1);
  }
  if (settings.contains("gpu")) {
    settings.insert({{"items", "1024"},
                     {"local_bytes", "49152"},
                     {"parameter_bytes", "4352"}});
  }
  return settings;
}

const Settings& AllSettings() {
  static const auto* const settings = new Settings(ReadSettings());
  return *settings;
}

template <class T, class Query, class... Subject>
T Ask(Query query, Subject... subject) {
  T value = {};
  query(subject..., sizeof(value), &value, nullptr);
  return value;
}

std::string AskText(cl_device_id device, cl_device_info what) {
  return Ask<std::array<char, 16384>>(next->clGetDeviceInfo, device, what)
      .data();
}

using Devices = std::array<cl_device_id, 16>;

cl_device_id DeviceOf(cl_context context) {
  return Ask<Devices>(next->clGetContextInfo, context, CL_CONTEXT_DEVICES)[0];
}

bool Has(cl_device_id device, std::string_view name) {
  if (!AllSettings().contains(name)) return false;
  const auto chosen = AllSettings().find("device");
  if (chosen == AllSettings().end()) return true;
  Devices devices = {};
  next->clGetDeviceIDs(
      Ask<cl_platform_id>(next->clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
      CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
  return devices.at(std::stoul(chosen->second)) == device;
}

std::optional<size_t> Limit(cl_device_id device, const std::string& name) {
  if (!Has(device, name)) return std::nullopt;
  return std::stoull(AllSettings().at(name));
}

std::optional<size_t> KernelItems(cl_device_id device) {
  const std::optional<size_t> items = Limit(device, "kernel_items");
  return items ? items : Limit(device, "items");
}

void Log(const char* call, size_t bytes) {
  if (!AllSettings().contains("log")) return;
  if (std::FILE* file = std::fopen(AllSettings().at("log").c_str(), "a")) {
    std::fprintf(file, "%s %zu\n", call, bytes);
    std::fclose(file);
  }
}

// Where the answer of a `clGet...Info` function goes.
struct Answer {
  cl_int Bytes(const void* data, size_t size) const {
    if (value != nullptr && room < size) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, data, size);
    if (written != nullptr) *written = size;
    return CL_SUCCESS;
  }
  template <class T>
  cl_int Is(T answer) const {
    return Bytes(&answer, sizeof(answer));
  }
  cl_int Text(const std::string& text) const {
    return Bytes(text.c_str(), text.size() + 1);
  }

  size_t room;
  void* value;
  size_t* written;
};

std::string Extensions(cl_device_id device) {
  std::istringstream all(AskText(device, CL_DEVICE_EXTENSIONS));
  std::string kept;
  for (std::string name; all >> name;) {
    if ((name.find("fp64") == std::string::npos || !Has(device, "no_f64")) &&
        (name.find("int64") == std::string::npos || !Has(device, "no_i64")))
      kept += name + " ";
  }
  return kept;
}

// Caches of built programs tell drivers apart by their versions.
std::string DriverVersion(cl_device_id device) {
  std::string version = AskText(device, CL_DRIVER_VERSION);
  for (const char* name : {"no_f64", "flushes", "inexact"}) {
    if (Has(device, name)) version.append(" ").append(name);
  }
  return version;
}

cl_device_fp_config FloatConfig(cl_device_id device) {
  auto config = Ask<cl_device_fp_config>(next->clGetDeviceInfo, device,
                                         CL_DEVICE_SINGLE_FP_CONFIG);
  if (Has(device, "unreported")) return config;
  if (Has(device, "flushes")) config &= ~CL_FP_DENORM;
  if (Has(device, "inexact")) config &= ~CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  return config;
}

// Empty where the driver's own answer stands.
std::optional<cl_int> Describe(cl_device_id device, cl_device_info what,
                               const Answer& answer) {
  const auto when = [&](const char* name, auto value) {
    return Has(device, name) ? std::optional(answer.Is(value)) : std::nullopt;
  };
  const auto limit = [&](const char* name) {
    return when(name, Limit(device, name).value_or(0));
  };
  switch (what) {
    case CL_DEVICE_TYPE:
      return when("gpu", cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return when("gpu", cl_bool{CL_FALSE});
    case CL_DEVICE_LOCAL_MEM_TYPE:
      return when("gpu", cl_device_local_mem_type{CL_LOCAL});
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
      return when("gpu", cl_uint{1});
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return limit("items");
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: {
      const size_t items = Limit(device, "items").value_or(0);
      return when("items", std::array{items, items, items});
    }
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return limit("local_bytes");
    case CL_DEVICE_MAX_PARAMETER_SIZE:
      return limit("parameter_bytes");
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return limit("buffer_bytes");
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return when("no_f64", cl_device_fp_config{0});
    case CL_DEVICE_AVAILABLE:
      return when("unavailable", cl_bool{CL_FALSE});
    case CL_DEVICE_ENDIAN_LITTLE:
      return when("big_endian", cl_bool{CL_FALSE});
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
      return when("no_compiler", cl_bool{CL_FALSE});
    case CL_DEVICE_PROFILE:
      return when("no_i64", std::to_array("EMBEDDED_PROFILE"));
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return answer.Is(FloatConfig(device));
    case CL_DEVICE_EXTENSIONS:
      return answer.Text(Extensions(device));
    case CL_DRIVER_VERSION:
      return answer.Text(DriverVersion(device));
    default:
      return std::nullopt;
  }
}

cl_int GetDeviceInfo(cl_device_id device, cl_device_info what, size_t room,
                     void* value, size_t* written) {
  const std::optional<cl_int> code =
      Describe(device, what, {room, value, written});
  return code ? *code
              : next->clGetDeviceInfo(device, what, room, value, written);
}

cl_ulong LocalBytes(cl_kernel kernel, cl_device_id device) {
  return Ask<cl_ulong>(next->clGetKernelWorkGroupInfo, kernel, device,
                       CL_KERNEL_LOCAL_MEM_SIZE) +
         Limit(device, "reserved_bytes").value_or(0);
}

cl_int GetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                              cl_kernel_work_group_info what, size_t room,
                              void* value, size_t* written) {
  const std::optional<size_t> items = KernelItems(device);
  if (what == CL_KERNEL_WORK_GROUP_SIZE && items)
    return Answer{room, value, written}.Is(*items);
  if (what == CL_KERNEL_LOCAL_MEM_SIZE)
    return Answer{room, value, written}.Is(LocalBytes(kernel, device));
  return next->clGetKernelWorkGroupInfo(kernel, device, what, room, value,
                                        written);
}

std::nullptr_t Fail(cl_int* code, cl_int reason) {
  if (code != nullptr) *code = reason;
  return nullptr;
}

cl_context CreateContext(const cl_context_properties* properties, cl_uint count,
                         const cl_device_id* devices,
                         void (*notify)(const char*, const void*, size_t,
                                        void*),
                         void* data, cl_int* code) {
  if (Has(devices[0], "unavailable"))
    return Fail(code, CL_DEVICE_NOT_AVAILABLE);
  return next->clCreateContext(properties, count, devices, notify, data, code);
}

cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes,
                    void* host, cl_int* code) {
  if (bytes > Limit(DeviceOf(context), "buffer_bytes").value_or(bytes))
    return Fail(code, CL_INVALID_BUFFER_SIZE);
  return next->clCreateBuffer(context, flags, bytes, host, code);
}

cl_program CreateProgramWithSource(cl_context context, cl_uint count,
                                   const char** texts, const size_t* lengths,
                                   cl_int* code) {
  std::string source;
  for (cl_uint i = 0; i < count; ++i) {
    const bool has_length = lengths != nullptr && lengths[i] != 0;
    source.append(texts[i], has_length ? lengths[i] : std::strlen(texts[i]));
  }
  cl_device_id device = DeviceOf(context);
  if (Has(device, "no_f64"))
    source.insert(0,
                  "#pragma GCC poison double double2 double3 double4 "
                  "double8 double16 cl_khr_fp64\n#line 1\n");
  if (Has(device, "inexact")) source = WithInexactDivision(source);
  const char* text = source.c_str();
  return next->clCreateProgramWithSource(context, 1, &text, nullptr, code);
}

cl_int BuildProgram(cl_program program, cl_uint count,
                    const cl_device_id* devices, const char* given,
                    void (*notify)(cl_program, void*), void* data) {
  cl_device_id device = DeviceOf(
      Ask<cl_context>(next->clGetProgramInfo, program, CL_PROGRAM_CONTEXT));
  size_t source_bytes = 0;
  next->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &source_bytes);
  if (Has(device, "no_compiler") && source_bytes > 1)
    return CL_COMPILER_NOT_AVAILABLE;
  std::string options = given == nullptr ? "" : given;
  if ((FloatConfig(device) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) == 0 &&
      options.find("correctly-rounded") != std::string::npos)
    return CL_INVALID_BUILD_OPTIONS;
  if (Has(device, "flushes")) options += " -cl-denorms-are-zero";
  if (Has(device, "no_f64")) options += " -cl-single-precision-constant";
  return next->clBuildProgram(program, count, devices, options.c_str(), notify,
                              data);
}

// The size of each argument that has been set.
class Arguments {
 public:
  static Arguments& Get() {
    static auto* const arguments = new Arguments;
    return *arguments;
  }

  void Set(cl_kernel kernel, cl_uint index, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    sizes_[{kernel, index}] = bytes;
  }

  size_t BytesOf(cl_kernel kernel) {
    const auto count =
        Ask<cl_uint>(next->clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    const std::scoped_lock lock(mutex_);
    size_t total = 0;
    for (cl_uint i = 0; i < count; ++i) total += sizes_[{kernel, i}];
    return total;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<cl_kernel, cl_uint>, size_t> sizes_;
};

cl_int SetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes,
                    const void* value) {
  Arguments::Get().Set(kernel, index,
                       value == nullptr ? sizeof(cl_mem) : bytes);
  return next->clSetKernelArg(kernel, index, bytes, value);
}

cl_int EnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                            cl_uint rank, const size_t* offset,
                            const size_t* global, const size_t* local,
                            cl_uint count, const cl_event* after,
                            cl_event* event) {
  auto* const device =
      Ask<cl_device_id>(next->clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  size_t items = 1;
  for (cl_uint i = 0; local != nullptr && i < rank; ++i) items *= local[i];
  if (items > KernelItems(device).value_or(items))
    return CL_INVALID_WORK_GROUP_SIZE;
  const cl_ulong local_bytes = LocalBytes(kernel, device);
  const size_t arguments = Arguments::Get().BytesOf(kernel);
  if (local_bytes > Limit(device, "local_bytes").value_or(local_bytes) ||
      arguments > Limit(device, "parameter_bytes").value_or(arguments))
    return CL_OUT_OF_RESOURCES;
  return next->clEnqueueNDRangeKernel(queue, kernel, rank, offset, global,
                                      local, count, after, event);
}

cl_icd_dispatch layer = {};

// Logs the calls of an entry of `layer`. The argument at `kBytes`, if that is
// not 0, is a number of bytes.
template <auto kEntry, size_t kBytes, class Result, class... Args>
void LogCalls(const char* name, Result (*function)(Args...)) {
  static const char* const logged_name = name;
  static const auto logged = function;
  layer.*kEntry = [](Args... args) {
    size_t bytes = 0;
    if constexpr (kBytes != 0) bytes = std::get<kBytes>(std::tie(args...));
    Log(logged_name, bytes);
    return logged(args...);
  };
}

void FillLayer() {
  layer.clGetDeviceInfo = GetDeviceInfo;
  layer.clGetKernelWorkGroupInfo = GetKernelWorkGroupInfo;
  layer.clCreateContext = CreateContext;
  layer.clCreateBuffer = CreateBuffer;
  layer.clCreateProgramWithSource = CreateProgramWithSource;
  layer.clBuildProgram = BuildProgram;
  layer.clSetKernelArg = SetKernelArg;
  layer.clEnqueueNDRangeKernel = EnqueueNDRangeKernel;
#define WEFT_LOG(name, bytes)              \
  LogCalls<&cl_icd_dispatch::name, bytes>( \
      #name, layer.name != nullptr ? layer.name : next->name)
  WEFT_LOG(clBuildProgram, 0);
  WEFT_LOG(clCreateBuffer, 2);
  WEFT_LOG(clCreateContext, 0);
  WEFT_LOG(clCreateKernel, 0);
  WEFT_LOG(clEnqueueCopyBuffer, 5);
  WEFT_LOG(clEnqueueFillBuffer, 5);
  WEFT_LOG(clEnqueueMapBuffer, 5);
  WEFT_LOG(clEnqueueNDRangeKernel, 0);
  WEFT_LOG(clEnqueueReadBuffer, 4);
  WEFT_LOG(clEnqueueWriteBuffer, 4);
  WEFT_LOG(clFinish, 0);
  WEFT_LOG(clReleaseMemObject, 0);
  WEFT_LOG(clSetKernelArg, 0);
#undef WEFT_LOG
}

}  // namespace
}  // namespace weft::shim

// NOLINTBEGIN(readability-*): the loader's header gives these names.
[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info what,
                                                     size_t room, void* value,
                                                     size_t* written) {
  if (what != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return weft::shim::Answer{room, value, written}.Is(
      cl_layer_api_version{CL_LAYER_API_VERSION_100});
}

[[gnu::visibility("default")]] cl_int clInitLayer(
    cl_uint /*count*/, const cl_icd_dispatch* target, cl_uint* layer_count,
    const cl_icd_dispatch** layer) {
  weft::shim::next = target;
  weft::shim::FillLayer();
  *layer_count = sizeof(cl_icd_dispatch) / sizeof(void*);
  *layer = &weft::shim::layer;
  return CL_SUCCESS;
}
// NOLINTEND(readability-*)
