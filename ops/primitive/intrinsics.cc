// Ops with no definition in the IR: whatever runs a `func` implements them.

#include <algorithm>
#include <optional>
#include <vector>

#include "ir/op.h"
#include "ir/subtype.h"
#include "ir/text/printer.h"
#include "ir/type_lattice.h"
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

absl::StatusOr<Type> InferAlias(const OpCall& call) {
  if (!call.args()[1].type().IsScalar(DType::kIndex))
    return Refuse("the offset must be an index, but is ",
                  Print(call.args()[1].type()));
  WEFT_ASSIGN_OR_RETURN(Type type, TensorTypeIn(call.args()[2]));
  if (type.dtype() != call.dtype(0))
    return Refuse("an alias of ", Print(call.args()[0].type()), " cannot be ",
                  Print(type));
  return type;
}

// It is what the body takes, after a `bool`. Extents that the steps change are
// unknown in it.
absl::StatusOr<Type> InferLoop(const OpCall& call) {
  const auto* body = call.args()[0].type().TryAs<FunctionType>();
  if (body == nullptr || body->level() != Level::kGraph ||
      body->purity() != Purity::kPure)
    return Refuse("the body must be a pure func, but is ",
                  Print(call.args()[0].type()));
  const auto is_own = [&](const Var& var) {
    return std::ranges::count(body->params(), var) +
               std::ranges::count(body->symbols().vars(), var) >
           0;
  };
  std::vector<Type> items = {ScalarType(DType::kBool)};
  for (const Var& param : body->params())
    items.push_back(EraseVariables(param.type(), is_own));
  const TupleType carried(items);
  const Type given = Tuple(call.args().subspan(1)).type();
  if (!IsSubtype(given, carried))
    return Refuse("the condition and the state must be ", Print(carried),
                  ", but are ", Print(given));
  if (!IsSubtype(EraseVariables(body->result(), is_own), carried))
    return Refuse("the body must give ", Print(carried), ", but gives ",
                  Print(body->result()));
  return carried;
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
    {.name = "alias",
     .summary =
         "The elements of x from an offset on, as another type, with no copy.",
     .pattern = OpPattern::kIntrinsic,
     .operands = {{"x"},
                  {"offset", OperandKind::kScalar},
                  {"type", OperandKind::kType}},
     .infer = InferAlias},
    {.name = "loop",
     .summary = "While `goes_on` holds, (goes_on, state...) = body(state...). "
                "Gives the last such tuple.",
     .pattern = OpPattern::kIntrinsic,
     .operands = {{"body", OperandKind::kAny},
                  {"goes_on", OperandKind::kScalar},
                  {"state", OperandKind::kAny, Arity::kMany}},
     .infer = InferLoop},
    {.name = "shape_of",
     .summary = "The dimensions of a tensor.",
     .pattern = OpPattern::kIntrinsic,
     .operands = {{"x", OperandKind::kAny}},
     .infer = InferShapeOf},
});

}  // namespace
}  // namespace weft
