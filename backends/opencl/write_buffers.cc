// Allocations, views, loads and stores.

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/opencl/function_writer.h"
#include "backends/opencl/integer_vectors.h"
#include "backends/opencl/operators.h"
#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "transforms/schedule/grid.h"

namespace weft::opencl {
namespace {

// Where a single work-item runs a whole kernel, larger buffers go to the heap.
constexpr int64_t kMostPrivateBytesAlone = 1024;

// Arrays are aligned for the widest vector.
constexpr int64_t kMostLanes = 16;

// A length at which the next row is aligned for any vector that fits in one.
int64_t AlignedRow(int64_t count) {
  const auto lanes = static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::clamp<int64_t>(count, 1, kMostLanes)));
  return (count + lanes - 1) / lanes * lanes;
}

// The product of the nonzero extents, or 2^41 if that is over the limit of a
// tensor. It is -1 if one is negative.
constexpr std::string_view kCount = R"(long $F(long count, long extent) {
  if (extent < 0 || count == -1) return -1;
  if (extent == 0) return count;
  return (float)count * (float)extent > 0x1p40f ? 1L << 41 : count * extent;
})";
constexpr std::string_view kZeroIfEmpty = R"(long $F(long count, long extent) {
  return extent == 0 && count >= 0 && count <= 1L << 38 ? 0 : count;
})";
static_assert(kMaxTensorBytes == int64_t{1} << 38);

// What a vector of elements is made of in memory.
DType StoredAs(DType dtype) {
  if (dtype == DType::kBool) return DType::kU8;
  return IsFloat(dtype) && BitWidth(dtype) == 16 ? DType::kU16 : dtype;
}

}  // namespace

int64_t AlignmentAt(const Facts& facts, int64_t alignment, const Expr& offset,
                    DType dtype) {
  const Residue residue = facts.ResidueOf(offset);
  const int64_t elements =
      std::gcd(residue.modulus % kMostLanes,
               std::gcd(residue.remainder % kMostLanes, kMostLanes));
  return std::gcd(alignment, elements * ByteWidth(dtype));
}

std::string FunctionWriter::PointerType(const Buffer& buffer, DType dtype) {
  return absl::StrCat(buffer.space, " ", source_.StoredTypeOf(dtype), "*");
}

Text FunctionWriter::CheckedCount(const Var& buffer) {
  if (const std::optional<int64_t> bytes = FixedBytes(buffer))
    return {absl::StrCat(*bytes / ByteWidth(buffer.dtype()), "L")};
  Parts dims;
  for (const Expr& dim : DimsOf(buffer)) dims.push_back(Scalar(dim));
  Text count = {"1"};
  for (const std::string& helper :
       {source_.Helper("count", DType::kIndex, kCount),
        source_.Helper("zero_if_empty", DType::kIndex, kZeroIfEmpty)}) {
    for (const Text& dim : dims) count = Applied(helper, {count, dim});
  }
  return Named(IndexType(), {count}, "count")[0];
}

std::string FunctionWriter::PlaceOnHeap(const Alloc& alloc,
                                        const std::string& is_present) {
  const Var& buffer = alloc.buffer();
  BufferShape shape = {buffer.dtype(), {}};
  for (const Expr& dim : DimsOf(buffer)) {
    const std::optional<TermId> term =
        facts_.IsData(dim) ? std::nullopt : ExactTerm(dim);
    stage_.needs_spare_heap |= !term;
    shape.dims.push_back(terms_.Export(term.value_or(terms_.Constant({0, 0}))));
  }
  stage_.heap.push_back(std::move(shape));
  stage_.needs_spare_heap |= hoisted_ != nullptr;
  uses_heap_ = true;

  Text count = CheckedCount(buffer);
  if (!is_present.empty()) count = Ternary({is_present}, count, {"0"});
  const Text bytes = {
      Declare("long", "bytes",
              Infix(count, "*", {absl::StrCat(ByteWidth(buffer.dtype()))},
                    Text::kProduct)
                  .code)};
  if (!FixedBytes(buffer))
    Require(CompareText(CompareOp::kGe, bytes, {"0"}),
            {absl::StrCat("the buffer `", buffer.name(),
                          "` has a negative dimension")});
  Require(CompareText(CompareOp::kLe, bytes,
                      {"heap_bytes - heap_used", Text::kSum}),
          {absl::StrCat("the buffer `", buffer.name(),
                        "` is too large: a kernel on this device has "),
           " bytes left"},
          {{"heap_bytes - heap_used"}});
  const std::string type =
      PointerType({"", "__global", buffer}, buffer.dtype());
  const std::string name = Declare(
      type, buffer.name(), absl::StrCat("(", type, ")(heap + heap_used)"));
  // These bytes may have held another type, and compilers reorder accesses of
  // different types.
  if (!shares_heap_) Line("mem_fence(CLK_GLOBAL_MEM_FENCE);");
  Line(absl::StrCat("heap_used += (", bytes.code, " + ", kHeapAlignment - 1,
                    ") & -", kHeapAlignment, ";"));
  return name;
}

void FunctionWriter::WriteStmt(const Alloc& alloc) {
  if (alloc.allocator() && alloc.allocator().value() != kFastMemory)
    source_.Refuse(
        "a kernel on the OpenCL target cannot use the host's allocators");
  const Var& var = alloc.buffer();
  Buffer buffer = {"", "__private", var};
  if (alloc.condition())
    buffer.is_present =
        Declare("bool", "is_present", Scalar(alloc.condition()).code);
  const std::optional<int64_t> bytes = FixedBytes(var);
  // A callee takes pointers to global memory.
  if (runs_ == Runs::kAlone &&
      (shares_heap_ || has_calls_ ||
       bytes.value_or(INT64_MAX) > kMostPrivateBytesAlone)) {
    buffer.space = "__global";
    buffer.alignment = kGlobalAlignment;
    buffer.name = PlaceOnHeap(alloc, buffer.is_present);
    buffers_[var] = std::move(buffer);
    return;
  }
  buffer.name = NewName(var.name());
  int64_t count = bytes.value_or(0) / ByteWidth(var.dtype());
  std::string declarator = buffer.name;
  if (runs_ == Runs::kAsWholeGroup) {
    buffer.is_one_row = HasRowForEachItem(plan_->body, var, plan_->items);
    if (buffer.is_one_row) {
      count = AlignedRow(count / plan_->items);
      absl::StrAppend(&declarator, "[WEFT_TURNS(", plan_->items, ")]");
      buffer.name += "[WEFT_TURN]";
    } else {
      buffer.space = "__local";
    }
  }
  // A work-item that takes turns has several rows.
  buffer.alignment = ByteWidth(var.dtype()) * (buffer.is_one_row || count <= 1
                                                   ? std::gcd(count, kMostLanes)
                                                   : kMostLanes);
  const std::string declaration = absl::StrCat(
      source_.StoredTypeOf(var.dtype()), " ", declarator, "[",
      std::max<int64_t>(count, 1), "]",
      count > 1 ? absl::StrCat(" __attribute__((aligned(",
                               kMostLanes * ByteWidth(var.dtype()), ")))")
                : "");
  if (buffer.space == "__local") {
    absl::StrAppend(&top_, "  __local ", declaration, ";\n");
  } else if (hoisted_ != nullptr) {
    absl::StrAppend(&top_, "  ", declaration, " = {0};\n");
  } else {
    // A compiler may drop a check of a subscript that it knows to be unwritten.
    Line(declaration + (IsFloat(var.dtype()) ? ";" : " = {0};"));
  }
  buffers_[var] = std::move(buffer);
}

void FunctionWriter::WriteStmt(const View& view) {
  Buffer buffer = BufferOf(view.source());
  if (!IsViewOfWhole(view) || !buffer.is_present.empty()) {
    const Text offset = Named(IndexType(), Value(view.offset()), "offset")[0];
    const Text count = CheckedCount(view.buffer());
    Text room = Scalar(Product(DimsOf(view.source())));
    if (!buffer.is_present.empty())
      room = Ternary({std::exchange(buffer.is_present, "")}, room, {"0"});
    Require(CompareText(CompareOp::kGe, count, {"0"}),
            {"a view has a negative dimension"});
    if (!FixedBytes(view.buffer()))
      Require(CompareText(CompareOp::kLe, count,
                          {absl::StrCat(kMaxTensorBytes, "L")}),
              {"out of range: the view is too large, and does not fit"});
    Require({absl::StrCat(offset.code, " >= 0 && ", offset.code, " <= (long)",
                          room.In(Text::kPrefix), " - ", count.code),
             Text::kLoosest},
            {"out of range: a view of ", " elements at offset ",
             " does not fit in ", ""},
            {count, offset, room});
    buffer.name = Declare(PointerType(buffer, view.buffer().dtype()),
                          view.buffer().name(),
                          absl::StrCat(buffer.name, " + ", offset.code));
    buffer.alignment = AlignmentAt(facts_, buffer.alignment, view.offset(),
                                   view.buffer().dtype());
  }
  buffers_[view.buffer()] = std::move(buffer);
}

FunctionWriter::Access FunctionWriter::Locate(const Expr& buffer,
                                              List<Expr> indices, int lanes) {
  const Buffer place = BufferOf(buffer);
  const size_t skipped = place.is_one_row ? 1 : 0;
  const List<Expr> dims = DimsOf(buffer).subspan(skipped);
  // Each subscript as a scalar for every lane, or for the first of consecutive
  // ones.
  std::vector<std::vector<Expr>> by_lane(lanes);
  bool is_consecutive = true;
  for (size_t axis = skipped; axis < indices.size(); ++axis) {
    const auto followed = [&](const Expr& expr) {
      const auto ramp = ramps_.find(expr);
      return ramp != ramps_.end() ? ramp->second : expr;
    };
    Expr index = followed(indices[axis]);
    if (const auto* checked = index.TryAs<Checked>();
        checked != nullptr && followed(checked->index()).Is<Ramp>() &&
        IsStable(checked->index())) {
      Value(index);
      index = followed(checked->index());
    }
    if (index.Is<Broadcast>()) index = Expr(index.As<Broadcast>().value());
    const auto* ramp = index.TryAs<Ramp>();
    if (ramp != nullptr || index.lanes() == 1) {
      const Expr base = Pinned(ramp != nullptr ? ramp->base() : index);
      const Expr stride = ramp != nullptr ? Pinned(ramp->stride()) : Index(0);
      is_consecutive &=
          lanes == 1 || AsInt(stride) == (axis + 1 == indices.size() ? 1 : 0);
      for (int lane = 0; lane < lanes; ++lane)
        by_lane[lane].push_back(
            lane == 0 || AsInt(stride) == 0 ? base : base + (stride * lane));
      continue;
    }
    is_consecutive = false;
    const Parts each = Named(index.type(), Value(index), "index");
    for (int lane = 0; lane < lanes; ++lane)
      values_[by_lane[lane].emplace_back(IndexVar("lane"))] = {each[lane]};
  }
  Access access = {place, buffer.dtype(), {}};
  for (int lane = 0; lane < (is_consecutive ? 1 : lanes); ++lane)
    access.offsets.push_back(Scalar(FlatIndex(by_lane[lane], dims)));
  if (lanes > 1)
    access.alignment = AlignmentAt(facts_, place.alignment,
                                   FlatIndex(by_lane[0], dims), access.dtype);
  return access;
}

Parts FunctionWriter::MaskOf(const Access& access, const Expr& predicate,
                             int lanes) {
  const Parts mask = predicate ? LanesOf(predicate, lanes) : Parts();
  if (access.buffer.is_present.empty()) return mask;
  for (const Text& is_on : predicate ? mask : Parts{{"true"}}) {
    Require(Ternary(is_on, {access.buffer.is_present}, {"true"}),
            {"out of range: the buffer was not allocated"});
  }
  return mask;
}

Text FunctionWriter::Element(const Access& access, int lane) {
  Text offset = access.offsets[lane % access.offsets.size()];
  if (access.offsets.size() == 1 && lane > 0)
    offset = Infix(offset, "+", {absl::StrCat(lane, "L")}, Text::kSum);
  return {absl::StrCat(access.buffer.name, "[", offset.code, "]"), Text::kCall};
}

// `vloadn` is the portable way to an unaligned vector, but drivers split it up.
// Those for CPUs are built on Clang, which lets a type lower its alignment.
std::optional<Text> FunctionWriter::VectorAt(const Access& access, int lane,
                                             int width) {
  const DType stored = StoredAs(access.dtype);
  const int bytes = width * ByteWidth(stored);
  std::string type = source_.TypeOf(stored, width);
  if (access.alignment % bytes == 0) {
    if (const auto slot = slots_.find(access.buffer.root); slot != slots_.end())
      parameters_.AssumeAligned(slot->second, bytes);
  } else {
    if (!source_.device().is_cpu) return std::nullopt;
    type = source_.Helper("unaligned", stored,
                          absl::StrCat("typedef $T $F __attribute__((aligned(",
                                       ByteWidth(stored), ")));"),
                          width);
  }
  const std::string space =
      access.buffer.space == "__private" ? "" : access.buffer.space + " ";
  return Text{
      absl::StrCat("*(", space, type, "*)&", Element(access, lane).code),
      Text::kPrefix};
}

Text FunctionWriter::LoadVector(const Access& access, int lane, int width) {
  return VectorAt(access, lane, width)
      .value_or(Applied(absl::StrCat("vload", width),
                        {{"0"}, {"&" + Element(access, lane).code}}));
}

void FunctionWriter::StoreVector(const Access& access, int lane, int width,
                                 const Text& value) {
  if (const std::optional<Text> vector = VectorAt(access, lane, width)) {
    Assign({*vector}, {value});
    return;
  }
  Line(Applied(absl::StrCat("vstore", width),
               {value, {"0"}, {"&" + Element(access, lane).code}})
           .code +
       ";");
}

Parts FunctionWriter::Compute(const Load& load) {
  Access access = Locate(load.buffer(), load.indices(), load.lanes());
  const Parts mask = MaskOf(access, load.predicate(), load.lanes());
  const int width = NativeWidth(load.lanes());
  Parts parts;
  if (width > 1 && access.offsets.size() == 1 && !load.predicate()) {
    for (int lane = 0; lane < load.lanes(); lane += width) {
      const Text vector = LoadVector(access, lane, width);
      if (HasNativeVectors(load.dtype())) {
        parts.push_back(vector);
        continue;
      }
      const Text stored = {
          Declare(source_.TypeOf(StoredAs(load.dtype()), width), "stored",
                  vector.code)};
      for (int i = 0; i < width; ++i)
        parts.push_back(FromStored(source_, load.dtype(), LaneOf(stored, i)));
    }
    return parts;
  }
  if (load.lanes() > 1 && access.offsets.size() == 1)
    access.offsets = Named(IndexType(), access.offsets, "offset");
  for (int lane = 0; lane < load.lanes(); ++lane) {
    Text element = Element(access, lane);
    if (!mask.empty())
      element = Converted(source_.StoredTypeOf(load.dtype()),
                          Ternary(mask[lane], element, {"0"}));
    parts.push_back(FromStored(source_, load.dtype(), element));
  }
  return FromLanes(load.type(), parts);
}

void FunctionWriter::WriteStmt(const Store& store) {
  const Type& type = store.value().type();
  const int lanes = type.lanes();
  Access access = Locate(store.buffer(), store.indices(), lanes);
  const int width = NativeWidth(lanes);
  const bool is_native = width > 1 && HasNativeVectors(type.dtype());
  const bool is_whole =
      width > 1 && access.offsets.size() == 1 && !store.predicate();
  Parts values =
      is_whole ? Value(store.value()) : LanesOf(store.value(), lanes);
  Parts mask = MaskOf(access, store.predicate(), lanes);
  // All lanes are read before any is written.
  if (values.size() > 1) {
    if (is_whole || !is_native) values = Named(type, values);
    if (!mask.empty()) mask = Named(ScalarType(DType::kBool, lanes), mask);
    if (access.offsets.size() == 1)
      access.offsets = Named(IndexType(), access.offsets, "offset");
  }
  const auto stored = [&](int lane) {
    return ToStored(source_, type.dtype(), values[lane]);
  };
  if (!is_whole) {
    for (int lane = 0; lane < lanes; ++lane) {
      Line(absl::StrCat(
          mask.empty() ? "" : absl::StrCat("if (", mask[lane].code, ") "),
          Element(access, lane).code, " = ", stored(lane).code, ";"));
    }
    return;
  }
  for (int first = 0; first < lanes; first += width) {
    if (is_native) {
      StoreVector(access, first, width, values[first / width]);
      continue;
    }
    const DType dtype = StoredAs(type.dtype());
    Parts each;
    for (int lane = first; lane < first + width; ++lane)
      each.push_back(Converted(source_.TypeOf(dtype), stored(lane)));
    StoreVector(access, first, width,
                Converted(source_.TypeOf(dtype, width), Applied("", each)));
  }
}

}  // namespace weft::opencl
