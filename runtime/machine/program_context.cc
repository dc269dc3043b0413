#include "runtime/machine/program_context.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/cancellation.h"
#include "runtime/device_storage.h"
#include "runtime/machine/program_accelerated.h"
#include "runtime/machine/program_objects.h"
#include "runtime/numbers/arithmetic.h"
#include "runtime/status_macros.h"
#include "runtime/system/large_stack.h"
#include "runtime/system/thread_pool.h"

namespace weft {
namespace {

// A kernel and its parallel loop each keep up to 128 KiB of buffers there.
constexpr size_t kKernelStackBytes = size_t{336} << 10;

template <class T>
void GrowTo(std::vector<T>& items, size_t size) {
  if (items.size() < size) items.resize(size);
}

int64_t AddressOf(const Value& value) {
  const auto* tensor = std::get_if<Tensor>(&value);
  return std::bit_cast<int64_t>(
      tensor != nullptr ? tensor->data() : std::get<Handle>(value).pointer);
}

class ProgramContext final : public Context {
 public:
  ProgramContext(std::shared_ptr<const Program> program, LinkedKernels kernels,
                 int threads)
      : program_(std::move(program)),
        kernels_(std::move(kernels)),
        pool_(threads),
        kernel_context_(&pool_),
        accelerator_(kernels_.accelerator ? kernels_.accelerator() : nullptr) {}

  absl::Status RunInto(absl::Span<const Value> args, absl::Span<Tensor> places,
                       Value& result) override {
    const Routine& entry = program_->routines.front();
    const size_t expected = entry.param_count - 1;
    if (args.size() != expected) {
      return absl::InvalidArgumentError(
          absl::StrCat(entry.name, " takes ", expected,
                       expected == 1 ? " argument" : " arguments", ", but got ",
                       args.size()));
    }
    if (!accelerator_) WEFT_RETURN_IF_ERROR(BringToHost(args, places));
    Unwind();  // In case an exception ended the last call.
    const Cancellation::Call call(cancellation_);
    heap_.tensors.BeginCall();
    places_ = places;
    WEFT_RETURN_IF_ERROR(Push(entry));
    TakeArguments(args);
    if (const absl::Status status = CallWithStackRoom(
            kKernelStackBytes,
            [&] {
              return accelerator_ ? ExecuteWithAccelerator(args, result)
                                  : Execute();
            });
        !status.ok()) {
      Unwind();
      returned_ = {};
      return cancellation_.is_requested() ? Cancellation::Error() : status;
    }
    if (!accelerator_) {
      result = *returned_.object;
      size_t first = 0;
      HandOver(result, first);
    }
    heap_.objects.Release(returned_.object);
    return absl::OkStatus();
  }

  bool Cancel() override { return cancellation_.Request(); }
  void Rehearse(const Rehearsal* rehearsal) override {
    kernel_context_.Rehearse(rehearsal);
  }

 private:
  struct Frame {
    const Routine* routine = nullptr;
    size_t first_register = 0;
    // Arenas belong to a place on the stack, so recursive calls share none.
    size_t first_arena = 0;
    size_t depth = 0;  // Adapters do not count.
    uint32_t next = 0;
    uint32_t released = 0;
    // The register that takes the result of the call that it is making.
    Register awaited = 0;
  };

  // A donated argument is the program's own. Its place is then no more than an
  // argument, since a new tensor there would overwrite what is still to be
  // read.
  void TakeArguments(absl::Span<const Value> args) {
    for (size_t i = 0; i < args.size(); ++i)
      registers_[i + 1].object = Borrow(args[i]);
    updates_in_place_ = false;
    for (Tensor& place : places_) {
      const std::optional<size_t> donor = DonorOf(place, args);
      if (!donor) continue;
      // A device can update only what is already there.
      const bool stays = accelerator_ && IsOnDevice(place);
      updates_in_place_ |= stays;
      if (!stays) place = Tensor();
      if (stays || !accelerator_)
        heap_.objects.Make<Tensor>(registers_[*donor + 1].object) =
            heap_.tensors.Adopt(*donor, std::get<Tensor>(args[*donor]));
    }
  }

  // Whether nothing sees the tensor in `source` after the current instruction.
  bool IsExpendable(const Frame& frame, Register source) const {
    const Object& object = registers_[frame.first_register + source].object;
    const auto dying = absl::Span<const Register>(frame.routine->release_order)
                           .first(frame.routine->code[frame.next].dead_objects)
                           .subspan(frame.released);
    return object.use_count() == 1 && std::ranges::count(dying, source) > 0 &&
           heap_.tensors.IsUnshared(std::get<Tensor>(*object));
  }

  // Only now is it known which tensors a branch or a callee has made for the
  // result. Each becomes its place, which saves the caller a copy.
  void HandOver(const Value& value, size_t& next) {
    if (const auto* tuple = std::get_if<TupleValue>(&value)) {
      for (const Value& item : tuple->items) HandOver(item, next);
      return;
    }
    const size_t i = next++;
    const auto* tensor = std::get_if<Tensor>(&value);
    const auto shares_memory = [&](const Tensor& place) {
      return place.defined() && place.data() == tensor->data();
    };
    if (tensor != nullptr && i < places_.size() && !places_[i].defined() &&
        heap_.tensors.IsOfThisCall(*tensor) &&
        std::ranges::none_of(places_, shares_memory))
      places_[i] = *tensor;
  }

  absl::Status Push(const Routine& routine) {
    Frame frame = {.routine = &routine};
    if (!frames_.empty()) {
      const Frame& caller = frames_.back();
      frame.first_register =
          caller.first_register + caller.routine->register_count;
      frame.first_arena = caller.first_arena + caller.routine->arena_count;
      frame.depth = caller.depth + (routine.is_adapter ? 0 : 1);
    }
    const size_t end = frame.first_register + routine.register_count;
    if (frame.depth > kMaxProgramCallDepth || end > kMaxProgramRegisters) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the recursion is too deep: the limit is ",
                       frame.depth - 1, " calls"));
    }
    GrowTo(registers_, end);
    GrowTo(arenas_, frame.first_arena + routine.arena_count);
    for (const Routine::Word& constant : routine.constant_words) {
      registers_[frame.first_register + constant.target].word = constant.value;
    }
    frames_.push_back(frame);
    return absl::OkStatus();
  }

  void ReleaseUpTo(Frame& frame, size_t count) {
    for (; frame.released < count; ++frame.released) {
      const Register dead = frame.routine->release_order[frame.released];
      heap_.objects.Release(registers_[frame.first_register + dead].object);
    }
  }

  void Pop() {
    ReleaseUpTo(frames_.back(), frames_.back().routine->release_order.size());
    frames_.pop_back();
  }

  void Unwind() {
    while (!frames_.empty()) Pop();
  }

  // Runs until the outermost frame returns.
  absl::Status Execute() {
    while (!frames_.empty()) {
      Frame& frame = frames_.back();
      const Instruction& instruction = frame.routine->code[frame.next++];
      ReleaseUpTo(frame, instruction.dead_objects);
      const absl::Status status = Step(frame, instruction);
      if (status.ok()) [[likely]] {
        continue;
      }
      // A kernel's error has a place already.
      return instruction.opcode == Opcode::kCallKernel
                 ? status
                 : Located(status, program_->places[instruction.place]);
    }
    return absl::OkStatus();
  }

  // The host runs ahead, so an error of the device's came before any of its
  // own.
  absl::Status ExecuteWithAccelerator(absl::Span<const Value> args,
                                      Value& result) {
    absl::Status status = accelerator_->Begin(args);
    if (status.ok()) status = Execute();
    if (status.ok()) {
      result = *returned_.object;
      status = DeliverResults(*accelerator_, args, places_, result);
    }
    WEFT_RETURN_IF_ERROR(accelerator_->Finish());
    return status;
  }

  static absl::Status Located(const absl::Status& status,
                              const Program::Place& place) {
    if (place.location.empty()) return status;
    return {status.code(),
            absl::StrCat(place.location, ": ", status.message(),
                         place.excerpt.empty() ? "" : "\n", place.excerpt)};
  }

  [[gnu::always_inline]] absl::Status Step(Frame& frame,
                                           const Instruction& instruction) {
    RegisterContents* const base = &registers_[frame.first_register];
    const absl::Span<const Register> sources(
        frame.routine->operands.data() + instruction.first_operand,
        instruction.operand_count);
    const Operands in(base, sources);
    RegisterContents& out = base[instruction.result];
    const DType dtype = instruction.dtype;
    const uint32_t x = instruction.immediate;
    using enum Opcode;
    switch (instruction.opcode) {
      case kMove:
        out = in[0];
        break;
      case kSelect:
        out = in[in[0].word.i != 0 ? 1 : 2];
        break;
      case kUnary:
        out.word = ApplyUnary(static_cast<UnaryOp>(x), dtype, in[0].word);
        break;
      case kBinary:
        out.word = ApplyBinary(static_cast<BinaryOp>(x), dtype, in[0].word,
                               in[1].word);
        break;
      case kCompare:
        out.word.i = ApplyCompare(static_cast<CompareOp>(x), dtype, in[0].word,
                                  in[1].word);
        break;
      case kCast:
        out.word = ApplyCast(static_cast<DType>(x), dtype, in[0].word);
        break;
      case kJump:
        frame.next = x;
        break;
      case kJumpIf:
        if (in[0].word.i != 0) frame.next = x;
        break;
      case kReturn:
        Return(in[0]);
        break;
      case kConstant:
        out.object = Borrow(program_->constants[x]);
        break;
      case kAddress:
        out.word.i = AddressOf(*in[0].object);
        break;
      case kArena:
        return TakeArena(arenas_[frame.first_arena + x], in[0].word.i, out);
      case kMakeClosure:
        out.object = MakeClosure(program_, x, in);
        break;
      case kCall:
        return Call(program_->routines[x], sources, instruction.result);
      case kCallClosure: {
        WEFT_ASSIGN_OR_RETURN(const Routine* const adapter,
                              AdapterOf(*in[0].object, sources.size()));
        return Call(*adapter, sources, instruction.result);
      }
      case kLoop:
        return Repeat(frame, in[0].object, instruction.result);
      case kCallKernel:
        return observer() ? ObserveKernel(instruction, in, &out)
                          : CallKernel(x, in, &out);
      case kAllocate:
      case kClone: {
        // A deeper frame of the entry is recursion, whose results stay inside.
        Tensor* const place = x > 0 && x <= places_.size() && frame.depth <= 1
                                  ? &places_[x - 1]
                                  : nullptr;
        if (instruction.opcode == kClone &&
            (place == nullptr || !place->defined() || accelerator_) &&
            IsExpendable(frame, sources[0])) {
          out.object = in[0].object;
          // A state must not be written after a kernel has failed.
          if (updates_in_place_) return accelerator_->Fetch(Tensor());
          break;
        }
        return place != nullptr ? MakeResult(*place, instruction, in, out)
                                : Apply(instruction, in, out);
      }
      default:
        return Apply(instruction, in, out);
    }
    return absl::OkStatus();
  }

  absl::Status Apply(const Instruction& instruction, Operands in,
                     RegisterContents& out) {
    return accelerator_
               ? ApplyWithAccelerator(*accelerator_, *program_, heap_,
                                      instruction, in, out)
               : ApplyToObjects(*program_, heap_, instruction, in, out);
  }

  absl::Status MakeResult(Tensor& place, const Instruction& instruction,
                          Operands in, RegisterContents& out) {
    if (place.defined() && !accelerator_ &&
        FillsPlace(place, instruction, in)) {
      heap_.objects.Make<Tensor>(out.object) = place;
      return absl::OkStatus();
    }
    WEFT_RETURN_IF_ERROR(Apply(instruction, in, out));
    if (!place.defined()) place = out.As<Tensor>();
    return absl::OkStatus();
  }

  absl::Status ObserveKernel(const Instruction& call, Operands args,
                             RegisterContents* results) {
    const Clock::time_point begin = Clock::now();
    WEFT_RETURN_IF_ERROR(CallKernel(call.immediate, args, results));
    if (accelerator_) WEFT_RETURN_IF_ERROR(accelerator_->Wait());
    observer()(call.immediate, call.place, begin, Clock::now());
    return absl::OkStatus();
  }

  absl::Status Enter(const Routine& callee, Register result) {
    // Jumps only go forward, so whatever runs for long makes calls.
    if (cancellation_.is_requested()) return Cancellation::Error();
    frames_.back().awaited = result;
    return Push(callee);
  }

  // The caller lets go of what it has no more use for, so that the callee may
  // update it in place.
  absl::Status Call(const Routine& callee, absl::Span<const Register> args,
                    Register result) {
    WEFT_RETURN_IF_ERROR(Enter(callee, result));
    Frame& caller = frames_[frames_.size() - 2];
    RegisterContents* param = &registers_[frames_.back().first_register];
    for (const Register arg : args)
      *param++ = registers_[caller.first_register + arg];
    ReleaseUpTo(caller, caller.routine->code[caller.next].dead_objects);
    return absl::OkStatus();
  }

  // `arg_count` includes the closure.
  absl::StatusOr<const Routine*> AdapterOf(const Value& callee,
                                           size_t arg_count) const {
    const ProgramClosure* closure = AsClosureOf(*program_, callee);
    if (closure == nullptr ||
        program_->routines[closure->adapter].param_count != arg_count)
      return absl::InvalidArgumentError(
          "the value that is called is not a function of the stated type");
    return &program_->routines[closure->adapter];
  }

  // Starts a step of a loop, which returns to this same instruction.
  absl::Status Repeat(Frame& frame, Object body, Register carried) {
    const size_t held = frame.first_register + carried;
    const std::vector<Value>& items = registers_[held].As<TupleValue>().items;
    if (std::get<ScalarValue>(items[0]).scalar.i == 0) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(const Routine* const adapter,
                          AdapterOf(*body, items.size()));
    --frame.next;
    WEFT_RETURN_IF_ERROR(Enter(*adapter, carried));
    RegisterContents* const params = &registers_[frames_.back().first_register];
    params[0].object = std::move(body);
    for (size_t i = 1; i < items.size(); ++i)
      params[i].object = heap_.objects.Own(items[i]);
    heap_.objects.Release(registers_[held].object);
    return absl::OkStatus();
  }

  void Return(RegisterContents value) {
    Pop();
    if (frames_.empty()) {
      returned_ = std::move(value);
      return;
    }
    const Frame& caller = frames_.back();
    registers_[caller.first_register + caller.awaited] = std::move(value);
  }

  absl::Status CallKernel(uint32_t kernel, Operands args,
                          RegisterContents* results) {
    if (cancellation_.is_requested()) return Cancellation::Error();
    const size_t result_count = program_->kernels[kernel].result_count;
    GrowTo(slots_, args.size() + result_count);
    for (size_t i = 0; i < args.size(); ++i) {
      slots_[i] = std::bit_cast<KernelSlot>(args[i].word);
    }
    if (accelerator_) {
      WEFT_RETURN_IF_ERROR(accelerator_->Launch(
          kernel, {slots_.data(), args.size() + result_count}));
    } else if (kernels_.code[kernel](slots_.data(), &kernel_context_) != 0) {
      return kernel_context_.TakeError();
    }
    for (size_t i = 0; i < result_count; ++i) {
      results[i].word = std::bit_cast<Scalar>(slots_[args.size() + i]);
    }
    return absl::OkStatus();
  }

  absl::Status TakeArena(std::shared_ptr<Tensor>& kept, int64_t bytes,
                         RegisterContents& result) {
    // Another owner is a placed tensor that has outlived its call.
    if (kept.use_count() != 1 || kept->size() < bytes) {
      if (kept.use_count() == 1) bytes = WithHeadroom(bytes);
      kept.reset();
      WEFT_ASSIGN_OR_RETURN(
          Tensor arena,
          accelerator_
              ? accelerator_->Allocate(DType::kU8, {bytes}, /*is_arena=*/true)
              : Tensor::Allocate(DType::kU8, {bytes}));
      kept = std::make_shared<Tensor>(std::move(arena));
    }
    heap_.objects.Make<Tensor>(result.object) =
        Tensor::Wrap(DType::kU8, kept->shape(), kept->data(), kept);
    return absl::OkStatus();
  }

  const std::shared_ptr<const Program> program_;
  const LinkedKernels kernels_;
  ThreadPool pool_;
  KernelContext kernel_context_;
  Cancellation& cancellation_ = kernel_context_.cancellation();
  const std::unique_ptr<Accelerator> accelerator_;
  std::vector<Frame> frames_;
  std::vector<RegisterContents> registers_;
  std::vector<std::shared_ptr<Tensor>> arenas_;
  Heap heap_;
  std::vector<KernelSlot> slots_;
  absl::Span<Tensor> places_;
  // Whether the call may change a tensor that stays on the device.
  bool updates_in_place_ = false;
  RegisterContents returned_;
};

}  // namespace

std::unique_ptr<Context> MakeProgramContext(
    std::shared_ptr<const Program> program, LinkedKernels kernels,
    int threads) {
  return std::make_unique<ProgramContext>(std::move(program),
                                          std::move(kernels), threads);
}

}  // namespace weft
