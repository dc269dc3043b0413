#include "driver/library.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "analysis/expanded_size.h"
#include "backends/llvm/archive.h"
#include "backends/llvm/linker.h"
#include "driver/c_header.h"
#include "driver/compile.h"
#include "driver/file_extension.h"
#include "driver/interface.h"
#include "driver/model.h"
#include "ir/walk.h"
#include "runtime/state.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

bool IsIdentifierByte(char byte) {
  return absl::ascii_isalnum(byte) || byte == '_';
}

// `model-v2.so` gives `model_v2`.
std::string NameFromPath(const std::filesystem::path& path) {
  std::string name = path.stem();
  std::ranges::replace_if(name, std::not_fn(IsIdentifierByte), '_');
  return absl::ascii_isdigit(name[0]) ? "model_" + name : name;
}

// The user named only the library, so a header of their own must survive.
absl::Status CheckMayReplace(const std::string& header_path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(header_path, ignored))
    return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const std::string text, ReadFile(header_path));
  if (text.empty() || IsModelHeader(text)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the library's header would replace ", header_path,
                   ", which Weft did not write: remove it, or give the library "
                   "another name"));
}

// A library has no way to register what these name.
absl::Status CheckSelfContained(const Module& module) {
  absl::Status status;
  for (const auto& [name, function] : module.entries()) {
    Walk<Sharing::kDag>(function, [&](const Node& node) {
      if (node.Is<Extern>() ||
          (node.Is<Alloc>() && node.As<Alloc>().allocator())) {
        status.Update(UnsupportedAt(
            node.span().known() ? node.span() : function.span(),
            "a library cannot use an external function or a named allocator; "
            "write the function as a formula, an element or a kernel, or "
            "compile the model in the program that registers it"));
      }
    });
  }
  return status;
}

// The external functions that an op calls show once it is lowered.
absl::StatusOr<Image> CompileSelfContained(Module module,
                                           std::string_view entry,
                                           const CompileOptions& options) {
  absl::Status status;
  CompileOptions watched = options;
  watched.pipeline.after_pass = [&](std::string_view pass, const Module& after,
                                    double seconds) {
    if (pass == "lower-ops") status.Update(CheckSelfContained(after));
    if (options.pipeline.after_pass)
      options.pipeline.after_pass(pass, after, seconds);
  };
  absl::StatusOr<Image> image =
      internal::CompileToImage(std::move(module), entry, watched);
  WEFT_RETURN_IF_ERROR(status);
  return image;
}

}  // namespace

absl::Status WriteLibrary(Module module, std::string_view entry,
                          const CompileOptions& options,
                          const std::string& path, std::string_view name) {
  const bool is_shared = IsLibraryPath(path);
  const std::filesystem::path file = path;
  if (!file.has_extension() || !(is_shared || HasExtension(path, ".a")))
    return absl::InvalidArgumentError(absl::StrCat(
        "a library's file is a name followed by .so or .a, unlike ", path));
  if (options.target == Target::kInterp)
    return absl::InvalidArgumentError(
        "a library is for the target cpu or opencl");
  const std::string prefix =
      name.empty() ? NameFromPath(file) : std::string(name);
  if (!std::ranges::all_of(prefix, IsIdentifierByte) ||
      absl::ascii_isdigit(prefix[0]))
    return absl::InvalidArgumentError(
        absl::StrCat("the name `", prefix, "` is no C identifier"));
  const std::string header_path =
      std::filesystem::path(file).replace_extension(".h");
  WEFT_RETURN_IF_ERROR(CheckMayReplace(header_path));
  if (module.Find(entry) == nullptr)
    return ErrorAt(Span(), "there is no function @", entry);
  internal::KeepOnlyEntry(module, entry);
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  WEFT_RETURN_IF_ERROR(CheckSelfContained(module));
  const Interface interface = DescribeInterface(*module.Find(entry));
  if (!interface.obstacle.empty())
    return UnsupportedAt(module.Find(entry)->span(), interface.obstacle);

  WEFT_ASSIGN_OR_RETURN(
      Image image, CompileSelfContained(std::move(module), entry, options));
  const bool has_device_code = image.device_code.has_value();
  const std::string architecture = image.machine_code.needs.architecture;
  WEFT_ASSIGN_OR_RETURN(const std::string archive,
                        MakeArchive(std::move(image), prefix));
  std::string linked;
  if (is_shared) {
    WEFT_ASSIGN_OR_RETURN(
        linked, LinkSharedLibrary(
                    archive, {architecture, prefix, file.filename().native(),
                              has_device_code}));
  }
  const std::string header = CHeaderFor(WithoutStatePorts(interface), prefix);
  return WriteFilesAtomically(
      {{header_path, {header}},
       {path, {is_shared ? linked : archive}, is_shared}});
}

}  // namespace weft
