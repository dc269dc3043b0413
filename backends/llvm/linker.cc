#include "backends/llvm/linker.h"

#include <filesystem>
#include <mutex>
#include <string>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "lld/Common/Driver.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "runtime/library/parts.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "runtime/system/large_stack.h"
#include "runtime/system/memory_limit.h"

LLD_HAS_DRIVER(elf)

namespace weft {
namespace {

constexpr size_t kLinkerStackBytes = size_t{2} << 20;
// What linking takes beside its input and its output.
constexpr size_t kLinkerHeapBytes = size_t{32} << 20;

absl::Status CannotLink(std::string_view reason) {
  return absl::InternalError(absl::StrCat("cannot link the library: ", reason));
}

// Writes each member of `archive` into `folder`, and gives their paths.
absl::StatusOr<std::vector<std::string>> Extract(std::string_view archive,
                                                 const std::string& folder) {
  const auto members = llvm::cantFail(
      llvm::object::Archive::create(llvm::MemoryBufferRef(archive, "")));
  std::vector<FileContents> files;
  std::vector<std::string> paths;
  llvm::Error error = llvm::Error::success();
  for (const llvm::object::Archive::Child& member : members->children(error)) {
    paths.push_back(folder + llvm::cantFail(member.getName()).str());
    files.push_back({paths.back(), {llvm::cantFail(member.getBuffer())}});
  }
  llvm::cantFail(std::move(error));
  WEFT_RETURN_IF_ERROR(WriteFilesAtomically(files));
  return paths;
}

absl::Status RunLinker(const std::vector<std::string>& words) {
  // lld keeps its state in global variables.
  static std::mutex mutex;
  static bool is_usable = true;
  const std::scoped_lock lock(mutex);
  if (!is_usable)
    return CannotLink(
        "an earlier failure has left the linker unusable; try in a new "
        "process");
  std::vector<const char*> arguments = {"ld.lld", "--threads=1"};
  for (const std::string& word : words) arguments.push_back(word.c_str());
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  return CallWithStackRoom(kLinkerStackBytes, [&] {
    const lld::Result result =
        lld::lldMain(arguments, stream, stream, {{lld::Gnu, &lld::elf::link}});
    is_usable = result.canRunAgain;
    return result.retCode == 0 ? absl::OkStatus() : CannotLink(messages);
  });
}

}  // namespace

absl::StatusOr<std::string> LinkSharedLibrary(std::string_view archive,
                                              const LinkOptions& options) {
  // lld does not survive an allocation that fails.
  if (MappableBytes() < kLinkerHeapBytes + (2 * archive.size()))
    return OutOfMemoryError("linking the library");
  llvm::SmallString<128> made;
  if (const std::error_code error =
          llvm::sys::fs::createUniqueDirectory("weft", made)) {
    return CannotLink(absl::StrCat("no folder can be made in $TMPDIR or /tmp (",
                                   error.message(),
                                   "); set TMPDIR to a writable folder"));
  }
  const std::string folder = std::string(made) + "/";
  const absl::Cleanup remove_folder = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };

  const std::string function = absl::StrCat(options.name, "_library");
  const std::string input = folder + "model.a";
  const std::string exports = folder + "exports";
  const std::string output = folder + "model.so";
  const std::string script =
      absl::StrCat("{ global: weft_library; ", kOpenClMarker, "; ", function,
                   "; local: *; };");
  WEFT_RETURN_IF_ERROR(
      WriteFilesAtomically({{input, {archive}}, {exports, {script}}}));
  std::vector<std::string> words = {
      "-shared",
      "--eh-frame-hdr",
      "--build-id",
      "--no-undefined",
      "--undefined-version",
      "--version-script=" + exports,
      absl::StrCat("--soname=", options.file_name),
      "--output=" + output,
      "--whole-archive",
      input,
      "--no-whole-archive",
      "--as-needed"};
  if (options.name != "weft")
    words.push_back("--defsym=weft_library=" + function);
  if (options.uses_opencl)
    words.push_back(absl::StrCat("--defsym=", kOpenClMarker, "=", function));
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> system,
                        Extract(SystemArchive(options.architecture), folder));
  words.insert(words.end(), system.begin(), system.end());
  WEFT_RETURN_IF_ERROR(RunLinker(words));
  return ReadFile(output);
}

}  // namespace weft
