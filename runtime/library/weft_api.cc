#include "runtime/library/weft_api.h"

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "runtime/device_storage.h"
#include "runtime/device_tensor.h"
#include "runtime/dlpack.h"
#include "runtime/library/embedded.h"
#include "runtime/machine/gather_weights.h"
#include "runtime/status_macros.h"
#include "runtime/system/memory_limit.h"
#include "runtime/system/pages.h"
#include "runtime/system/thread_pool.h"

struct WeftModel {
  explicit WeftModel(weft::Model loaded)
      : model(std::make_shared<const weft::Model>(std::move(loaded))),
        inputs(Describe(model->interface.inputs)),
        outputs(Describe(model->interface.outputs)) {}

  std::vector<WeftPort> Describe(const std::vector<weft::Port>& ports) {
    std::vector<WeftPort> described;
    for (const weft::Port& port : ports) {
      std::vector<int64_t>& shape = shapes.emplace_back();
      std::vector<const char*>& names = dim_names.emplace_back();
      for (size_t i = 0; port.dims && i < port.dims->size(); ++i) {
        shape.push_back((*port.dims)[i].size);
        names.push_back((*port.dims)[i].name.c_str());
      }
      described.push_back({port.name.c_str(), weft::ToDLDataType(port.dtype),
                           port.dims ? static_cast<int32_t>(shape.size()) : -1,
                           shape.data(), names.data()});
    }
    return described;
  }

  std::shared_ptr<const weft::Model> model;
  std::deque<std::vector<int64_t>> shapes;
  std::deque<std::vector<const char*>> dim_names;
  std::vector<WeftPort> inputs;
  std::vector<WeftPort> outputs;
};

struct WeftContext {
  std::shared_ptr<const weft::Model> model;
  weft::TensorCaller caller;
  std::vector<weft::Tensor> inputs = {};
  std::vector<weft::Tensor> outputs = {};
  std::atomic<bool> is_running = false;
};

struct WeftDeviceTensor {
  // Each library has its own runtime, and cannot read another's tensors.
  const void* library;
  weft::DeviceTensor tensor;
};

namespace weft::c_api {
namespace {

constexpr int kMaxThreads = 1024;

// Its address tells this library from others.
char this_library;

// Setting it takes no memory, so it can report that there is none.
thread_local char last_error[2048];

void SetError(std::string_view text) {
  last_error[text.copy(last_error, sizeof(last_error) - 1)] = '\0';
}

void SetOutOfMemory() noexcept {
  try {
    SetError(OutOfMemoryError().message());
  } catch (const std::bad_alloc&) {
    SetError("out of memory");
  }
}

// Returns as `run` does. No exception may reach a caller in C.
template <class Action>
int Attempt(Action action) noexcept {
  try {
    const absl::Status status = action();
    if (status.ok()) return 0;
    SetError(status.message());
    if (absl::IsCancelled(status)) return WEFT_CANCELLED;
  } catch (const std::bad_alloc&) {
    SetOutOfMemory();
  } catch (const std::exception& error) {
    SetError(error.what());
  }
  return 1;
}

WeftModel* Load(const char* device) {
  WeftModel* model = nullptr;
  Attempt([&]() -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(Image image,
                          DecodeImage({weft_image, weft_image_size}, nullptr));
    GatherWeights(image);
    ForgetPages({weft_image, weft_image_size});
    WEFT_ASSIGN_OR_RETURN(LinkedKernels kernels, LinkEmbedded(image, device));
    model = new WeftModel(MakeModel(
        std::make_shared<const Image>(std::move(image)), std::move(kernels)));
    return absl::OkStatus();
  });
  return model;
}

template <std::vector<WeftPort> WeftModel::* kPorts>
size_t CountOf(const WeftModel* model) {
  return model != nullptr ? (model->*kPorts).size() : 0;
}

template <std::vector<WeftPort> WeftModel::* kPorts>
const WeftPort* PortOf(const WeftModel* model, size_t index) {
  if (index < CountOf<kPorts>(model)) return &(model->*kPorts)[index];
  SetError("the model has no such input or output");
  return nullptr;
}

const char* SignatureOf(const WeftModel* model) {
  if (model != nullptr) return model->model->interface.signature.c_str();
  SetError("the model is null");
  return nullptr;
}

WeftContext* NewContext(const WeftModel* model, int threads) {
  WeftContext* context = nullptr;
  Attempt([&]() -> absl::Status {
    if (model == nullptr)
      return absl::InvalidArgumentError("the model is null");
    if (threads < 0 || threads > kMaxThreads) {
      return absl::InvalidArgumentError(absl::StrCat(
          "expected 0 to ", kMaxThreads, " threads, but got ", threads));
    }
    WEFT_ASSIGN_OR_RETURN(
        TensorCaller caller,
        TensorCaller::Make(model->model,
                           threads > 0 ? threads : DefaultThreadCount()));
    context = new WeftContext{model->model, std::move(caller)};
    return absl::OkStatus();
  });
  return context;
}

absl::Status Take(const DLTensor& given, const char* role, const Port& port,
                  Tensor& tensor) {
  absl::StatusOr<Tensor> viewed = FromDLTensor(given);
  if (!viewed.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the ", role, " `", port.name, "`: ", viewed.status().message()));
  }
  tensor = *std::move(viewed);
  return absl::OkStatus();
}

absl::Status RunCaller(WeftContext& context) {
  const absl::Status status =
      context.caller.Run(context.inputs, absl::MakeSpan(context.outputs));
  const std::string conflict =
      status.ok() ? ""
                  : DescribeTwoSizes(context.model->interface, context.inputs);
  return conflict.empty()
             ? status
             : absl::InvalidArgumentError(absl::StrCat(
                   status.message(), "\n", conflict,
                   "; if an ONNX model allows that, compile it with --shape "
                   "INPUT=NAME,NAME to give those axes different names"));
}

absl::Status CheckIsOwn(const WeftDeviceTensor* tensor) {
  if (tensor != nullptr && tensor->library == &this_library)
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "a device tensor is null, or is another library's");
}

absl::Status Call(WeftContext& context,
                  absl::Span<WeftDeviceTensor* const> inputs,
                  absl::Span<WeftDeviceTensor*> outputs) {
  WEFT_RETURN_IF_ERROR(
      CheckPortCounts(context.model->interface, inputs.size(), outputs.size()));
  // The context must not keep a buffer that the caller has deleted.
  const absl::Cleanup forget = [&] {
    context.inputs.clear();
    context.outputs.clear();
  };
  context.inputs.clear();
  for (const WeftDeviceTensor* input : inputs) {
    WEFT_RETURN_IF_ERROR(CheckIsOwn(input));
    context.inputs.push_back(internal::HandleOf(input->tensor));
  }
  context.outputs.assign(outputs.size(), PlaceOnDevice());
  WEFT_RETURN_IF_ERROR(RunCaller(context));
  std::vector<std::unique_ptr<WeftDeviceTensor>> made;
  for (const Tensor& output : context.outputs) {
    WEFT_ASSIGN_OR_RETURN(const DeviceTensor kept, DeviceTensor::From(output));
    made.push_back(std::make_unique<WeftDeviceTensor>(&this_library, kept));
  }
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = made[i].release();
  return absl::OkStatus();
}

absl::Status Call(WeftContext& context, absl::Span<const DLTensor> inputs,
                  absl::Span<DLManagedTensor*> outputs) {
  const Interface& interface = context.model->interface;
  WEFT_RETURN_IF_ERROR(
      CheckPortCounts(interface, inputs.size(), outputs.size()));
  context.inputs.resize(inputs.size());
  context.outputs.assign(outputs.size(), Tensor());
  for (size_t i = 0; i < inputs.size(); ++i)
    WEFT_RETURN_IF_ERROR(
        Take(inputs[i], "input", interface.inputs[i], context.inputs[i]));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == nullptr) continue;
    WEFT_RETURN_IF_ERROR(Take(outputs[i]->dl_tensor, "output",
                              interface.outputs[i], context.outputs[i]));
  }
  WEFT_RETURN_IF_ERROR(RunCaller(context));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == nullptr)
      outputs[i] = ToDLManagedTensor(std::move(context.outputs[i]));
  }
  return absl::OkStatus();
}

template <class Input, class Output>
int Run(WeftContext* context, Input* inputs, size_t input_count,
        Output** outputs, size_t output_count) {
  const auto call = [&]() -> absl::Status {
    if (context == nullptr || (inputs == nullptr && input_count > 0) ||
        (outputs == nullptr && output_count > 0))
      return absl::InvalidArgumentError(
          "the context, the inputs or the outputs are null");
    if (context->is_running.exchange(true, std::memory_order_acquire))
      return absl::InvalidArgumentError(
          "the context is in use: give each thread its own");
    const absl::Cleanup leave = [&] {
      context->is_running.store(false, std::memory_order_release);
    };
    return Call(*context, absl::Span<Input>(inputs, input_count),
                absl::Span<Output*>(outputs, output_count));
  };
  return Attempt(call);
}

int Cancel(WeftContext* context) {
  return context != nullptr && context->caller.Cancel() ? 1 : 0;
}

void SetSeed(WeftContext* context, const uint64_t* seed) {
  if (context != nullptr)
    context->caller.SetSeed(seed != nullptr ? std::optional(*seed)
                                            : std::nullopt);
}

int Rewind(WeftContext* context, int64_t length) {
  return Attempt([&] {
    if (context == nullptr ||
        context->is_running.load(std::memory_order_acquire))
      return absl::InvalidArgumentError("the context is null, or is in use");
    return context->caller.Rewind(length);
  });
}

WeftDeviceTensor* ToDevice(const DLTensor* given) {
  WeftDeviceTensor* made = nullptr;
  Attempt([&]() -> absl::Status {
    if (given == nullptr)
      return absl::InvalidArgumentError("the tensor is null");
    WEFT_ASSIGN_OR_RETURN(const Tensor host, FromDLTensor(*given));
    WEFT_ASSIGN_OR_RETURN(const DeviceTensor tensor, DeviceTensor::From(host));
    made = new WeftDeviceTensor{&this_library, tensor};
    return absl::OkStatus();
  });
  return made;
}

DLManagedTensor* ToHost(const WeftDeviceTensor* given) {
  DLManagedTensor* made = nullptr;
  Attempt([&]() -> absl::Status {
    WEFT_RETURN_IF_ERROR(CheckIsOwn(given));
    WEFT_ASSIGN_OR_RETURN(Tensor host, given->tensor.ToHost());
    made = ToDLManagedTensor(std::move(host));
    return absl::OkStatus();
  });
  return made;
}

constexpr WeftApi kApi = {
    .version = WEFT_API_VERSION,
    .error = []() -> const char* { return last_error; },
    .load = Load,
    .unload = [](WeftModel* model) { delete model; },
    .input_count = CountOf<&WeftModel::inputs>,
    .output_count = CountOf<&WeftModel::outputs>,
    .input = PortOf<&WeftModel::inputs>,
    .output = PortOf<&WeftModel::outputs>,
    .signature = SignatureOf,
    .new_context = NewContext,
    .delete_context = [](WeftContext* context) { delete context; },
    .run = Run,
    .cancel = Cancel,
    .set_seed = SetSeed,
    .state_count =
        [](const WeftModel* model) {
          return model != nullptr ? model->model->interface.state.size() : 0;
        },
    .state_length =
        [](const WeftContext* context) {
          return context != nullptr ? context->caller.StateLength() : 0;
        },
    .rewind = Rewind,
    .to_device = ToDevice,
    .to_host = ToHost,
    .delete_device_tensor = [](WeftDeviceTensor* tensor) { delete tensor; },
    .run_on_device = Run,
};

}  // namespace
}  // namespace weft::c_api

// The compiler gives it the model's name.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const WeftApi* weft_library() {
  return &weft::c_api::kApi;
}
