// Ops whose subscripts are data or symbols.

#include <vector>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::Status CheckOneExtent(List<Expr> dims) {
  return dims.size() == 1
             ? absl::OkStatus()
             : Refuse("expected one extent, but got ", FormatDims(dims));
}

absl::Status CheckSubscriptType(DType dtype) {
  return IsSigned(dtype) ? absl::OkStatus()
                         : Refuse("the indices must be signed integers, not ",
                                  DTypeName(dtype));
}

absl::StatusOr<Type> InferIota(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckOneExtent(call.dims(0)));
  return ResultType(DType::kI64, call.dims(0));
}

absl::StatusOr<Type> InferWrapIndex(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckOneExtent(call.dims(0)));
  WEFT_RETURN_IF_ERROR(CheckSubscriptType(call.dtype(1)));
  return ResultType(DType::kI64, call.dims(1));
}

// An index that is out of range reaches the error as it was given.
Expr WrapIndexElement(const OpCall& call, List<Expr> indices,
                      ReadElement read) {
  const Expr extent = CastTo(DType::kI64, call.dims(0)[0]);
  const Expr given =
      CastTo(DType::kI64, read(1, BroadcastIndices(call.dims(1), indices)));
  const Expr wrapped = WithLet("given", given, [&](const Expr& i) {
    return Choose(And(Lt(i, 0), Ge(i + extent, 0)), i + extent, i);
  });
  return Cast(DType::kI64,
              WithSpan(Checked(Cast(DType::kIndex, wrapped), call.dims(0)[0]),
                       call.span()));
}

absl::StatusOr<Type> InferLookUp(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), Domain::kIntegers));
  if (call.dims(1).size() != 1 || AsInt(call.dims(1)[0]).value_or(0) == 0)
    return Refuse("the table must be a list of a known length above 0, but is ",
                  FormatDims(call.dims(1)));
  return ResultType(call.dtype(1), call.dims(0));
}

Expr LookUpElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const Expr code = read(0, BroadcastIndices(call.dims(0), indices));
  return read(1, {FloorMod(Cast(DType::kIndex, code), call.dims(1)[0])});
}

absl::StatusOr<Type> InferGather(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckSubscriptType(call.dtype(1)));
  std::vector<Expr> dims(call.dims(0).begin(), call.dims(0).end());
  WEFT_ASSIGN_OR_RETURN(const int64_t axis,
                        ResolveAxis(call.Int("axis"), dims.size()));
  dims.insert(dims.erase(dims.begin() + axis), call.dims(1).begin(),
              call.dims(1).end());
  return ResultType(call.dtype(0), dims);
}

Expr GatherElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const size_t axis = *ResolveAxis(call.Int("axis"), call.dims(0).size());
  const size_t rank = call.dims(1).size();
  const Expr given =
      CastTo(DType::kIndex, read(1, indices.subspan(axis, rank)));
  const Expr checked =
      WithSpan(Checked(given, call.dims(0)[axis]), call.span());
  return WithLet("row", checked, [&](const Expr& row) {
    std::vector<Expr> source(indices.begin(), indices.begin() + axis);
    source.push_back(row);
    source.insert(source.end(), indices.begin() + axis + rank, indices.end());
    return read(0, source);
  });
}

absl::StatusOr<Type> InferCrop(const OpCall& call) {
  for (size_t arg = 1; arg < call.args().size(); ++arg) {
    if (call.dims(arg).size() != call.dims(0).size()) {
      return Refuse("the ", call.op().operands[arg].name,
                    " must have an entry for each axis of ",
                    FormatDims(call.dims(0)));
    }
  }
  return ResultType(call.dtype(0), call.dims(3));
}

Expr CropElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  std::vector<Expr> source;
  for (size_t d = 0; d < indices.size(); ++d) {
    source.push_back((indices[d] * call.dims(2)[d]) + call.dims(1)[d]);
  }
  return read(0, source);
}

const bool kRegistered = RegisterOps({
    {.name = "iota",
     .summary = "0, 1, 2, ... as i64, up to one extent.",
     .pattern = OpPattern::kInjective,
     .operands = {{"extent", OperandKind::kShape}},
     .infer = InferIota,
     .element = [](const OpCall&, List<Expr> indices,
                   ReadElement) { return CastTo(DType::kI64, indices[0]); }},
    {.name = "wrap_index",
     .summary = "Indices into one extent, with negative ones counted from its "
                "end. One that is out of range is an error.",
     .operands = {{"extent", OperandKind::kShape}, {"indices"}},
     .infer = InferWrapIndex,
     .element = WrapIndexElement,
     .takes_subscripts = true},
    {.name = "look_up",
     .summary = "table[code] for each code, modulo the table's length. So it "
                "never fails.",
     .pattern = OpPattern::kInjective,
     .operands = {{"codes"}, {"table"}},
     .infer = InferLookUp,
     .element = LookUpElement,
     .broadcasts = true},
    {.name = "gather",
     .summary = "The slices of x at these positions of an axis. One that is "
                "out of range is an error.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}, {"indices"}},
     .attributes = {{"axis", AttributeKind::kInt, Index(0)}},
     .infer = InferGather,
     .element = GatherElement,
     .takes_subscripts = true},
    {.name = "crop",
     .summary = "Element i along each axis is element start + i * step of x. "
                "All three lists may be symbolic.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"},
                  {"starts", OperandKind::kShape},
                  {"steps", OperandKind::kShape},
                  {"shape", OperandKind::kShape}},
     .infer = InferCrop,
     .element = CropElement},
});

}  // namespace

}  // namespace weft
