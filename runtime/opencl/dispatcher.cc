#include "runtime/opencl/dispatcher.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"

namespace weft::opencl {
namespace {

// For the buffers of a kernel whose sizes depend on data.
constexpr int64_t kSpareHeapBytes = int64_t{64} << 20;

// The later rounds of a long loop share the last site.
constexpr size_t kMostSitesOfAKernel = 512;

absl::StatusOr<int64_t> ByteSize(DType dtype, const std::vector<TermId>& dims,
                                 absl::Span<const TermRange> ranges) {
  absl::InlinedVector<int64_t, 8> shape;
  for (const TermId dim : dims)
    shape.push_back(std::max<int64_t>(ranges[dim].least, 0));
  return CheckedByteSize(dtype, shape);
}

// A buffer that cannot be had is left out. The kernel may never reach it, and
// reports it if it does.
int64_t HeapBytes(const Stage& stage, absl::Span<const TermRange> ranges,
                  int64_t limit) {
  int64_t bytes = stage.needs_spare_heap ? kSpareHeapBytes : 0;
  for (const BufferShape& buffer : stage.heap) {
    const int64_t own =
        ByteSize(buffer.dtype, buffer.dims, ranges).value_or(limit) +
        kHeapAlignment;
    bytes += own < limit ? own : 0;
  }
  return std::min(bytes, limit);
}

}  // namespace

Dispatcher::Dispatcher(const LoadedCode& loaded, cl_command_queue queue,
                       cl_mem status, DeviceMemory& memory)
    : loaded_(loaded),
      queue_(queue),
      status_(status),
      memory_(memory),
      sites_(loaded.code().kernels.size()) {}

void Dispatcher::BeginCall() {
  for (Sites& sites : sites_) sites.next = 0;
  launches_ = 0;
}

absl::Status Dispatcher::Enqueue(uint32_t index,
                                 absl::Span<const KernelSlot> slots) {
  const DeviceKernel& kernel = loaded_.code().kernels[index];
  Site& site = NextSite(index, slots);
  WEFT_RETURN_IF_ERROR(Grow(heap_, site.heap_bytes));
  if (places_.size() < slots.size()) places_.resize(slots.size());
  for (size_t i = 0; i < kernel.stages.size(); ++i) {
    WEFT_RETURN_IF_ERROR(
        EnqueueStage(kernel, kernel.stages[i], site.launches[i], slots));
  }
  return absl::OkStatus();
}

Dispatcher::Site& Dispatcher::NextSite(uint32_t index,
                                       absl::Span<const KernelSlot> slots) {
  const DeviceKernel& kernel = loaded_.code().kernels[index];
  Sites& sites = sites_[index];
  bool has_changed = sites.next == sites.all.size();
  if (has_changed) {
    sites.all.push_back({std::vector<int64_t>(kernel.slots.size()),
                         std::vector<Launch>(kernel.stages.size())});
  }
  Site& site = sites.all[sites.next];
  sites.next = std::min(sites.next + 1, kMostSitesOfAKernel - 1);
  for (size_t i = 0; i < kernel.slots.size(); ++i) {
    if (!kernel.slots[i].is_buffer)
      has_changed |= std::exchange(site.scalars[i], slots[i].i) != slots[i].i;
  }
  if (!has_changed) return site;

  site.heap_bytes = 0;
  for (size_t i = 0; i < kernel.stages.size(); ++i) {
    const Stage& stage = kernel.stages[i];
    Launch& launch = site.launches[i];
    launch.ranges = RangesOf(stage.terms, slots);
    launch.keeps_assumptions = std::ranges::equal(stage.terms, launch.ranges,
                                                  Holds, &Term::assumption);
    launch.groups =
        ByteSize(DType::kU8, stage.groups, launch.ranges).value_or(INT64_MAX);
    if (launch.groups == 0) continue;
    site.heap_bytes = std::max(
        site.heap_bytes,
        HeapBytes(stage, launch.ranges, loaded_.device().max_buffer_bytes));
  }
  return site;
}

absl::Status Dispatcher::Grow(Scratch& scratch, int64_t bytes) {
  if (bytes <= scratch.bytes) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(scratch.buffer, NewBuffer(loaded_.device(), bytes));
  scratch.bytes = bytes;
  return absl::OkStatus();
}

absl::Status Dispatcher::EnqueueStage(const DeviceKernel& kernel,
                                      const Stage& stage, Launch& launch,
                                      absl::Span<const KernelSlot> slots) {
  // Drivers count work-groups in 32 bits, and PoCL aborts past that.
  if (launch.groups > INT32_MAX) {
    return absl::ResourceExhaustedError(absl::StrCat(
        stage.name, " has too many work-groups: the limit is ", INT32_MAX));
  }
  if (launch.groups == 0) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const bool is_aligned,
                        FindPlaces(kernel, stage, slots));
  if (launch.keeps_assumptions && is_aligned) {
    if (!launch.kernel) {
      WEFT_ASSIGN_OR_RETURN(launch.kernel, loaded_.KernelFor(stage));
    }
    return Run(kernel, *launch.kernel, launch.ranges, slots, launch.groups);
  }
  if (!launch.general_kernel) {
    WEFT_ASSIGN_OR_RETURN(launch.general_kernel,
                          loaded_.GeneralKernelFor(stage));
  }
  const Stage& general = launch.general_kernel->stage();
  WEFT_RETURN_IF_ERROR(FindPlaces(kernel, general, slots).status());
  return Run(kernel, *launch.general_kernel, RangesOf(general.terms, slots),
             slots, launch.groups);
}

absl::StatusOr<bool> Dispatcher::FindPlaces(
    const DeviceKernel& kernel, const Stage& stage,
    absl::Span<const KernelSlot> slots) {
  bool is_aligned = true;
  for (const auto* arguments : {&stage.arguments, &stage.table}) {
    for (const auto [form, slot, alignment] : *arguments) {
      if (form != Argument::Form::kOffset) continue;
      WEFT_ASSIGN_OR_RETURN(
          places_[slot],
          memory_.Find(slots[slot].pointer, kernel.slots[slot].is_mutable));
      is_aligned &= places_[slot].offset % alignment == 0;
    }
  }
  return is_aligned;
}

absl::Status Dispatcher::Run(const DeviceKernel& kernel, BoundKernel& code,
                             absl::Span<const TermRange> ranges,
                             absl::Span<const KernelSlot> slots,
                             int64_t groups) {
  const Stage& stage = code.stage();
  WEFT_ASSIGN_OR_RETURN(const std::vector<Packed> pack,
                        Pack(kernel, stage, ranges));
  launches_ = (launches_ % INT32_MAX) + 1;
  cl_mem table = nullptr;
  // Some drivers refuse a null buffer.
  const auto buffer = [&](cl_mem handle) {
    return ArgumentBytes::Of(handle != nullptr ? handle : status_);
  };
  const auto bytes_of = [&](const Argument& argument) {
    const int32_t source = argument.source;
    switch (argument.form) {
      case Argument::Form::kStatus:
        return buffer(status_);
      case Argument::Form::kLaunch:
        return ArgumentBytes::Of(launches_);
      case Argument::Form::kHeap:
        return buffer(heap_.buffer.get());
      case Argument::Form::kHeapBytes:
        return ArgumentBytes::Of(heap_.bytes);
      case Argument::Form::kTable:
        return buffer(table);
      case Argument::Form::kPack:
        return buffer(pack_.buffer.get());
      case Argument::Form::kBuffer:
        return buffer(places_[source].buffer);
      case Argument::Form::kOffset:
        return ArgumentBytes::Of(places_[source].offset);
      case Argument::Form::kInt:
        return ArgumentBytes::Of(static_cast<cl_int>(ranges[source].least));
      case Argument::Form::kReciprocal:
        return ArgumentBytes::Of(ReciprocalOf(ranges[source].least));
      case Argument::Form::kScalar:
        break;
    }
    const DType dtype = kernel.slots[source].dtype;
    return IsFloat(dtype) && dtype != DType::kF64
               ? ArgumentBytes::Of(static_cast<cl_float>(slots[source].f))
               : ArgumentBytes::Of(slots[source]);
  };
  if (!stage.table.empty()) {
    std::vector<uint64_t> words;
    for (const Argument& entry : stage.table)
      words.push_back(bytes_of(entry).bits);
    WEFT_ASSIGN_OR_RETURN(table,
                          code.TableOf(loaded_.device(), std::move(words)));
  }
  for (size_t i = 0; i < stage.arguments.size(); ++i)
    WEFT_RETURN_IF_ERROR(code.Pass(i, bytes_of(stage.arguments[i])));

  may_have_failed_ |= stage.may_fail;
  const size_t items = stage.items;
  const size_t total = groups * items;
  WEFT_RETURN_IF_ERROR(StatusOf(
      Loader().clEnqueueNDRangeKernel(queue_, code.get(), 1, nullptr, &total,
                                      &items, 0, nullptr, nullptr),
      "launch a kernel"));
  for (const auto& [home, offset, bytes, is_mutable] : pack) {
    if (is_mutable)
      WEFT_RETURN_IF_ERROR(Copy({pack_.buffer.get(), offset}, home, bytes));
  }
  return absl::OkStatus();
}

// Their places are then in the pack.
absl::StatusOr<std::vector<Dispatcher::Packed>> Dispatcher::Pack(
    const DeviceKernel& kernel, const Stage& stage,
    absl::Span<const TermRange> ranges) {
  std::vector<Packed> pack;
  int64_t end = 0;
  for (const auto& [slot, shape] : stage.pack) {
    WEFT_ASSIGN_OR_RETURN(const int64_t bytes,
                          ByteSize(shape.dtype, shape.dims, ranges));
    pack.push_back({places_[slot], end, bytes, kernel.slots[slot].is_mutable});
    places_[slot].offset = end;
    end += (bytes + kHeapAlignment - 1) / kHeapAlignment * kHeapAlignment;
  }
  WEFT_RETURN_IF_ERROR(Grow(pack_, end));
  for (const auto& [home, offset, bytes, is_mutable] : pack)
    WEFT_RETURN_IF_ERROR(Copy(home, {pack_.buffer.get(), offset}, bytes));
  return pack;
}

absl::Status Dispatcher::Copy(DeviceMemory::Place from, DeviceMemory::Place to,
                              int64_t bytes) {
  if (bytes == 0) return absl::OkStatus();
  return StatusOf(
      Loader().clEnqueueCopyBuffer(queue_, from.buffer, to.buffer, from.offset,
                                   to.offset, bytes, 0, nullptr, nullptr),
      "copy an operand of a kernel that has too many");
}

}  // namespace weft::opencl
