#include "runtime/opencl/launcher.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "runtime/numbers/arithmetic.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/build.h"
#include "runtime/opencl/memory.h"
#include "runtime/status_macros.h"

namespace weft::opencl {
namespace {

// For the buffers of a kernel whose sizes depend on data.
constexpr int64_t kSpareHeapBytes = int64_t{64} << 20;

// A launch cannot be taken back, so a cancelled call waits for those that are
// queued. The host runs no further ahead than this.
constexpr int kMostQueuedKernels = 256;

// What all contexts share.
struct Loaded {
  Device device;
  DeviceCode code;
  Programs programs;
  Weights weights = {};
};

int64_t Evaluate(const Formula& formula, absl::Span<const KernelSlot> slots) {
  absl::InlinedVector<Scalar, 16> stack;
  for (const auto [form, value] : formula) {
    if (form != Term::Form::kOperator) {
      stack.push_back(
          {.i = form == Term::Form::kSlot ? slots[value].i : value});
      continue;
    }
    const Scalar right = stack.back();
    stack.pop_back();
    stack.back() = ApplyBinary(static_cast<BinaryOp>(value), DType::kIndex,
                               stack.back(), right);
  }
  return stack.back().i;
}

absl::StatusOr<int64_t> ByteSize(DType dtype, const std::vector<Formula>& dims,
                                 absl::Span<const KernelSlot> slots) {
  absl::InlinedVector<int64_t, 8> shape;
  for (const Formula& dim : dims)
    shape.push_back(std::max<int64_t>(Evaluate(dim, slots), 0));
  return CheckedByteSize(dtype, shape);
}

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
    const DeviceKernel& kernel = loaded_->code.kernels[index];
    if (++queued_kernels_ > kMostQueuedKernels) WEFT_RETURN_IF_ERROR(Wait());
    WEFT_RETURN_IF_ERROR(GrowHeap(kernel, slots));
    for (size_t i = 0; i < kernel.stages.size(); ++i) {
      WEFT_RETURN_IF_ERROR(
          Enqueue(kernel, kernel.stages[i], kernels_[index][i].get(), slots));
    }
    return kernel.results.empty()
               ? absl::OkStatus()
               : ReadResults(kernel, slots.last(kernel.results.size()));
  }

 private:
  absl::Status Open() {
    const Device& device = loaded_->device;
    cl_context context = ContextOf(device);
    cl_int code = CL_SUCCESS;
    queue_.reset(Loader().clCreateCommandQueue(
        context, static_cast<cl_device_id>(device.id), 0, &code));
    WEFT_RETURN_IF_ERROR(StatusOf(code, "make a command queue"));
    WEFT_ASSIGN_OR_RETURN(
        status_,
        NewBuffer(device, sizeof(cl_long) * (kStatusWords + kMaxResultWords)));
    WEFT_RETURN_IF_ERROR(ClearStatus());
    kernels_.clear();
    for (const DeviceKernel& kernel : loaded_->code.kernels) {
      std::vector<OwnedKernel>& stages = kernels_.emplace_back();
      for (const Stage& stage : kernel.stages) {
        WEFT_ASSIGN_OR_RETURN(
            stages.emplace_back(),
            NewKernel(loaded_->programs.at(stage.name).get(), stage.name));
      }
    }
    memory_ =
        std::make_unique<DeviceMemory>(device, loaded_->weights, queue_.get());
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
    if (!std::exchange(may_have_failed_, false) || !failure_.ok())
      return failure_;
    std::array<cl_long, kStatusWords> words = {};
    WEFT_RETURN_IF_ERROR(ReadStatus(0, absl::MakeSpan(words)));
    if (words[0] == 0) return absl::OkStatus();
    const std::vector<std::string>& pieces =
        loaded_->code.messages.at(words[1]);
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

  // A buffer that cannot be had is left out. The kernel may never reach it, and
  // reports it if it does.
  absl::Status GrowHeap(const DeviceKernel& kernel,
                        absl::Span<const KernelSlot> slots) {
    const int64_t limit = loaded_->device.max_buffer_bytes;
    int64_t needed = 0;
    for (const Stage& stage : kernel.stages) {
      int64_t bytes = stage.needs_spare_heap ? kSpareHeapBytes : 0;
      for (const BufferShape& buffer : stage.heap) {
        const int64_t own =
            ByteSize(buffer.dtype, buffer.dims, slots).value_or(limit) +
            kHeapAlignment;
        bytes += own < limit ? own : 0;
      }
      needed = std::max(needed, std::min(bytes, limit));
    }
    if (needed <= heap_bytes_) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(heap_, NewBuffer(loaded_->device, needed));
    heap_bytes_ = needed;
    return absl::OkStatus();
  }

  absl::Status Enqueue(const DeviceKernel& kernel, const Stage& stage,
                       cl_kernel code, absl::Span<const KernelSlot> slots) {
    const absl::StatusOr<int64_t> groups =
        ByteSize(DType::kU8, stage.groups, slots);
    // Drivers count work-groups in 32 bits, and PoCL aborts past that.
    if (!groups.ok() || *groups > INT32_MAX) {
      // A failed check that was queued before is the likelier cause.
      WEFT_RETURN_IF_ERROR(CheckForFailure());
      return absl::ResourceExhaustedError(absl::StrCat(
          stage.name, " has too many work-groups: the limit is ", INT32_MAX));
    }
    if (*groups == 0) return absl::OkStatus();
    cl_uint position = 0;
    cl_int outcome = CL_SUCCESS;
    const auto pass = [&](auto value) {
      outcome = std::min(outcome, Loader().clSetKernelArg(
                                      code, position++, sizeof(value), &value));
    };
    // Some drivers refuse a null buffer.
    const auto or_any = [&](cl_mem buffer) {
      return buffer != nullptr ? buffer : status_.get();
    };
    launches_ = (launches_ % INT32_MAX) + 1;
    pass(status_.get());
    pass(launches_);
    pass(or_any(heap_.get()));
    pass(heap_bytes_);
    for (size_t i = 0; i < kernel.slots.size(); ++i) {
      const auto [dtype, is_buffer, is_mutable] = kernel.slots[i];
      if (is_buffer) {
        WEFT_ASSIGN_OR_RETURN(const DeviceMemory::Place place,
                              memory_->Find(slots[i].pointer, is_mutable));
        pass(or_any(place.buffer));
        pass(place.offset);
      } else if (IsFloat(dtype) && dtype != DType::kF64) {
        pass(static_cast<cl_float>(slots[i].f));
      } else {
        pass(slots[i]);
      }
    }
    WEFT_RETURN_IF_ERROR(StatusOf(outcome, "pass a kernel its arguments"));
    may_have_failed_ |= stage.may_fail;
    const size_t items = stage.items;
    const size_t total = *groups * items;
    return StatusOf(
        Loader().clEnqueueNDRangeKernel(queue_.get(), code, 1, nullptr, &total,
                                        &items, 0, nullptr, nullptr),
        "launch a kernel");
  }

  const std::shared_ptr<const Loaded> loaded_;
  OwnedQueue queue_;
  std::vector<std::vector<OwnedKernel>> kernels_;
  std::unique_ptr<DeviceMemory> memory_;
  OwnedBuffer status_;
  OwnedBuffer heap_;
  cl_long heap_bytes_ = 0;
  cl_int launches_ = 0;
  int queued_kernels_ = 0;
  bool is_in_call_ = false;
  // Whether a kernel that can fail was queued since the status was last read.
  bool may_have_failed_ = false;
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<MakeAccelerator> Load(const Device& device, BuiltCode built,
                                     absl::Span<const Value> constants) {
  const auto loaded = std::make_shared<Loaded>(
      Loaded{device, std::move(built.code), std::move(built.programs)});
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
