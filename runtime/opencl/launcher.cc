#include "runtime/opencl/launcher.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/build.h"
#include "runtime/opencl/dispatcher.h"
#include "runtime/opencl/loaded_code.h"
#include "runtime/opencl/memory.h"
#include "runtime/status_macros.h"

namespace weft::opencl {
namespace {

// A launch cannot be taken back, so a cancelled call waits for those that are
// queued. The host runs no further ahead than this.
constexpr int kMostQueuedKernels = 256;

// What all contexts share.
struct Loaded {
  Loaded(const Device& device, BuiltCode built)
      : code(device, std::move(built)) {}

  LoadedCode code;
  Weights weights;
};

class Launcher final : public Accelerator {
 public:
  explicit Launcher(std::shared_ptr<const Loaded> loaded)
      : loaded_(std::move(loaded)) {}

  absl::Status Begin(absl::Span<const Value> args) override {
    WEFT_RETURN_IF_ERROR(CheckNotForked());
    if (!memory_) WEFT_RETURN_IF_ERROR(Open());
    // In case an exception ended the last call.
    if (std::exchange(is_in_call_, true)) Finish().IgnoreError();
    is_in_call_ = true;
    dispatcher_->BeginCall();
    for (const Value& arg : args) WEFT_RETURN_IF_ERROR(Lend(arg));
    return absl::OkStatus();
  }

  absl::Status Finish() override {
    if (!memory_) return absl::OkStatus();
    WEFT_RETURN_IF_ERROR(CheckNotForked());
    absl::Status status = CheckForFailure();
    status.Update(Wait());
    if (!std::exchange(failure_, absl::OkStatus()).ok())
      status.Update(ClearStatus());
    memory_->EndCall();
    is_in_call_ = false;
    return status;
  }

  absl::Status Wait() override {
    queued_kernels_ = 0;
    return StatusOf(Loader().clFinish(queue_.get()), "run the kernels");
  }

  absl::StatusOr<Tensor> Allocate(DType dtype, Extents shape,
                                  bool is_arena) override {
    return memory_->Allocate(dtype, shape, is_arena);
  }

  absl::StatusOr<Tensor> Clone(const Tensor& tensor) override {
    return memory_->Clone(tensor);
  }

  absl::StatusOr<Tensor> Keep(const Tensor& tensor) override {
    return memory_->Keep(tensor);
  }

  absl::Status Fetch(const Tensor& tensor) override {
    WEFT_RETURN_IF_ERROR(memory_->Download(tensor));
    return CheckForFailure();
  }

  absl::Status Publish(const Tensor& tensor) override {
    return memory_->Upload(tensor);
  }

  absl::Status Launch(uint32_t index, absl::Span<KernelSlot> slots) override {
    const DeviceKernel& kernel = loaded_->code.code().kernels[index];
    if (++queued_kernels_ > kMostQueuedKernels) WEFT_RETURN_IF_ERROR(Wait());
    WEFT_RETURN_IF_ERROR(dispatcher_->Enqueue(index, slots));
    return kernel.results.empty()
               ? absl::OkStatus()
               : ReadResults(kernel, slots.last(kernel.results.size()));
  }

 private:
  absl::Status Open() {
    const Device& device = loaded_->code.device();
    cl_context context = ContextOf(device);
    cl_int code = CL_SUCCESS;
    queue_.reset(Loader().clCreateCommandQueue(
        context, static_cast<cl_device_id>(device.id), 0, &code));
    WEFT_RETURN_IF_ERROR(StatusOf(code, "make a command queue"));
    WEFT_ASSIGN_OR_RETURN(
        status_,
        NewBuffer(device, sizeof(cl_long) * (kStatusWords + kMaxResultWords)));
    WEFT_RETURN_IF_ERROR(ClearStatus());
    memory_ =
        std::make_unique<DeviceMemory>(device, loaded_->weights, queue_.get());
    dispatcher_ = std::make_unique<Dispatcher>(loaded_->code, queue_.get(),
                                               status_.get(), *memory_);
    return absl::OkStatus();
  }

  absl::Status Lend(const Value& value) {
    if (const auto* tensor = std::get_if<Tensor>(&value))
      return memory_->Lend(*tensor);
    if (const auto* tuple = std::get_if<TupleValue>(&value)) {
      for (const Value& item : tuple->items) WEFT_RETURN_IF_ERROR(Lend(item));
    }
    return absl::OkStatus();
  }

  absl::Status ClearStatus() {
    constexpr std::array<cl_long, kStatusWords> kClear = {};
    return StatusOf(Loader().clEnqueueWriteBuffer(
                        queue_.get(), status_.get(), CL_TRUE, 0, sizeof(kClear),
                        kClear.data(), 0, nullptr, nullptr),
                    "clear the status");
  }

  absl::Status ReadStatus(int first, absl::Span<cl_long> words) {
    return StatusOf(
        Loader().clEnqueueReadBuffer(
            queue_.get(), status_.get(), CL_TRUE, first * sizeof(cl_long),
            words.size() * sizeof(cl_long), words.data(), 0, nullptr, nullptr),
        "run the kernels");
  }

  absl::Status CheckForFailure() {
    if (!dispatcher_->TakeMayHaveFailed() || !failure_.ok()) return failure_;
    std::array<cl_long, kStatusWords> words = {};
    WEFT_RETURN_IF_ERROR(ReadStatus(0, absl::MakeSpan(words)));
    if (words[0] == 0) return absl::OkStatus();
    const std::vector<std::string>& pieces =
        loaded_->code.code().messages.at(words[1]);
    std::string text = pieces[0];
    for (size_t i = 1; i < pieces.size(); ++i)
      absl::StrAppend(&text, words[1 + i], pieces[i]);
    return failure_ = absl::InvalidArgumentError(text);
  }

  absl::Status ReadResults(const DeviceKernel& kernel,
                           absl::Span<KernelSlot> results) {
    WEFT_RETURN_IF_ERROR(CheckForFailure());
    std::vector<cl_long> words(results.size());
    WEFT_RETURN_IF_ERROR(ReadStatus(kStatusWords, absl::MakeSpan(words)));
    for (size_t i = 0; i < words.size(); ++i) {
      results[i].i = words[i];
      const bool is_single =
          IsFloat(kernel.results[i]) && kernel.results[i] != DType::kF64;
      if (is_single)
        results[i].f = std::bit_cast<float>(static_cast<int32_t>(words[i]));
    }
    return absl::OkStatus();
  }

  const std::shared_ptr<const Loaded> loaded_;
  OwnedQueue queue_;
  std::unique_ptr<DeviceMemory> memory_;
  OwnedBuffer status_;
  std::unique_ptr<Dispatcher> dispatcher_;
  int queued_kernels_ = 0;
  bool is_in_call_ = false;
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<MakeAccelerator> Load(const Device& device, BuiltCode built,
                                     absl::Span<const Value> constants) {
  const auto loaded = std::make_shared<Loaded>(device, std::move(built));
  // Constants may share their start, so the largest goes first.
  std::vector<const Tensor*> tensors;
  for (const Value& constant : constants) {
    if (const auto* tensor = std::get_if<Tensor>(&constant);
        tensor != nullptr && tensor->size() > 0)
      tensors.push_back(tensor);
  }
  std::ranges::sort(tensors, std::greater(), &Tensor::byte_size);
  for (const Tensor* tensor : tensors) {
    if (loaded->weights.contains(tensor->data())) continue;
    WEFT_ASSIGN_OR_RETURN(
        loaded->weights[tensor->data()],
        NewBuffer(device, tensor->byte_size(), tensor->data()));
  }
  return MakeAccelerator(
      [loaded] { return std::make_unique<Launcher>(loaded); });
}

}  // namespace weft::opencl
