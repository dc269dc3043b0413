#include "frontends/onnx/file/external_data.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include "frontends/onnx/errors.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft::onnx_import {
namespace {

namespace fs = std::filesystem;

bool IsInside(const fs::path& file, const fs::path& folder) {
  return !folder.empty() &&
         std::ranges::mismatch(folder, file).in1 == folder.end();
}

absl::StatusOr<fs::path> Resolve(const std::string& model_path,
                                 const std::string& location) {
  const auto refuse = [&](std::string_view reason) {
    return Invalid("the external data ", Quote(location), " ", reason);
  };
  if (location.empty() || location.find('\0') != std::string::npos) {
    return refuse("is no file name");
  }
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || *relative.begin() == "..") {
    return refuse("is outside the model's folder");
  }
  std::error_code error;
  const fs::path folder = fs::absolute(model_path, error).parent_path();
  fs::path file = fs::canonical(folder / relative, error);
  if (error) return refuse("cannot be opened: " + error.message());
  // In a download cache, the model and its data are both links into one store.
  if (!IsInside(file, fs::canonical(folder, error)) &&
      !IsInside(file, fs::canonical(model_path, error).parent_path())) {
    return refuse("is outside the model's folder");
  }
  if (!fs::is_regular_file(file, error)) return refuse("is not a regular file");
  return file;
}

bool HoldsGitLfsPointer(std::ifstream& stream) {
  std::array<char, 1024> head;
  stream.read(head.data(), head.size());
  const auto count = static_cast<size_t>(stream.gcount());
  stream.clear();
  return count < head.size() && IsGitLfsPointer({head.data(), count});
}

}  // namespace

absl::StatusOr<Tensor> ReadExternalData(const ModelOrigin& origin,
                                        const ExternalData& where, DType dtype,
                                        Extents shape) {
  if (origin.bytes && !fs::path(origin.path).has_parent_path()) {
    return Invalid(
        "the external data ", Quote(where.location),
        " cannot be found from a model in memory; give the model's path");
  }
  WEFT_ASSIGN_OR_RETURN(const fs::path file,
                        Resolve(origin.path, where.location));
  if (origin.before_reading)
    origin.before_reading(fs::path(origin.path).parent_path() /
                          fs::path(where.location).lexically_normal());
  WEFT_ASSIGN_OR_RETURN(const uint64_t bytes, CheckedByteSize(dtype, shape));
  const std::string name = "the external data " + Quote(where.location);
  if (where.length.value_or(bytes) != bytes) {
    return Invalid(FormatTensorType(dtype, shape), " needs ", bytes,
                   " bytes, but ", name, " is given a length of ",
                   *where.length);
  }
  std::error_code error;
  const uint64_t size = fs::file_size(file, error);
  std::ifstream stream(file, std::ios::binary);
  if (error || !stream) return Invalid(name, " cannot be read");
  if (HoldsGitLfsPointer(stream)) {
    return Invalid(name, " is a Git LFS pointer; fetch it with `git lfs pull`");
  }
  if (where.offset > size || bytes > size - where.offset) {
    return Invalid(name, " is truncated: it has ", size, " bytes, but ", bytes,
                   " are needed from offset ", where.offset);
  }
  WEFT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape));
  stream.seekg(static_cast<std::streamoff>(where.offset));
  if (!stream.read(tensor.data_as<char>(), tensor.byte_size())) {
    return Invalid(name, " cannot be read");
  }
  return tensor;
}

}  // namespace weft::onnx_import
