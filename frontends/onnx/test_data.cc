#include "frontends/onnx/test_data.h"

#include <onnx/onnx-data_pb.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/onnx/errors.h"
#include "frontends/onnx/file/decode_tensor.h"
#include "frontends/onnx/file/value_type.h"
#include "runtime/status_macros.h"
#include "runtime/strings.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

using onnx_import::ElementType;
using onnx_import::Invalid;
using onnx_import::StoredTensor;
using onnx_import::ValueType;

template <class Message>
bool Parse(std::string_view bytes, Message& message) {
  return bytes.size() <= INT_MAX &&
         message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

absl::StatusOr<Tensor> Unpacked(onnx::TensorProto& proto) {
  const absl::StatusOr<StoredTensor> stored =
      onnx_import::DecodeTensor(proto, {""});
  if (absl::IsUnimplemented(stored.status()))
    return onnx_import::Within("unsupported", stored.status());
  WEFT_RETURN_IF_ERROR(stored.status());
  const int bits = stored->type->packed_bits;
  if (bits == 0) return stored->data;
  WEFT_ASSIGN_OR_RETURN(Tensor tensor,
                        Tensor::Allocate(stored->type->dtype, stored->shape));
  const int64_t sign = IsSigned(tensor.dtype()) ? 1 << (bits - 1) : 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t code =
        (stored->data.Get(i * bits / 8).i >> (i * bits % 8)) % (1 << bits);
    tensor.Set(i, {.i = (code ^ sign) - sign});
  }
  return tensor;
}

// Zeros, with a size of 0 wherever the port leaves that open.
absl::StatusOr<Tensor> StandIn(const Port& port) {
  std::vector<int64_t> shape;
  for (const Port::Dim& dim : port.dims.value_or(std::vector<Port::Dim>()))
    shape.push_back(std::max<int64_t>(dim.size, 0));
  WEFT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(port.dtype, shape));
  std::fill_n(tensor.data_as<char>(), tensor.byte_size(), 0);
  return tensor;
}

absl::StatusOr<std::vector<Tensor>> Packed(onnx::SequenceProto& proto,
                                           DType dtype) {
  std::vector<Tensor> items;
  int64_t total = 0;
  int rank = 0;
  for (onnx::TensorProto& item : *proto.mutable_tensor_values()) {
    WEFT_ASSIGN_OR_RETURN(items.emplace_back(), Unpacked(item));
    if (items.back().dtype() != dtype)
      return Invalid("the sequence must hold ", DTypeName(dtype));
    total += items.back().size();
    rank = std::max(rank, items.back().rank());
  }
  WEFT_ASSIGN_OR_RETURN(Tensor elements, Tensor::Allocate(dtype, {total}));
  WEFT_ASSIGN_OR_RETURN(
      Tensor shapes, Tensor::Allocate(DType::kI64, {std::ssize(items), rank}));
  char* element = elements.data_as<char>();
  int64_t* extent = shapes.data_as<int64_t>();
  for (const Tensor& item : items) {
    element = std::copy_n(item.data_as<char>(), item.byte_size(), element);
    extent = std::fill_n(extent, rank - item.rank(), -1);
    extent = std::ranges::copy(item.shape(), extent).out;
  }
  return std::vector{elements, shapes};
}

absl::StatusOr<std::vector<Tensor>> PortsOf(onnx::OptionalProto& proto,
                                            absl::Span<const Port> ports) {
  std::vector<Tensor> tensors;
  if (proto.has_tensor_value()) {
    WEFT_ASSIGN_OR_RETURN(tensors.emplace_back(),
                          Unpacked(*proto.mutable_tensor_value()));
  } else if (proto.has_sequence_value()) {
    WEFT_ASSIGN_OR_RETURN(
        tensors, Packed(*proto.mutable_sequence_value(), ports[0].dtype));
  }
  const bool is_present = !tensors.empty();
  if (is_present && tensors.size() + 1 != ports.size())
    return Invalid("the optional holds another kind of value");
  for (const Port& port : ports.subspan(tensors.size())) {
    WEFT_ASSIGN_OR_RETURN(tensors.emplace_back(), StandIn(port));
  }
  tensors.back().Set(0, {.i = is_present ? 1 : 0});
  return tensors;
}

absl::StatusOr<Tensor> Decoded(const Tensor& codes, const ElementType& type) {
  WEFT_ASSIGN_OR_RETURN(Tensor values,
                        Tensor::Allocate(DType::kF32, codes.shape()));
  for (int64_t i = 0; i < values.size(); ++i)
    values.Set(i, {.f = type.format.ValueOf(static_cast<int>(codes.Get(i).i))});
  return values;
}

absl::StatusOr<Tensor> Trimmed(const Tensor& bytes) {
  std::vector<std::string> strings;
  for (int64_t i = 0; i < StringCount(bytes); ++i)
    strings.emplace_back(StringAt(bytes, i));
  return StringsAsBytes(bytes.shape().first(bytes.rank() - 1), strings);
}

}  // namespace

absl::StatusOr<Tensor> ParseTensorProto(std::string_view bytes) {
  if (bytes.empty()) return Invalid("the file is empty");
  if (IsGitLfsPointer(bytes)) {
    return Invalid("this is a Git LFS pointer; fetch the tensor with ",
                   "`git lfs pull`");
  }
  onnx::TensorProto proto;
  if (!Parse(bytes, proto) || !proto.has_data_type())
    return Invalid("this is not an ONNX tensor, or it is truncated");
  return Unpacked(proto);
}

std::string NameInTensorProto(std::string_view bytes) {
  onnx::TensorProto proto;
  return Parse(bytes, proto) ? proto.name() : "";
}

absl::StatusOr<std::vector<Tensor>> ParseValueProto(
    std::string_view bytes, const PortGroup& group,
    absl::Span<const Port> ports) {
  const ValueType type = *ValueType::Parse(group.type);
  if (type.key != nullptr)
    return onnx_import::Lacking("unsupported: maps in a test's data");
  if (type.is_optional) {
    if (onnx::OptionalProto proto; Parse(bytes, proto))
      return PortsOf(proto, ports);
  } else if (type.kind == ValueType::Kind::kSequence) {
    if (onnx::SequenceProto proto; Parse(bytes, proto))
      return Packed(proto, ports[0].dtype);
  } else {
    WEFT_ASSIGN_OR_RETURN(const Tensor tensor, ParseTensorProto(bytes));
    return std::vector{tensor};
  }
  return Invalid("this is no ", group.type, ", or it is truncated");
}

absl::StatusOr<std::vector<Tensor>> InComparableForm(
    std::vector<Tensor> tensors, const PortGroup& group) {
  const ValueType type = *ValueType::Parse(group.type);
  if (type.is_optional && tensors.back().Get(0).i == 0)
    return std::vector{tensors.back()};
  Tensor& first = tensors[0];
  if (type.kind == ValueType::Kind::kSequence) {
    // An empty sequence has no rank.
    if (tensors[1].shape()[0] == 0) tensors[1] = tensors[1].Reshaped({0, 0});
  } else if (first.dtype() != DType::kU8) {
    return tensors;
  } else if (type.element->form == ElementType::Form::kSmallFloat) {
    WEFT_ASSIGN_OR_RETURN(first, Decoded(first, *type.element));
  } else if (type.element->is_string() && first.rank() > 0) {
    WEFT_ASSIGN_OR_RETURN(first, Trimmed(first));
  }
  return tensors;
}

}  // namespace weft
