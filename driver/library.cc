#include "driver/library.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "analysis/expanded_size.h"
#include "backends/llvm/archive.h"
#include "backends/llvm/linker.h"
#include "driver/c_header.h"
#include "driver/compile.h"
#include "driver/interface.h"
#include "driver/model.h"
#include "ir/walk.h"
#include "runtime/file.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

bool IsIdentifierByte(char byte) {
  return absl::ascii_isalnum(byte) || byte == '_';
}

// `libmodel-v2.so` gives `model_v2`.
std::string NameFromPath(const std::string& path) {
  std::string name = std::filesystem::path(path).stem();
  if (name.starts_with("lib") && name.size() > 3) name.erase(0, 3);
  std::ranges::replace_if(name, std::not_fn(IsIdentifierByte), '_');
  return absl::ascii_isdigit(name[0]) ? "model_" + name : name;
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
            "a library cannot use an external function or a named allocator"));
      }
    });
  }
  return status;
}

}  // namespace

absl::Status WriteLibrary(Module module, std::string_view entry,
                          const CompileOptions& options,
                          const std::string& path, std::string_view name) {
  const bool is_shared = IsLibraryPath(path);
  if (!is_shared && !path.ends_with(".a"))
    return absl::InvalidArgumentError(
        absl::StrCat("a library's name ends in .so or .a, unlike ", path));
  if (options.target == Target::kInterp)
    return absl::InvalidArgumentError(
        "a library is for the target cpu or opencl");
  const std::string prefix =
      name.empty() ? NameFromPath(path) : std::string(name);
  if (!std::ranges::all_of(prefix, IsIdentifierByte) ||
      absl::ascii_isdigit(prefix[0]))
    return absl::InvalidArgumentError(
        absl::StrCat("the name `", prefix, "` is no C identifier"));
  if (module.Find(entry) == nullptr)
    return ErrorAt(Span(), "there is no function @", entry);
  internal::KeepOnlyEntry(module, entry);
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  WEFT_RETURN_IF_ERROR(CheckSelfContained(module));
  const Interface interface = DescribeInterface(*module.Find(entry));
  if (!interface.obstacle.empty())
    return UnsupportedAt(module.Find(entry)->span(), interface.obstacle);

  WEFT_ASSIGN_OR_RETURN(
      Image image, internal::CompileToImage(std::move(module), entry, options));
  const std::string architecture = image.machine_code.needs.architecture;
  WEFT_ASSIGN_OR_RETURN(const std::string archive,
                        MakeArchive(std::move(image), prefix));
  std::shared_ptr<MappedFile> linked;
  if (is_shared) {
    WEFT_ASSIGN_OR_RETURN(
        linked,
        LinkSharedLibrary(archive, {architecture, prefix,
                                    options.target == Target::kOpenCl}));
  }
  const std::string header = CHeaderFor(interface, prefix);
  return WriteFilesAtomically(
      {{std::filesystem::path(path).replace_extension(".h"), {header}},
       {path, {is_shared ? linked->contents() : archive}, is_shared}});
}

}  // namespace weft
