#include "frontends/onnx/file/decode_tensor.h"

#include <onnx/onnx_pb.h>

#include <bit>
#include <climits>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/file/external_data.h"
#include "runtime/status_macros.h"
#include "runtime/strings.h"

namespace weft::onnx_import {
namespace {

static_assert(std::endian::native == std::endian::little,
              "ONNX's raw data is little-endian, and is used as it is");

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

absl::StatusOr<Tensor> ReadElements(onnx::TensorProto& proto, DType dtype,
                                    Extents shape, const ModelOrigin& origin) {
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
    return FromField(*field, dtype, shape, bytes);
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

absl::StatusOr<StoredTensor> DecodeTensor(onnx::TensorProto& proto,
                                          const ModelOrigin& origin) {
  WEFT_ASSIGN_OR_RETURN(const ElementType* const type,
                        ElementTypeNumbered(proto.data_type()));
  if (proto.has_segment()) return Lacking("a tensor in segments");
  const std::vector<int64_t> shape(proto.dims().begin(), proto.dims().end());
  Tensor data;
  if (type->is_string()) {
    const std::vector<std::string> strings(proto.string_data().begin(),
                                           proto.string_data().end());
    WEFT_ASSIGN_OR_RETURN(data, StringsAsBytes(shape, strings));
  } else if (type->packed_bits != 0) {
    WEFT_ASSIGN_OR_RETURN(const int64_t count,
                          CheckedByteSize(type->dtype, shape));
    const int64_t bytes = ((count * type->packed_bits) + 7) / 8;
    WEFT_ASSIGN_OR_RETURN(data,
                          ReadElements(proto, DType::kU8, {bytes}, origin));
  } else {
    WEFT_ASSIGN_OR_RETURN(data,
                          ReadElements(proto, type->dtype, shape, origin));
  }
  if (data.dtype() == DType::kBool) {
    // Compiled code expects each byte to be 0 or 1.
    for (int64_t i = 0; i < data.size(); ++i) data.Set(i, data.Get(i));
  }
  return StoredTensor{std::move(data), type, shape};
}

absl::StatusOr<StoredTensor> DecodeTensor(onnx::SparseTensorProto& proto,
                                          const ModelOrigin& origin) {
  WEFT_RETURN_IF_ERROR(DecodeDType(proto.values().data_type()).status());
  WEFT_ASSIGN_OR_RETURN(const StoredTensor stored_values,
                        DecodeTensor(*proto.mutable_values(), origin));
  WEFT_ASSIGN_OR_RETURN(const StoredTensor stored_indices,
                        DecodeTensor(*proto.mutable_indices(), origin));
  const Tensor& values = stored_values.data;
  const Tensor& indices = stored_indices.data;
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
  return StoredTensor::Plain(dense);
}

}  // namespace weft::onnx_import
