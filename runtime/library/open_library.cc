#include "runtime/library/open_library.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/device_storage.h"
#include "runtime/dlpack.h"
#include "runtime/library/parts.h"
#include "runtime/library/shared_object.h"
#include "runtime/library/weft_api.h"
#include "runtime/opencl/api.h"
#include "runtime/status_macros.h"
#include "runtime/tensor_forms.h"

namespace weft {
namespace {

absl::Status Refuse(const std::string& path, std::string_view reason) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot load ", path, ": ", reason));
}

// Whatever may call into a library holds it.
using Library = std::shared_ptr<const SharedObject>;

absl::StatusOr<const WeftApi*> ApiOf(const SharedObject& library) {
  void* const entry = library.Find("weft_library");
  if (entry == nullptr)
    return absl::InvalidArgumentError("Weft did not compile it");
  // A fresh copy cannot tell that the parent of this process used the driver.
  // Libraries of version 1 have no marker, but are linked against the loader.
  if (library.Find(kOpenClMarker) != nullptr ||
      library.Find("clGetPlatformIDs") != nullptr)
    WEFT_RETURN_IF_ERROR(opencl::CheckNotForked());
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
  LibraryContext(Library library, const WeftApi& api, const WeftModel* model,
                 int threads)
      : library_(std::move(library)),
        api_(api),
        context_(api.new_context(model, threads), api.delete_context),
        output_count_(api.output_count(model)) {}

  absl::Status RunInto(absl::Span<const Value> args, absl::Span<Tensor> places,
                       Value& result) override {
    // A library has a runtime of its own, which cannot see our buffers.
    WEFT_RETURN_IF_ERROR(BringToHost(args, places));
    if (api_.version < 4) WithdrawDonations(places, args);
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
    if (const int failure =
            api_.run(context_.get(), inputs.data(), inputs.size(),
                     outputs.data(), outputs.size())) {
      return failure == WEFT_CANCELLED
                 ? absl::CancelledError(api_.error())
                 : absl::InvalidArgumentError(api_.error());
    }
    TupleValue& results = result.emplace<TupleValue>();
    for (size_t i = 0; i < outputs.size(); ++i) {
      Tensor item = places.empty() ? Tensor() : places[i];
      if (!item.defined()) {
        WEFT_ASSIGN_OR_RETURN(
            item,
            FromDLTensor(
                outputs[i]->dl_tensor,
                std::shared_ptr<DLManagedTensor>(
                    outputs[i], [library = library_](DLManagedTensor* output) {
                      output->deleter(output);
                    })));
      }
      if (!places.empty()) places[i] = item;
      results.items.emplace_back(std::move(item));
    }
    return absl::OkStatus();
  }

  bool Cancel() override {
    return api_.version >= 2 && api_.cancel(context_.get()) != 0;
  }

  int64_t StateLength() const override {
    return api_.version >= 4 ? api_.state_length(context_.get()) : 0;
  }

  absl::Status Rewind(int64_t length) override {
    if (api_.version < 4) return Context::Rewind(length);
    return api_.rewind(context_.get(), length) == 0
               ? absl::OkStatus()
               : absl::InvalidArgumentError(api_.error());
  }

  void SetSeed(std::optional<uint64_t> seed) override {
    // An older library has no random ops.
    if (api_.version >= 3)
      api_.set_seed(context_.get(), seed ? &*seed : nullptr);
  }

 private:
  const Library library_;
  const WeftApi& api_;
  const std::unique_ptr<WeftContext, void (*)(WeftContext*)> context_;
  const size_t output_count_;
};

}  // namespace

absl::StatusOr<Model> OpenLibrary(const std::string& path,
                                  const std::string& device) {
  const absl::StatusOr<Library> library = SharedObject::Load(path);
  if (!library.ok()) return Refuse(path, library.status().message());
  const absl::StatusOr<const WeftApi*> found = ApiOf(**library);
  if (!found.ok()) return Refuse(path, found.status().message());
  const WeftApi* const api = *found;
  const std::shared_ptr<WeftModel> loaded(
      api->load(device.c_str()),
      [api, library = *library](WeftModel* model) { api->unload(model); });
  if (loaded == nullptr) return Refuse(path, api->error());
  Model model;
  Interface& interface = model.interface;
  interface.signature = api->signature(loaded.get());
  if (api->version >= 4) interface.state.resize(api->state_count(loaded.get()));
  for (size_t i = 0; i < api->input_count(loaded.get()); ++i) {
    WEFT_ASSIGN_OR_RETURN(interface.inputs.emplace_back(),
                          ToPort(*api->input(loaded.get(), i)));
  }
  for (size_t i = 0; i < api->output_count(loaded.get()); ++i) {
    WEFT_ASSIGN_OR_RETURN(interface.outputs.emplace_back(),
                          ToPort(*api->output(loaded.get(), i)));
    interface.output_names.push_back(interface.outputs.back().name);
  }
  model.new_context = [library = *library, api, loaded](int threads) {
    return std::make_unique<LibraryContext>(library, *api, loaded.get(),
                                            threads);
  };
  return model;
}

}  // namespace weft
