#include "backends/llvm/buffers.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "backends/llvm/operators.h"
#include "llvm/IR/MDBuilder.h"
#include "runtime/tensor.h"

namespace weft::llvm_backend {
namespace {

using llvm::Value;

Value* Times(FunctionBuilder& b, Value* x, Value* y) {
  if (IsConstant(x, 0) || IsConstant(y, 1)) return x;
  if (IsConstant(y, 0) || IsConstant(x, 1)) return y;
  return b.CreateMul(x, y);
}

Value* AnyLane(FunctionBuilder& b, Value* mask) {
  return mask->getType()->isVectorTy() ? b.CreateOrReduce(mask) : mask;
}

Value* ElementCount(FunctionBuilder& b, const Buffer& buffer) {
  Value* count = b.getInt64(1);
  for (Value* dim : buffer.dims) count = Times(b, count, dim);
  if (buffer.condition == nullptr) return count;
  return b.CreateSelect(buffer.condition, count, b.getInt64(0));
}

// Absent unless the shape is constant and valid.
std::optional<int64_t> ConstantByteSize(const Buffer& buffer) {
  std::vector<int64_t> shape;
  for (const Value* dim : buffer.dims) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(dim);
    if (constant == nullptr) return std::nullopt;
    shape.push_back(constant->getSExtValue());
  }
  const absl::StatusOr<int64_t> bytes = CheckedByteSize(buffer.dtype, shape);
  return bytes.ok() ? std::optional(*bytes) : std::nullopt;
}

// Where the lanes of an access are, as an Emitted whose stride counts elements.
// Each subscript takes a step of its own, so that loop-invariant ones hoist.
Emitted Locate(FunctionBuilder& b, const Access& access, bool in_range) {
  const Buffer& buffer = access.buffer;
  llvm::Type* element = MemoryType(b, buffer.dtype);
  const auto flags = in_range ? llvm::GEPNoWrapFlags::inBounds()
                              : llvm::GEPNoWrapFlags::none();
  LlvmValues pitches(buffer.dims.size(), b.getInt64(1));
  for (size_t i = pitches.size(); i-- > 1;) {
    pitches[i - 1] = Times(b, pitches[i], buffer.dims[i]);
  }

  Value* address = buffer.data;
  Value* stride = b.getInt64(0);
  Value* offsets = nullptr;
  for (size_t i = 0; i < pitches.size(); ++i) {
    const Emitted& subscript = access.subscripts[i];
    if (subscript.value->getType()->isVectorTy()) {
      Value* part = b.CreateMul(subscript.value,
                                b.CreateVectorSplat(access.lanes, pitches[i]));
      offsets = offsets != nullptr ? b.CreateAdd(offsets, part) : part;
      continue;
    }
    if (!IsConstant(subscript.value, 0)) {
      address = b.CreateGEP(element, address,
                            Times(b, subscript.value, pitches[i]), "", flags);
    }
    if (subscript.stride != nullptr) {
      stride = b.CreateAdd(stride, Times(b, subscript.stride, pitches[i]));
    }
  }
  if (offsets == nullptr) return {address, stride, access.lanes};
  Value* ramp = Materialize(b, {b.getInt64(0), stride, access.lanes});
  return {b.CreateGEP(element, address, b.CreateAdd(offsets, ramp))};
}

// A vector of pointers.
Value* EachAddress(FunctionBuilder& b, DType dtype, const Emitted& place) {
  if (place.stride == nullptr) return place.value;
  return b.CreateGEP(
      MemoryType(b, dtype), place.value,
      Materialize(b, {b.getInt64(0), place.stride, place.lanes}));
}

void RequireElements(FunctionBuilder& b, const Access& access) {
  Value* ok = access.buffer.condition;
  if (ok == nullptr) return;
  if (access.predicate != nullptr) {
    ok = b.CreateOr(ok, b.CreateNot(AnyLane(b, access.predicate)));
  }
  b.Require(ok, "out of range: the buffer was not allocated");
}

// LLVM's masked accesses take vectors only, if need be of one lane.
Value* AsVector(FunctionBuilder& b, Value* value) {
  return value->getType()->isVectorTy() ? value : b.CreateVectorSplat(1, value);
}

// How many lanes are on, if `mask` is a constant whose first lanes alone are.
int PrefixLength(const Value* mask, int lanes) {
  const auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(mask);
  if (constant == nullptr || lanes == 1) return 0;
  int length = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    const llvm::Constant* bit = constant->getAggregateElement(lane);
    if (bit != nullptr && bit->isNullValue()) continue;
    if (bit == nullptr || !bit->isOneValue() || length++ != lane) return 0;
  }
  return length;
}

// Then a mask can be a select. One masked access would keep the whole buffer,
// such as a tile of sums, out of the registers.
bool IsAtFixedPlaceOnStack(FunctionBuilder& b, const Value* address,
                           llvm::Type* type) {
  const llvm::DataLayout& layout = b.GetInsertBlock()->getDataLayout();
  llvm::APInt offset(64, 0);
  const auto* buffer = llvm::dyn_cast<llvm::AllocaInst>(
      address->stripAndAccumulateConstantOffsets(layout, offset,
                                                 /*AllowNonInbounds=*/true));
  return buffer != nullptr && offset.isNonNegative() &&
         offset.getZExtValue() + layout.getTypeStoreSize(type) <=
             buffer->getAllocationSize(layout);
}

// Every `stride`th element from `first` on. Loading all that lie between, and
// shuffling, is much faster than a gather.
Value* LoadStrided(FunctionBuilder& b, const Access& access, Value* first,
                   int stride) {
  const int lanes = access.lanes;
  const DType dtype = access.buffer.dtype;
  llvm::Type* const type = MemoryType(b, dtype, lanes);
  const int span = ((lanes - 1) * stride) + 1;
  Value* picked = llvm::PoisonValue::get(type);
  for (int part = 0; part < stride; ++part) {
    // The last load ends at the last element, and so overlaps the one before.
    const int start = std::min(part * lanes, span - lanes);
    llvm::LoadInst* const load = b.CreateAlignedLoad(
        type, b.ByteOffset(first, int64_t{start} * ByteWidth(dtype)),
        llvm::Align(ByteWidth(dtype)));
    load->setMetadata(llvm::LLVMContext::MD_tbaa, access.buffer.alias_tag);
    llvm::SmallVector<int> picks(lanes);
    for (int lane = 0; lane < lanes; ++lane)
      picks[lane] = lane * stride / lanes == part
                        ? lanes + (lane * stride) - start
                        : lane;
    picked = b.CreateShuffleVector(picked, load, picks);
  }
  return FromMemory(b, dtype, picked);
}

}  // namespace

bool IsConstant(const Value* value, int64_t expected) {
  const auto* constant = llvm::dyn_cast_or_null<llvm::ConstantInt>(value);
  return constant != nullptr && constant->getSExtValue() == expected;
}

Value* Materialize(FunctionBuilder& b, const Emitted& operand) {
  if (operand.stride == nullptr) return operand.value;
  Value* first = b.CreateVectorSplat(operand.lanes, operand.value);
  if (IsConstant(operand.stride, 0)) return first;
  Value* steps = b.CreateStepVector(first->getType());
  return b.CreateAdd(
      first,
      b.CreateMul(steps, b.CreateVectorSplat(operand.lanes, operand.stride)));
}

llvm::MDNode* AliasTag(FunctionBuilder& b, int number) {
  llvm::MDBuilder metadata(b.getContext());
  llvm::MDNode* type = metadata.createTBAAScalarTypeNode(
      "buffer " + std::to_string(number), metadata.createTBAARoot("weft"));
  return metadata.createTBAAStructTagNode(type, type, 0);
}

void StoreDims(FunctionBuilder& b, const LlvmValues& dims, Value* address) {
  for (size_t i = 0; i < dims.size(); ++i) {
    b.CreateStore(dims[i], b.ByteOffset(address, i * sizeof(int64_t)));
  }
}

void Allocate(FunctionBuilder& b, Buffer& buffer,
              std::optional<std::string_view> allocator) {
  const std::optional<int64_t> bytes = ConstantByteSize(buffer);
  if (bytes && !allocator) buffer.data = b.StackBuffer(*bytes);
  buffer.on_stack = buffer.data != nullptr;
  if (buffer.on_stack) return;

  // Buffers that are dead by now are released at the start of this block.
  llvm::BasicBlock* block = b.NewBlock("allocate");
  b.CreateBr(block);
  b.SetInsertPoint(block);
  buffer.scratch_site = b.NewScratchSite();
  Value* result = b.CallArea((1 + buffer.dims.size()) * sizeof(int64_t));
  Value* dims = b.ByteOffset(result, sizeof(int64_t));
  StoreDims(b, buffer.dims, dims);
  Value* wanted = buffer.condition != nullptr ? buffer.condition : b.getTrue();
  b.CallFallible("weft_allocate",
                 {buffer.scratch_site, b.CreateZExt(wanted, b.getInt64Ty()),
                  b.getInt64(static_cast<int>(buffer.dtype)), dims,
                  b.getInt64(buffer.dims.size()),
                  allocator ? b.Text(*allocator)
                            : llvm::Constant::getNullValue(b.getPtrTy()),
                  b.getInt64(allocator ? allocator->size() : 0), result});
  buffer.data = b.CreateLoad(b.getPtrTy(), result);
}

void Release(FunctionBuilder& b, const Buffer& buffer) {
  if (buffer.scratch_site == nullptr) return;
  b.CallRuntime("weft_free", b.getVoidTy(), {buffer.scratch_site});
}

Buffer MakeView(FunctionBuilder& b, const Buffer& source, Value* offset,
                LlvmValues dims) {
  Value* count = b.getInt64(1);
  for (Value* dim : dims) {
    b.Require(b.CreateIsNotNeg(dim), "a view has the negative dimension $0",
              {dim});
    Value* product = b.CreateBinaryIntrinsic(
        llvm::Intrinsic::smul_with_overflow, count, dim);
    b.Require(b.CreateNot(b.CreateExtractValue(product, 1)),
              "out of range: the view is too large, and does not fit");
    count = b.CreateExtractValue(product, 0);
  }
  Value* available = ElementCount(b, source);
  b.Require(
      b.CreateAnd(b.CreateIsNotNeg(offset),
                  b.CreateICmpSLE(offset, b.CreateSub(available, count))),
      "out of range: a view of $0 elements at offset $1 does not fit in $2",
      {count, offset, available});
  // An empty view fits anywhere, but its dimensions are limited like a
  // tensor's.
  if (dims.size() > 1) {
    Value* reach = b.getInt64(1);
    for (Value* dim : dims) {
      Value* product = b.CreateBinaryIntrinsic(
          llvm::Intrinsic::umul_with_overflow, reach,
          b.CreateBinaryIntrinsic(llvm::Intrinsic::umax, dim, b.getInt64(1)));
      reach = b.CreateExtractValue(product, 0);
      b.Require(
          b.CreateAnd(b.CreateNot(b.CreateExtractValue(product, 1)),
                      b.CreateICmpULE(reach, b.getInt64(kMaxTensorBytes))),
          "out of range: the view is too large, and does not fit");
    }
  }
  return {.dtype = source.dtype,
          .dims = std::move(dims),
          .data = b.CreateGEP(MemoryType(b, source.dtype), source.data, offset),
          .alias_tag = source.alias_tag,
          .on_stack = source.on_stack};
}

Buffer MakeFlatView(FunctionBuilder& b, const Buffer& source) {
  return {.dtype = source.dtype,
          .dims = {ElementCount(b, source)},
          .data = source.data,
          .alias_tag = source.alias_tag,
          .on_stack = source.on_stack};
}

Value* Overlap(FunctionBuilder& b, const Buffer& x, const Buffer& y) {
  const auto extent = [&](const Buffer& buffer) {
    Value* begin = b.CreatePtrToInt(buffer.data, b.getInt64Ty());
    Value* bytes =
        Times(b, ElementCount(b, buffer), b.getInt64(ByteWidth(buffer.dtype)));
    return std::pair(begin, b.CreateAdd(begin, bytes));
  };
  const auto [x_begin, x_end] = extent(x);
  const auto [y_begin, y_end] = extent(y);
  Value* begin =
      b.CreateBinaryIntrinsic(llvm::Intrinsic::umax, x_begin, y_begin);
  return b.CreateICmpULT(
      begin, b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, x_end, y_end));
}

Value* EmitLoad(FunctionBuilder& b, const Access& access) {
  RequireElements(b, access);
  const DType dtype = access.buffer.dtype;
  const llvm::Align alignment(ByteWidth(dtype));
  const bool masked = access.predicate != nullptr;
  const Emitted place = Locate(b, access, !masked);
  const bool is_uniform = !masked && IsConstant(place.stride, 0);
  const bool is_contiguous = access.lanes == 1 || IsConstant(place.stride, 1);

  for (const int stride : {2, 3, 4}) {
    if (!masked && !access.buffer.on_stack && access.lanes >= 4 &&
        IsConstant(place.stride, stride))
      return LoadStrided(b, access, place.value, stride);
  }

  auto* vector = llvm::FixedVectorType::get(MemoryType(b, dtype), access.lanes);
  Value* zeros = llvm::Constant::getNullValue(vector);
  const bool selects =
      masked && is_contiguous && IsAtFixedPlaceOnStack(b, place.value, vector);
  llvm::Instruction* load = nullptr;
  if (is_uniform) {
    load = b.CreateAlignedLoad(MemoryType(b, dtype), place.value, alignment);
  } else if (!is_contiguous) {
    load = b.CreateMaskedGather(vector, EachAddress(b, dtype, place), alignment,
                                access.predicate, zeros);
  } else if (masked && !selects) {
    load = b.CreateMaskedLoad(vector, place.value, alignment,
                              AsVector(b, access.predicate), zeros);
  } else {
    load = b.CreateAlignedLoad(vector, place.value, alignment);
  }
  load->setMetadata(llvm::LLVMContext::MD_tbaa, access.buffer.alias_tag);

  Value* value = selects ? b.CreateSelect(access.predicate, load, zeros) : load;
  if (masked && access.lanes == 1) {
    value = b.CreateExtractElement(value, uint64_t{0});
  }
  // LLVM can see that stack memory is unwritten, and would drop a check that
  // depends on it. Floats are frozen where they are compared or converted.
  if (access.freezes && access.buffer.on_stack &&
      value->getType()->isIntOrIntVectorTy()) {
    value = b.CreateFreeze(value);
  }
  value = FromMemory(b, dtype, value);
  return is_uniform && access.lanes > 1
             ? b.CreateVectorSplat(access.lanes, value)
             : value;
}

void EmitStore(FunctionBuilder& b, const Access& access, Value* value) {
  RequireElements(b, access);
  const DType dtype = access.buffer.dtype;
  const llvm::Align alignment(ByteWidth(dtype));
  const Emitted place = Locate(b, access, access.predicate == nullptr);
  value = ToMemory(b, dtype, value);
  llvm::Instruction* store = nullptr;
  if (access.lanes > 1 && !IsConstant(place.stride, 1)) {
    store = b.CreateMaskedScatter(value, EachAddress(b, dtype, place),
                                  alignment, access.predicate);
  } else if (access.predicate != nullptr &&
             IsAtFixedPlaceOnStack(b, place.value, value->getType())) {
    Value* old = b.CreateAlignedLoad(value->getType(), place.value, alignment);
    store = b.CreateAlignedStore(b.CreateSelect(access.predicate, value, old),
                                 place.value, alignment);
  } else if (const int length = PrefixLength(access.predicate, access.lanes)) {
    // On some processors a masked store costs as much as twenty plain ones.
    llvm::SmallVector<int> prefix(length);
    std::iota(prefix.begin(), prefix.end(), 0);
    store = b.CreateAlignedStore(b.CreateShuffleVector(value, prefix),
                                 place.value, alignment);
  } else if (access.predicate != nullptr) {
    value = AsVector(b, value);
    store = b.CreateMaskedStore(value, place.value, alignment,
                                AsVector(b, access.predicate));
  } else {
    store = b.CreateAlignedStore(value, place.value, alignment);
  }
  store->setMetadata(llvm::LLVMContext::MD_tbaa, access.buffer.alias_tag);
}

void EmitPrefetch(FunctionBuilder& b, const Access& access) {
  Value* address = Locate(b, access, /*in_range=*/false).value;
  if (address->getType()->isVectorTy()) {
    address = b.CreateExtractElement(address, uint64_t{0});
  }
  constexpr int kRead = 0;
  constexpr int kAllCacheLevels = 3;
  constexpr int kData = 1;
  b.CreateIntrinsic(llvm::Intrinsic::prefetch, {b.getPtrTy()},
                    {address, b.getInt32(kRead), b.getInt32(kAllCacheLevels),
                     b.getInt32(kData)});
}

void EmitRangeCheck(FunctionBuilder& b, const Emitted& index, Value* extent,
                    Value* predicate) {
  // To an unsigned comparison, a negative index is too large.
  const auto at_least_zero = [&](Value* x) {
    return b.CreateBinaryIntrinsic(llvm::Intrinsic::smax, x, b.getInt64(0));
  };
  Value* limit = at_least_zero(extent);
  // No buffer has the greatest extent, so such a check is of an overflow.
  const std::string_view message = IsConstant(extent, INT64_MAX)
                                       ? "index overflow"
                                       : "out of range: index $0, size $1";
  if (index.stride == nullptr && !index.value->getType()->isVectorTy()) {
    Value* ok = b.CreateICmpULT(index.value, limit);
    if (predicate != nullptr) {
      ok = b.CreateOr(ok, b.CreateNot(AnyLane(b, predicate)));
    }
    b.Require(ok, message, {index.value, extent});
    return;
  }

  Value* lanes = Materialize(b, index);
  const unsigned count =
      llvm::cast<llvm::FixedVectorType>(lanes->getType())->getNumElements();
  Value* outside = b.CreateICmpUGE(lanes, b.CreateVectorSplat(count, limit));
  if (predicate != nullptr) outside = b.CreateAnd(outside, predicate);
  Value* ok =
      predicate == nullptr && IsConstant(index.stride, 1)
          ? b.CreateICmpULT(index.value, at_least_zero(b.CreateSub(
                                             limit, b.getInt64(count - 1))))
          : b.CreateNot(AnyLane(b, outside));
  b.Require(ok, message, [&] {
    Value* first = b.CreateBinaryIntrinsic(
        llvm::Intrinsic::cttz, b.CreateBitCast(outside, b.getIntNTy(count)),
        b.getFalse());
    return LlvmValues{b.CreateExtractElement(
                          lanes, b.CreateZExtOrTrunc(first, b.getInt32Ty())),
                      extent};
  });
}

}  // namespace weft::llvm_backend
