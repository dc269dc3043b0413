#include "runtime/opencl/build.h"

#include <filesystem>
#include <functional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/cache_folder.h"
#include "runtime/system/file.h"

namespace weft::opencl {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMaxCacheBytes = uintmax_t{256} << 20;

std::string OptionsFor(const Device& device) {
  return absl::StrCat(
      "-cl-std=CL1.2 -w",
      device.rounds_correctly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

std::string Digest(std::string_view bytes) {
  constexpr size_t kDigits = 20;
  const std::string digits = absl::StrCat(std::hash<std::string_view>()(bytes));
  return std::string(kDigits - digits.size(), '0') + digits;
}

// A file holds the whole key, the digest of the binary, and the binary. One
// that cannot be read, trusted or written only costs a build.
class CacheEntry {
 public:
  CacheEntry(const std::string& folder, const Device& device,
             const std::string& source)
      : key_(absl::StrCat(device.platform, "\n", device.name, "\n",
                          device.driver, "\n", OptionsFor(device), "\n",
                          source)),
        path_(fs::path(folder) / Digest(key_)) {}

  std::string Read() const {
    const std::string contents = ReadFile(path_).value_or("");
    const size_t start = key_.size() + Digest("").size();
    if (contents.size() < start) return "";
    const std::string binary = contents.substr(start);
    return contents.starts_with(key_ + Digest(binary)) ? binary : "";
  }

  void Write(cl_program program) const {
    size_t size = 0;
    Loader().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size),
                              &size, nullptr);
    std::string binary(size, '\0');
    char* data = binary.data();
    if (Loader().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(data),
                                  &data, nullptr) != CL_SUCCESS)
      return;
    std::error_code ignored;
    fs::create_directories(path_.parent_path(), ignored);
    const std::string digest = Digest(binary);
    WriteFilesAtomically({{path_, {key_, digest, binary}}}).IgnoreError();
    PruneCacheFolder(path_.parent_path(), kMaxCacheBytes);
  }

 private:
  std::string key_;
  fs::path path_;
};

}  // namespace

absl::StatusOr<Device> Opened(Device device) {
  auto* const id = static_cast<cl_device_id>(device.id);
  cl_int code = CL_SUCCESS;
  OwnedContext context(
      Loader().clCreateContext(nullptr, 1, &id, nullptr, nullptr, &code));
  WEFT_RETURN_IF_ERROR(StatusOf(code, absl::StrCat("open ", device.name)));
  device.context = std::move(context);
  return device;
}

absl::StatusOr<OwnedProgram> BuildProgram(const Device& device,
                                          const std::string& source,
                                          const std::string& cache_folder) {
  cl_context context = ContextOf(device);
  auto* const id = static_cast<cl_device_id>(device.id);
  const auto builds = [&](const OwnedProgram& program) {
    return program && Loader().clBuildProgram(program.get(), 1, &id,
                                              OptionsFor(device).c_str(),
                                              nullptr, nullptr) == CL_SUCCESS;
  };
  const CacheEntry entry(cache_folder, device, source);
  if (const std::string binary = cache_folder.empty() ? "" : entry.Read();
      !binary.empty()) {
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    OwnedProgram program(Loader().clCreateProgramWithBinary(
        context, 1, &id, &size, &bytes, nullptr, nullptr));
    if (builds(program)) return program;
  }
  const char* text = source.c_str();
  cl_int code = CL_SUCCESS;
  OwnedProgram program(
      Loader().clCreateProgramWithSource(context, 1, &text, nullptr, &code));
  WEFT_RETURN_IF_ERROR(StatusOf(code, "make a program"));
  if (!builds(program)) {
    return absl::InternalError(
        absl::StrCat(device.name, " could not build the kernels:\n",
                     TextFrom(Loader().clGetProgramBuildInfo, program.get(), id,
                              CL_PROGRAM_BUILD_LOG)));
  }
  if (!cache_folder.empty()) entry.Write(program.get());
  return program;
}

}  // namespace weft::opencl
