#include "runtime/library/open_library.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/dlpack.h"
#include "runtime/file.h"
#include "runtime/library/weft_api.h"
#include "runtime/processor.h"
#include "runtime/status_macros.h"
#include "runtime/tensor_forms.h"

namespace weft {
namespace {

absl::Status Refuse(const std::string& path, std::string_view reason) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot load ", path, ": ", reason));
}

// The loader would crash on a file that was cut short.
absl::Status CheckHeader(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  const std::string_view bytes = file->contents();
  Elf64_Ehdr header;
  if (IsGitLfsPointer(bytes))
    return Refuse(
        path, "it is a Git LFS pointer; fetch the file with `git lfs pull`");
  if (bytes.size() < sizeof(header) || !bytes.starts_with(ELFMAG))
    return Refuse(path, "it is not a shared library");
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.e_shoff + size_t{header.e_shnum} * header.e_shentsize >
      bytes.size())
    return Refuse(path, "it is truncated");
  const absl::Status runs = CheckHostRuns(
      {header.e_machine == EM_AARCH64 ? "aarch64" : "x86_64", {}});
  return runs.ok() ? runs : Refuse(path, runs.message());
}

// `dlopen` knows a library by its name, and would give the old model for a file
// that was compiled again. So each file is named by a descriptor, kept open.
absl::StatusOr<const WeftApi*> ApiOf(const std::string& path) {
  static std::mutex mutex;
  static auto& loaded = *new std::map<std::pair<dev_t, ino_t>, void*>;
  WEFT_RETURN_IF_ERROR(CheckHeader(path));
  const std::scoped_lock lock(mutex);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat info;
  if (descriptor < 0 || fstat(descriptor, &info) != 0)
    return Refuse(path, std::strerror(errno));
  void*& handle = loaded[{info.st_dev, info.st_ino}];
  const bool is_new = handle == nullptr;
  if (is_new)
    handle =
        dlopen(absl::StrCat("/proc/self/fd/", descriptor).c_str(), RTLD_NOW);
  if (!is_new || handle == nullptr) close(descriptor);
  if (handle == nullptr) return Refuse(path, dlerror());
  void* const entry = dlsym(handle, "weft_library");
  if (entry == nullptr) return Refuse(path, "Weft did not compile it");
  return reinterpret_cast<const WeftApi* (*)()>(entry)();
}

absl::StatusOr<Port> ToPort(const WeftPort& given) {
  Port port = {.name = given.name, .dims = {}};
  WEFT_ASSIGN_OR_RETURN(port.dtype, FromDLDataType(given.dtype));
  if (given.rank < 0) return port;
  std::vector<Port::Dim>& dims = port.dims.emplace();
  for (int i = 0; i < given.rank; ++i)
    dims.push_back({given.shape[i], given.dim_names[i]});
  return port;
}

class LibraryContext final : public Context {
 public:
  LibraryContext(const WeftApi& api, const WeftModel* model, int threads)
      : api_(api),
        context_(api.new_context(model, threads), api.delete_context),
        output_count_(api.output_count(model)) {}

  absl::Status RunInto(absl::Span<const Value> args, absl::Span<Tensor> places,
                       Value& result) override {
    std::vector<Tensor> tensors(args.size());
    std::vector<DLTensor> inputs(args.size());
    for (size_t i = 0; i < args.size(); ++i) {
      WEFT_ASSIGN_OR_RETURN(tensors[i], ToTensorForm(args[i]));
      inputs[i] = ViewAsDLTensor(tensors[i]);
    }
    std::vector<DLManagedTensor> offered(places.size());
    std::vector<DLManagedTensor*> outputs(output_count_);
    for (size_t i = 0; i < places.size(); ++i) {
      offered[i].dl_tensor = ViewAsDLTensor(places[i]);
      if (places[i].defined()) outputs[i] = &offered[i];
    }
    if (api_.run(context_.get(), inputs.data(), inputs.size(), outputs.data(),
                 outputs.size()) != 0)
      return absl::InvalidArgumentError(api_.error());
    TupleValue& results = result.emplace<TupleValue>();
    for (size_t i = 0; i < outputs.size(); ++i) {
      Tensor item = places.empty() ? Tensor() : places[i];
      if (!item.defined()) {
        WEFT_ASSIGN_OR_RETURN(
            item, FromDLTensor(outputs[i]->dl_tensor,
                               std::shared_ptr<DLManagedTensor>(
                                   outputs[i], outputs[i]->deleter)));
      }
      if (!places.empty()) places[i] = item;
      results.items.emplace_back(std::move(item));
    }
    return absl::OkStatus();
  }

 private:
  const WeftApi& api_;
  const std::unique_ptr<WeftContext, void (*)(WeftContext*)> context_;
  const size_t output_count_;
};

}  // namespace

absl::StatusOr<Model> OpenLibrary(const std::string& path,
                                  const std::string& device) {
  WEFT_ASSIGN_OR_RETURN(const WeftApi* const api, ApiOf(path));
  const std::shared_ptr<WeftModel> loaded(api->load(device.c_str()),
                                          api->unload);
  if (loaded == nullptr) return Refuse(path, api->error());
  Model model;
  Interface& interface = model.interface;
  interface.signature = api->signature(loaded.get());
  for (size_t i = 0; i < api->input_count(loaded.get()); ++i) {
    WEFT_ASSIGN_OR_RETURN(interface.inputs.emplace_back(),
                          ToPort(*api->input(loaded.get(), i)));
  }
  for (size_t i = 0; i < api->output_count(loaded.get()); ++i) {
    WEFT_ASSIGN_OR_RETURN(interface.outputs.emplace_back(),
                          ToPort(*api->output(loaded.get(), i)));
    interface.output_names.push_back(interface.outputs.back().name);
  }
  model.new_context = [api, loaded](int threads) {
    return std::make_unique<LibraryContext>(*api, loaded.get(), threads);
  };
  return model;
}

}  // namespace weft
