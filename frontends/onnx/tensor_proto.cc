#include "frontends/onnx/tensor_proto.h"

#include <onnx/onnx_pb.h>

#include <array>
#include <bit>
#include <climits>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "frontends/onnx/decode_tensor.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/external_data.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft {
namespace onnx_import {
namespace {

static_assert(std::endian::native == std::endian::little,
              "ONNX's raw data is little-endian, and is used as it is");

struct ElementType {
  std::string_view name;
  std::optional<DType> dtype = std::nullopt;
};

// By code. The installed protos may be older than the last of these.
constexpr auto kElementTypes = std::to_array<ElementType>({
    {"undefined"},
    {"float", DType::kF32},
    {"uint8", DType::kU8},
    {"int8", DType::kI8},
    {"uint16", DType::kU16},
    {"int16", DType::kI16},
    {"int32", DType::kI32},
    {"int64", DType::kI64},
    {"string"},
    {"bool", DType::kBool},
    {"float16", DType::kF16},
    {"double", DType::kF64},
    {"uint32", DType::kU32},
    {"uint64", DType::kU64},
    {"complex64"},
    {"complex128"},
    {"bfloat16", DType::kBF16},
    {"float8e4m3fn"},
    {"float8e4m3fnuz"},
    {"float8e5m2"},
    {"float8e5m2fnuz"},
    {"uint4"},
    {"int4"},
    {"float4e2m1"},
    {"float8e8m0"},
    {"uint2"},
    {"int2"},
    {"float6e2m3"},
    {"float6e3m2"},
});

// A few bytes of file must not claim more memory than dense data could.
constexpr int64_t kMaxSparseBytes = INT_MAX;

absl::StatusOr<ExternalData> ExternalDataOf(const onnx::TensorProto& proto) {
  ExternalData where;
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") where.location = entry.value();
    if (entry.key() != "offset" && entry.key() != "length") continue;
    uint64_t& number =
        entry.key() == "offset" ? where.offset : where.length.emplace();
    if (!absl::SimpleAtoi(entry.value(), &number)) {
      return Invalid("the external data has the ", entry.key(), " ",
                     Quote(entry.value()), ", which is no count of bytes");
    }
  }
  return where;
}

// Each value of a typed field holds one element in its low bytes.
template <class T>
absl::StatusOr<Tensor> FromField(google::protobuf::RepeatedField<T>& field,
                                 DType dtype, Extents shape, int64_t bytes) {
  const google::protobuf::RepeatedField<T> values = std::move(field);
  const int width = ByteWidth(dtype);
  if (values.size() != bytes / width) {
    return Invalid(FormatTensorType(dtype, shape), " needs ", bytes / width,
                   " values, but has ", values.size());
  }
  WEFT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape));
  char* out = tensor.data_as<char>();
  for (const T& value : values) {
    std::memcpy(out, &value, width);
    out += width;
  }
  return tensor;
}

absl::StatusOr<Tensor> ReadElements(onnx::TensorProto& proto,
                                    const ModelOrigin& origin) {
  WEFT_ASSIGN_OR_RETURN(const DType dtype, DecodeDType(proto.data_type()));
  if (proto.has_segment()) return Lacking("a tensor in segments");
  std::vector<int64_t> shape(proto.dims().begin(), proto.dims().end());
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, CheckedByteSize(dtype, shape));
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    if (origin.path.empty()) return Lacking("external data outside a model");
    WEFT_ASSIGN_OR_RETURN(const ExternalData where, ExternalDataOf(proto));
    return ReadExternalData(origin, where, dtype, shape);
  }
  if (proto.has_raw_data()) {
    if (std::ssize(proto.raw_data()) != bytes) {
      return Invalid(FormatTensorType(dtype, shape), " needs ", bytes,
                     " bytes, but has ", proto.raw_data().size());
    }
    const std::shared_ptr<std::string> data(proto.release_raw_data());
    return Tensor::Wrap(dtype, shape, data->data(), data);
  }
  const auto from = [&](auto* field) {
    return FromField(*field, dtype, std::move(shape), bytes);
  };
  switch (dtype) {
    case DType::kF32:
      return from(proto.mutable_float_data());
    case DType::kF64:
      return from(proto.mutable_double_data());
    case DType::kI64:
      return from(proto.mutable_int64_data());
    case DType::kU32:
    case DType::kU64:
      return from(proto.mutable_uint64_data());
    default:
      return from(proto.mutable_int32_data());
  }
}

// The row-major position of entry `i` of a sparse tensor, if it is in range.
std::optional<int64_t> SparsePosition(const Tensor& indices, int64_t i,
                                      const Tensor& dense) {
  const std::vector<int64_t> flat = {dense.size()};
  const Extents dims = indices.rank() == 1 ? Extents(flat) : dense.shape();
  int64_t position = 0;
  int64_t next = i * std::ssize(dims);
  for (const int64_t extent : dims) {
    const int64_t index = indices.Get(next++).i;
    if (index < 0 || index >= extent) return std::nullopt;
    position = (position * extent) + index;
  }
  return position;
}

}  // namespace

std::optional<DType> FourBitsHeldIn(int64_t code) {
  if (code < 0 || code >= std::ssize(kElementTypes)) return std::nullopt;
  if (kElementTypes[code].name == "int4") return DType::kI8;
  if (kElementTypes[code].name == "uint4") return DType::kU8;
  return std::nullopt;
}

absl::StatusOr<DType> DecodeDType(int64_t code) {
  if (code <= 0) return Invalid("the element type is undefined");
  if (code >= std::ssize(kElementTypes)) {
    return Lacking("the element type numbered ", code);
  }
  const ElementType& type = kElementTypes[code];
  if (!type.dtype) return Lacking("the element type ", type.name);
  return *type.dtype;
}

absl::StatusOr<Tensor> DecodeTensor(onnx::TensorProto& proto,
                                    const ModelOrigin& origin) {
  WEFT_ASSIGN_OR_RETURN(Tensor tensor, ReadElements(proto, origin));
  if (tensor.dtype() == DType::kBool) {
    // Compiled code expects each byte to be 0 or 1.
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.Set(i, tensor.Get(i));
  }
  return tensor;
}

absl::StatusOr<Tensor> DecodeTensor(onnx::SparseTensorProto& proto,
                                    const ModelOrigin& origin) {
  WEFT_ASSIGN_OR_RETURN(const Tensor values,
                        DecodeTensor(*proto.mutable_values(), origin));
  WEFT_ASSIGN_OR_RETURN(const Tensor indices,
                        DecodeTensor(*proto.mutable_indices(), origin));
  std::vector<int64_t> shape(proto.dims().begin(), proto.dims().end());
  const int64_t count = values.size();
  if (values.rank() != 1 || indices.dtype() != DType::kI64 ||
      (indices.shape() != std::vector{count} &&
       indices.shape() != std::vector<int64_t>{count, std::ssize(shape)})) {
    return Invalid("a sparse tensor cannot have the values ",
                   FormatTensorType(values.dtype(), values.shape()),
                   " and the indices ",
                   FormatTensorType(indices.dtype(), indices.shape()));
  }
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes,
                        CheckedByteSize(values.dtype(), shape));
  if (bytes > kMaxSparseBytes) return Lacking("a sparse tensor over 2 GiB");
  WEFT_ASSIGN_OR_RETURN(Tensor dense, Tensor::Allocate(values.dtype(), shape));
  std::memset(dense.data(), 0, bytes);
  for (int64_t i = 0; i < count; ++i) {
    const std::optional<int64_t> position = SparsePosition(indices, i, dense);
    if (!position) return Invalid("a sparse tensor's index is out of range");
    dense.Set(*position, values.Get(i));
  }
  return dense;
}

}  // namespace onnx_import

absl::StatusOr<Tensor> ParseTensorProto(std::string_view bytes) {
  using onnx_import::Invalid;
  if (bytes.empty()) return Invalid("the file is empty");
  if (IsGitLfsPointer(bytes)) {
    return Invalid("this is a Git LFS pointer; fetch the tensor with ",
                   "`git lfs pull`");
  }
  onnx::TensorProto proto;
  if (bytes.size() > INT_MAX ||
      !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !proto.has_data_type()) {
    return Invalid("this is not an ONNX tensor, or it is truncated");
  }
  absl::StatusOr<Tensor> tensor = onnx_import::DecodeTensor(proto, {""});
  if (absl::IsUnimplemented(tensor.status())) {
    return onnx_import::Within("unsupported", tensor.status());
  }
  return tensor;
}

}  // namespace weft
