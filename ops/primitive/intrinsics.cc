// Ops with no definition in the IR: whatever runs a `func` implements them.

#include <optional>

#include "ir/op.h"
#include "ir/text/printer.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::StatusOr<Type> TensorTypeIn(const Expr& operand) {
  const Type& type = operand.As<TypeValue>().value();
  const auto* tensor = type.TryAs<TensorType>();
  if (tensor == nullptr || !tensor->is_complete()) {
    return Refuse("expected a tensor type with a dtype and all its ",
                  "dimensions, but got ", Print(type));
  }
  WEFT_RETURN_IF_ERROR(ResultType(tensor->dtype(), tensor->dims()).status());
  return type;
}

absl::StatusOr<Type> InferPlace(const OpCall& call) {
  if (call.dtype(0) != DType::kU8 || call.dims(0).size() != 1) {
    return Refuse("the storage must be a u8 tensor of rank 1, but is ",
                  Print(call.args()[0].type()));
  }
  if (!call.args()[1].type().IsScalar(DType::kIndex)) {
    return Refuse("the offset must be an index, but is ",
                  Print(call.args()[1].type()));
  }
  WEFT_ASSIGN_OR_RETURN(Type type, TensorTypeIn(call.args()[2]));
  const std::optional<int64_t> offset = AsInt(call.args()[1]);
  if (offset && *offset < 0) return Refuse("the offset is negative");
  const std::optional<int64_t> capacity = AsInt(call.dims(0)[0]);
  const auto shape = type.As<TensorType>().static_shape();
  if (offset && capacity && shape &&
      *CheckedByteSize(type.dtype(), *shape) > *capacity - *offset) {
    return Refuse(Print(type), " at offset ", *offset, " does not fit in ",
                  *capacity, " bytes");
  }
  return type;
}

absl::StatusOr<Type> InferShapeOf(const OpCall& call) {
  const Type& type = call.args()[0].type();
  const auto* tensor = type.TryAs<TensorType>();
  if (tensor == nullptr) {
    return Refuse("expected a tensor, but got ", Print(type));
  }
  return tensor->has_rank() ? ShapeType(tensor->dims()) : ShapeType::Unranked();
}

const bool kRegistered = RegisterOps({
    {.name = "empty",
     .summary = "An unwritten tensor, as the destination of a kernel.",
     .pattern = OpPattern::kIntrinsic,
     .operands = {{"type", OperandKind::kType}},
     .infer = [](const OpCall& call) { return TensorTypeIn(call.args()[0]); }},
    {.name = "place",
     .summary = "An unwritten tensor that aliases storage from a byte offset.",
     .pattern = OpPattern::kIntrinsic,
     .operands = {{"storage"},
                  {"offset", OperandKind::kScalar},
                  {"type", OperandKind::kType}},
     .infer = InferPlace},
    {.name = "shape_of",
     .summary = "The dimensions of a tensor.",
     .pattern = OpPattern::kIntrinsic,
     .operands = {{"x", OperandKind::kAny}},
     .infer = InferShapeOf},
});

}  // namespace
}  // namespace weft
